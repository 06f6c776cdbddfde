"""Box arithmetic. Boxes are `x1 y1 x2 y2` on the last axis, 0-based and half-open."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def as_floats(values: ArrayLike, name: str) -> Floats:
    """`values` as a contiguous array of finite numbers, or an error that uses `name`."""
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(array).all():
        place = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise InputError(f"{name}{list(place) or ''} is {array[place]}; it must be finite")
    return array


def as_boxes(boxes: ArrayLike, name: str = "boxes") -> Floats:
    """`boxes` as an `(n, 4)` array whose corners are finite and in order. Errors use `name`."""
    array = as_floats(boxes, name)
    if array.shape == (0,):
        return array.reshape(0, 4)
    if array.ndim != 2 or array.shape[1] != 4:
        raise InputError(f"{name} must have shape (n, 4), not {array.shape}")
    reversed_corners = (array[:, 2] < array[:, 0]) | (array[:, 3] < array[:, 1])
    if reversed_corners.any():
        row = int(reversed_corners.argmax())
        raise InputError(f"{name}[{row}] is {array[row].tolist()}; boxes must be x1 y1 x2 y2")
    return array


def as_scored_boxes(boxes: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """Checked `boxes`, and `scores` with one finite number for each."""
    xyxy, values = as_boxes(boxes), as_floats(scores, "scores")
    if values.shape != (len(xyxy),):
        raise InputError(f"there are {len(xyxy)} boxes, but scores has shape {values.shape}")
    return xyxy, values


def area(boxes: Floats) -> Floats:
    """The area of each of `boxes`; 0 if its corners are out of order."""
    width, height = boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1]
    return np.maximum(width, 0) * np.maximum(height, 0)


def intersection(first: Floats, second: Floats) -> Floats:
    """The area shared by each of `first` (rows) with each of `second` (columns)."""
    a, b = first.T[:, :, None], second.T[:, None, :]
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `first` (rows) with each of `second` (columns)."""
    shared = intersection(first, second)
    union = area(first)[:, None] + area(second) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def clip(boxes: Floats, size: tuple[int, int]) -> Floats:
    """The part of each of `boxes` that lies in an image of `size`, which is `(width, height)`."""
    return np.minimum(np.maximum(boxes, 0.0), np.array(size * 2, dtype=np.float64))
