"""Clusters of voting windows by where they lie."""

import numpy as np

from bridge.graphs.voting import part_votes
from dpm import Placements
from dpm.boxes import Floats, Ints

# Complete linkage takes memory quadratic in the points, so centres are first rounded to a grid.
_MOST_POINTS = 4000
_GRID_STEPS = 4


class WindowClusters:
    """Complete-linkage clusters of the candidates' root windows, and of their part windows.

    A vote is named by its place in the flattened `(n, v)` arrays of `Votes`.
    """

    def __init__(self, found: Placements, distance: float) -> None:
        votes, parts = found.votes, part_votes(found).ravel()
        used = votes.filter.ravel() >= 0
        centres = (votes.xyxy[..., :2] + votes.xyxy[..., 2:]).reshape(-1, 2) / 2
        self._cluster = np.full(len(used), -1)
        for kind in (used & ~parts, used & parts):
            self._cluster[kind] = self._cluster.max(initial=0) + _cluster(centres[kind], distance)
        # Several candidates may have placed one filter in one cell: it is discounted once.
        cells = votes.cell.reshape(-1, 2).T
        places = np.vstack([parts, votes.filter.ravel(), votes.level.ravel(), cells], dtype=np.intp)
        places -= places.min(axis=1, keepdims=True, initial=0)
        keys = np.ravel_multi_index(tuple(places), tuple(places.max(axis=1, initial=0) + 1))
        distinct = np.unique(keys, return_index=True)[1]
        self._members = distinct[np.argsort(self._cluster[distinct], kind="stable")]
        self._sorted = self._cluster[self._members]

    def members(self, vote: int) -> Ints:
        """One vote for each distinct window in this vote's cluster."""
        cluster = self._cluster[vote]
        first, last = self._sorted.searchsorted([cluster, cluster + 1])
        return self._members[first:last]


def _cluster(centres: Floats, distance: float) -> Ints:
    """Labels from 1 up."""
    from scipy.cluster.hierarchy import fcluster, linkage

    step = distance / _GRID_STEPS
    while True:
        points, point = np.unique((centres / step).round() @ [1, 1j], return_inverse=True)
        if len(points) <= _MOST_POINTS:
            break
        step *= 1.5
    if len(points) < 2:
        return point + 1
    tree = linkage(step * np.column_stack([points.real, points.imag]), "complete")
    return fcluster(tree, distance, "distance")[point]
