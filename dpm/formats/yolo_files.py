"""The files of a YOLO dataset: which images make up each split, and each image's label file."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from dpm.errors import InputError, some, warn
from dpm.formats.finding import (
    ImageFinder,
    child,
    files_in,
    files_under,
    images_by_stem,
    starts_like,
)
from dpm.formats.splits import find_split
from dpm.io.documents import parse_lines
from dpm.io.folders import find_images, is_image_name

_SPLITS = ("train", "val", "valid", "validation", "test", "trainval", "minival")
_NOTHING = ("", "null", "~")  # how YAML spells it

CLASS_LIST = "classes.txt"

Splits = dict[str, list[Path]]


def listed_splits(root: Path, config: dict[str, Any]) -> Splits:
    """The splits that a YAML file names. CVAT calls them whatever its user did."""
    base = "" if config.get("path", "") in _NOTHING else config["path"]
    splits = {}
    for key, value in config.items():
        names_images = isinstance(value, str) and value in (f"{key}.txt", f"images/{key}")
        if (key.lower() in _SPLITS or names_images) and value and value not in _NOTHING:
            entries = value if isinstance(value, list) else [value]
            splits[key] = [_place(root, base, entry) for entry in entries]
    return dict(sorted(splits.items(), key=lambda pair: (*_SPLITS, pair[0]).index(pair[0])))


def folder_splits(root: Path) -> Splits:
    """The subfolders that are splits: none if the dataset's images lie at its top."""
    images = child(root, "images")
    if has_labels_beside(root) or (images and images_by_stem(images)):
        return {}
    folders = [f for f in root.glob("[!.]*/") if child(f, "images") or has_labels_beside(f)]
    folders += root.glob("obj_*_data/")  # CVAT's
    folders += images.glob("[!.]*/") if images else []
    return {re.sub(r"^obj_(.+)_data$", r"\1", f.name): [f] for f in sorted(folders)}


def choose(place: Path, splits: Splits, split: str | None) -> list[list[Path]]:
    """The folders and lists of one split, or of all. Only a whole split may then be absent."""
    names = list(splits) if split is None else [find_split(place, split, splits)]
    present = {name: list(filter(os.path.exists, splits[name])) for name in names}
    for name in names:
        if absent := [each.as_posix() for each in splits[name] if each not in present[name]]:
            entry = absent[0].removeprefix(f"{place.parent.as_posix()}/")
            message = f"{place}: the split {name!r} names {entry}, which does not exist"
            if present[name] or not any(present.values()):
                raise InputError(message)
            warn(f"{message}; it is left out")
    return list(filter(None, present.values()))


def image_folder(source: Path) -> Path:
    """The folder itself, or its `images`."""
    return child(source, "images") or source


def images_of(source: Path) -> list[Path]:
    """The images in a folder, or those that a text file lists."""
    if source.is_dir() or is_image_name(source.name):
        return find_images(image_folder(source))
    return list(parse_lines(partial(_listed_image, ImageFinder([source.parent])), source))


def has_labels_beside(folder: Path) -> bool:
    """Whether an image in this folder has a text file of its own name."""
    stems = {file.stem for file in files_in(folder, ".txt")}
    return bool(stems) and not stems.isdisjoint(images_by_stem(folder))


def _listed_image(find: ImageFinder, line: str) -> Path:
    if not (image := find(line)).is_file():
        raise InputError(f"there is no image {line!r:.200}")
    return image


def _place(root: Path, base_text: str, entry_text: str) -> Path:
    """Where Ultralytics looks, or where that is once the dataset has left its first machine."""
    base, entry = (Path(text.replace("\\", "/")) for text in (base_text, entry_text))
    places = [root.joinpath(*base.parts[start:], entry) for start in range(len(base.parts) + 1)]
    is_foreign = entry.root or ":" in str(entry)  # on Windows, /content is not absolute
    for start, dropped in enumerate(entry.parts[:-1], 1):
        rest = Path(*entry.parts[start:])
        # Roboflow starts with a needless "../". A lone `images` could be any split's.
        if dropped in ("..", root.name) or (is_foreign and str(rest) != "images"):
            places.append(root / rest)
    places += [base.absolute() / entry] if base.parts else []
    return Path(next(map(os.path.normpath, filter(os.path.exists, places)), places[0]))


class LabelFiles:
    """Finds an image's label file in any case, as Windows would, listing each folder once."""

    def __init__(self) -> None:
        self._texts = cache(self._list)

    def of(self, image: Path) -> Path | None:
        """The image's label file, if it has one."""
        files, stems = self._texts(image.parent), (image.stem, image.name, image.stem.lower())
        return next((files[stem] for stem in stems if stem in files), None)

    def annotated(self, root: Path, splits: Iterable[list[Path]]) -> dict[Path, Path | None]:
        """Each image's label file. A split without any is not annotated, rather than empty."""
        files: dict[Path, Path | None] = {}
        doubts = []
        for sources in dict.fromkeys(map(tuple, splits)):
            members = {image: self.of(image) for each in sources for image in images_of(each)}
            if not any(members.values()):
                doubts.append(f"{some(sources)}: no image has a label file, so they are left out")
                continue
            files |= members
            folders = {image.parent for image in members}
            if bare := sorted(folders - {image.parent for image in members if members[image]}):
                doubts.append(f"{some(bare)}: no image has a label file, so none has objects")
        if not files:
            raise InputError(f"{root}: no label file belongs to any of its images")
        for doubt in doubts:
            warn(doubt)
        return {image: files[image] for image in find_images(files)}

    def check_all_are_used(self, folders: list[Path], files: Mapping[Path, Path | None]) -> None:
        """Report labels without an image. Beside an image without labels, they are an error."""
        tops = {*folders, *(image.parent for image in files)}
        tops = {top for top in tops if tops.isdisjoint(top.parents)}
        homes = {*tops, *filter(None, map(_label_folder, tops))}
        unused = {file for home in homes for file in files_under(home, ".txt")}
        if unused := unused - set(files.values()):  # their images may be in another split
            unused -= set(map(self.of, find_images(tops, on_error=lambda _: None)))
        row = rb"\A\W*\d+(\.0*)?([ \t]+[-+.\deE]+){4}"
        orphans = sorted(f for f in unused if starts_like(f, row))
        bare = {_label_folder(i.parent) or i.parent: i for i, file in files.items() if not file}
        for orphan in orphans:
            if orphan.parent in bare:
                raise InputError(
                    f"{orphan} has no image, and {bare[orphan.parent].name} has no labels; "
                    "rename the label file, or remove it"
                )
        if orphans:
            warn(f"left out the labels that have no image: {some(orphans)}")

    @staticmethod
    def _list(folder: Path) -> dict[str, Path]:
        files = files_in(folder, ".txt") + files_in(_label_folder(folder), ".txt")
        files = [f for f in files if f.name != CLASS_LIST or starts_like(f, rb"\A\d+ [\d.]+ ")]
        return {f.stem.lower(): f for f in files} | {f.stem: f for f in files}


def _label_folder(folder: Path) -> Path | None:
    """The folder's path with `labels` in place of the last `images`."""
    for images in (folder, *folder.parents):
        if images.name.lower() == "images":
            labels = child(images.parent, "labels")
            return labels and labels / folder.relative_to(images)
    return None
