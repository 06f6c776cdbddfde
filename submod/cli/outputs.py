"""The files that the command writes."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from submod.errors import InputError


def reserve_stdout() -> None:
    """Let only Python write to the standard output. HiGHS now and then prints, even amid JSON."""
    old = sys.stdout
    if old is not sys.__stdout__ or old is None:
        return
    old.flush()
    encoding = old.encoding if old.isatty() else "utf-8"  # A pipe on Windows has no Ł by default.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=encoding, errors=old.errors)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)


def check(path: Path | None, suffixes: Sequence[str], inputs: Sequence[Path | None]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path is None:
        return
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises in a folder that is closed)
        if any(each and each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is an input, and will not be overwritten")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device, not a file")
        if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise InputError(f"{path} is read-only")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"the name {path} must end in {' or '.join(suffixes)}")


def write(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, with the old one's mode and links to it."""
    target = Path(os.path.realpath(path))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file)
            if target.exists():
                old = target.stat()
                with suppress(OSError, AttributeError):  # Only some users may give a file away.
                    os.chown(draft, -1, old.st_gid)
                    os.chown(draft, old.st_uid, -1)
                draft.chmod(old.st_mode)
            draft.replace(target)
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
