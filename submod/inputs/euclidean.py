"""Euclidean and cosine distances between dense points, by matrix products."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from submod.inputs import _distances
from submod.inputs.metrics import MetricPoints, Nearest

PANEL_ROWS = 128
# Measuring to this many targets costs less than a bound on each would.
FEW_TARGETS = 12
# A squared distance below this share of a point's squared norm has lost half of its digits.
CANCELLED = 1e-7


class Euclidean(MetricPoints):
    """Dense points whose distance is the Euclidean one or its square.

    The cosine distance is such a square, between points that are scaled to one length.
    Targets must be of the type `precision`.
    """

    def __init__(self, table: np.ndarray, metric: str, precision: Any) -> None:
        super().__init__(table, metric, {})
        self.precision, self.root = precision, metric in ("euclidean", "l2")
        # Products lose digits far from the origin. No far point can move a median there.
        sample = self.take(slice(None, None, max(1, len(self) // 32)))
        middle = slice(len(sample) // 2, len(sample) // 2 + 1)
        self.origin = np.sort(sample, axis=0)[middle].sum(axis=0)
        spread = np.abs(np.subtract(sample, self.origin, dtype=float)).max(axis=1)
        radius = float(np.sort(spread)[middle].sum())
        self.scale = 2.0 ** -math.frexp(radius)[1] if 1e-35 < radius < 1e35 else 1.0

    def take(self, rows: Any) -> np.ndarray:
        block = np.require(self.table[rows], self.precision, ["C", "A"])
        if self.metric != "cosine":
            return block
        lengths = np.sqrt(2 * np.einsum("ij,ij->i", block, block, dtype=float))
        # A row of zeros has no direction, so it gets one at right angles to all the others.
        scaled = np.empty((len(block), block.shape[1] + 1), self.precision)
        divisors = np.where(lengths > 0, lengths, 1).astype(self.precision)
        np.divide(block, divisors[:, None], out=scaled[:, :-1])
        scaled[:, -1] = (lengths == 0) * math.sqrt(0.5)
        return scaled

    def distances(self, rows: Any, targets: np.ndarray) -> np.ndarray:
        points = self.take(rows)
        left, right = self._left(points), _right(self._left(targets))
        return self._mended(left @ right.T, CANCELLED * left[:, -2], points, targets)

    def distances_from(self, candidates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.distances(candidates, self.take(rows))

    def all_pairs(self, rows: Any) -> np.ndarray:
        points = self.take(rows)
        left = self._left(points)
        right, found = _right(left), np.empty((len(points), len(points)))
        for start in range(0, len(points), PANEL_ROWS):
            own, rest = slice(start, start + PANEL_ROWS), slice(start, None)
            panel = np.matmul(left[own], right[rest].T, out=found[own, rest])
            self._mended(panel, CANCELLED * left[own, -2], points[own], points[rest])
            found[own.stop :, own] = found[own, own.stop :].T
        return found

    def _left(self, points: np.ndarray) -> np.ndarray:
        """Rows `[x, |x|^2, 1]`, so that one product gives `|x|^2 - 2 x.y + |y|^2`."""
        left = np.ones((len(points), points.shape[1] + 2))
        moved = np.subtract(points, self.origin, out=left[:, :-2], dtype=float)
        left[:, -2] = self.defined(np.einsum("ij,ij->i", moved, moved))
        return left

    def _bounding(self, points: np.ndarray) -> np.ndarray:
        return _distances.bounding_rows(points, self.origin, self.scale)

    def _mended(self, squares: np.ndarray, doubtful: Any, points: Any, targets: Any) -> np.ndarray:
        _distances.mend(squares, doubtful, points, targets)
        return np.sqrt(squares, out=squares) if self.root else squares

    def _bounded(
        self, rows: Any, targets: np.ndarray, worthwhile: bool = True
    ) -> Iterator[tuple[slice, tuple[Any, ...]]]:
        """For each block, its place and the first arguments of the compiled loops."""
        right = _right(self._bounding(targets)).T.copy() if worthwhile else None
        for part, block in self.blocks(rows, len(targets)):
            points = self.take(block)
            with np.errstate(over="ignore", invalid="ignore"):
                bounds = None if right is None else self._bounding(points) @ right
            yield part, (points, targets, bounds, self.scale**2, self.root)

    def _lower(self, rows: Any, targets: Any, weights: np.ndarray, found: Nearest) -> None:
        for part, block in self._bounded(rows, targets, len(targets) > FEW_TARGETS):
            served = found.distance[part], found.owner[part], weights[part]
            _distances.lower_levels(*block, *served, found.gains)

    def savings(self, rows: np.ndarray, targets: Any, level: np.ndarray) -> Any:
        from scipy import sparse

        parts = [
            sparse.csr_array(_distances.savings(*block, level[part]), shape=block[2].shape)
            for part, block in self._bounded(rows, targets)
        ]
        return sparse.vstack(parts).T.tocsr()


def _right(left: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.hstack([-2 * left[:, :-2], left[:, :-3:-1]])
