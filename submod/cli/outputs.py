"""The files that the command writes."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from submod.errors import InputError

PICTURES = (".png", ".svg", ".pdf")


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


@contextmanager
def drawing(path: Path, size: tuple[float, float]) -> Iterator[Any]:
    """Axes to draw on, of this size in inches, which are then written to the file."""
    from matplotlib.figure import Figure

    figure, picture = Figure(figsize=size, dpi=120, layout="constrained"), io.BytesIO()
    yield figure.subplots()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write(path, picture.getvalue())
