"""Writing annotated images as a dataset that other tools, and `load_dataset`, read."""

import re
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dpm.arguments import look_up
from dpm.datasets import coco, voc, yolo
from dpm.datasets.annotations import AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.io.files import StrPath, is_writable
from dpm.io.images import as_shown
from dpm.io.naming import folded, relative_names
from dpm.parallel import parallel_map

_LAYOUTS = {"coco": coco, "voc": voc, "yolo": yolo}
DATASET_FORMATS = tuple(_LAYOUTS)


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
    layout = look_up(_LAYOUTS, format, "dataset format")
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
            for entry in sorted(
                draft.iterdir(), key=lambda each: "images" not in each.name.lower()
            ):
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
