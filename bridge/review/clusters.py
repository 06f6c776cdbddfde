"""Clusters of similar votes, through which a "no" spreads (thesis 5.1.1 and 6.1.5)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from dpm.boxes import Floats, Ints, as_floats
from dpm.errors import InputError

BLOCK = 2000
"""The most patches that are linked at once. Their distances take 32 MB."""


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
        distinct, copies = _distinct(vectors[inside] / norms[inside, None])
        numbers = np.full(len(distinct), -1)
        for rows in _blocks(distinct, np.arange(len(distinct)), block):
            numbers[rows] = count
            if len(rows) > 1:
                cosines = squareform(distinct[rows] @ distinct[rows].T, checks=False)
                tree = linkage(np.maximum(1 - cosines, 0), "complete")
                numbers[rows] += fcluster(tree, max_distance, "distance") - 1
            count = numbers[rows].max() + 1
        clusters[inside] = numbers[copies]
    return clusters


def _distinct(vectors: Floats) -> tuple[Floats, Ints]:
    # Comparing rows as bytes is many times quicker than np.unique(axis=0).
    rows = vectors.view(np.dtype((np.void, vectors.strides[0]))).ravel()
    _, first, copies = np.unique(rows, return_index=True, return_inverse=True)
    return vectors[first], copies


def _blocks(vectors: Floats, rows: Ints, block: int) -> Iterator[Ints]:
    if len(rows) <= block:
        yield rows
        return
    centred = vectors[rows] - vectors[rows].mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
    for half in np.array_split(rows[np.argsort(centred @ direction, kind="stable")], 2):
        yield from _blocks(vectors, half, block)
