"""Exports that never replace an earlier one."""

from itertools import count
from pathlib import Path

import dpm
from dpm.images import SKIP_MARKER


def export_into(out: Path, dataset: dpm.Dataset, format: str) -> str:
    """Write `out/coco`, or `out/coco-2` if that exists, and so on. Return what to tell the user."""
    boxes = sum(len(image.xyxy) for image in dataset)
    if not boxes:
        raise dpm.InputError("no box has been accepted, so there is nothing to export")
    folders = (out / (format if number == 1 else f"{format}-{number}") for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    dpm.write_dataset(dataset, folder, format)
    (folder / SKIP_MARKER).touch()  # so that its copies never join a review of a folder above
    empty = sum(not len(image.xyxy) for image in dataset)
    return (
        f"Wrote {folder.absolute()} (boxes: {boxes}, images with boxes: {len(dataset) - empty}, "
        f"background images: {empty})"
    )
