"""Search results that are relevant and differ from each other."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from submod import Function, InputError, Selection, State, maximize
from submod.applications.rows.arguments import row_labels
from submod.inputs import as_floats, as_number, as_points, as_vector, dense, frame_labels

# Without it, no gain would be left once the picks span all the directions.
RIDGE = 0.02


def rerank(relevance: Any, embeddings: Any, k: int, *, diversity: float = 0.5) -> Selection:
    """Order the best `k` results so that each is relevant and adds something new.

    This is greedy on a determinantal point process (Chen, Zhang and Zhou, 2018). The value is the
    sum of the relevances, scaled to run from 0 to 1, mixed with the log determinant of the picks'
    cosine similarities, scaled so that a wholly new direction gains 1.

    Args:
        relevance: A score for each result, in any units. Higher is better. A series or a mapping
            labels the results.
        embeddings: A vector for each result. Only directions matter. A data frame, or a series
            or mapping of vectors, is matched to `relevance` by label.
        k: How many results to keep.
        diversity: From 0, for the order of `relevance`, to 1, for nothing but variety.

    Returns:
        Exactly `k` results, or all if there are fewer, within 1 - 1/e of the best value.

    Raises:
        InputError: If a number is not finite, or the two differ in length.

    Example:
        >>> rerank([0.9, 0.8, 0.7, 0.1], [[1, 0], [1, 0], [0, 1], [1, 1]], k=2).items
        [0, 2]
    """
    diversity = as_number(diversity, "diversity", high=1)
    named = hasattr(embeddings, "keys") and not hasattr(embeddings, "tocsr")
    keys = list(embeddings.keys()) if named and frame_labels(embeddings)[0] is None else None
    table = embeddings if keys is None else [vector for _, vector in embeddings.items()]
    vectors, lengths = _directions(table)
    labels = keys or row_labels(embeddings, len(lengths), "embeddings")
    if not named and isinstance(relevance, Mapping):
        labels = list(relevance)
        if len(labels) != len(lengths):
            raise InputError(f"relevance has {len(labels)} scores for {len(lengths)} embeddings")
        if set(labels) == set(range(len(labels))) and labels != sorted(labels):
            raise InputError("are the keys of relevance row numbers? Give a list instead")
    scores = as_vector(relevance, labels, "relevance", signed=True)
    if len(scores):
        scores = (scores - scores.min()) / (np.ptp(scores) or 1)
    variety = _Variety(labels, (1 - diversity) * scores, diversity, vectors, lengths)
    return maximize(variety, k, method="naive", progress=False)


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
    monotone = submodular = True

    def __init__(
        self,
        labels: Sequence[Hashable],
        scores: np.ndarray,
        diversity: float,
        vectors: Any,
        lengths: np.ndarray,
    ) -> None:
        super().__init__(labels)
        self.scores, self.vectors = scores, vectors
        self.factor = diversity / np.log1p(1 / RIDGE)
        self.inverses = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 0)

    def start(self) -> State:
        return _Residuals(self)


class _Residuals(State):
    """A Cholesky factor, by columns. `left` is what the picks leave of each direction."""

    def __init__(self, function: _Variety) -> None:
        super().__init__(function.size)
        self.function, self.left = function, 1.0 * (function.inverses > 0)
        self.columns, self.count = np.empty((16, function.size)), 0

    def sweep(self) -> np.ndarray:
        return self.function.scores + self.function.factor * np.log1p(self.left / RIDGE)

    def gain(self, index: int) -> float:
        variety = np.log1p(self.left[index] / RIDGE)
        return self.function.scores[index] + self.function.factor * variety

    def add(self, index: int) -> None:
        vectors, inverses = self.function.vectors, self.function.inverses
        if self.count == len(self.columns):
            self.columns = np.vstack([self.columns, self.columns])
        cosines = (vectors @ dense(vectors[[index]])[0]) * (inverses * inverses[index])
        earlier = self.columns[: self.count]
        column = (cosines - earlier[:, index] @ earlier) / np.sqrt(self.left[index] + RIDGE)
        self.columns[self.count], self.count = column, self.count + 1
        self.left = np.maximum(self.left - column * column, 0)
