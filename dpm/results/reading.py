"""Reading any detector's results, for the images of a dataset."""

import math
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dpm.arguments import check_choice
from dpm.boxes.detections import Detections
from dpm.datasets import Dataset
from dpm.errors import InputError, some, warn
from dpm.formats import coco, kitti, mot, tables, voc, yolo
from dpm.formats.finding import files_under, starts_like
from dpm.formats.objects import check_in_pixels
from dpm.formats.records import ImageKey, ResultRow
from dpm.io.documents import collector_paused, reading
from dpm.io.files import StrPath
from dpm.results.lookup import Lookup, Numbering, labels_of

_DOCUMENTS = {".json": coco.read_results, ".csv": tables.read_results, ".tsv": tables.read_results}


class Results(NamedTuple):
    """`detections` has an item for each image of the dataset; `elsewhere` counts the others'."""

    detections: list[Detections]
    elsewhere: int


@collector_paused()
def read_results(
    path: StrPath, dataset: Dataset, *, class_numbers: Numbering | None = None
) -> Results:
    """Read any detector's results. Detections in other images give an `InputWarning`.

    Args:
        path: A COCO JSON, CSV, VOC or MOT file, or a folder of VOC, YOLO, KITTI or MOT text.
        dataset: The images that they are about.
        class_numbers: What the file's class numbers mean, where that is in doubt: the
            `"dataset"`'s own, its classes in order `"from-0"` or `"from-1"`, or `"coco"`'s ids.

    Returns:
        Each image's detections, most confident first. Where the file holds one class and does
        not name it, their label is `""`.

    Raises:
        InputError: The file is wrong, an id is unknown, a name or number has two readings, or
            no detection is in an image of the dataset.
    """
    if class_numbers is not None:
        check_choice(class_numbers, "class_numbers", Numbering)
    entries, is_yolo = _entries(Path(path), dataset)
    keys, classes, confidences, boxes = list(zip(*entries, strict=True)) or [()] * 4
    xyxy = np.fromiter(chain.from_iterable(boxes), np.float64).reshape(-1, 4)
    images, kinds = dict.fromkeys(keys), set(classes)
    numbers = [kind for kind in kinds if not isinstance(kind, str)]
    with reading(path):
        has_names = any(kind == "name" for kind, _ in images)
        labels: dict[Any, str] = labels_of(numbers, dataset, class_numbers, has_names)
        if "" in kinds | {*labels.values()} and len(kinds) > 1:
            raise InputError("some of its detections name their class, and some do not")
        positions = Lookup(dataset, bare_names=bool(numbers)).positions(images)
        image = np.array([positions.get(key, -1) for key in keys], np.intp)
        if is_yolo:
            xyxy *= np.array([each.size * 2 for each in dataset])[image]
        else:
            check_in_pixels(xyxy)
    others = some([text for kind, text in images if (kind, text) not in positions])
    if (elsewhere := int((image < 0).sum())) and not positions:
        raise InputError(
            f"{path}: none of its {elsewhere} detections is in the dataset, but in {others}"
        )
    if elsewhere:
        warn(f"{path}: left out {elsewhere:,} detections in images outside the dataset: {others}")
    if dataset.format == "mot":
        _warn_of_skipped_frames(path, images, dataset)
    confidence, label = np.array(confidences), np.array([*map(labels.get, classes, classes)], str)
    order = np.lexsort((-confidence, image))
    _, *of_images = np.split(order, image[order].searchsorted(np.arange(len(dataset))))
    detections = [Detections(xyxy[rows], confidence[rows], label[rows]) for rows in of_images]
    return Results(detections, elsewhere)


def _warn_of_skipped_frames(path: StrPath, keys: Iterable[ImageKey], dataset: Dataset) -> None:
    numbers = [int(text.rpartition("/")[2]) for kind, text in keys if kind == "frame"]
    step = math.gcd(*(number - 1 for number in numbers))
    if step > 1 and len(numbers) >= 5 and len(dataset.every(step)) < len(dataset):
        warn(f"{path}: has detections in one frame of {step} only; see `every`")


def _entries(path: Path, dataset: Dataset) -> tuple[Iterable[ResultRow], bool]:
    """The detections, and whether they are YOLO's, whose boxes are shares of the image."""
    with reading(path):
        path.stat()
    if path.is_dir():
        folder, texts = path, files_under(path, ".txt")
        if not (files := [file for file in texts if file.name.lower() != yolo.CLASS_LIST]):
            raise InputError(f"{folder}: no text files of results in this folder")
    elif path.suffix.lower() == ".txt":
        folder, files = path.parent, [path]
    elif read := _DOCUMENTS.get(path.suffix.lower()):
        return read(path, dataset), False
    else:
        raise InputError(f"{path}: results are a folder or end in {', '.join(_DOCUMENTS)}, .txt")
    filled = list(islice((file for file in files if file.stat().st_size), 5))
    if any(map(kitti.is_kitti_file, filled)):
        return chain.from_iterable(map(kitti.read_results, files)), False
    has_shares = any(map(yolo.is_yolo_file, filled))
    if not has_shares and any(_is_mot(file, dataset) for file in filled):
        files = [f for f in files if f == path or f.name not in ("gt.txt", "labels.txt")]
        return chain.from_iterable(map(mot.read_results, files)), False
    stems = [file.stem for file in files if file != path and not voc.is_named(file)]
    is_yolo = has_shares or (path / yolo.CLASS_LIST).exists()
    if is_yolo or (stems and any(map(Lookup(dataset).knows, stems))):
        return yolo.read_results(folder, files), True
    of_classes = (voc.read_results(file, dataset, len(files) == 1) for file in files)
    return chain.from_iterable(of_classes), False


def _is_mot(file: Path, dataset: Dataset) -> bool:
    seven_numbers = rb'(?m)^\W*\d+([" \t,;]+[-+.\deE]+){6}'
    return mot.is_mot_file(file) or (dataset.format == "mot" and starts_like(file, seven_numbers))
