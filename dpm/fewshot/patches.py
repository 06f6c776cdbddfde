"""A photo as a grid of patches, with all that does not depend on the class."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grid = NDArray[np.float32]
"""`(rows, columns, n)`: some numbers for each patch. The patches cover the photo evenly."""

Matrix = NDArray[np.float32]

_REACH = 8
_HALF = [(y * d, x * d) for d in (1, 2, 3, 5, _REACH) for y, x in ((0, 1), (1, -1), (1, 0), (1, 1))]
NEIGHBOURS = [(y * sign, x * sign) for y, x in _HALF for sign in (1, -1)]
NEAR = 16
"""So many of the `NEIGHBOURS` are also compared by colour."""

_OUTSIDE = -0.5
_ALIKE = 0.2


class Patches(NamedTuple):
    """What a backbone sees in one photo.

    Attributes:
        vectors: its output for each patch, of length 1.
        smoothed: the same, averaged with the neighbours that are alike.
        colour: brightness, two hues and contrast, less the photo's mean.
        likeness: to each of the `NEIGHBOURS` by vector, then to the `NEAR` ones by colour. Patches
            of one object are alike, which tells touching objects apart.
    """

    vectors: Grid
    smoothed: Grid
    colour: Grid
    likeness: Grid

    @staticmethod
    def of(vectors: Grid, picture: Image.Image) -> "Patches":
        vectors = unit(vectors)
        rows, columns, _ = vectors.shape
        colour, own = _colours(picture, rows, columns), unit(vectors - vectors.mean(axis=(0, 1)))
        likeness = np.full((rows, columns, len(NEIGHBOURS) + NEAR), _OUTSIDE, np.float32)
        for pair, (y, x) in enumerate(_HALF):
            here = slice(max(rows - y, 0)), slice(max(-x, 0), max(columns - max(x, 0), 0))
            there = slice(y, None), slice(max(x, 0), max(columns + min(x, 0), 0))
            alike = {2 * pair: np.einsum("ijk,ijk->ij", own[here], own[there])}
            if 2 * pair < NEAR:
                distance = np.linalg.norm(colour[here] - colour[there], axis=2)
                alike[len(NEIGHBOURS) + 2 * pair] = np.exp(-4 * distance)
            for slot, values in alike.items():
                likeness[(*here, slot)] = likeness[(*there, slot + 1)] = values
        return Patches(vectors, _smoothed(vectors, likeness), colour, likeness)

    def astype(self, dtype: Any) -> "Patches":
        return Patches(*(array.astype(dtype, copy=False) for array in self))


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    """Each vector on the last axis, at length 1."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-20)[..., None]


def _colours(picture: Image.Image, rows: int, columns: int) -> Grid:
    small = picture.resize((4 * columns, 4 * rows), Image.Resampling.BOX).convert("YCbCr")
    pixels = np.asarray(small, np.float32).reshape(rows, 4, columns, 4, 3)
    pixels = pixels.transpose(0, 2, 4, 1, 3).reshape(rows, columns, 3, 16)
    colour = np.dstack([pixels.mean(axis=3), pixels[:, :, 0].std(axis=2)])
    colour *= np.array([1, 3, 3, 2], np.float32) / 255
    return colour - colour.mean(axis=(0, 1))


def _smoothed(vectors: Grid, likeness: Grid) -> Grid:
    from scipy.sparse import csr_array

    rows, columns, width = vectors.shape
    count = rows * columns
    weights = np.maximum(likeness[..., : len(NEIGHBOURS)].reshape(count, -1) - _ALIKE, 0)
    patch, neighbour = np.nonzero(weights)
    other = patch + (np.array(NEIGHBOURS) @ (columns, 1))[neighbour]
    starts = np.searchsorted(patch, np.arange(count + 1))
    graph = csr_array((weights[patch, neighbour], other, starts), shape=(count, count))
    around = graph @ vectors.reshape(count, width)
    return unit(around.reshape(vectors.shape) + (1 - _ALIKE) * vectors)
