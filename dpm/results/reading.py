"""Reading any detector's results, for the images of a dataset."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dpm.boxes.detections import Detections
from dpm.datasets import Dataset
from dpm.datasets.reading import check_in_pixels
from dpm.datasets.yolo_text import CLASS_LIST
from dpm.errors import InputError
from dpm.io.documents import collector_paused, reading
from dpm.io.files import StrPath
from dpm.results import coco, spreadsheet, voc, yolo
from dpm.results.lookup import Lookup
from dpm.results.records import Entry

_READERS = {
    ".json": coco.read,
    ".csv": spreadsheet.read,
    ".tsv": spreadsheet.read,
    ".txt": voc.read,
}


class Results(NamedTuple):
    """`detections` has an item for each image of the dataset; `elsewhere` counts the others'."""

    detections: list[Detections]
    elsewhere: int


@collector_paused()
def read_results(path: StrPath, dataset: Dataset) -> Results:
    """Read a COCO, CSV or VOC results file, or a folder of VOC or YOLO text files.

    Detections whose class the file does not name have the label `""`. It is an error if there are
    detections but none is in an image of the dataset.
    """
    by_image: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in _entries(Path(path), Lookup(dataset)):
        by_image[entry[0]].append(entry)
    elsewhere = len(by_image.pop(None, ()))
    if elsewhere and not by_image:
        raise InputError(f"{path}: none of its {elsewhere} detections is in the dataset's images")
    detections = [_ranked(by_image.pop(image, [])) for image in range(len(dataset))]
    with reading(path):
        check_in_pixels(found.xyxy for found in detections)
    return Results(detections, elsewhere)


def _ranked(entries: list[Entry]) -> Detections:
    if not entries:
        return Detections()
    _, labels, confidences, boxes = zip(*entries, strict=True)
    xyxy = np.fromiter(chain.from_iterable(boxes), np.float64).reshape(-1, 4)
    confidence = np.array(confidences)
    order = np.argsort(-confidence, kind="stable")
    return Detections(xyxy[order], confidence[order], np.array(labels)[order], index=order)


def _entries(path: Path, lookup: Lookup) -> Iterable[Entry]:
    with reading(path):
        path.stat()
    if not path.is_dir():
        if path.suffix.lower() not in _READERS:
            raise InputError(f"{path}: results are a folder or end in {', '.join(_READERS)}")
        return _READERS[path.suffix.lower()](path, lookup)
    files = sorted(f for f in path.rglob("[!.]*.[tT][xX][tT]") if f.name.lower() != CLASS_LIST)
    if not files:
        raise InputError(f"{path}: no VOC or YOLO text files in this folder")
    stems = (file.relative_to(path).with_suffix("").as_posix() for file in files)
    if (path / CLASS_LIST).exists() or any(lookup.by_name(stem) is not None for stem in stems):
        return yolo.read(path, files, lookup)
    return (entry for file in files for entry in voc.read(file, lookup))
