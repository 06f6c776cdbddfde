"""What the readers of all layouts share: finding files, choosing a split, fixing the frame."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.errors import InputError, some, warn
from dpm.io.documents import parse_lines
from dpm.io.fields import finite_number
from dpm.io.folders import is_image_name
from dpm.io.images import MAX_PIXELS, read_header
from dpm.io.naming import folded

FORMAT_NAMES = "VOC, COCO, YOLO, KITTI, MOT, CVAT, Label Studio, Create ML, LabelMe, CSV"

#: The greatest coordinate that is taken for a share of the image. Boxes may stick out a little.
MAX_SHARE = 1.5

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


def warn_of_shapes(place: Path, unread: Sequence[tuple[str, str]]) -> None:
    """Say which shapes were left out, given the image and the kind of each."""
    if unread:
        images, kinds = (some(sorted(set(column))) for column in zip(*unread, strict=True))
        warn(
            f"{place}: left out the shapes without a box or a label in {images}; "
            f"these give no box: {kinds}"
        )


def warn_of_unannotated(annotated: Iterable[Path]) -> None:
    """Name the other images in the folders of the `annotated` ones."""
    stems = defaultdict(set)
    for image in annotated:
        stems[image.parent].add(image.stem)
    for folder in filter(Path.is_dir, stems):
        if left := sorted(images_by_stem(folder).keys() - stems[folder]):
            warn(f"{folder}: left out the images that have no annotation file: {some(left)}")


def splits_like(split: str, known: Collection[str]) -> list[str]:
    """The names that may stand for `split`: `val`, `Valid` and `val2017` for `valid`."""
    for stem in (split, re.sub(r"(?i)(id|idation|ing)$", "", split)):
        pattern = re.compile(rf"{re.escape(stem)}(id|idation|ing)?([\d_-].*)?", re.IGNORECASE)
        if alike := list(filter(pattern.fullmatch, known)):
            break
    return alike


def joined(root: Path, splits: Mapping[str, Dataset]) -> Dataset:
    """Several splits as one dataset. Its classes keep their numbers if all agree on them."""
    parts = splits.values()
    pairs = dict.fromkeys(pair for part in parts for pair in part.label_ids.items())
    agree = all(part.has_label_ids for part in parts) and len({id for _, id in pairs}) == len(pairs)
    files = (file for part in parts for file in part.files)
    dataset = Dataset(chain(*parts), dict(pairs.keys()) if agree else None, files)
    if len(dataset.image_ids) < len(dataset) > len({image.path for image in dataset}):
        raise InputError(f"{root}: its splits share images; choose one of: {', '.join(splits)}")
    return dataset


def find_split(root: Path, split: str, known: Collection[str]) -> str:
    """The dataset's name for `split`: `val` also finds `valid` and `val2017`, if it is alone."""
    if split in known:
        return split
    if len(alike := splits_like(split, known)) != 1:
        listed = f"its splits are: {', '.join(sorted(known))}" if known else "it has no splits"
        raise InputError(f"{root}: no split {split!r}; {listed}")
    return alike[0]


def split_lists(root: Path) -> list[Path]:
    """The text files that list the images of each split, in VOC and KITTI."""
    sets = child(root, "ImageSets")
    return files_in(sets and (child(sets, "Main") or sets), ".txt")


def files_of_split(root: Path, split: str | None, by_id: Mapping[str, Path]) -> dict[str, Path]:
    """The annotation files that a list under `ImageSets` names, or that a subfolder holds."""
    if split is None:
        return dict(by_id)
    lists = {file.stem: file for file in split_lists(root)}
    if not lists:
        split = find_split(root, split, {id.partition("/")[0] for id in by_id if "/" in id})
        return {id: file for id, file in by_id.items() if id.startswith(f"{split}/")}
    if split not in lists:  # VOC's 80 lists for single classes would bury the four real splits
        split = find_split(root, split, [n for n in lists if n.partition("_")[2] not in lists])

    def listed(line: str) -> str:
        # A list for one class has a flag after each id; some tools list file names.
        for id in (line, line.rsplit(maxsplit=1)[0], PureWindowsPath(line).stem):
            if id in by_id:
                return id
        raise InputError(f"{line!r:.80} has no annotation file")

    return {id: by_id[id] for id in parse_lines(listed, lists[split])}


def as_label(value: object) -> str:
    """The name of a class, without the spaces that were typed around it."""
    if value is None or not (label := str(value).strip()):
        raise InputError("a class has no name")
    return label


def as_flag(value: object) -> bool:
    """A flag such as `difficult`, which is off if it is absent or blank."""
    text = str(value or "").strip().lower()
    if text in ("", "unspecified", "false", "no", "true", "yes"):
        return text in ("true", "yes")
    return finite_number(text) > 0


def check_in_pixels(boxes_of_images: Iterable[NDArray[np.float64]]) -> None:
    """Refuse boxes that are shares of the image's size, since nothing would ever match them."""
    boxes = np.concatenate([np.empty((0, 4)), *boxes_of_images])
    if boxes.max(initial=0) <= MAX_SHARE and (boxes % 1).any():
        raise InputError("its boxes are shares of the image's size; they must be in pixels")


def annotate(
    path: Path,
    id: int | str,
    objects: Iterable[Annotation],
    stated_size: Iterable[object] = (),
    *,
    as_shown: bool = False,
) -> AnnotatedImage:
    """Put objects in the frame of the image as shown, given the size that their file states.

    An image that is absent or unreadable is only an error once its pixels are needed, provided
    that its size is stated: results can be scored against annotations alone. With `as_shown`,
    the boxes were drawn on the turned image, even if the stated size is the stored one.
    """
    sides = [round(finite_number(side or 0)) for side in stated_size]
    stated = sides if sides and min(sides) > 0 and max(sides) <= MAX_PIXELS else None
    try:
        size, orientation, *_ = read_header(path)
    except InputError:
        if stated is None:
            raise
        size, orientation = (stated[0], stated[1]), 1
    image = AnnotatedImage.of(path, id, size, objects)
    if stated is None or tuple(stated) == size or (as_shown and tuple(stated) == size[::-1]):
        return image
    unit = image.xyxy / np.tile(stated, 2)
    if _same_shape(stated, size):
        return replace(image, xyxy=unit * np.tile(size, 2))
    if orientation in (5, 6, 7, 8) and _same_shape(stated[::-1], size):
        return replace(image, xyxy=_turn(unit, orientation) * np.tile(size, 2))
    raise InputError(
        f"{path} is {size[0]} x {size[1]}, but was annotated as {stated[0]} x {stated[1]}"
    )


def _same_shape(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether one size is the other scaled, up to a pixel of rounding."""
    return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)


def _turn(unit: NDArray[np.float64], orientation: int) -> NDArray[np.float64]:
    """Take boxes in the unit square from the stored frame to that of a sideways EXIF turn."""
    turned = unit[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = 1 - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = 1 - turned[:, [3, 1]]
    return turned
