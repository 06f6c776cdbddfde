"""Rows that are far from each other, so that no row is far from all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from submod import Function, InfeasibleError, Result
from submod.applications.rows.arguments import as_chosen, row_labels
from submod.applications.rows.medoids.search import central_row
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

    is_served = limits.required or not k or start[0] < np.inf
    runs = [_traverse(points, limits, start, is_open, [] if is_served else [central_row(points)])]
    for row in np.random.default_rng(0).permutation(np.flatnonzero(is_open)) if effort else ():
        if effort and effort.spent:
            break
        runs.append(_traverse(points, limits, start, is_open, [row]))
    radius, picks, distances = min(runs, key=lambda run: run[0])
    if not limits.allows(picks):
        raise InfeasibleError(f"found no {k} rows that meet all the limits")
    # A run's free picks and its farthest row are this far apart, and two must share a pick.
    full = [run for run in runs if len(run[1]) == limits.k]
    apart = max((min([last, *each[len(limits.required) :]]) for last, _, each in full), default=0)
    share = (metric in METRICS.split()) / 2 + (metric in SQUARED_METRICS.split()) / 4
    bound, indices = apart * share if share else 0.0, np.array(picks, dtype=np.intp)
    items = [labels[at] for at in picks]
    return FarthestPoints(items, radius, indices, np.array(distances), _bound=bound)


def _traverse(
    points: MetricPoints, limits: Limits, level: np.ndarray, is_open: np.ndarray, first: list[int]
) -> tuple[float, list[int], list[float]]:
    """Pick the required rows, the `first`, and then always the farthest of the open ones.

    Rows begin as served at their `level`. Returns the radius, the picks and their distances.
    """
    picks, distances, ledger = list[int](), list[float](), limits.start()
    waiting, is_open = [*limits.required, *first], is_open.copy()
    while len(picks) < limits.k and is_open.any():
        far, known = np.where(is_open, level, -1), len(picks)
        bar = np.partition(far, -SHORTLIST)[-SHORTLIST] if len(far) > SHORTLIST else -1
        rows = np.union1d(np.flatnonzero(far > bar), [far.argmax(), *waiting])
        far = np.where(is_open[rows], level[rows], -1)
        # This goes on for as long as no row off the shortlist can be the farthest.
        while len(picks) < limits.k:
            at = rows.searchsorted(waiting.pop(0)) if waiting else far.argmax()
            if is_open[row := int(rows[at])] and (not ledger or ledger.admits(row)):
                if ledger:
                    ledger.add(row)
                picks.append(row)
                distances.append(float(far[at]))
                far = points.nearest(rows, points.take([row]), far.clip(0)).distance
            is_open[row] = False
            far = np.where(is_open[rows], far, -1)
            if not waiting and far.max() <= bar:
                break
        level = points.nearest(None, points.take(np.array(picks[known:], np.intp)), level).distance
    return float(level.max(initial=0)), picks, distances
