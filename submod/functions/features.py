"""Functions of the sums of the chosen items' features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions._coverage import ConcaveState
from submod.functions._states import ModularState
from submod.functions.base import Cut, Function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.relaxations import FixedPlane, Relaxation, TangentRelaxation
from submod.inputs.values import as_floats, as_number, as_vector
from submod.state import State

POWERS = {"sqrt": 0.5, "log": None}


class ConcaveFeatures(BipartiteFunction):
    """`f(A) = sum_v weights[v] * concave(sum over a in A of X[a, v])`.

    Args:
        X: The features, 0 or more, with a row for each candidate.
        concave: `"sqrt"`, `"log"` for `log(1 + x)`, or a power above 0 and at most 1.
        weights: How much each element counts. By default 1.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> ConcaveFeatures([[9, 0], [7, 4]])([0, 1])
        6.0
    """

    def __init__(
        self,
        X: Any,
        concave: str | float = "sqrt",
        *,
        weights: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        power = (
            POWERS.get(concave, 0) if isinstance(concave, str) else as_number(concave, "concave")
        )
        if power is not None and not 0 < power <= 1:
            raise InputError(f"concave must be 'sqrt', 'log' or a power in (0, 1], not {concave!r}")
        super().__init__(X, "X", weights, candidates, elements)
        self.power = power

    def start(self) -> State:
        return ConcaveState(self.matrix.rows(), self.element_weights(), self.power or 0)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        return TangentRelaxation(self.matrix, self.element_weights(), self._tangent, picks)

    def _tangent(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.power is None:
            return np.log1p(totals), 1 / (1 + totals)
        return totals**self.power, self.power * totals ** (self.power - 1)


class Modular(Function):
    """The sum of the chosen items' values, of any sign.

    Args:
        values: A sequence, a mapping from labels or a Series.
        candidates: The labels of the items. By default those of `values`, or 0, 1, ...

    Example:
        >>> Modular({"a": 2, "b": -1})(["a", "b"])
        1.0
    """

    submodular = True
    submodular_information = True

    def __init__(self, values: Any, *, candidates: Any = None) -> None:
        if candidates is None:
            labelled = hasattr(values, "keys")
            candidates = list(values.keys()) if labelled else as_floats(values, "values").size
        super().__init__(candidates)
        self.values = as_vector(values, self.ground, "values", signed=True)
        self.monotone = bool((self.values >= 0).all())

    def start(self) -> State:
        return ModularState(self.values)

    @property
    def entries(self) -> int:
        return self.size

    def ceiling(self) -> float:
        return float(self.values.clip(min=0).sum())

    def start_removing(self) -> State:
        return ModularState(-self.values)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        return FixedPlane(0.0, self.values, exact=True)

    def as_cut(self) -> Cut:
        from scipy.sparse import csr_array

        return Cut(self.values, csr_array((self.size, self.size)))
