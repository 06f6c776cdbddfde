"""Distances between points, under any metric."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from submod.errors import InputError

# The distances of one block stay in the processor's cache.
BLOCK_ENTRIES = 1 << 18
READ_SPARSE = ("euclidean", "l2", "cosine", "cityblock", "l1", "manhattan")


class Nearest(NamedTuple):
    """Each point's nearest target (or -1) and its distance, and what each target saved in turn."""

    owner: np.ndarray
    distance: np.ndarray
    gains: np.ndarray


def dense(block: Any) -> np.ndarray:
    """A block as an array, if it is sparse."""
    return block.toarray() if hasattr(block, "tocsr") else block


class MetricPoints:
    """Points under any metric of scikit-learn.

    `rows` are numbers of these points. `targets` are what `take` gives, of these or of others.
    """

    def __init__(self, table: Any, metric: Any, parameters: dict[str, Any] | None) -> None:
        self.table, self.metric, self.width = table, metric, table.shape[1]
        self.parameters = self._learn() if parameters is None else parameters

    def _learn(self) -> dict[str, Any]:
        """Left to scipy, these two metrics would change with every block of points."""
        if self.metric == "seuclidean":
            return {"V": np.var(dense(self.table), axis=0, ddof=1, dtype=float)}
        if self.metric == "mahalanobis":
            spread = np.atleast_2d(np.cov(dense(self.table), rowvar=False))
            # As correlations, columns in very different units do not look singular.
            units = np.sqrt(np.outer(spread.diagonal(), spread.diagonal()))
            units[units == 0] = 1
            return {"VI": np.linalg.pinv(spread / units, 1e-12, hermitian=True) / units}
        return {}

    def __len__(self) -> int:
        return self.table.shape[0]

    def take(self, rows: Any) -> Any:
        """These rows, as targets."""
        return self.table[rows].astype(np.float64)

    def blocks(self, rows: np.ndarray | None, width: int) -> Iterator[tuple[slice, Any]]:
        """Cut rows (None for all) into blocks: where each lies among them, and its rows."""
        step = max(256, BLOCK_ENTRIES // max(width, min(self.width, 256), 16))
        for start in range(0, len(self) if rows is None else len(rows), step):
            part = slice(start, start + step)
            yield part, part if rows is None else rows[part]

    def distances(self, rows: Any, targets: Any) -> np.ndarray:
        """A new matrix with a row for each of `rows` and a column for each target."""
        return self._measure(self.take(rows), targets)

    def distances_from(self, candidates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A new matrix with a row for each candidate and a column for each of `rows`."""
        return self.distances(rows, self.take(candidates)).T.copy()

    def all_pairs(self, rows: Any) -> np.ndarray:
        """A new matrix of the distances from each of these rows to each."""
        return self._measure(self.take(rows), None)

    def _measure(self, block: Any, targets: Any) -> np.ndarray:
        from sklearn.metrics import pairwise_distances
        from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS

        squared = self.metric == "sqeuclidean" and hasattr(block, "tocsr")
        metric = "euclidean" if squared else self.metric
        options = {"squared": True} if squared else self.parameters
        if isinstance(metric, str) and metric not in READ_SPARSE:
            block, targets = dense(block), dense(targets)
        if metric in PAIRWISE_BOOLEAN_FUNCTIONS:
            block, targets = block != 0, None if targets is None else targets != 0
        try:
            found = pairwise_distances(block, targets, metric=metric, **options)
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot measure with metric {self.metric!r}: {error}") from None
        return self.defined(found)

    def defined(self, distances: np.ndarray) -> np.ndarray:
        """The same distances, if all are numbers."""
        if not np.isfinite(distances.max(initial=0)):
            raise InputError(f"the {self.metric!r} distance of some points is NaN or too large")
        return distances

    def nearest(
        self, rows: np.ndarray | None, targets: Any, level: Any = math.inf, weights: Any = 1.0
    ) -> Nearest:
        """Offer the targets in turn to points that are already served at the distance `level`."""
        count = len(self) if rows is None else len(rows)
        level, weights = np.full(count, level, dtype=float), np.full(count, weights, dtype=float)
        found = Nearest(np.full(count, -1, dtype=np.intp), level, np.zeros(targets.shape[0]))
        if targets.shape[0]:
            self._lower(rows, targets, weights, found)
            self.defined(level)
        return found

    def _lower(self, rows: Any, targets: Any, weights: np.ndarray, found: Nearest) -> None:
        for part, block in self.blocks(rows, targets.shape[0]):
            steps = np.column_stack([found.distance[part], self.distances(block, targets)])
            found.owner[part] = steps.argmin(axis=1) - 1
            np.minimum.accumulate(steps, axis=1, out=steps)
            found.distance[part] = steps[:, -1]
            with np.errstate(invalid="ignore"):
                found.gains[:] += weights[part] @ (steps[:, :-1] - steps[:, 1:])

    def savings(self, rows: np.ndarray, targets: Any, level: np.ndarray) -> Any:
        """By how much each target is nearer than each row's `level`: sparse, a row a target."""
        from scipy import sparse

        parts = [
            sparse.csr_array(np.maximum(level[part, None] - self.distances(block, targets), 0))
            for part, block in self.blocks(rows, targets.shape[0])
        ]
        return sparse.vstack(parts).T.tocsr()


class Precomputed(MetricPoints):
    """A square matrix of distances, in which a row serves the columns."""

    def take(self, rows: Any) -> Any:
        return np.arange(len(self))[rows]

    def distances(self, rows: Any, targets: Any) -> np.ndarray:
        return self.table[np.ix_(targets, self.take(rows))].T.astype(np.float64)

    def all_pairs(self, rows: Any) -> np.ndarray:
        return self.distances(rows, self.take(rows)).T
