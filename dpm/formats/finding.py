"""Finding annotation files, and the images that they name."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from dpm.errors import InputError, some, warn
from dpm.io.folders import folded, is_image_name

FORMAT_NAMES = "VOC, COCO, YOLO, KITTI, MOT, CVAT, Label Studio, Create ML, LabelMe, CSV"

_UPLOAD_PREFIX = re.compile(r"\A[0-9a-f]{8}-(?=.+\.)")  # Label Studio's random digits


def child(folder: Path, *names: str) -> Path | None:
    """The entry of `folder` that has the first of `names` to occur, in any case."""
    entries = {entry.name.lower(): entry for entry in folder.iterdir()} if folder.is_dir() else {}
    return next((entries[name.lower()] for name in names if name.lower() in entries), None)


def files_in(folder: Path | None, *suffixes: str) -> list[Path]:
    """The visible files directly in `folder` that have one of the suffixes, in any case."""
    if folder is None or not folder.is_dir():
        return []
    return sorted(
        entry
        for entry in folder.iterdir()
        if entry.suffix.lower() in suffixes and not entry.name.startswith(".")
    )


def files_under(folder: Path, suffix: str) -> Iterator[Path]:
    """`files_in` at any depth, in order of path. Hidden and linked folders are left out."""
    for name in sorted(os.listdir(folder)) if folder.is_dir() else ():  # noqa: PTH208
        if name[0] == ".":
            continue
        if name.lower().endswith(suffix):
            yield folder / name
        elif not (folder / name).is_symlink():
            yield from files_under(folder / name, suffix)


def only_file(folder: Path, files: Sequence[Path]) -> Path:
    """The one annotation file of a folder. Among several, the user must choose."""
    if len(files) > 1:
        raise InputError(f"{folder}: give one of {', '.join(file.name for file in files)}")
    return files[0]


def starts_like(file: Path, pattern: bytes) -> bool:
    """Whether the first 64 kilobytes of a file hold a match of a regular expression."""
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        # Without byte-order marks and NULs, UTF-16 looks like UTF-8.
        start = opened.read(2**16).lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    return re.search(pattern, start) is not None


def images_by_stem(folder: Path) -> dict[str, list[str]]:
    """The names of the images directly in `folder`, under their names without extension."""
    names: dict[str, list[str]] = {}
    for name in filter(is_image_name, sorted(os.listdir(folder))):  # noqa: PTH208
        names.setdefault(name.rpartition(".")[0], []).append(name)
    return names


class ImageFinder:
    """Finds the images that an annotation file names, in the first of `folders` that has them.

    Names keep the leading folders of the machine that made them, so it tries without those too.
    If no file has the very name, one file that is spelled almost so will do.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [os.fspath(folder) for folder in dict.fromkeys(folders) if folder.is_dir()]
        self._names: dict[str, str] = {}
        self._spellings = cache(_spellings_in)

    def __call__(self, name: str) -> Path:
        """The file that a name means, or else where it should be."""
        name = posixpath.normpath(name.replace("\\", "/"))
        endings = [name.split("/", n)[-1] for n in range(name.count("/") + 1)]
        places = [os.path.join(folder, each) for each in endings for folder in self._folders]  # noqa: PTH118
        files = chain(filter(os.path.isfile, places), filter(None, map(self._respelled, places)))
        if (found := next(files, None)) is None:
            return Path(places[0])
        if (other := self._names.setdefault(found, name)) != name:
            raise InputError(f"{other} and {name} would both be {found}")
        return Path(found)

    def _respelled(self, place: str) -> str | None:
        folder, name = os.path.split(unquote(place))
        known, name = self._spellings(folder), folded(name)
        files = known.get(name) or known.get(_UPLOAD_PREFIX.sub("/", name)) or set()
        return next(iter(files)) if len(files) == 1 else None


def _spellings_in(folder: str) -> dict[str, set[str]]:
    """The images of a folder in any case, without extension, and as Label Studio renames them."""
    files: dict[str, set[str]] = defaultdict(set)
    for name in filter(is_image_name, os.listdir(folder) if os.path.isdir(folder) else ()):  # noqa: PTH112, PTH208
        plain = folded(name)
        uploaded = "/" + re.sub(r"[^-\w.]", "", plain.strip().replace(" ", "_"))
        for spelling in (plain, plain.rpartition(".")[0], f"/{plain}", uploaded):
            files[spelling].add(os.path.join(folder, name))  # noqa: PTH118
    return files


def warn_of_unannotated(annotated: Iterable[Path]) -> None:
    """Name the other images in the folders of the `annotated` ones."""
    stems = defaultdict(set)
    for image in annotated:
        stems[image.parent].add(image.stem)
    for folder in filter(Path.is_dir, stems):
        if left := sorted(images_by_stem(folder).keys() - stems[folder]):
            warn(f"{folder}: left out the images that have no annotation file: {some(left)}")
