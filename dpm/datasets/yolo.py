"""YOLO: one text file an image, with a class index and a centre and size as shares of the image."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import (
    annotate,
    child,
    files_in,
    find_split,
    images_by_stem,
    starts_like,
)
from dpm.datasets.yolo_text import (
    annotated_box,
    find_class_list,
    label_of,
    read_class_list,
    to_yolo,
)
from dpm.errors import InputError
from dpm.io.documents import parse_lines, read_yaml, reading
from dpm.io.fields import whole_number
from dpm.io.folders import find_images
from dpm.io.naming import distinct_stems, relative_names

IMAGE_FOLDER = "images/{split}"

_SPLITS = ("train", "val", "valid", "test", "trainval")


def recognizes(path: Path) -> bool:
    """Whether this is or holds a YAML file of class names, or has labels for its images."""
    if path.is_file():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(
        _configs(path)
        or child(path, "labels")
        or (find_class_list(path) and any(map(recognizes, path.glob("[!.]*/"))))
        or _has_labels_beside(path)
    )


def read(path: Path, split: str | None) -> Dataset:
    """Read one split, or all that are present. An image without a label file has no objects."""
    root, configs = (path.parent, [path]) if path.is_file() else (path, _configs(path))
    if len(configs) > 1:
        raise InputError(f"{root}: give one of {', '.join(file.name for file in configs)}")
    config = read_yaml(configs[0]) if configs else {}
    with reading(configs[0] if configs else root):
        names = _names(config)
        splits = _listed_splits(root, config) or _folder_splits(root)
    chosen = list(splits.values()) if split is None else [splits[find_split(root, split, splits)]]
    label_file = _label_finder()
    groups = [find_images(p for s in each for p in _members(s)) for each in chosen or [[root]]]
    # A split without any labels is not annotated, rather than free of objects.
    paths = find_images(p for group in groups if any(map(label_file, group)) for p in group)
    if not paths:
        raise InputError(f"{root}: no label file belongs to any of its images")
    files = [label_file(path) for path in paths]
    folders = dict.fromkeys(file.parent for file in files if file)
    class_list = find_class_list(root, child(root, "labels"), *folders)
    names = names or read_class_list(class_list)
    ids = distinct_stems(relative_names(paths))
    images = [
        _read_image(path, id, file, names, has_points="kpt_shape" in config)
        for path, id, file in zip(paths, ids, files, strict=True)
    ]
    names = names or {int(label): str(label) for image in images for label in image.labels}
    label_ids = {names[index]: index for index in sorted(names)}
    lists = (source for each in splits.values() for source in each if source.is_file())
    return Dataset(images, label_ids, filter(None, [*configs, class_list, *lists, *files]))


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
    """The subfolders that are splits: none if the dataset's images lie at its top."""
    images = child(root, "images")
    if _has_labels_beside(root) or (images and images_by_stem(images)):
        return {}
    folders = [f for f in root.glob("[!.]*/") if child(f, "images") or _has_labels_beside(f)]
    folders += images.glob("[!.]*/") if images else []
    return {folder.name: [folder] for folder in sorted(folders)}


def _members(source: Path) -> list[Path]:
    """A folder of images itself, or the images that a text file lists."""
    if source.is_dir():
        return [child(source, "images") or source]
    return list(parse_lines(partial(_listed_image, source.parent), source))


def _listed_image(folder: Path, line: str) -> Path:
    """Lists keep the leading folders of the machine that made them, so try without those too."""
    parts = Path(line.replace("\\", "/")).parts
    for start in range(len(parts)):
        if (image := folder.joinpath(*parts[start:])).is_file():
            return image
    raise InputError(f"there is no image {line!r:.200}")


def _has_labels_beside(folder: Path) -> bool:
    stems = {file.stem for file in files_in(folder, ".txt")}
    return bool(stems) and not stems.isdisjoint(images_by_stem(folder))


def _label_finder() -> Callable[[Path], Path | None]:
    """Finds an image's label file in any case, as Windows would, listing each folder once."""

    @cache
    def texts(folder: Path) -> dict[str, Path]:
        files = files_in(folder, ".txt")
        for images in (folder, *folder.parents):
            if images.name.lower() == "images":
                labels = child(images.parent, "labels")
                files += files_in(labels and labels / folder.relative_to(images), ".txt")
                break
        return {f.stem.lower(): f for f in files} | {f.stem: f for f in files}

    def find(image: Path) -> Path | None:
        files, stems = texts(image.parent), (image.name, image.stem, image.stem.lower())
        return next((files[stem] for stem in stems if stem in files), None)

    return find


def _read_image(
    path: Path, id: str, file: Path | None, names: dict[int, str], has_points: bool
) -> AnnotatedImage:
    def parse(line: str) -> Annotation:
        index, *values = line.split()
        return Annotation(label_of(index, names), annotated_box(values, has_points))

    image = annotate(path, id, list(parse_lines(parse, file)) if file else ())
    return replace(image, xyxy=image.xyxy * (image.size * 2))
