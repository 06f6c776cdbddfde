"""Reading a dataset in whichever format it has, and writing one that other tools read."""

import re
import secrets
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Protocol

import numpy as np

from dpm.arguments import look_up
from dpm.datasets import AnnotatedImage, Dataset, plain_spelling
from dpm.errors import InputError, some, warn
from dpm.formats import coco, kitti, mot, voc, yolo
from dpm.formats.create_ml import CREATE_ML
from dpm.formats.cvat import CVAT
from dpm.formats.finding import FORMAT_NAMES, child
from dpm.formats.label_studio import LABEL_STUDIO
from dpm.formats.labelme import LABELME
from dpm.formats.objects import check_in_pixels
from dpm.formats.splits import find_split, joined, splits_like
from dpm.formats.tables import BOX_CSV
from dpm.io.documents import collector_paused, reading
from dpm.io.files import StrPath, is_writable
from dpm.io.folders import folded, relative_names
from dpm.io.images import as_shown
from dpm.parallel import parallel_map

_WRITTEN = {"coco": coco, "voc": voc, "yolo": yolo}
DATASET_FORMATS = tuple(_WRITTEN)


class Layout(Protocol):
    """A module or a `Tool` that knows its own files, and reads one split of them or all."""

    def recognizes(self, path: Path, /) -> bool: ...
    def read_dataset(self, path: Path, split: str | None, /) -> Dataset: ...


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
        parts = {name: _LAYOUTS[layout].read_dataset(root / name, None) for name in nested}
        dataset = joined(root, parts) if parts else _LAYOUTS[layout].read_dataset(root, split)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error
    if not dataset:
        raise InputError(f"{path}: no annotated images" + (f" in {split!r}" if split else ""))
    with reading(path):
        check_in_pixels(np.concatenate([image.xyxy for image in dataset]))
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
    usual = {plain_spelling(label): label for label, _ in reversed(uses.most_common())}
    if len(usual) == len(uses):
        return dataset
    respelled = {label: usual[plain_spelling(label)] for label in uses}
    labels = ([respelled.get(each, each) for each in image.labels] for image in dataset)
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


def write_dataset(
    images: Iterable[AnnotatedImage] | Mapping[str, Iterable[AnnotatedImage]],
    folder: StrPath,
    format: str = "coco",
    split: str = "train",
) -> None:
    """Write a dataset with copies of its images. Nothing appears until all is written.

    An image that another program could show differently, such as a turned one or one of 16 bits,
    is written as `load_image` shows it.

    Args:
        images: The images, or those of each split by its name. A `Dataset` also sets the labels
            and their numbers.
        folder: A new or empty folder.
        format: `"coco"`, `"voc"` or `"yolo"`.
        split: The split's name, if `images` is not a mapping.

    Raises:
        InputError: The folder holds files or is read-only, or an image cannot be read.
    """
    layout = look_up(_WRITTEN, format, "dataset format")
    given = images if isinstance(images, Mapping) else {split: images}
    splits = {k: each if isinstance(each, Dataset) else Dataset(each) for k, each in given.items()}
    for name in splits or [""]:
        if not re.fullmatch(r"\w+", name):
            raise InputError(f"a split's name has only letters, digits and _, not {name!r}")
    target = Path(folder).resolve()
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{folder}: already exists; a dataset goes into a new or empty folder")
    if target.exists() and not is_writable(target):
        raise InputError(f"{folder}: is read-only")
    whole = Dataset(image for each in splits.values() for image in each)
    label_ids = next((s.label_ids for s in splits.values() if s.has_label_ids), whole.label_ids)
    if unlisted := set(whole.labels) - label_ids.keys():
        raise InputError(f"the dataset's label_ids lack {', '.join(sorted(unlisted))}")
    draft, names = target.with_name(f".{secrets.token_hex(8)}.part"), iter(_flat_names(whole))
    try:
        for name, dataset in splits.items():
            home = draft / layout.IMAGE_FOLDER.format(split=name)
            home.mkdir(parents=True, exist_ok=True)
            jobs = [(image, home / next(names)) for image in dataset]
            splits[name] = Dataset(parallel_map(_copy, jobs), label_ids)
        for name, text in layout.documents(splits):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, "utf-8", "replace")
        if target.exists():  # it may be a working folder or a mount point, so it stays
            for entry in sorted(draft.iterdir(), key=lambda f: "images" not in f.name.lower()):
                shutil.move(entry, target)
        else:
            draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy(job: tuple[AnnotatedImage, Path]) -> AnnotatedImage:
    image, path = job
    content, suffix = as_shown(image.path)
    if path.suffix.lower().replace(".jpeg", ".jpg") != suffix:
        path = path.with_suffix(suffix)
    path.write_bytes(content)
    return replace(image, path=path)


def _flat_names(images: Sequence[AnnotatedImage]) -> list[str]:
    """File names with distinct stems, since VOC and YOLO pair files by stem."""
    names, taken = [], {"classes"}  # YOLO's class list
    for relative in relative_names(image.path for image in images):
        path = PurePosixPath(re.sub(r"[/\\\x00-\x1f\udc80-\udcff]|^[#.\s]", "_", relative))
        stem, count = path.stem.strip(), 1
        while folded(stem) in taken:
            count += 1
            stem = f"{path.stem}_{count}"
        taken.add(folded(stem))
        names.append(stem + (path.suffix or ".png"))
    return names
