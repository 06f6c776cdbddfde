"""COCO: JSON with boxes as `x y width height`.

A dataset has a file for each split, with images, categories and annotations. Results are one list,
in which our entries also have a `file_name` and a `label`.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dpm.datasets import ANY_LABEL, AnnotatedImage, Annotation, Dataset
from dpm.errors import InputError, some, warn
from dpm.formats import tables
from dpm.formats.finding import FORMAT_NAMES, ImageFinder, files_in, starts_like
from dpm.formats.objects import annotate, as_flag, as_label, rotated
from dpm.formats.records import ImageResult, ResultRow, image_key
from dpm.formats.splits import find_split, joined
from dpm.io.documents import parse_each, read_json, reading
from dpm.io.fields import finite_number, from_xywh, whole_number
from dpm.io.files import atomic_write
from dpm.io.folders import distinct_numbers

IMAGE_FOLDER = "images"


def to_xywh(xyxy: Sequence[float]) -> list[float]:
    """A box as COCO stores it."""
    x1, y1, x2, y2 = (round(value, 4) for value in xyxy)
    return [x1, y1, round(x2 - x1, 4), round(y2 - y1, 4)]


def is_annotation_file(file: Path) -> bool:
    """Whether a file starts as COCO's annotations do. Results are a list instead."""
    return starts_like(file, rb'(?s)\A[^\[{]*\{.*"(images|annotations|categories|licenses|info)"')


def recognizes(path: Path) -> bool:
    """Whether this is an annotation file, or a folder with some in it or one level down."""
    return path.suffix.lower() == ".json" if path.is_file() else bool(_splits(path))


def read_dataset(path: Path, split: str | None) -> Dataset:
    """Read one split, or all of them together."""
    splits = {_split_name(path): path} if path.is_file() else _splits(path)
    if split is not None:
        split = find_split(path, split, splits)
        splits = {split: splits[split]}
    return joined(path, {name: _read_split(file, name) for name, file in splits.items()})


def _read_split(file: Path, name: str) -> Dataset:
    content = read_json(file)
    with reading(file):
        if not isinstance(content, dict) or not content.keys() & {"images", "categories"}:
            kind = "is it a results file?" if isinstance(content, list) else "convert it to one"
            raise InputError(f"not in a format that is read ({FORMAT_NAMES}); {kind}")
        labels = _categories(content)
        images = _read_images(content, labels, _image_folders(file, name))
        dataset = Dataset(images, {label: id for id, label in labels.items()}, [file])
    # Label Studio lists an image once for each person who annotated it.
    uses = Counter(image.path for image in dataset)
    if repeated := [path.name for path, count in uses.items() if count > 1]:
        warn(f"{file}: these images are listed more than once, and count so: {some(repeated)}")
    return dataset


def documents(splits: Mapping[str, Dataset]) -> Iterator[tuple[str, str]]:
    """The name and text of each annotation file. `difficult` and `truncated` are extra keys."""
    ids = iter(distinct_numbers(image.id for dataset in splits.values() for image in dataset))
    for split, dataset in splits.items():
        yield f"annotations/instances_{split}.json", _document(dataset, ids)


def _document(dataset: Dataset, ids: Iterator[int]) -> str:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image, id in zip(dataset, ids, strict=False):
        width, height = image.size
        images.append({"id": id, "file_name": image.path.name, "width": width, "height": height})
        for each in image.objects:
            bbox = to_xywh(each.xyxy)
            for label in dataset.labels if each.label == ANY_LABEL else [each.label]:
                annotations.append(
                    {
                        "id": len(annotations) + 1,  # pycocotools takes id 0 for "no match"
                        "image_id": id,
                        "category_id": dataset.label_ids[label],
                        "bbox": bbox,
                        "area": round(bbox[2] * bbox[3], 3),
                        "iscrowd": int(each.crowd),
                        "difficult": int(each.difficult),
                        "truncated": int(each.truncated),
                    }
                )
    categories = [{"id": id, "name": label} for label, id in dataset.label_ids.items()]
    content = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    return json.dumps(content) + "\n"


def _splits(root: Path) -> dict[str, Path]:
    folders = [root, *sorted(f for f in root.iterdir() if f.is_dir() and f.name[0] != ".")]
    files = [f for folder in folders for f in files_in(folder, ".json") if _lists_images(f)]
    # COCO's own download also has captions and key points, for the same images.
    files = [file for file in files if file.name.startswith("instances_")] or files
    names = [_split_name(file) for file in files]
    if len(set(names)) < len(names):
        names = [file.relative_to(root).with_suffix("").as_posix() for file in files]
    return dict(zip(names, files, strict=True))


def _lists_images(file: Path) -> bool:
    """Label Studio puts a small `notes.json`, with categories alone, beside its YOLO files."""
    is_large = is_annotation_file(file) and file.stat().st_size > 2**16
    return is_large or starts_like(file, rb'(?s)\A[^\[{]*\{.*"images"\s*:\s*\[')


def _categories(content: dict[str, Any]) -> dict[int, str]:
    """Roboflow lists the classes' parent as a class too, sometimes under one of their names."""
    categories = content["categories"]
    labels = {whole_number(each["id"]): as_label(each["name"]) for each in categories}
    if len(labels) < len({(each["id"], each["name"]) for each in categories}):
        raise InputError("two categories have the same id")
    parents = {each.get("supercategory") for each in categories}
    for each in categories:
        if each.get("supercategory") == "none" and each["name"] in parents - {"none"}:
            used = (whole_number(a["category_id"]) for a in content.get("annotations") or ())
            if (id := whole_number(each["id"])) not in used:
                del labels[id]
    return labels


def _split_name(file: Path) -> str:
    if file.stem.lstrip("_").lower().startswith(("annotations.", "labels")):
        return file.parent.name
    return file.stem.removeprefix("instances_")


def _image_folders(file: Path, split: str) -> list[Path]:
    places = (f"images/{split}", split, "images", "data", "JPEGImages", ".")
    return [base / place for base in (file.parent, file.parent.parent) for place in places]


def _read_images(
    content: dict[str, Any], labels: dict[int, str], folders: list[Path]
) -> Iterator[AnnotatedImage]:
    objects: dict[str, list[Annotation]] = {str(_id(i["id"])): [] for i in content["images"]}
    if len(objects) < len(content["images"]):
        raise InputError("two images have the same id")

    def parse(entry: dict[str, Any]) -> tuple[str, Annotation]:
        label = labels.get(whole_number(entry["category_id"]))
        if label is None or (key := str(_id(entry["image_id"]))) not in objects:
            raise InputError("its image_id or category_id is not in the file")
        box: Sequence[float] = from_xywh(entry["bbox"])
        difficult = as_flag(entry.get("difficult")) or as_flag(entry.get("ignore"))
        if isinstance(attributes := entry.get("attributes"), dict):  # CVAT's
            box = rotated(box, finite_number(attributes.get("rotation") or 0))
        return key, Annotation(
            label, box, difficult, as_flag(entry.get("iscrowd")), as_flag(entry.get("truncated"))
        )

    entries = enumerate(content.get("annotations") or (), 1)
    for key, each in parse_each(parse, entries, "annotation"):
        objects[key].append(each)
    find = ImageFinder(folders)
    # Label Studio states the stored size, although its users draw on the turned image.
    as_shown = "Label Studio" in str(content.get("info"))
    for image in content["images"]:
        id, path = _id(image["id"]), find(image["file_name"])
        size = image.get("width"), image.get("height")
        yield annotate(path, id, objects[str(id)], size, as_shown=as_shown)


def _id(value: object) -> int | str:
    """An image's id. A table that went through pandas spells 9 as 9.0."""
    return whole_number(value) if isinstance(value, int | float) else str(value)


def write_results(results: Iterable[ImageResult], path: Path, label_ids: Mapping[str, int]) -> None:
    """Write the list with one entry a line."""
    with atomic_write(path) as file:
        file.write(b"[")
        separator = "\n"
        for result in results:
            moment = {"frame": result.frame, "time": result.time} if result.frame else {}
            for label, confidence, box in result.rows():
                entry = {
                    "image_id": result.id,
                    "file_name": result.name,
                    **moment,
                    "category_id": label_ids[label],
                    "label": label,
                    "bbox": to_xywh(box),
                    "score": confidence,
                }
                file.write((separator + json.dumps(entry)).encode())
                separator = ",\n"
        file.write(b"\n]\n")


def read_results(path: Path, dataset: Dataset) -> Iterator[ResultRow]:
    """Read the entries, or a table's rows. A file name and a label count for more than the ids."""
    content = read_json(path)
    if not isinstance(content, list):
        raise InputError(f"{path}: not in a format that is read: COCO results are a JSON list")
    with reading(path):
        if content and "bbox" not in content[0] and tables.is_header(list(content[0])):
            return tables.read_results(path, dataset, tables.of_records(content))  # supervision's

    def parse(entry: dict[str, Any]) -> ResultRow:
        name, label = entry.get("file_name"), entry.get("label") or entry.get("category_name")
        if not label and isinstance(number := entry.get("category_id"), str):
            label = number if number in dataset.label_ids and not number.isdecimal() else None
        return (
            image_key(name, entry.get("frame"), entry),
            label.strip()
            if isinstance(label, str)
            else ("category", whole_number(entry["category_id"])),
            finite_number(entry["score"]),
            from_xywh(entry["bbox"]),
        )

    return parse_each(parse, enumerate(content, 1), f"{path}, entry")
