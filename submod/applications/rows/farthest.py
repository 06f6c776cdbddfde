"""Rows that are far from each other, so that no row is far from all of them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from submod.applications.rows.arguments import as_chosen, row_labels
from submod.applications.rows.medoids.clients import central_row
from submod.inputs import MetricPoints, as_count, as_points, require_square

# Between two passes over all rows, picks come from this many of the farthest.
SHORTLIST = 2048


@dataclass(frozen=True, eq=False)
class FarthestPoints:
    """The result of `farthest_points`.

    Attributes:
        items: The picks' labels, in the order picked.
        indices: Their row numbers.
        distances: How far each was from all before it. The first may be infinite.
        radius: The largest distance from a row to its nearest pick, or row already chosen.
    """

    items: list[Hashable]
    indices: np.ndarray
    distances: np.ndarray
    radius: float


def farthest_points(
    X: Any, k: int, *, metric: str = "euclidean", chosen: Any = None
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

    Returns:
        The picks and their radius.

    Raises:
        InputError: If a number is not finite, or the metric cannot measure the rows.

    Example:
        >>> spread = farthest_points([[0], [4], [5], [6], [20]], k=2, chosen=[0])
        >>> spread.items, spread.radius
        ([4, 3], 2.0)
    """
    points = as_points(X, metric, "X")
    require_square(points)
    labels, (rows, outside) = row_labels(X, len(points), "X"), as_chosen(chosen, X, points)
    k = min(as_count(k, "k"), len(points) - len(rows))
    level = points.nearest(None, points.take(rows) if outside is None else outside).distance
    level[rows] = -1
    picks: list[int] = []
    distances: list[float] = []
    while len(picks) < k:
        unserved = level[0] == np.inf
        new = {central_row(points): np.inf} if unserved else _next(points, level, k - len(picks))
        level = points.nearest(None, points.take(list(new)), level.clip(0)).distance
        picks += new
        distances += new.values()
        level[picks], level[rows] = -1, -1
    return FarthestPoints(
        [labels[at] for at in picks],
        np.array(picks, dtype=np.intp),
        np.array(distances),
        float(level.max(initial=0)),
    )


def _next(points: MetricPoints, level: np.ndarray, most: int) -> dict[int, float]:
    """The next picks and their distances, for as long as no row off the shortlist can be one."""
    bar = np.partition(level, -SHORTLIST)[-SHORTLIST] if len(level) > SHORTLIST else -1
    rows = np.union1d(np.flatnonzero(level > bar), [level.argmax()])
    level, picks = level[rows], dict[int, float]()
    while len(picks) < most and (level.max() > bar or not picks):
        at = level.argmax()
        picks[int(rows[at])], open_rows = float(level[at]), level >= 0
        open_rows[at] = False
        lowered = points.nearest(rows, points.take(rows[[at]]), level.clip(0)).distance
        level = np.where(open_rows, lowered, -1)
    return picks
