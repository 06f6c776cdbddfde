"""A forest's trees as plain arrays, and what they may ask of a patch.

That is its cell's channels, and their means around it.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.features import CHANNELS, Cells, Geometry
from dpm.hough import _loops

_REACH = 7

Ints = NDArray[np.int32]
Singles = NDArray[np.float32]
MAX_TREES, MAX_OFFSETS = 256, 64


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


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, in one numbering in which children come after their parent.

    Attributes:
        roots: each tree's first node.
        test: which of a patch's numbers a node looks at, or -1 at a leaf.
        split: a patch goes to the first child if that number is at most this.
        children: `(nodes, 2)`.
        share: at a leaf, the share of object patches among those that reached it: `C_L` in 2.8.
        starts: where each node's offsets start, and where the last one's end.
        offsets: from those object patches to the four sides of their boxes, in cells: `D_L`.
    """

    roots: Ints
    test: Ints
    split: Singles
    children: Ints
    share: Singles
    starts: Ints
    offsets: Singles

    def __post_init__(self) -> None:
        nodes = self.test.size
        shapes = {"roots": (self.roots.size,), "children": (nodes, 2), "starts": (nodes + 1,)}
        shapes["offsets"] = self.offsets.size // 4, 4
        for name in (field.name for field in fields(self)):
            array = getattr(self, name)
            kind = np.float32 if name in ("split", "share", "offsets") else np.int32
            fits = array.dtype == kind and array.shape == shapes.get(name, (nodes,))
            if not (fits and array.flags.c_contiguous and np.isfinite(array).all()):
                raise InputError(f"the forest's {name} has the wrong type, shape or values")
        inner, counts = np.flatnonzero(self.test >= 0), np.diff(self.starts)
        sound: list[Any] = [
            0 < len(self.roots) <= MAX_TREES,
            (self.roots >= 0) & (self.roots < nodes),
            self.test < TESTS,
            (self.children[inner] > inner[:, None]) & (self.children[inner] < nodes),
            (self.share >= 0) & (self.share <= (counts > 0)),
            (counts >= 0) & (counts <= MAX_OFFSETS),
            (self.starts >= 0) & (self.starts <= len(self.offsets)),
            (self.offsets >= 0) & (self.offsets < 1e6),
        ]
        if not all(map(np.all, sound)):
            raise InputError("the forest's trees are damaged")

    def leaves(self, patches: Singles) -> Ints:
        """`(patches, trees)`: the leaf that each patch reaches in each tree."""
        return _loops.descend(patches, self.roots, self.test, self.split, self.children)

    def mean_offsets(self, leaves: Ints) -> Singles:
        """For each patch, the geometric mean of its votes. Some leaf must have a share."""
        shares = self.share[leaves]
        total = np.einsum("pt,pts->ps", shares, self._mean_logs[leaves])
        return np.expm1(total / shares.sum(axis=1, keepdims=True))

    @cached_property
    def _mean_logs(self) -> Singles:
        sums = np.vstack([np.zeros(4), np.log1p(self.offsets, dtype=float).cumsum(axis=0)])
        counts = np.diff(self.starts).clip(1)[:, None]
        return (np.diff(sums[self.starts], axis=0) / counts).astype(np.float32)
