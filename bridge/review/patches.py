"""The HOG patch under each vote, reduced to a short descriptor."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dpm import Scene
from dpm.boxes import Ints
from dpm.model.structure import UNSIGNED_ORIENTATIONS

GRID = 3
LENGTH = GRID * GRID * 9
_SIDES = 4


def vote_patches(scene: Scene) -> tuple[NDArray[np.float32], Ints]:
    """A descriptor and a kind for each vote of each candidate, in order.

    The descriptor is the orientations under the filter, averaged over 3 x 3 blocks. The kind tells
    the filter. A vote whose centre lies beyond the image has a descriptor of zeros, and its kind
    also tells on which side.
    """
    assert scene.responses is not None
    found, pyramid = scene.candidates, scene.responses.pyramid
    votes = found.votes[found.votes.filter >= 0]
    centres = (votes.xyxy[:, :2] + votes.xyxy[:, 2:]) / 2
    beyond = np.hstack([-centres, centres - found.image_size])
    outside = beyond.max(axis=1) > 0
    patches = np.zeros((len(centres), LENGTH), np.float32)
    for row in np.flatnonzero(~outside):
        rows, columns = found.model.filters[votes.filter[row]].shape[:2]
        cells = pyramid.patch(votes.level[row], votes.cell[row].tolist(), (rows, columns))
        orientations = cells.reshape(rows * columns, -1)[:, UNSIGNED_ORIENTATIONS]
        patches[row] = (_pooling(rows, columns) @ orientations).ravel()
    side = np.where(outside, 1 + beyond.argmax(axis=1), 0)
    return patches, side + votes.filter * np.intp(1 + _SIDES)


@cache
def _pooling(rows: int, columns: int) -> NDArray[np.float32]:
    """The share of each cell in each block."""
    down, across = (
        np.eye(count).repeat(GRID, axis=0).reshape(GRID, count, count).mean(axis=1)
        for count in (rows, columns)
    )
    return np.kron(down, across).astype(np.float32)
