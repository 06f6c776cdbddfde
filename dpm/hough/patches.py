"""What the trees may ask of a patch: its cell's channels, and their means around it."""

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.features import CHANNELS, Cells, Geometry

_REACH = 7


def _around(far: int) -> list[tuple[int, int, int, int]]:
    near = far // 2
    beside, before, after = (-near, near), (-far, -near - 1), (near + 1, far)
    return [(*beside, *before), (*beside, *after), (*before, *beside), (*after, *beside)]


# The first and last row, and the first and last column. Stored forests depend on their order.
_WINDOWS = [(0, 0, 0, 0), (-1, 1, -1, 1), *_around(1), *_around(3), *_around(_REACH)]
TESTS = len(_WINDOWS) * CHANNELS


def describe(cells: Cells) -> NDArray[np.float32]:
    """A row of `TESTS` numbers for each cell of a level."""
    rows, columns, _ = cells.shape
    start = _REACH + 1
    sums = np.zeros((rows + 2 * start, columns + 2 * start, CHANNELS))
    sums[..., -1] = 1  # outside the image
    sums[start:-start, start:-start] = cells
    sums = sums.cumsum(axis=0).cumsum(axis=1)
    means = np.empty((rows, columns, len(_WINDOWS), CHANNELS), np.float32)
    for index, (top, bottom, left, right) in enumerate(_WINDOWS):
        strips = sums[start + bottom :][:rows] - sums[_REACH + top :][:rows]
        total = strips[:, start + right :][:, :columns] - strips[:, _REACH + left :][:, :columns]
        means[:, :, index] = total / ((bottom - top + 1) * (right - left + 1))
    return means.reshape(rows * columns, TESTS)


def cell_boxes(geometry: Geometry, level: int, cells: Cells) -> Floats:
    """Where each cell of a level lies in the image, in the order of `describe`."""
    places = np.indices(cells.shape[:2]).reshape(2, -1).T
    return geometry.boxes(level, places, np.ones(2))


def in_cells(xyxy: Floats, cells: Floats) -> Floats:
    """From each cell's centre to the left, top, right and bottom of a box, in cells."""
    centres, sides = (cells[..., :2] + cells[..., 2:]) / 2, cells[..., 2:] - cells[..., :2]
    return np.concatenate([centres - xyxy[..., :2], xyxy[..., 2:] - centres], -1) / np.tile(
        sides, 2
    )


def in_pixels(offsets: NDArray[np.floating], cells: Floats) -> Floats:
    """The inverse of `in_cells`."""
    centres, sides = (cells[:, :2] + cells[:, 2:]) / 2, cells[:, 2:] - cells[:, :2]
    return np.hstack([centres - offsets[:, :2] * sides, centres + offsets[:, 2:] * sides])
