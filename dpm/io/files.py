"""Opening a file without hanging, and writing one so that a crash leaves it whole."""

import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dpm.errors import InputError

StrPath = str | os.PathLike[str]


def open_file(path: StrPath) -> BinaryIO:
    """Open a regular file for reading. A named pipe would wait forever for its writer."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
        raise InputError("is a folder, a pipe or a device, not a file")
    return open(path, "rb")  # noqa: PTH123


def is_writable(path: Path) -> bool:
    """Whether what exists at `path` may be changed. Its mode binds the superuser too."""
    if os.name == "nt" and path.is_dir():  # Windows marks folders such as Pictures read-only
        return True
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def check_replaceable(path: Path) -> None:
    """Refuse a path that is taken by anything but a file that may be written."""
    if os.path.islink(os.path.realpath(path)):  # noqa: PTH114
        raise InputError(f"{path}: is a link that leads back to itself")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a folder, a pipe or a device, not a file")
    if path.exists() and not is_writable(path):
        raise InputError(f"{path}: is read-only")


@contextmanager
def exclusively(output: Path, lock: Path) -> Iterator[None]:
    """Hold the file `lock`, or refuse because another run that writes `output` does."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"{output}: another run is writing it; wait, or end that run") from error
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows it goes when it is released
                lock.unlink()


@contextmanager
def atomic_write(path: StrPath, *, is_large: bool = False) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only when the block ends well.

    The draft of a file that `is_large` has a fixed name, so that one left by a kill is reused.
    """
    check_replaceable(Path(path))
    target = Path(os.path.realpath(path))  # write through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    token = f"{zlib.crc32(os.fsencode(target.name)):x}" if is_large else secrets.token_hex(8)
    draft = target.with_name(f".{token}.part")
    with ExitStack() as stack:
        if is_large:
            stack.enter_context(exclusively(Path(path), draft.with_suffix(".lock")))
            draft.unlink(missing_ok=True)
        stack.callback(draft.unlink, missing_ok=True)
        with draft.open("xb") as file:
            if target.exists():
                with suppress(OSError, AttributeError):  # Windows has no chown
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(target)
        except PermissionError as error:  # as on Windows, while a spreadsheet shows the file
            raise InputError(f"{path}: is protected, or open in another program") from error


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Refuse an output file that is an input under any name, not a file, or cannot be written."""
    existing: dict[tuple[int, int], Path] = {}
    planned: set[Path] = set()
    for output in map(Path, outputs):
        if (target := Path(os.path.realpath(output))) in planned:
            raise InputError(f"{output}: two outputs would have this name")
        planned.add(target)
        check_replaceable(output)
        if output.exists():
            existing[_identity(output)] = output
    for source in map(Path, inputs if existing else ()):
        if os.access(source, os.F_OK) and _identity(source) in existing:
            raise InputError(f"{existing[_identity(source)]}: will not overwrite an input")
    for folder in {output.parent for output in planned}:
        if folder in planned:
            raise InputError(f"{folder}: would have to be both a file and a folder")
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not (nearest.is_dir() and is_writable(nearest)):
            raise InputError(f"{nearest}: not a folder that can be written to")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
