"""Clusters of similar votes, through which a "no" spreads (thesis 5.1.1 and 6.1.5)."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm import Scene
from dpm.boxes import Floats, Ints, as_floats
from dpm.errors import InputError
from dpm.features import CHANNELS, UNSIGNED_ORIENTATIONS, Hog
from dpm.scoring import placements

BLOCK = 2000
"""The most patches that are linked at once. Their distances take 32 MB."""

_GRID, _SIDES = 3, 4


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
    patches = np.zeros((len(centres), _GRID * _GRID * len(channels)), np.float32)
    for row in np.flatnonzero(~outside):
        rows, columns = found.model.filters[votes.filter[row]].shape[:2]
        cells = pyramid.patch(votes.level[row], votes.cell[row].tolist(), (rows, columns))
        patches[row] = (_pooling(rows, columns) @ cells.reshape(-1, CHANNELS)[:, channels]).ravel()
    side = np.where(outside, 1 + beyond.argmax(axis=1), 0)
    return patches, side + votes.filter * np.intp(1 + _SIDES)


def cluster_patches(
    patches: ArrayLike, kinds: ArrayLike, max_distance: float, *, block: int = BLOCK
) -> Ints:
    """Number the clusters of patches, from 0, by complete linkage on the cosine distance.

    Two patches share a cluster only if they are of one kind and within `max_distance`. Repeated
    patches are linked once. Zero patches, which lie beyond the image's border and have no
    direction, form one cluster for each kind.

    The result is the exact cut of the dendrogram while a kind has at most `block` distinct
    patches. More are first halved along their main direction until they fit, so time is
    O(n * block) and memory O(n + block**2). That may part close patches, but never joins far ones.

    Args:
        patches: `(n, d)` descriptors.
        kinds: `(n,)` integers, such as the filter that each patch was read by.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    vectors, kind = as_floats(patches, "patches"), np.asarray(kinds)
    if vectors.ndim != 2 or kind.shape != vectors.shape[:1]:
        raise InputError(f"patches {vectors.shape} and kinds {kind.shape} must be (n, d) and (n,)")
    if not 0 <= max_distance <= 2 or block < 1:
        raise InputError("max_distance must lie between 0 and 2, and block be at least 1")
    norms = np.linalg.norm(vectors, axis=1)
    clusters, count = np.empty(len(vectors), np.intp), 0
    for value in np.unique(kind):
        if (outside := (kind == value) & (norms == 0)).any():
            clusters[outside], count = count, count + 1
        if not (inside := (kind == value) & (norms > 0)).any():
            continue
        directions = vectors[inside] / norms[inside, None]
        distinct, copies = np.unique(directions, axis=0, return_inverse=True)
        numbers = np.full(len(distinct), -1)
        for rows in _blocks(distinct, np.arange(len(distinct)), block):
            numbers[rows] = count
            if len(rows) > 1:
                cosines = squareform(distinct[rows] @ distinct[rows].T, checks=False)
                tree = linkage(np.maximum(1 - cosines, 0), "complete")
                numbers[rows] += fcluster(tree, max_distance, "distance") - 1
            count = numbers[rows].max() + 1
        clusters[inside] = numbers[copies.ravel()]
    return clusters


def _blocks(vectors: Floats, rows: Ints, block: int) -> Iterator[Ints]:
    if len(rows) <= block:
        yield rows
        return
    centred = vectors[rows] - vectors[rows].mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
    for half in np.array_split(rows[np.argsort(centred @ direction, kind="stable")], 2):
        yield from _blocks(vectors, half, block)


@cache
def _pooling(rows: int, columns: int) -> NDArray[np.float32]:
    """The share of each cell in each block."""
    down, across = (
        np.eye(count).repeat(_GRID, axis=0).reshape(_GRID, count, count).mean(axis=1)
        for count in (rows, columns)
    )
    return np.kron(down, across).astype(np.float32)
