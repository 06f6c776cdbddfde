"""Rows that are like some examples, and unlike others."""

from typing import Any

import numpy as np

from submod import CSR, FacilityLocation, InputError, Modular, Selection, maximize
from submod.applications.rows.arguments import best_first, row_labels
from submod.applications.rows.medoids.clients import usual
from submod.inputs import as_number, as_points, as_targets, check_options, frame_labels


def similar_rows(
    X: Any,
    query: Any,
    k: int | None = None,
    *,
    unlike: Any = None,
    metric: str = "euclidean",
    diversity: float = 0.2,
    budget: float | None = None,
    costs: Any = None,
    **options: Any,
) -> Selection:
    """Pick rows that are like the query vectors, and spread over them.

    A row at distance `d` from its nearest query has the likeness `u / (u + d)`. Here `u` is the
    median of `d`, or the row's distance to the nearest of `unlike` if that is less. The picks
    maximize the sum of their likenesses, mixed with the sum of the best likeness at each query.
    Under a budget, so that cheap rows do not fill it, the likeness is `((u - d) / (u + d)) ** 2`,
    and next to nothing beyond `u`.

    Args:
        X: The rows to choose from: dense, sparse or a data frame, whose index labels the picks.
        query: One vector, or a matrix of them. They need not be rows of `X`.
        k: The most rows to pick.
        unlike: Vectors to keep away from.
        metric: Any metric of `pairwise_distances` but `"precomputed"`.
        diversity: From 0, for the rows nearest to any query, to 1, for one row at each query first.
        budget: The most that the rows may cost together.
        costs: What each row costs, such as its tokens: a sequence, or by label.
        **options: For `maximize`, such as `existing`, `barred`, `constraints` and `time_limit`.

    Returns:
        The rows, best first. With `k` alone they are exactly `k`, or all if there are fewer, and no
        other `k` have a higher value.

    Raises:
        InputError: If there is no limit or no query, or its columns are not those of `X`.

    Example:
        >>> similar_rows([[0], [1], [4], [5], [9]], query=[[3]], k=2, unlike=[[4.5]]).items
        [1, 0]
    """
    check_options(options, maximize, "similar_rows")
    if k is None and budget is None:
        raise InputError("similar_rows needs k, a budget or both")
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
    if budget is not None:  # A trace of the likeness ranks the rows that fill what is left.
        likeness = np.maximum(2 * likeness - 1, 0) ** 2 + 1e-6 * likeness
    votes = CSR(np.arange(count + 1), owner, likeness, (count, targets.shape[0]))
    # Likenesses differ little, so a small share goes far. At the most, they still break ties.
    share = min(diversity**2, 1 - 1e-6)
    own = Modular((1 - share) * likeness, candidates=labels)
    function = own + share * FacilityLocation(votes, candidates=labels)
    result = maximize(function, k, budget=budget, costs=costs, **options)
    return result if budget is None else best_first(result, likeness)
