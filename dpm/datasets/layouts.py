"""Reading a dataset in whichever layout it has."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from dpm.datasets import coco, kitti, mot, voc, yolo
from dpm.datasets.annotations import Dataset
from dpm.datasets.box_csv import BOX_CSV
from dpm.datasets.create_ml import CREATE_ML
from dpm.datasets.cvat import CVAT
from dpm.datasets.label_studio import LABEL_STUDIO
from dpm.datasets.labelme import LABELME
from dpm.datasets.reading import (
    FORMAT_NAMES,
    check_in_pixels,
    child,
    find_split,
    joined,
    splits_like,
)
from dpm.errors import InputError, some, warn
from dpm.io.documents import collector_paused, reading
from dpm.io.files import StrPath


class Layout(Protocol):
    """A module or a `Tool` that knows its own files, and reads one split of them or all."""

    def recognizes(self, path: Path, /) -> bool: ...
    def read(self, path: Path, split: str | None, /) -> Dataset: ...


# Where a folder holds several, the first is read.
_LAYOUTS: dict[str, Layout] = {
    "voc": voc, "coco": coco, "kitti": kitti, "yolo": yolo, "cvat": CVAT,
    "label_studio": LABEL_STUDIO, "create_ml": CREATE_ML, "labelme": LABELME, "mot": mot,
    "csv": BOX_CSV,
}  # fmt: skip
_OF_ONE_FILE = "cvat", "label_studio", "create_ml", "labelme", "coco", "yolo", "mot"


@collector_paused()
def load_dataset(path: StrPath, split: str | None = None) -> Dataset:
    """Read a dataset of images with boxes. Only the headers of the images are read.

    The layout is recognized: VOC, COCO, YOLO, KITTI, MOT, Create ML, LabelMe, a CSV of boxes, or
    the own export of CVAT or Label Studio. Whatever is left out gives an `InputWarning`.

    Args:
        path: The dataset's folder, or its JSON, YAML, CSV, CVAT XML or MOT text file; or a video
            with MOT ground truth beside it.
        split: One of its splits, such as `"test"`. By default, all of its annotated images.

    Returns:
        The images, with boxes in the pixels of `load_image`.

    Raises:
        InputError: There is no such dataset or split, or a file is wrong or has two readings.
    """
    with reading(path):
        root = _inside_devkit(Path(path).resolve(strict=True))
        root = root.parent if root.suffix == ".data" and root.is_file() else root  # Darknet's
        layout = _layout(root)
        folders = [] if layout or root.is_file() else sorted(root.glob("[!.]*/"))
        nested = {folder.name: found for folder in folders if (found := _layout(folder))}
        if len(nested) > 1 and split is None and not _are_splits(nested):
            raise InputError(f"has a dataset in each folder; choose one of: {', '.join(nested)}")
    if nested and split is not None:
        split = find_split(root, split, nested)
        nested = {split: nested[split]}
    if not (layout := layout or next(iter(nested.values()), None)):
        raise InputError(f"{path}: not a dataset in a format that is read: {FORMAT_NAMES}")
    try:
        parts = {name: _LAYOUTS[layout].read(root / name, None) for name in nested}
        dataset = joined(root, parts) if parts else _LAYOUTS[layout].read(root, split)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error
    if not dataset:
        raise InputError(f"{path}: no annotated images" + (f" in {split!r}" if split else ""))
    with reading(path):
        check_in_pixels(image.xyxy for image in dataset)
    if missing := dataset.missing_images():
        warn(f"{path}: these images are annotated, but missing: {some(missing)}")
    if layout != "mot":  # its boxes go on outside the picture
        _warn_of_boxes_outside(path, dataset)
    dataset = dataset if dataset.has_label_ids else _with_one_spelling(dataset)
    dataset.format = layout
    if layout != "yolo" and (configs := yolo.configs(root)):
        warn(f"{path}: read as {dataset.format.upper()}; for its YOLO labels, give {configs[0]}")
    return dataset


def _are_splits(nested: dict[str, str]) -> bool:
    """Whether these folders are parts of one dataset, and not copies of it or other ones."""
    named = {name for split in ("train", "val", "test") for name in splits_like(split, nested)}
    return named == nested.keys() and len(set(nested.values())) == 1


def _warn_of_boxes_outside(path: StrPath, dataset: Dataset) -> None:
    """Corners in place of a width and a height, or a wrong turn, push many boxes far outside."""
    boxes = np.concatenate([image.xyxy for image in dataset])
    sizes = np.repeat([i.size for i in dataset], [len(i.xyxy) for i in dataset], axis=0)
    outside = ((boxes[:, :2] < -0.1 * sizes) | (boxes[:, 2:] > 1.1 * sizes)).any(axis=1)
    if outside.sum() > len(boxes) / 10:
        warn(
            f"{path}: {outside.sum():,} of its {len(boxes):,} boxes reach far outside their "
            "images; check the order and the meaning of each box's numbers"
        )


def _with_one_spelling(dataset: Dataset) -> Dataset:
    """Typed labels drift between `Dog` and `dog`. Single letters do mean their case."""
    uses = Counter(label for image in dataset for label in image.labels.tolist() if len(label) > 1)
    usual = {label.casefold(): label for label, _ in reversed(uses.most_common())}
    if len(usual) == len(uses):
        return dataset
    labels = ([usual.get(each.casefold(), each) for each in image.labels] for image in dataset)
    pairs = zip(dataset, labels, strict=True)
    return Dataset((replace(i, labels=np.array(n, np.str_)) for i, n in pairs), files=dataset.files)


def _layout(root: Path) -> str | None:
    if root.is_file() and root.suffix.lower() in BOX_CSV.suffixes:
        return "csv"  # whatever its header, so that the error says what is missing
    names = _OF_ONE_FILE if root.is_file() else _LAYOUTS
    return next((name for name in names if _LAYOUTS[name].recognizes(root)), None)


def _inside_devkit(root: Path) -> Path:
    """VOC unpacks as `VOCdevkit/VOC2007`, and people give any of the three folders."""
    years = sorted((child(root, "VOCdevkit") or root).glob("VOC[0-9][0-9][0-9][0-9]"))
    if len(years) > 1:
        raise InputError(f"give one of its folders: {', '.join(year.name for year in years)}")
    return years[0] if years and not voc.recognizes(root) else root
