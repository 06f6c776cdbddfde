"""Distinct names and numbers for images, for formats that do not keep whole paths."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count, filterfalse
from pathlib import Path, PurePosixPath

# A text file would lose white space at the end, and `classes.txt` is YOLO's list of classes.
_NEEDS_EXTENSION = re.compile(r"\s\Z|(\A|/)classes\Z", re.IGNORECASE)


def folded(name: str) -> str:
    """Windows and macOS take names that differ in case, or in how accents are stored, for one."""
    return unicodedata.normalize("NFC", name).casefold()


def relative_names(images: Iterable[Path], folders: Iterable[Path] = ()) -> list[str]:
    """Name each image by its path from the deepest folder that holds them all, and `folders`."""
    paths = [Path(os.path.normpath(image.absolute())) for image in images]
    parents = {path.parent for path in paths} | {os.path.normpath(f.absolute()) for f in folders}
    if len({Path(parent).anchor.casefold() for parent in parents}) > 1:  # Windows' drives
        return [path.as_posix().replace(":", "").lstrip("/") for path in paths]
    root = os.path.commonpath(list(parents)) if parents else ""
    return [path.relative_to(root).as_posix() for path in paths]


def distinct_stems(names: Sequence[str]) -> list[str]:
    """Names without their extensions, except where that would make two alike, or do harm."""
    stems = [str(PurePosixPath(name).with_suffix("")) for name in names]
    uses = Counter(folded(text) for pair in zip(names, stems, strict=True) for text in {*pair})
    return [
        stem if uses[folded(stem)] == 1 and not _NEEDS_EXTENSION.search(stem) else name
        for name, stem in zip(names, stems, strict=True)
    ]


def as_number(id: int | str) -> int | None:
    """The whole number that an id such as `000139` spells, if it does and JSON holds it exactly."""
    text = str(id)
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 15 else None


def distinct_numbers(ids: Iterable[int | str]) -> list[int]:
    """The number that each id spells; if it spells none or a repeat, the least one that is free."""
    spelled = [as_number(id) for id in ids]
    unused = set(spelled) - {None}
    free = filterfalse(frozenset(unused).__contains__, count(1))
    numbers = []
    for number in spelled:
        numbers.append(number if number is not None and number in unused else next(free))
        unused.discard(number)
    return numbers
