"""What the readers of all layouts share: finding files, choosing a split, fixing the frame."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dpm.datasets.annotations import AnnotatedImage, Annotation
from dpm.documents import finite_number
from dpm.errors import InputError
from dpm.images import read_header


def child(folder: Path, *names: str) -> Path | None:
    """The entry of `folder` that has the first of `names` to occur, in any case."""
    entries = {entry.name.lower(): entry for entry in folder.iterdir()} if folder.is_dir() else {}
    return next((entries[name.lower()] for name in names if name.lower() in entries), None)


def files_in(folder: Path | None, *suffixes: str) -> list[Path]:
    """The visible files directly in `folder` that have one of the suffixes, in any case."""
    if folder is None or not folder.is_dir():
        return []
    return sorted(
        entry
        for entry in folder.iterdir()
        if entry.suffix.lower() in suffixes and not entry.name.startswith(".")
    )


def check_split(root: Path, split: str, known: Collection[str]) -> None:
    """Raise an error that lists the dataset's splits, unless `split` is one of them."""
    if split not in known:
        listed = f"its splits are: {', '.join(sorted(known))}" if known else "it has no splits"
        raise InputError(f"{root}: no split {split!r}; {listed}")


def corners(values: Iterable[object]) -> list[float]:
    """Check and convert `x1 y1 x2 y2`."""
    box = [finite_number(value) for value in values]
    if len(box) != 4:
        raise InputError(f"a box has 4 numbers, not {len(box)}")
    if box[2] < box[0] or box[3] < box[1]:
        raise InputError("a box has a negative width or height")
    return box


def annotate(
    path: Path, id: int | str, stated: Sequence[int] | None, objects: Iterable[Annotation]
) -> AnnotatedImage:
    """Put objects in the frame of the image as shown, given the size that their file `stated`.

    An image that is absent or unreadable is only an error once its pixels are needed, provided
    that its size is stated: results can be scored against annotations alone.
    """
    stated = stated if stated and min(stated) > 0 else None
    try:
        size, orientation = read_header(path)
    except InputError:
        if stated is None:
            raise
        size, orientation = (stated[0], stated[1]), 1
    image = AnnotatedImage.of(path, id, size, objects)
    if stated is None or tuple(stated) == size:
        return image
    unit = image.xyxy / np.tile(stated, 2)
    if _same_shape(stated, size):
        return replace(image, xyxy=unit * np.tile(size, 2))
    if orientation in (5, 6, 7, 8) and _same_shape(stated[::-1], size):
        return replace(image, xyxy=_turn(unit, orientation) * np.tile(size, 2))
    raise InputError(
        f"{path} is {size[0]} x {size[1]}, but was annotated as {stated[0]} x {stated[1]}"
    )


def _same_shape(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether one size is the other scaled, up to a pixel of rounding."""
    return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)


def _turn(unit: NDArray[np.float64], orientation: int) -> NDArray[np.float64]:
    """Take boxes in the unit square from the stored frame to that of a sideways EXIF turn."""
    turned = unit[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = 1 - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = 1 - turned[:, [3, 1]]
    return turned
