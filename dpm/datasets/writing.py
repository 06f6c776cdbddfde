"""Writing annotated images as a dataset that other tools, and `load_dataset`, read."""

import re
import secrets
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dpm.arguments import look_up
from dpm.datasets import coco, voc, yolo
from dpm.datasets.annotations import ANY_LABEL, AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.io.files import StrPath
from dpm.io.naming import relative_names

_LAYOUTS = {"coco": coco, "voc": voc, "yolo": yolo}
DATASET_FORMATS = tuple(_LAYOUTS)


def write_dataset(
    images: Iterable[AnnotatedImage], folder: StrPath, format: str = "coco", split: str = "train"
) -> None:
    """Write a COCO, VOC or YOLO dataset, with copies of the images, into a new or empty folder.

    The folder appears whole or not at all. Pass a `Dataset` to set the labels and their numbers.
    """
    layout = look_up(_LAYOUTS, format, "dataset format")
    if not re.fullmatch(r"\w+", split):
        raise InputError(f"a split's name has only letters, digits and _, not {split!r}")
    target = Path(folder).resolve()
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{folder}: already exists; a dataset goes into a new or empty folder")
    source = images if isinstance(images, Dataset) else Dataset(images)
    if unlisted := set(Dataset(source).labels) - {*source.labels, ANY_LABEL}:
        raise InputError(f"the dataset's label_ids lack {', '.join(sorted(unlisted))}")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        image_folder = draft / layout.IMAGE_FOLDER.format(split=split)
        image_folder.mkdir(parents=True)
        copies = [
            replace(image, path=shutil.copyfile(image.path, image_folder / name))
            for image, name in zip(source, _flat_names(source), strict=True)
        ]
        for name, text in layout.documents(Dataset(copies, source.label_ids), split):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, "utf-8", "replace")
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _flat_names(images: Sequence[AnnotatedImage]) -> list[str]:
    """File names with distinct stems, since VOC and YOLO pair files by stem."""
    names, taken = [], set()
    for relative in relative_names(image.path for image in images):
        path = PurePosixPath(re.sub(r"[/\\\x00-\x1f\udc80-\udcff]|^[#.\s]", "_", relative))
        stem, count = path.stem.strip(), 1
        while stem.casefold() in taken:
            count += 1
            stem = f"{path.stem}_{count}"
        taken.add(stem.casefold())
        names.append(stem + path.suffix)
    return names
