"""What a run of `dpm detect` is given, and what it has found so far."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import dpm
from bridge.cli.terminal import count, echo, one_line, with_flags
from bridge.pipeline import Pipeline, Region


class Job(NamedTuple):
    """A photo or a video: its `name` in the outputs, its `key` in a journal, and its picture."""

    path: Path
    name: str
    key: bytes
    picture: Path | None


@dataclass
class DetectionRun:
    """The command's options, then counts of what is done, what failed and what was found."""

    detector: Pipeline
    parts: bool
    every: int
    region: Region | None
    workers: int | None
    scheduler: str | None
    describe: Callable[[object, dpm.Detections], str]
    done: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    sizes: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def tally(self, found: dpm.Detections, unit: str) -> None:
        """Count an image's or a frame's detections."""
        self.done[unit] += 1
        self.labels.update(found.label.tolist())

    def show(self, name: object, found: dpm.Detections, unit: str) -> None:
        """Count them, and print them."""
        self.tally(found, unit)
        echo(self.describe(name, found))

    def fail(self, error: dpm.InputError, unit: str) -> None:
        """Report an image, a video or a folder that could not be done."""
        self.failed[unit] += 1
        echo(f"Error: {with_flags(error)}", err=True)

    def summary(self, out: Path | None, draw: Path | None) -> str:
        """What was found, what failed, and where the outputs are."""
        each = ", ".join(f"{number:,} {label}" for label, number in self.labels.most_common())
        found = count(self.labels.total(), "detection")
        sentences = [
            f"{found}{f' ({each})' if len(self.labels) > 1 else ''} in {_listed(self.done)}.",
            f"{_listed(self.failed)} failed." if self.failed else "",
            f"Results: {out}" if out else "",
            f"Pictures: {draw}" if draw else "",
        ]
        return "\n".join(map(one_line, filter(None, sentences)))


def _listed(counts: Counter[str]) -> str:
    return " and ".join(count(number, unit) for unit, number in counts.items())
