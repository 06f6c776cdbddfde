"""Coverage by items whose reach is known only once they are picked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from submod.adaptive.base import YES_NO, AdaptiveFunction, AdaptiveState
from submod.errors import InputError
from submod.functions.bipartite import BipartiteItems, full_width
from submod.functions.facility import FacilityLocation
from submod.inputs.matrix import Matrix
from submod.inputs.values import frame_labels
from submod.state import State


class StochasticCoverage(BipartiteItems, AdaptiveFunction):
    """Each element counts its best vote among the outcomes seen.

    `f(y) = sum over elements v of weights[v] * max over answered a of W[y[a]][a, v]`

    Args:
        W: A mapping from each outcome to the matrix of what the candidates (rows) give the
            elements (columns) under it. A single matrix describes items that either work
            (`True`) or cover nothing (`False`). Zeros and ones make it a set cover.
        probabilities: The prior, as for `AdaptiveFunction`.
        weights: How much each element counts. By default 1.
        candidates: The labels of the rows.
        elements: The labels of the columns.

    Example:
        >>> StochasticCoverage([[1, 1, 0], [0, 1, 1]], 0.75).expected_gain(1, {0: True})
        0.75
    """

    adaptive_monotone = adaptive_submodular = pointwise_submodular = exact_gains = True
    default_self_weight, candidate_options = 1.0, ("probabilities",)

    def __init__(
        self,
        W: Any,
        probabilities: Any = None,
        *,
        weights: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        from scipy.sparse import vstack

        # scipy's dictionary-of-keys matrices are mappings too.
        by_outcome = isinstance(W, Mapping) and not hasattr(W, "tocsr")
        given = {f"W[{key!r}]": value for key, value in W.items()} if by_outcome else {"W": W}
        frames = {
            name: frame for name, frame in given.items() if frame_labels(frame)[0] is not None
        }
        if frames:
            index, columns = next(iter(frames.values())).axes
            for name, frame in frames.items():
                if set(frame.index) != set(index) or set(frame.columns) != set(columns):
                    raise InputError("the data frames of W must have the same labels")
                given[name] = frame.loc[index, columns]
            candidates = index if candidates is None else candidates
            elements = columns if elements is None else elements
        matrices = [Matrix(value, name, candidates, elements) for name, value in given.items()]
        shapes = {matrix.shape for matrix in matrices}
        if len(shapes) != 1:
            raise InputError(f"W needs matrices of one shape, but has {sorted(shapes)}")
        super().__init__(matrices[0].candidates, probabilities, list(W) if by_outcome else YES_NO)
        # A row for each pair of an outcome and an item. Those of an item that fails stay empty.
        pairs = vstack([full_width(matrix) for matrix in matrices], "csr")
        pairs.resize(len(self.outcomes) * self.size, pairs.shape[1])
        self._pairs = FacilityLocation(pairs, weights=weights, elements=matrices[0].elements)

    def start(self) -> AdaptiveState:
        return PairState(self._pairs.start(), self.size)


class PairState(AdaptiveState):
    """An ordinary state whose items are the pairs of an outcome and an item."""

    def __init__(self, pairs: State, size: int) -> None:
        self.pairs, self.size = pairs, size

    def gains(self, index: int) -> Sequence[float]:
        return list(map(self.pairs.gain, range(index, self.pairs.size, self.size)))

    def gain_table(self, indices: np.ndarray) -> np.ndarray:
        pairs = indices[:, None] + np.arange(0, self.pairs.size, self.size)
        if 2 * len(indices) > self.size and (swept := self.pairs.sweep()) is not None:
            return np.asarray(swept)[pairs]
        gains = map(self.pairs.gain, pairs.ravel().tolist())
        return np.fromiter(gains, np.float64, pairs.size).reshape(pairs.shape)

    def add(self, index: int, outcome: int) -> None:
        self.pairs.add(outcome * self.size + index)
