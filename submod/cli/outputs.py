"""The files that the command writes."""

import io
import os
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from submod.errors import InputError


def check(out: Path | None, plot: Path | None, inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    for path, suffixes in [(out, [".json"]), (plot, [".png", ".svg", ".pdf"])]:
        if path is None:
            continue
        if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is an input, and will not be overwritten")
        if path.suffix.lower() not in suffixes:
            raise InputError(f"the name {path} must end in {' or '.join(suffixes)}")


def write(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, whatever happens."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def gain_curve(report: dict[str, Any], suffix: str) -> bytes:
    """A picture of the value reached after each pick, and of what each pick added."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    gains = report["gains"]
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    steps = [pick + 0.5 for pick in range(len(gains) + 1)]
    axes.stairs(gains, steps, fill=True, color="0.8", label="gain of the pick")
    marker = "o" if len(gains) <= 50 else ""
    axes.plot(list(accumulate(gains, initial=0)), marker=marker, label="value so far")
    if "total" in report:
        axes.axhline(report["total"], color="0.3", linestyle=":", label="everything")
    if "upper_bound" in report:
        axes.axhline(report["upper_bound"], color="C3", linestyle="--", label="upper bound")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="picks", ylabel=report["objective"], ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower())
    return picture.getvalue()
