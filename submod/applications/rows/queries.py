"""Answers to a query: search results that differ from each other, and rows like some examples."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

import submod
from submod import Function, InputError, Selection, State, inputs, maximize
from submod.applications.rows.arguments import best_first, row_labels
from submod.applications.rows.medoids.search import usual
from submod.constraints import as_constraints

# At the default diversity, the best result gains this much more than the worst, in nats.
# On the searches of benchmarks/reranking.py, 2 loses relevance and 4 lets near copies in.
RELEVANCE_NATS = 2.5
# What the worst result gains if it is as new as most are. An exact copy gains log 2 at most.
# Under a budget it is little more, or the shortest results would fill it, however irrelevant.
FLOOR_NATS, BUDGET_FLOOR_NATS = 4.0, 0.25
# The least spread of directions that float32 cosines can tell from rounding, at those gains.
LEAST_SPREAD = 0.01
COPY_COSINE = 1 - 1e-5  # some float32 roundings below 1


def rerank(
    relevance: Any,
    embeddings: Any,
    k: int | None = None,
    *,
    diversity: float = 0.5,
    budget: float | None = None,
    costs: Any = None,
    constraints: Any = None,
    **options: Any,
) -> Selection:
    """Keep `k` results, or a budget's worth, so that each is relevant and adds something new.

    This is greedy on a determinantal point process (Chen, Zhang and Zhou, 2018): the value is
    log det(I + L), where L holds the picks' cosine similarities, each scaled by both relevances.
    Newness is measured against the spread of all the results, so high cosines do no harm.

    Args:
        relevance: A score for each result, in any units. Higher is better. The keys of a mapping
            label the results. A series with labels needs `embeddings` that have them too.
        embeddings: A vector for each result. Only directions matter. A data frame, or a series
            or mapping of vectors, labels the results and is matched to `relevance` by label.
        k: The most results to keep.
        diversity: From 0, for the order of `relevance`, to 1, for nothing but variety.
        budget: The most that the results may cost together. No exact copy is paid for, unless
            `diversity` is 0.
        costs: What each result costs, such as its tokens: a sequence, or by label.
        constraints: Further limits, as for `maximize`.
        **options: For `maximize`, such as `existing`, `barred`, `time_limit` and `quotas`.

    Returns:
        With `k` alone, exactly `k` results or all, within 1 - 1/e of the best value; the first is
        the most relevant. Under a budget, the results in the order of their relevance.

    Raises:
        InputError: If a number is not finite, the two differ in length, or there is no limit.

    Example:
        >>> scores, vectors = [0.9, 0.8, 0.7, 0.1], [[1, 0], [1, 0], [0, 1], [1, 1]]
        >>> rerank(scores, vectors, k=2).items
        [0, 2]
        >>> rerank(scores, vectors, budget=100, costs=[90, 40, 50, 30]).items
        [1, 2]
    """
    inputs.check_options(options, maximize, "rerank")
    if k is None and budget is None:
        raise InputError("rerank needs k, a budget or both")
    diversity = inputs.as_number(diversity, "diversity", high=1)
    labels, vectors, lengths = _labelled(relevance, embeddings)
    scores = inputs.as_vector(relevance, labels, "relevance", signed=True)
    if len(scores):
        scores = (scores - scores.min()) / (np.ptp(scores) or 1)
    floor = FLOOR_NATS if budget is None else BUDGET_FLOOR_NATS
    variety = _Variety(labels, scores, diversity, floor, vectors, lengths)
    limits = as_constraints(constraints)
    if budget is not None and diversity:
        limits.append(_NoCopies())
    options.setdefault("method", "naive")  # One product gives all gains, so laziness saves nothing.
    result = maximize(variety, k, budget=budget, costs=costs, constraints=limits, **options)
    return result if budget is None else best_first(result, scores)


def _labelled(relevance: Any, embeddings: Any) -> tuple[Sequence[Hashable], Any, np.ndarray]:
    """The labels of the results, their vectors, and the lengths of those."""
    has_keys = hasattr(embeddings, "keys") and not hasattr(embeddings, "tocsr")
    if has_keys and inputs.frame_labels(embeddings)[0] is None:
        directions = _directions([vector for _, vector in embeddings.items()])
        if isinstance(embeddings, Mapping):
            return list(embeddings), *directions
        return row_labels(embeddings.to_frame(), len(embeddings), "embeddings"), *directions
    vectors, lengths = _directions(embeddings)
    if has_keys or not isinstance(relevance, Mapping):
        return row_labels(embeddings, len(lengths), "embeddings"), vectors, lengths
    labels: list[Any] = list(relevance)
    if len(labels) != len(lengths):
        raise InputError(f"relevance has {len(labels)} scores for {len(lengths)} embeddings")
    if set(labels) == set(range(len(labels))) and labels != sorted(labels):
        raise InputError("are the keys of relevance row numbers? Give a list instead")
    return labels, vectors, lengths


def _directions(embeddings: Any) -> tuple[Any, np.ndarray]:
    """Vectors and their lengths. Each pick reads them all, so they are float32 if that is safe."""
    if not hasattr(embeddings, "tocsr"):
        with np.errstate(over="ignore"):
            vectors = inputs.as_floats(embeddings, "embeddings").astype(np.float32, copy=False)
            squares = np.vecdot(vectors, vectors) if vectors.ndim == 2 else np.zeros(1)
        if ((squares > 1e-20) & (squares < 1e20)).all():
            return vectors, np.sqrt(squares, dtype=float)
    vectors = inputs.as_points(embeddings, "cosine", "embeddings").table.astype(float)
    squares = vectors.multiply(vectors) if hasattr(vectors, "tocsr") else vectors * vectors
    return vectors, np.sqrt(np.asarray(squares.sum(axis=1)).ravel())


class _Variety(Function):
    """log det(I + L), as the sum of log(1 + what is new in a pick / its own ridge).

    A more relevant result has a smaller ridge. What a pick leaves of its own direction is its
    ridge, so a copy gains little however relevant it is.
    """

    monotone = submodular = True

    def __init__(
        self,
        labels: Sequence[Hashable],
        scores: np.ndarray,
        diversity: float,
        floor: float,
        vectors: Any,
        lengths: np.ndarray,
    ) -> None:
        super().__init__(labels)
        self.vectors, self.factor = vectors, diversity / RELEVANCE_NATS
        self.inverses = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)
        mean = self.inverses.astype(vectors.dtype) @ vectors / max(self.size, 1)
        spread = max(1 - float(mean @ mean), LEAST_SPREAD)
        # Relevance goes into the ridges up to the weight of diversity, and the rest is added.
        # A trace of it is always added, so that it breaks ties.
        inside = min(diversity, 1 - diversity)
        self.scores = (1 - diversity - inside + 1e-6) * scores
        self.ridges = spread / np.expm1(floor + scores * inside / (self.factor or 1))

    def cosines(self, index: int, among: Any = None) -> np.ndarray:
        """Between one result and some, or all. A vector of zeros is at right angles to any."""
        vectors = self.vectors if among is None else self.vectors[among]
        inverses = self.inverses if among is None else self.inverses[among]
        return (vectors @ inputs.dense(self.vectors[[index]])[0]) * (
            inverses * self.inverses[index]
        )

    def start(self) -> State:
        return _Residuals(self)


class _Residuals(State):
    """A Cholesky factor, by columns. `left` is what the picks leave of each direction."""

    def __init__(self, function: _Variety) -> None:
        super().__init__(function.size)
        self.function, self.left = function, np.ones(function.size)
        self.columns, self.count = np.empty((16, function.size)), 0

    def sweep(self) -> np.ndarray:
        return self.gain(slice(None))

    def gain(self, index: Any) -> Any:
        function = self.function
        variety = np.log1p(self.left[index] / function.ridges[index])
        return function.scores[index] + function.factor * variety

    def add(self, index: int) -> None:
        if self.count == len(self.columns):
            self.columns = np.vstack([self.columns, self.columns])
        earlier = self.columns[: self.count]
        new = self.function.cosines(index) - earlier[:, index] @ earlier
        column = new / np.sqrt(self.left[index] + self.function.ridges[index])
        self.columns[self.count], self.count = column, self.count + 1
        self.left = np.maximum(self.left - column * column, 0)


class _NoCopies(submod.Constraint):
    """A copy gains little, but if it is cheap that may still be the most for its cost."""

    def start(self, function: Any) -> submod.Allowance:
        return _Originals(function)


class _Originals(submod.Allowance):
    def __init__(self, function: _Variety) -> None:
        self.function, self.picks = function, list[int]()

    def admits(self, index: int) -> bool:
        return not self.picks or self.function.cosines(index, self.picks).max() < COPY_COSINE

    def add(self, index: int) -> None:
        self.picks.append(index)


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
    inputs.check_options(options, maximize, "similar_rows")
    if k is None and budget is None:
        raise InputError("similar_rows needs k, a budget or both")
    diversity = inputs.as_number(diversity, "diversity", high=1)
    points, columns = inputs.as_points(X, metric, "X"), inputs.frame_labels(X)[1]
    count, labels = len(points), row_labels(X, len(points), "X")
    targets = inputs.as_targets(query, points, "query", columns)
    if not targets.shape[0]:
        raise InputError("query must hold at least one vector")
    owner, distance, _ = points.nearest(None, targets)
    away = np.full(count, usual(distance, 1 / 2) or 1)
    if unlike is not None:
        away = points.nearest(
            None, inputs.as_targets(unlike, points, "unlike", columns), away
        ).distance
    likeness = np.divide(away, away + distance, out=np.zeros(count), where=away > 0)
    if budget is not None:  # A trace of the likeness ranks the rows that fill what is left.
        likeness = np.maximum(2 * likeness - 1, 0) ** 2 + 1e-6 * likeness
    votes = submod.CSR(np.arange(count + 1), owner, likeness, (count, targets.shape[0]))
    # Likenesses differ little, so a small share goes far. At the most, they still break ties.
    share = min(diversity**2, 1 - 1e-6)
    own = submod.Modular((1 - share) * likeness, candidates=labels)
    function = own + share * submod.FacilityLocation(votes, candidates=labels)
    result = maximize(function, k, budget=budget, costs=costs, **options)
    return result if budget is None else best_first(result, likeness)
