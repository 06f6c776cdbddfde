"""The patch of features under each vote, reduced to a short descriptor."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dpm import Scene
from dpm.boxes import Ints
from dpm.features import CHANNELS, UNSIGNED_ORIENTATIONS, Hog
from dpm.scoring import placements

GRID = 3
_SIDES = 4


def vote_patches(scene: Scene) -> tuple[NDArray[np.float32], Ints]:
    """A descriptor and a kind for each vote of each candidate, in order.

    The descriptor is the features under the filter (of HOG, the orientations), averaged over 3 x 3
    blocks. The kind tells the filter. A vote whose centre lies beyond the image has a descriptor
    of zeros, and its kind also tells on which side.
    """
    found = placements(scene)
    assert scene.responses is not None
    is_hog = isinstance(found.model.features, Hog)
    channels = np.arange(CHANNELS)[UNSIGNED_ORIENTATIONS if is_hog else slice(None)]
    votes, pyramid = found.votes[found.votes.filter >= 0], scene.responses.pyramid
    centres = (votes.xyxy[:, :2] + votes.xyxy[:, 2:]) / 2
    beyond = np.hstack([-centres, centres - found.image_size])
    outside = beyond.max(axis=1) > 0
    patches = np.zeros((len(centres), GRID * GRID * len(channels)), np.float32)
    for row in np.flatnonzero(~outside):
        rows, columns = found.model.filters[votes.filter[row]].shape[:2]
        cells = pyramid.patch(votes.level[row], votes.cell[row].tolist(), (rows, columns))
        patches[row] = (_pooling(rows, columns) @ cells.reshape(-1, CHANNELS)[:, channels]).ravel()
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
