"""The points that picks have to serve, and samples that stand for them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from submod.inputs import MetricPoints, Nearest

# A distance this many times the usual one would cost the others a third of their digits.
FAR = 1e6


def usual(distances: np.ndarray, share: float) -> float:
    """The distance that this share of those above 0 is below, judged from a few. 0 if none is."""
    few = distances[:: len(distances) // 200 + 1]
    apart = np.sort(few[few > 0] if few.any() else distances[distances > 0])
    return float(apart[int(share * len(apart))]) if len(apart) else 0.0


def central_row(points: MetricPoints) -> int:
    """A point in the thick of the others, judged from a few."""
    few = np.arange(0, len(points), len(points) // 32 + 1)
    return int(few[np.sort(points.all_pairs(few))[:, len(few) // 2].argmin()])


@dataclass(frozen=True)
class Clients:
    """Some of the points, in ascending order.

    Attributes:
        rows: Their numbers.
        weights: How much each one counts.
        level: The distance at which each is served already.
        radius: The distance of each from a point in the thick of them.
    """

    points: MetricPoints
    rows: np.ndarray
    weights: np.ndarray
    level: np.ndarray
    radius: np.ndarray

    @classmethod
    def of(cls, points: MetricPoints, weights: np.ndarray) -> Self:
        """All of the points, before anything serves them."""
        radius = points.nearest(None, points.take([central_row(points)])).distance
        return cls(points, np.arange(len(points)), weights, np.full(len(points), np.inf), radius)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: np.ndarray) -> Self:
        if at.dtype == bool and at.all():
            return self
        arrays = (self.rows, self.weights, self.level, self.radius)
        return type(self)(self.points, *(array[at] for array in arrays))

    @property
    def among(self) -> np.ndarray | None:
        """The rows, or None if they are all of the points, which are then read in place."""
        return None if len(self) == len(self.points) else self.rows

    def nearest(self, targets: Any) -> Nearest:
        """Which of the targets would serve each client, and how well."""
        return self.points.nearest(self.among, targets, self.level, self.weights)

    def served_by(self, picks: Any) -> Self:
        """The same clients once these rows are picked."""
        return replace(self, level=self.nearest(self.points.take(picks)).distance)

    def largest_distance(self, sweeps: int) -> float:
        """The largest among outer clients. Each sweep adds those furthest from one end of it."""

        def furthest(distance: np.ndarray) -> np.ndarray:
            return self.rows[np.argpartition(-distance, min(len(self) - 1, 32))[:32]]

        rows = np.r_[furthest(self.radius), self.rows[:: len(self) // (32 + 100 * sweeps) + 1]]
        pairs = self.points.all_pairs(rows)
        for _ in range(sweeps):
            end = self.points.take(rows[[pairs.argmax() // len(rows)]])
            rows = np.r_[furthest(self.points.nearest(self.among, end).distance), rows]
            pairs = self.points.all_pairs(rows)
        return float(max(pairs.max(), self.radius.max())) or 1.0

    def sample(self, size: int, random: np.random.Generator) -> Self:
        """A sample that is reweighted to stand for all, and in which far points are sure to be.

        This is priority sampling (Duffield, Lund and Thorup, 2007), by weight and distance.
        """
        if size >= len(self):
            return self
        distance = np.minimum(self.level, self.radius)
        importance = self.weights * (distance + (usual(distance, 1 / 2) or 1))
        priority = importance / (1 - random.random(len(self)))
        threshold = np.partition(priority, -size - 1)[-size - 1]
        at = np.flatnonzero(priority > threshold)
        return replace(
            self[at], weights=self.weights[at] * np.maximum(threshold / importance[at], 1)
        )

    def votes(self, distances: np.ndarray) -> np.ndarray:
        """Turn distances, with a column for each client, into weighted votes, in place.

        Each votes from a level of its own, so that a far one does not swamp the others' digits.
        """
        room = FAR * usual(self.radius, 1 / 8) or 1
        level = np.minimum(self.level, np.minimum(self.radius + room, distances.max() or 1))
        np.subtract(level, distances, out=distances)
        return np.multiply(np.maximum(distances, 0, out=distances), self.weights, out=distances)
