"""YOLO: one text file an image, with a class index and a centre and size as shares of the image."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from dpm.boxes import area, clip
from dpm.datasets import yolo_splits
from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import annotate, child, files_in, only_file, starts_like
from dpm.datasets.yolo_text import (
    CLASS_LIST,
    annotated_box,
    find_class_list,
    label_of,
    read_class_list,
    to_yolo,
)
from dpm.errors import InputError, some, warn
from dpm.io.documents import parse_lines, read_yaml, reading
from dpm.io.fields import finite_number, whole_number
from dpm.io.folders import find_images
from dpm.io.naming import distinct_stems, relative_names

IMAGE_FOLDER = "images/{split}"

Names = dict[int, str]


def recognizes(path: Path) -> bool:
    """Whether this is or holds a YAML file of classes, or has labels for its images."""
    if path.is_file():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(
        configs(path)
        or child(path, "labels")
        or (find_class_list(path) and any(map(recognizes, path.glob("[!.]*/"))))
        or yolo_splits.has_labels_beside(path)
    )


def configs(root: Path) -> list[Path]:
    """The YAML files in a folder that name or count classes."""
    pattern = rb"""\bnames["']?\s*:|\A(?=(?s:.*)^nc\s*:)(?s:.*)^(train|val)\s*:"""
    return [f for f in files_in(root, ".yaml", ".yml") if starts_like(f, b"(?m)" + pattern)]


def read(path: Path, split: str | None) -> Dataset:
    """Read one split, or all that are present. An image without a label file has no objects."""
    root, yamls = (path.parent, [path]) if path.is_file() else (path, configs(path))
    place = only_file(root, yamls) if yamls else root
    config = read_yaml(place) if yamls else {}
    with reading(place):
        stated = _names(config)
        splits = yolo_splits.listed_splits(root, config) or yolo_splits.folder_splits(root)
    chosen = yolo_splits.choose(place, splits, split) or [[root]]
    labels = _LabelFiles()
    files = {image: labels.of(image) for image in _annotated(root, chosen, labels)}
    folders = [yolo_splits.image_folder(each) for s in chosen for each in s if each.is_dir()]
    top = child(root, "images") if split is None else None
    labels.check_all_are_used([*folders, *filter(None, [top])], files)

    # labelImg keeps a class list in each folder, and the lists need not agree.
    homes = dict.fromkeys(file.parent for file in files.values() if file)
    lists = {home: find_class_list(home, root, child(root, "labels"), *homes) for home in homes}
    listed = {file: read_class_list(file) for file in ([] if stated else set(lists.values()))}
    images = []
    for (image, file), id in zip(files.items(), distinct_stems(relative_names(files)), strict=True):
        names = stated or (listed[lists[file.parent]] if file else {})
        images.append(_read_image(image, id, file, names, has_points="kpt_shape" in config))
    sources = (each for s in splits.values() for each in s if isinstance(each, Path))
    read_files = [*yamls, *lists.values(), *filter(Path.is_file, sources), *files.values()]
    return Dataset(images, _label_ids([stated, *listed.values()], images), filter(None, read_files))


def documents(splits: Mapping[str, Dataset]) -> Iterator[tuple[str, str]]:
    """The name and text of each annotation file. YOLO has no crowds, so they are left out."""
    import yaml

    first = next(iter(splits))
    indices = {label: index for index, label in enumerate(splits[first].labels)}
    for split, dataset in splits.items():
        for image in dataset:
            boxes = clip(image.xyxy, image.size)  # Ultralytics drops an image if a box sticks out
            keep = ~image.crowd & (area(boxes) > 0)
            rows = zip(image.labels[keep].tolist(), boxes[keep].tolist(), strict=True)
            text = "".join(f"{to_yolo(indices[label], box, image.size)}\n" for label, box in rows)
            yield f"labels/{split}/{image.path.stem}.txt", text
    # Ultralytics insists on both of these keys.
    folders = dict.fromkeys(("train", "val"), first) | {split: split for split in splits}
    config = {key: IMAGE_FOLDER.format(split=split) for key, split in folders.items()}
    text = yaml.safe_dump({**config, "names": dict(enumerate(indices))}, allow_unicode=True)
    shared = "# train and val are the same images: set some aside before you trust a score.\n"
    yield "data.yaml", (shared if folders["train"] == folders["val"] else "") + text


def _names(config: dict[str, Any]) -> Names:
    names = config.get("names") or []
    if isinstance(names, str):
        raise InputError("names must be a list, or a mapping from class indices")
    if names and config.get("nc") and whole_number(config["nc"]) != len(names):
        raise InputError(f"nc is {config['nc']}, but there are {len(names)} names")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    named = {whole_number(index): name.strip() for index, name in pairs}
    if blank := [index for index, name in named.items() if not name]:
        raise InputError(f"class {blank[0]} has a blank name")
    return named


def _label_ids(lists: list[Names], images: list[AnnotatedImage]) -> dict[str, int] | None:
    """Each label's index, unless the class lists disagree."""
    pairs = {pair for names in lists for pair in names.items()}
    pairs = pairs or {(int(label), str(label)) for image in images for label in image.labels}
    return (
        {name: index for index, name in sorted(pairs)} if len(dict(pairs)) == len(pairs) else None
    )


class _LabelFiles:
    """Finds an image's label file in any case, as Windows would, listing each folder once."""

    def __init__(self) -> None:
        self._texts = cache(self._list)

    def of(self, image: Path) -> Path | None:
        files, stems = self._texts(image.parent), (image.name, image.stem, image.stem.lower())
        return next((files[stem] for stem in stems if stem in files), None)

    def check_all_are_used(self, folders: list[Path], files: Mapping[Path, Path | None]) -> None:
        """Report labels without an image. Beside an image without labels, they are an error."""
        tops = {*folders, *(image.parent for image in files)}
        tops = {top for top in tops if tops.isdisjoint(top.parents)}
        homes = {*tops, *filter(None, map(_label_folder, tops))}
        unused = {file for home in homes for file in home.rglob("[!.]*.[tT][xX][tT]")}
        if unused := unused - set(files.values()):  # their images may be in another split
            unused -= set(map(self.of, find_images(tops, on_error=lambda _: None)))
        row = rb"\A\W*\d+(\.0*)?([ \t]+[-+.\deE]+){4}"
        orphans = sorted(f for f in unused if f.parent.name[0] != "." and starts_like(f, row))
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


def _annotated(root: Path, splits: Iterable[list[Path]], labels: _LabelFiles) -> list[Path]:
    """The images of the splits. One without any labels is not annotated, rather than empty."""
    images, doubts = [], []
    for sources in splits:
        members = {source: yolo_splits.images_of(source) for source in sources}
        bare = [source for source in sources if not any(map(labels.of, members[source]))]
        if is_annotated := len(bare) < len(sources):
            images += [image for each in members.values() for image in each]
        fate = "count as having no objects" if is_annotated else "are left out"
        doubts += [f"{source}: no image has a label file, so they {fate}" for source in bare]
    if not images:
        raise InputError(f"{root}: no label file belongs to any of its images")
    for doubt in doubts:
        warn(doubt)
    return find_images(images)


def _read_image(
    path: Path, id: str, file: Path | None, names: Names, has_points: bool
) -> AnnotatedImage:
    def parse(line: str) -> tuple[tuple[float, ...], Annotation]:
        index, *values = fields = line.split()
        annotation = Annotation(label_of(index, names), annotated_box(values, has_points))
        return tuple(map(finite_number, fields)), annotation

    # As in Ultralytics, a row that is repeated is one object.
    image = annotate(path, id, dict(parse_lines(parse, file)).values() if file else ())
    return replace(image, xyxy=image.xyxy * (image.size * 2))
