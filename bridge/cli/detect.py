"""`dpm detect`: find objects in photos and folders."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import click

import dpm
from bridge.batch import Finding, Job, detect_files
from bridge.cli import options
from bridge.cli.terminal import count, describe, echo, note_reduced, one_line, progress, with_flags
from bridge.detector import Detector
from bridge.methods import DEFAULT_METHOD, METHODS
from dpm.datasets.labels import number_labels
from dpm.io.folders import SKIP_MARKER
from dpm.io.images import FORMAT_OF_SUFFIX
from dpm.io.naming import distinct_numbers, distinct_stems, relative_names
from dpm.io.outputs import check_outputs
from dpm.model.npz import fingerprint
from dpm.parallel import threads_per_image
from dpm.results import ImageResult, result_files, write_results
from dpm.results.journal import Journal


@click.command("detect")
@click.argument("paths", metavar="PHOTO_OR_FOLDER...", nargs=-1, required=True, type=options.PATH)
@options.models
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="How to choose among overlapping candidates.",
)
@options.out
@options.format
@click.option("--draw", type=options.PATH, metavar="DIR", help="Write pictures with boxes here.")
@click.option("--parts", is_flag=True, help="Draw each detection's parts too.")
@click.option(
    "--min-confidence",
    type=float,
    help="Drop what is less confident; -inf keeps all.  [default: the method's own]",
)
@options.max_detections
@options.min_size
@options.max_size
@options.workers
@options.scheduler
def command(
    paths: tuple[Path, ...],
    model_names: tuple[str, ...],
    out: Path | None,
    format: str | None,
    draw: Path | None,
    parts: bool,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find objects in photos, and in folders at any depth.

    Without --out, each detection is printed as label, confidence and x1 y1 x2 y2. An image that
    cannot be read is reported, the rest are still done, and the exit status is 1. If a run with
    --out is stopped, the same command goes on where it left off.

    \b
    Examples:
      dpm detect photo.jpg
      dpm detect photos/ --out found.json --draw drawn/ --parts
      dpm detect photos/ --model person --model car --min-size 60 --out found.csv
    """
    options.need("--out", out, format=format)
    options.need("--draw", draw, parts=parts)
    unreadable: list[dpm.InputError] = []
    if not (images := dpm.find_images(paths, on_error=unreadable.append)):
        raise unreadable[0]
    threads = threads_per_image(len(images), workers, scheduler)
    detector = Detector(list(dict.fromkeys(model_names)), threads=threads, **settings)
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112
    names = relative_names(images, folders)
    jobs = [Job(image, draw and _picture(draw, n)) for image, n in zip(images, names, strict=True)]
    label_ids = number_labels(detector.labels)

    outputs = [job.picture for job in jobs if job.picture]
    outputs += result_files(out, format, label_ids, distinct_stems(names)) if out else []
    check_outputs(outputs, [*images, *model_names])
    if draw:
        _hide_from_later_runs(draw, folders)

    run = _Run(detector, parts, workers, scheduler)
    for error in unreadable:
        echo(f"Error: {one_line(error)}", err=True)
    if out is None:
        for job, finding in run.detect(jobs):
            echo(describe(job.image, run.tally(finding.detections)))
    else:
        with _journal(out, detector, settings, draw, parts) as log:
            keys = run.fill(log, jobs)
            if any(key in log for key in keys):  # a mistyped name must not wipe earlier results
                write_results(
                    map(run.tally_result, _read(log, keys, names)), out, label_ids, format
                )
    note_reduced(detector.models, run.sizes, settings["min_size"])
    if run.images and (out or draw or len(jobs) > 1):
        echo(run.summary(out, draw))
    if run.failures or unreadable:
        raise click.exceptions.Exit(1)


@dataclass
class _Run:
    """Runs jobs, reports the images that fail, and counts what is found."""

    detector: Detector
    parts: bool
    workers: int | None
    scheduler: str | None
    images: int = 0
    failures: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    sizes: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def detect(self, jobs: list[Job]) -> Iterator[tuple[Job, Finding]]:
        findings = detect_files(
            self.detector, jobs, parts=self.parts, workers=self.workers, scheduler=self.scheduler
        )
        for finding, job in zip(progress(findings, len(jobs), "Detecting"), jobs, strict=True):
            if isinstance(finding, Finding):
                self.sizes[job.image] = finding.size
                yield job, finding
            else:
                self.failures += 1
                echo(f"Error: {with_flags(finding)}", err=True)

    def fill(self, log: Journal, jobs: list[Job]) -> list[bytes]:
        """Do the jobs that the journal lacks, and return every job's key."""
        keys = {job: log.key(job.image) for job in jobs}
        left = [j for j in jobs if keys[j] not in log or (j.picture and not j.picture.exists())]
        if len(left) < len(jobs):
            echo(f"Resuming: {len(jobs) - len(left):,} of {count(len(jobs), 'image')} done.")
        for job, finding in self.detect(left):
            log.add(keys[job], *finding)
        return list(keys.values())

    def tally(self, found: dpm.Detections) -> dpm.Detections:
        self.images += 1
        self.labels.update(found.label.tolist())
        return found

    def tally_result(self, result: ImageResult) -> ImageResult:
        self.tally(result.detections)
        return result

    def summary(self, out: Path | None, draw: Path | None) -> str:
        each = ", ".join(f"{number:,} {label}" for label, number in self.labels.most_common())
        found = count(self.labels.total(), "detection") + (
            f" ({each})" if len(self.labels) > 1 else ""
        )
        sentences = [
            f"{found} in {count(self.images, 'image')}.",
            f"{count(self.failures, 'image')} failed." if self.failures else "",
            f"Results: {out}" if out else "",
            f"Pictures: {draw}" if draw else "",
        ]
        return "\n".join(map(one_line, filter(None, sentences)))


def _journal(
    out: Path, detector: Detector, settings: dict[str, Any], draw: Path | None, parts: bool
) -> Journal:
    """That of these models and options. Unset ones are left out, so that new ones can be added."""
    given = {name: value for name, value in settings.items() if value is not None}
    recipe = list(map(fingerprint, detector.models)), given, str(draw), parts
    return Journal(out, json.dumps(recipe, sort_keys=True).encode())


def _read(log: Journal, keys: list[bytes], names: list[str]) -> Iterator[ImageResult]:
    ids = distinct_numbers([PurePosixPath(name).stem for name in names])
    for key, name, stem, id in zip(keys, names, distinct_stems(names), ids, strict=True):
        if key in log:
            yield ImageResult(name, stem, id, *log[key])


def _picture(folder: Path, name: str) -> Path:
    known = PurePosixPath(name).suffix.lower() in FORMAT_OF_SUFFIX
    return folder / (name if known else f"{name}.png")


def _hide_from_later_runs(draw: Path, folders: list[Path]) -> None:
    """Mark a new folder of pictures inside an input folder. One with photos stays an input."""
    if any(draw.resolve().is_relative_to(folder.resolve()) for folder in folders):
        draw.mkdir(parents=True, exist_ok=True)
        if not any(draw.iterdir()):
            (draw / SKIP_MARKER).touch()
