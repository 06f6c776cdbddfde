"""YOLO: one text file an image, with a class index and a centre and size as shares of the image."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import annotate, child, corners, files_in, find_split, starts_like
from dpm.documents import finite_number, read_lines, read_text, read_yaml, reading, whole_number
from dpm.errors import InputError
from dpm.images import find_images, is_image_name
from dpm.naming import distinct_stems, relative_names

IMAGE_FOLDER = "images/{split}"
CLASS_LIST = "classes.txt"

_SPLITS = ("train", "val", "valid", "test", "trainval")


def from_yolo(values: Sequence[str]) -> list[float]:
    """Convert a centre and a size to corners, still as shares of the image."""
    x, y, width, height = shares = [finite_number(value) for value in values]
    if max(shares) > 1.5:
        raise InputError("YOLO coordinates are shares of the image's size, from 0 to 1")
    return corners([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def to_yolo(index: int, xyxy: Sequence[float], size: tuple[int, int]) -> str:
    """A line of a label file, without its end."""
    x1, y1, x2, y2 = np.divide(xyxy, size * 2)
    return f"{index} {(x1 + x2) / 2:.7f} {(y1 + y2) / 2:.7f} {x2 - x1:.7f} {y2 - y1:.7f}"


def read_class_list(*folders: Path | None) -> dict[int, str]:
    """The names in the first `classes.txt` or `.names` file of the folders, by index."""
    for folder in filter(None, folders):
        for file in filter(None, [child(folder, CLASS_LIST), *files_in(folder, ".names")]):
            return dict(enumerate(filter(None, map(str.strip, read_text(file).splitlines()))))
    return {}


def label_of(index: str, names: dict[int, str]) -> str:
    """The name of a class index, or the index itself if there are no names."""
    number = whole_number(index)
    if number < 0 or (names and number not in names):
        raise InputError(f"class {number} is not among the {len(names)} named classes")
    return names.get(number, str(number))


def recognizes(path: Path) -> bool:
    """Whether this is or holds a YAML file of class names, or has labels for its images."""
    if path.is_file():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(
        _configs(path)
        or child(path, "labels")
        or (read_class_list(path) and any(child(path / split, "labels") for split in _SPLITS))
        or any(is_image_name(f.name) and f.with_suffix(".txt").exists() for f in path.iterdir())
    )


def read(path: Path, split: str | None) -> Dataset:
    """Read one split, or all that are present. An image without a label file has no objects."""
    root, configs = (path.parent, [path]) if path.is_file() else (path, _configs(path))
    if len(configs) > 1:
        raise InputError(f"{root}: give one of {', '.join(file.name for file in configs)}")
    config = read_yaml(configs[0]) if configs else {}
    with reading(configs[0] if configs else root):
        names = _names(config) or read_class_list(root, child(root, "labels"))
        splits = _listed_splits(root, config) or _folder_splits(root)
    if split is None:
        sources = [source for each in splits.values() for source in each] or [root]
    else:
        sources = splits[find_split(root, split, splits)]
    paths = find_images(image for source in sources for image in _members(source))
    files = [_label_file(path) for path in paths]
    if not any(files):
        raise InputError(f"{root}: no label file belongs to any of its {len(paths)} images")
    ids = distinct_stems(relative_names(paths))
    images = [
        _read_image(path, id, file, names, has_points="kpt_shape" in config)
        for path, id, file in zip(paths, ids, files, strict=True)
    ]
    names = names or {int(label): str(label) for image in images for label in image.labels}
    label_ids = {names[index]: index for index in sorted(names)}
    return Dataset(
        images, label_ids, filter(None, [*configs, *filter(Path.is_file, sources), *files])
    )


def documents(dataset: Dataset, split: str) -> Iterator[tuple[str, str]]:
    """The name and text of each annotation file. YOLO has no crowds, so they are left out."""
    indices = {label: index for index, label in enumerate(dataset.labels)}
    for image in dataset:
        lines = (
            to_yolo(indices[o.label], o.xyxy, image.size) for o in image.objects if not o.crowd
        )
        yield f"labels/{split}/{image.path.stem}.txt", "".join(f"{line}\n" for line in lines)
    names = json.dumps(dataset.labels, ensure_ascii=False)  # JSON is YAML
    yield "data.yaml", f"{split}: images/{split}\nnames: {names}\n"


def _configs(root: Path) -> list[Path]:
    files = files_in(root, ".yaml", ".yml")
    return [file for file in files if starts_like(file, rb"""\bnames["']?\s*:""")]


def _names(config: dict[str, Any]) -> dict[int, str]:
    names = config.get("names") or []
    if isinstance(names, str):
        raise InputError("names must be a list, or a mapping from class indices")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {whole_number(index): name.strip() for index, name in pairs}


def _listed_splits(root: Path, config: dict[str, Any]) -> dict[str, list[Path]]:
    """The splits that a YAML file names and that are present."""
    splits: dict[str, list[Path]] = {}
    for split in _SPLITS:
        entries = config.get(split) or []
        for entry in entries if isinstance(entries, list) else [entries]:
            # `path` is often stale after a move, and some exports start with a needless "../".
            inside = entry.replace("\\", "/").removeprefix("../")
            places = root / config.get("path", "") / entry, root / inside, root / entry
            if present := [place for place in places if place.exists()]:
                splits.setdefault(split, []).append(present[0])
    return splits


def _folder_splits(root: Path) -> dict[str, list[Path]]:
    splits = {folder.parent.name: [folder] for folder in sorted(root.glob("*/images"))}
    inside = sorted(entry for entry in root.glob("images/[!.]*"))
    if not any(is_image_name(entry.name) for entry in inside):
        splits |= {folder.name: [folder] for folder in inside if folder.is_dir()}
    return splits


def _members(source: Path) -> list[Path]:
    """A folder of images itself, or the images that a text file lists."""
    if source.is_dir():
        return [child(source, "images") or source]
    return [source.parent / line for _, line in read_lines(source)]


def _label_file(image: Path) -> Path | None:
    beside = image.with_suffix(".txt")
    before, images, after = beside.as_posix().rpartition("/images/")
    places = [Path(f"{before}/labels/{after}"), beside] if images else [beside]
    return next((place for place in places if place.is_file()), None)


def _read_image(
    path: Path, id: str, file: Path | None, names: dict[int, str], has_points: bool
) -> AnnotatedImage:
    objects = []
    for place, line in read_lines(file) if file else ():
        with reading(place):
            index, *values = line.split()
            objects.append(Annotation(label_of(index, names), _box(values, has_points)))
    image = annotate(path, id, objects)
    return replace(image, xyxy=image.xyxy * (image.size * 2))


def _box(values: list[str], has_points: bool) -> list[float]:
    """The box of a line, which may go on with a confidence or key points, or be a polygon."""
    if len(values) in (4, 5) or (has_points and len(values) > 4):
        return from_yolo(values[:4])
    if len(values) < 6 or len(values) % 2:
        raise InputError("expected a class index, then centre x, centre y, width and height")
    points = np.reshape([finite_number(value) for value in values], (-1, 2))
    low, high = points.min(axis=0), points.max(axis=0)
    return from_yolo([*(low / 2 + high / 2), *(high - low)])
