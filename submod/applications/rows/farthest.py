"""Rows that are far from each other, so that no row is far from all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from submod import Function, InfeasibleError, Result
from submod.applications.rows.arguments import as_chosen, row_labels
from submod.applications.rows.medoids.clients import central_row
from submod.constraints import Limits, as_constraints
from submod.inputs import MetricPoints, as_count, as_points, require_square
from submod.maximizers import effort_of

# Between two passes over all rows, picks come from this many of the farthest.
SHORTLIST = 2048
# These obey the triangle inequality, and the square roots of the others do.
METRICS = "euclidean l2 cityblock l1 manhattan chebyshev haversine hamming jaccard mahalanobis"
SQUARED_METRICS = "sqeuclidean cosine correlation"


@dataclass(frozen=True, eq=False)
class FarthestPoints(Result):
    """The `Result` of `farthest_points`: its `items` in the order picked, and their `indices`.

    Its `value` is the `radius`, and no allowed picks have a radius below its `bound`.

    Attributes:
        distances: How far each was from all before it. The first may be infinite.
    """

    distances: np.ndarray

    @property
    def radius(self) -> float:
        """The largest distance from a row to its nearest pick, or row already chosen."""
        return self.value

    def _columns(self) -> dict[str, Any]:
        return super()._columns() | {"distance": self.distances}


def farthest_points(
    X: Any,
    k: int,
    *,
    metric: str = "euclidean",
    chosen: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
) -> FarthestPoints:
    """Start from a central row, and keep adding the row that is farthest from all the picks.

    No `k` rows have a radius below half of this one's (Gonzalez, 1985), if the metric obeys the
    triangle inequality. For `"sqeuclidean"` and `"cosine"`, none have less than a quarter.
    Outliers come first: for typical rows, use `SubsetSelector`.

    Args:
        X: The rows: dense, sparse or a data frame, whose index labels the picks.
        k: How many rows to pick, if there are that many.
        metric: Any metric of `pairwise_distances`.
        chosen: Rows to start from, which the picks do not include: their numbers in `X`, a mask,
            or a matrix of rows from anywhere.
        existing: Rows that the picks start with, and that count towards `k`: labels, or a mask.
        barred: Rows that are not picked, but still count for the radius.
        constraints: Further limits, as for `maximize`. With these or `barred`, only the result's
            `bound` says how good the radius is.
        time_limit: Seconds to spend on starting from other rows, for a smaller radius.

    Returns:
        The picks and their radius.

    Raises:
        InputError: If a number is not finite, or the metric cannot measure the rows.

    Example:
        >>> spread = farthest_points([[0], [4], [5], [6], [20]], k=2, chosen=[0])
        >>> spread.items, spread.radius
        ([4, 3], 2.0)
    """
    effort, points = effort_of(time_limit, None), as_points(X, metric, "X")
    require_square(points)
    labels, (rows, outside) = row_labels(X, len(points), "X"), as_chosen(chosen, X, points)
    k = min(as_count(k, "k"), len(points) - len(rows))
    limits = Limits(Function(labels), as_constraints(constraints, existing, barred))
    limits.k = min(limits.k, k)
    start = points.nearest(None, points.take(rows) if outside is None else outside).distance
    is_open = limits.usable.copy()
    is_open[rows] = False

    def run(first: list[int]) -> _Traversal:
        return _Traversal(points, limits, start, is_open.copy()).extended(first)

    is_served = limits.required or not k or start[0] < np.inf
    best = run([] if is_served else [central_row(points)])
    apart = best.apart
    for row in np.random.default_rng(0).permutation(np.flatnonzero(is_open)) if effort else ():
        if effort and effort.spent:
            break
        other = run([int(row)])
        best, apart = min(best, other, key=lambda each: each.radius), max(apart, other.apart)
    picks = list(best.picks)
    if not limits.allows(picks):
        raise InfeasibleError(f"found no {k} rows that meet all the limits")
    share = (metric in METRICS.split()) / 2 + (metric in SQUARED_METRICS.split()) / 4
    return FarthestPoints(
        [labels[at] for at in picks],
        best.radius,
        np.array(picks, dtype=np.intp),
        np.array(list(best.picks.values())),
        _bound=apart * share if share else 0.0,
    )


class _Traversal:
    """Picks with their distances, and the `level` at which each row is served."""

    def __init__(
        self, points: MetricPoints, limits: Limits, level: np.ndarray, is_open: np.ndarray
    ) -> None:
        self.points, self.limits, self.level, self.is_open = points, limits, level, is_open
        self.ledger, self.picks = limits.start(), dict[int, float]()

    @property
    def radius(self) -> float:
        return float(self.level.max(initial=0))

    @property
    def apart(self) -> float:
        """The free picks and the farthest row are this far apart, and two must share a pick."""
        free = list(self.picks.values())[len(self.limits.required) :]
        return min([*free, self.radius]) if len(self.picks) == self.limits.k else 0.0

    def extended(self, first: list[int]) -> "_Traversal":
        """Pick the rows that are required, then the `first`, and then always the farthest."""
        for row in [*self.limits.required, *first]:
            if self._pick(row, self.level[row]):
                self.level = self.points.nearest(None, self.points.take([row]), self.level).distance
        while len(self.picks) < self.limits.k and self.is_open.any():
            targets = self.points.take(np.array(self._from_shortlist(), dtype=np.intp))
            self.level = self.points.nearest(None, targets, self.level).distance
        return self

    def _pick(self, row: int, distance: float) -> bool:
        is_allowed = self.is_open[row] and len(self.picks) < self.limits.k
        self.is_open[row] = False
        if not is_allowed or (self.ledger and not self.ledger.admits(row)):
            return False
        if self.ledger:
            self.ledger.add(row)
        self.picks[row] = float(distance)
        return True

    def _from_shortlist(self) -> list[int]:
        """The next picks, for as long as no row off the shortlist can be one."""
        level = np.where(self.is_open, self.level, -1)
        bar = np.partition(level, -SHORTLIST)[-SHORTLIST] if len(level) > SHORTLIST else -1
        rows = np.union1d(np.flatnonzero(level > bar), [level.argmax()])
        level, new = level[rows], []
        while len(self.picks) < self.limits.k:
            row = int(rows[level.argmax()])
            if self._pick(row, level.max()):
                new.append(row)
                level = self.points.nearest(rows, self.points.take([row]), level.clip(0)).distance
            level = np.where(self.is_open[rows], level, -1)
            if level.max() <= bar:
                break
        return new
