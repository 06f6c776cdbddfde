"""Listing the images in folders, and naming them for formats that do not keep whole paths."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, filterfalse
from pathlib import Path, PurePosixPath

from dpm.errors import InputError
from dpm.io.files import StrPath
from dpm.io.images import FORMAT_OF_SUFFIX

#: A file that marks a subfolder of drawn pictures, so that a second run does not detect in them.
SKIP_MARKER = ".dpm-drawn"

# HEIC cannot be read, but such a photo in a folder is to be reported, not passed over.
_SUFFIXES = {*FORMAT_OF_SUFFIX, ".heic", ".heif"}

# A text file would lose white space at the end, and `classes.txt` is YOLO's list of classes.
_NEEDS_EXTENSION = re.compile(r"\s\Z|(\A|/)classes\Z", re.IGNORECASE)


def is_image_name(name: str) -> bool:
    """Whether a file name has an image's extension, in any case, and is not hidden."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in _SUFFIXES


def find_images(
    paths: StrPath | Iterable[StrPath], *, on_error: Callable[[InputError], object] | None = None
) -> list[Path]:
    """List the files given and the images in the folders given, at any depth, each once.

    Hidden files and folders are left out, and so are the subfolders that `dpm` has filled with
    drawn pictures or exports.

    Args:
        paths: A file or a folder, or several.
        on_error: Called for each folder that cannot be read or has no images, instead of raising.

    Returns:
        The paths in the order given, and each folder's in order of name.

    Raises:
        InputError: A folder cannot be read, or a given one has no images.
    """
    report = on_error or _raise
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        members = sorted(_walk(path, report)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not members and os.access(path, os.R_OK):
            report(InputError(f"{path}: no images in this folder"))
        for member in members:
            found.setdefault(os.path.normpath(member.absolute()), member)
    return list(found.values())


def _raise(error: InputError) -> None:
    raise error


def _walk(root: Path, report: Callable[[InputError], object]) -> Iterator[Path]:
    visited = {root.resolve()}

    def refuse(error: OSError) -> None:
        report(InputError(f"{error.filename}: {error.strerror}"))

    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        yield from (Path(folder, name) for name in names if is_image_name(name))
        unseen = []
        for name in sorted(subfolders):
            real = Path(folder, name).resolve()
            if not (name[0] == "." or real in visited or os.access(real / SKIP_MARKER, os.F_OK)):
                visited.add(real)
                unseen.append(name)
        subfolders[:] = unseen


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
