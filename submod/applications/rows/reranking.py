"""Search results that are relevant and differ from each other."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from submod import Allowance, Constraint, Function, InputError, Selection, State, maximize
from submod.applications.rows.arguments import best_first, row_labels
from submod.constraints import as_constraints
from submod.inputs import (
    as_floats,
    as_number,
    as_points,
    as_vector,
    check_options,
    dense,
    frame_labels,
)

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
    check_options(options, maximize, "rerank")
    if k is None and budget is None:
        raise InputError("rerank needs k, a budget or both")
    diversity = as_number(diversity, "diversity", high=1)
    labels, vectors, lengths = _labelled(relevance, embeddings)
    scores = as_vector(relevance, labels, "relevance", signed=True)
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
    if has_keys and frame_labels(embeddings)[0] is None:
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
            vectors = as_floats(embeddings, "embeddings").astype(np.float32, copy=False)
            squares = np.vecdot(vectors, vectors) if vectors.ndim == 2 else np.zeros(1)
        if ((squares > 1e-20) & (squares < 1e20)).all():
            return vectors, np.sqrt(squares, dtype=float)
    vectors = as_points(embeddings, "cosine", "embeddings").table.astype(float)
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
        return (vectors @ dense(self.vectors[[index]])[0]) * (inverses * self.inverses[index])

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


class _NoCopies(Constraint):
    """A copy gains little, but if it is cheap that may still be the most for its cost."""

    def start(self, function: Any) -> Allowance:
        return _Originals(function)


class _Originals(Allowance):
    def __init__(self, function: _Variety) -> None:
        self.function, self.picks = function, list[int]()

    def admits(self, index: int) -> bool:
        return not self.picks or self.function.cosines(index, self.picks).max() < COPY_COSINE

    def add(self, index: int) -> None:
        self.picks.append(index)
