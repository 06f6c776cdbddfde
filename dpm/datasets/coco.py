"""COCO: one JSON file a split, with images, categories and boxes as `x y width height`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dpm.datasets.annotations import ANY_LABEL, AnnotatedImage, Annotation, Dataset
from dpm.datasets.reading import annotate, files_in, find_split, starts_like
from dpm.errors import InputError
from dpm.io.documents import parse_each, read_json, reading
from dpm.io.fields import finite_number, from_xywh, whole_number
from dpm.io.naming import distinct_numbers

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


def read(path: Path, split: str | None) -> Dataset:
    """Read one split, or all of them together."""
    splits = {_split_name(path): path} if path.is_file() else _splits(path)
    if split is not None:
        split = find_split(path, split, splits)
        splits = {split: splits[split]}
    images: list[AnnotatedImage] = []
    categories: dict[tuple[str, int], None] = {}
    for name, file in splits.items():
        content = read_json(file)
        with reading(file):
            if not isinstance(content, dict):
                raise InputError("not COCO annotations; is it a results file?")
            labels = {whole_number(c["id"]): str(c["name"]).strip() for c in content["categories"]}
            images += _read_images(content, labels, _image_folders(file, name))
            categories |= {(label, id): None for id, label in labels.items()}
    if len({image.id for image in images}) < len(images):
        raise InputError(f"{path}: its splits reuse image ids; choose one of: {', '.join(splits)}")
    agree = len({id for _, id in categories}) == len(categories)  # on what each number means
    return Dataset(images, dict(categories.keys()) if agree else None, splits.values())


def documents(dataset: Dataset, split: str) -> Iterator[tuple[str, str]]:
    """The name and text of the annotation file. `difficult` and `truncated` are extra keys."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for id, image in zip(distinct_numbers([image.id for image in dataset]), dataset, strict=True):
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
    yield f"annotations/instances_{split}.json", json.dumps(content) + "\n"


def _splits(root: Path) -> dict[str, Path]:
    folders = [root, *sorted(f for f in root.iterdir() if f.is_dir() and f.name[0] != ".")]
    files = [f for folder in folders for f in files_in(folder, ".json") if is_annotation_file(f)]
    # COCO's own download also has captions and key points, for the same images.
    files = [file for file in files if file.name.startswith("instances_")] or files
    names = [_split_name(file) for file in files]
    if len(set(names)) < len(names):
        names = [file.relative_to(root).with_suffix("").as_posix() for file in files]
    return dict(zip(names, files, strict=True))


def _split_name(file: Path) -> str:
    if file.stem.lstrip("_").lower().startswith(("annotations.", "labels")):
        return file.parent.name
    return file.stem.removeprefix("instances_")


def _image_folders(file: Path, split: str) -> list[Path]:
    places = (f"images/{split}", split, "images", "data", "JPEGImages", ".")
    folders = (base / place for base in (file.parent, file.parent.parent) for place in places)
    return [folder for folder in folders if folder.is_dir()]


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
        box, difficult = (
            from_xywh(entry["bbox"]),
            _flag(entry, "difficult") or _flag(entry, "ignore"),
        )
        return key, Annotation(
            label, box, difficult, _flag(entry, "iscrowd"), _flag(entry, "truncated")
        )

    for key, each in parse_each(
        parse, enumerate(content.get("annotations") or (), 1), "annotation"
    ):
        objects[key].append(each)
    for image in content["images"]:
        name = image["file_name"].replace("\\", "/")
        paths = (folder / each for each in (name, name.rpartition("/")[2]) for folder in folders)
        path = next((path for path in paths if path.is_file()), folders[0] / name)
        id = _id(image["id"])
        yield annotate(path, id, objects[str(id)], (image.get("width"), image.get("height")))


def _id(value: object) -> int | str:
    """An image's id. A table that went through pandas spells 9 as 9.0."""
    return whole_number(value) if isinstance(value, int | float) else str(value)


def _flag(annotation: dict[str, Any], key: str) -> bool:
    return finite_number(annotation.get(key) or 0) > 0
