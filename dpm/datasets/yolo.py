"""YOLO: one text file an image, with a class index and a centre and size as shares of the image."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dpm.boxes import area, clip
from dpm.datasets import yolo_splits
from dpm.datasets.annotations import AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import annotate, child, files_in, only_file, splits_like, starts_like
from dpm.datasets.yolo_labels import LabelFiles
from dpm.datasets.yolo_text import (
    annotated_box,
    find_class_list,
    label_of,
    read_class_list,
    to_yolo,
)
from dpm.errors import InputError, some, warn
from dpm.io.documents import parse_lines, read_yaml, reading
from dpm.io.fields import finite_number, whole_number
from dpm.io.naming import distinct_stems, relative_names

IMAGE_FOLDER = "images/{split}"

Names = dict[int, str]


def recognizes(path: Path) -> bool:
    """Whether this is or holds a YAML file of classes, or has labels for its images."""
    if path.is_file():
        return path.suffix.lower() in (".yaml", ".yml")
    return bool(
        configs(path)
        or ((labels := child(path, "labels")) and not files_in(labels, ".json"))  # LabelMe's
        or any(path.glob("obj_*_data/"))  # CVAT's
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
    labels = LabelFiles()
    files = labels.annotated(root, chosen)
    folders = [yolo_splits.image_folder(each) for s in chosen for each in s if each.is_dir()]
    top = child(root, "images") if split is None else None
    labels.check_all_are_used([*folders, *filter(None, [top])], files)

    # labelImg keeps a class list in each folder, and the lists need not agree.
    homes = dict.fromkeys(file.parent for file in files.values() if file)
    lists = {home: find_class_list(home, root, child(root, "labels"), *homes) for home in homes}
    if not stated and not any(lists.values()):
        stated = _names_one_level_up(root)
    listed = {each: stated or read_class_list(each) for each in set(lists.values())}
    if others := [each for each in listed if each and stated and _in_another_order(each, stated)]:
        warn(f"{some(others)} numbers the classes otherwise than {place.name}, which is followed")
    names = {home: listed[each] for home, each in lists.items()}
    images = _read_images(files, names, has_points="kpt_shape" in config)
    sources = (each for s in splits.values() for each in s if isinstance(each, Path))
    read_files = [*yamls, *lists.values(), *filter(Path.is_file, sources), *files.values()]
    return Dataset(images, _label_ids([*listed.values()], images), filter(None, read_files))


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
    train = [*splits_like("train", splits), first][0]
    val = [*splits_like("val", splits), *splits_like("test", splits), first][0]
    folders = {"train": train, "val": val} | {split: split for split in splits}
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


def _names_one_level_up(root: Path) -> Names:
    """Those of the dataset whose split `root` is, such as Roboflow's `valid` folder."""
    for file in configs(root.parent):
        config = read_yaml(file)
        with reading(file):
            splits = yolo_splits.listed_splits(root.parent, config).values()
            if any(each in (root, root / "images") for split in splits for each in split):
                return _names(config)
    return read_class_list(find_class_list(root.parent)) if root.match("obj_*_data") else {}


def _in_another_order(file: Path, names: Names) -> bool:
    with suppress(InputError):  # the list is not used, so it need not be readable
        listed = read_class_list(file).items()
        return any(name in names.values() and name != names.get(index) for index, name in listed)
    return False


def _label_ids(lists: list[Names], images: list[AnnotatedImage]) -> dict[str, int] | None:
    """Each label's index, unless the class lists disagree."""
    pairs = {pair for names in lists for pair in names.items()}
    pairs = pairs or {(int(label), str(label)) for image in images for label in image.labels}
    return (
        {name: index for index, name in sorted(pairs)} if len(dict(pairs)) == len(pairs) else None
    )


def _read_images(
    files: Mapping[Path, Path | None], names: Mapping[Path, Names], has_points: bool
) -> list[AnnotatedImage]:
    """The images, given each one's label file and the class names of each folder of those."""

    def parse(classes: Names, line: str) -> tuple[tuple[float, ...], Annotation]:
        index, *values = fields = line.split()
        annotation = Annotation(label_of(index, classes), annotated_box(values, has_points))
        return tuple(map(finite_number, fields)), annotation

    images, longer = [], []
    for (path, file), id in zip(files.items(), distinct_stems(relative_names(files)), strict=True):
        # As in Ultralytics, a row that is repeated is one object.
        rows = dict(parse_lines(partial(parse, names[file.parent]), file)) if file else {}
        if any(len(fields) == 6 for fields in rows):
            longer.append(file)
        image = annotate(path, id, rows.values())
        images.append(replace(image, xyxy=image.xyxy * (image.size * 2)))
    if longer:
        warn(f"{some(longer)}: rows of six numbers are read as a class, a box and one to leave out")
    return images
