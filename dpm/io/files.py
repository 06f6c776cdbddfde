"""Writing a file so that a crash leaves either the old content or the new."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dpm.errors import InputError

StrPath = str | os.PathLike[str]


def check_replaceable(path: Path) -> None:
    """Refuse a path that is taken by anything but a file that may be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a folder, a pipe or a device, not a file")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path}: is read-only")


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only when the block ends well."""
    check_replaceable(Path(path))
    target = Path(path).resolve()  # write through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
