"""Rows that are like some examples, and unlike others."""

from typing import Any

import numpy as np

from submod import CSR, FacilityLocation, InputError, Modular, Selection, maximize
from submod.applications.rows.arguments import row_labels
from submod.applications.rows.medoids.clients import usual
from submod.inputs import as_number, as_points, as_targets, frame_labels


def similar_rows(
    X: Any,
    query: Any,
    k: int,
    *,
    unlike: Any = None,
    metric: str = "euclidean",
    diversity: float = 0.2,
) -> Selection:
    """Pick rows that are like the query vectors, and spread over them.

    A row at distance `d` from its nearest query has the likeness `u / (u + d)`. Here `u` is the
    median of `d`, or the row's distance to the nearest of `unlike` if that is less. The picks
    maximize the sum of their likenesses, mixed with the sum of the best likeness at each query.

    Args:
        X: The rows to choose from: dense, sparse or a data frame, whose index labels the picks.
        query: One vector, or a matrix of them. They need not be rows of `X`.
        k: How many rows to pick.
        unlike: Vectors to keep away from.
        metric: Any metric of `pairwise_distances` but `"precomputed"`.
        diversity: From 0, for the rows nearest to any query, to 1, for one row at each query first.

    Returns:
        Exactly `k` rows, or all if there are fewer, best first. No other `k` have a higher value.

    Raises:
        InputError: If there is no query, or its columns are not those of `X`.

    Example:
        >>> similar_rows([[0], [1], [4], [5], [9]], query=[[3]], k=2, unlike=[[4.5]]).items
        [1, 0]
    """
    diversity = as_number(diversity, "diversity", high=1)
    points, columns = as_points(X, metric, "X"), frame_labels(X)[1]
    count, labels = len(points), row_labels(X, len(points), "X")
    targets = as_targets(query, points, "query", columns)
    if not targets.shape[0]:
        raise InputError("query must hold at least one vector")
    owner, distance, _ = points.nearest(None, targets)
    away = np.full(count, usual(distance, 1 / 2) or 1)
    if unlike is not None:
        away = points.nearest(None, as_targets(unlike, points, "unlike", columns), away).distance
    likeness = np.divide(away, away + distance, out=np.zeros(count), where=away > 0)
    votes = CSR(np.arange(count + 1), owner, likeness, (count, targets.shape[0]))
    # Likenesses differ little, so a small share goes far. At the most, they still break ties.
    share = min(diversity**2, 1 - 1e-6)
    own = Modular((1 - share) * likeness, candidates=labels)
    return maximize(own + share * FacilityLocation(votes, candidates=labels), k)
