"""Checks to make before a long run, so that its outputs can be written and harm no input."""

import os
from collections.abc import Iterable
from pathlib import Path

from dpm.errors import InputError
from dpm.io.files import StrPath, check_replaceable, is_writable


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
