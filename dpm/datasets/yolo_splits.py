"""Which images make up each split of a YOLO dataset, by its YAML file or by its folders."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dpm.datasets.reading import ImageFinder, child, files_in, find_split, images_by_stem
from dpm.errors import InputError, warn
from dpm.io.documents import parse_lines
from dpm.io.folders import find_images, is_image_name

_SPLITS = ("train", "val", "valid", "validation", "test", "trainval", "minival")
_NOTHING = ("", "null", "~")  # how YAML spells it


class Absent(NamedTuple):
    """An entry of the YAML file that leads nowhere."""

    entry: str


Splits = dict[str, list[Path | Absent]]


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
    present = {name: [each for each in splits[name] if isinstance(each, Path)] for name in names}
    for name in names:
        if absent := [each.entry for each in splits[name] if isinstance(each, Absent)]:
            message = f"{place}: the split {name!r} names {absent[0]}, which does not exist"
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


def _place(root: Path, base: str, entry: str) -> Path | Absent:
    base, entry = (text.replace("\\", "/") for text in (base, entry))
    places = filter(os.path.exists, _places(root, Path(base), Path(entry)))
    return next((Path(os.path.normpath(p)) for p in places), Absent(Path(base, entry).as_posix()))


def _places(root: Path, base: Path, entry: Path) -> Iterator[Path]:
    """Where Ultralytics looks, and where that is once the dataset has left its first machine."""
    for start in range(len(base.parts) + 1):
        yield root.joinpath(*base.parts[start:], entry)
    is_foreign = entry.root or ":" in str(entry)  # on Windows, /content is not absolute
    for start, dropped in enumerate(entry.parts[:-1], 1):
        rest = Path(*entry.parts[start:])
        # Roboflow starts with a needless "../". A lone `images` could be any split's.
        if dropped in ("..", root.name) or (is_foreign and str(rest) != "images"):
            yield root / rest
    if base.parts:
        yield base.absolute() / entry
