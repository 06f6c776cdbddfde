"""Exports that never replace an earlier one."""

from itertools import count
from pathlib import Path

import dpm
from dpm.io.folders import SKIP_MARKER


def write_export(dataset: dpm.Dataset, folder: Path, format: str) -> None:
    """Write a review's dataset into a new folder."""
    if not any(len(image.xyxy) for image in dataset):
        raise dpm.InputError("no box has been accepted, so there is nothing to export")
    dpm.write_dataset(dataset, folder, format)
    (folder / SKIP_MARKER).touch()  # so that its copies never join a review of a folder above


def export_into(out: Path, dataset: dpm.Dataset, format: str, unmarked: float) -> str:
    """Write `out/coco`, or `out/coco-2` if that exists, and so on. Return what to tell the user."""
    folders = (out / (format if number == 1 else f"{format}-{number}") for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    write_export(dataset, folder, format)
    boxes = [len(image.xyxy) for image in dataset]
    empty = boxes.count(0)
    message = (
        f"Wrote {folder.absolute()} (boxes: {sum(boxes)}, images with boxes: {len(boxes) - empty}, "
        f"background images: {empty})"
    )
    if round(unmarked):
        message += (
            f". Further questions would mark about {round(unmarked)} more in these images; "
            "training takes unmarked objects for background."
        )
    return message
