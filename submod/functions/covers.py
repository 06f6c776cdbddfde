"""Functions in which each element can be covered up to its weight and no further."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any, Self

import numpy as np

from submod.errors import InputError
from submod.functions._coverage import ConcaveState, ProbabilisticState, SetCoverState
from submod.functions.bipartite import BipartiteFunction
from submod.functions.relaxations import CoverRelaxation, Relaxation
from submod.inputs.matrix import CSR
from submod.inputs.values import as_labels, as_number, frame_labels, in_order
from submod.state import State

# A sum of shares that is this close to its cap has reached it.
ROUNDING = 1e-12


class SetCover(BipartiteFunction):
    """The weight of the elements (columns) in which some chosen row of `A` is not zero.

    Args:
        A: Which candidate (row) covers which element (column), in any form of a matrix.
        weights: How much each element counts. By default 1.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> SetCover([[1, 1, 0], [0, 1, 1]], weights=[5, 1, 2])([1])
        3.0
    """

    submodular_information = True
    default_self_weight = 1.0

    def __init__(
        self, A: Any, weights: Any = None, *, candidates: Any = None, elements: Any = None
    ) -> None:
        super().__init__(A, "A", weights, candidates, elements)

    @classmethod
    def from_sets(cls, sets: Any, weights: Any = None) -> Self:
        """The function of a sequence of sets, or of a mapping from names to sets.

        Args:
            sets: Collections of any hashable elements.
            weights: A mapping from elements to weights. It may name elements that no set holds.

        Example:
            >>> SetCover.from_sets({"a": {1, 2}, "b": {2, 3}})(["a", "b"])
            3.0
        """
        if weights is not None and not hasattr(weights, "keys"):
            raise InputError("weights must be a mapping from elements to numbers")
        if frame_labels(sets)[0] is not None:
            raise InputError("sets is a data frame; give one column of sets, or use SetCover(A)")
        names = list(sets.keys()) if hasattr(sets, "keys") else None
        known = () if weights is None else as_labels(weights.keys(), "weights")
        column, rows = {label: at for at, label in enumerate(known)}, []
        try:
            for members in sets if names is None else in_order(sets, names, "sets"):
                if isinstance(members, set | frozenset) and (new := members.difference(column)):
                    # A set's order changes from one process to the next, and answers must not.
                    column.update(zip(as_labels(new, "sets"), count(len(column))))
                rows.append(sorted({column.setdefault(label, len(column)) for label in members}))
        except TypeError as error:
            raise InputError(f"sets must hold collections of hashable elements: {error}") from None
        indptr = np.cumsum([0, *map(len, rows)])
        indices = np.fromiter(chain.from_iterable(rows), np.intc)
        matrix = CSR(indptr, indices, np.ones(len(indices), np.float32), (len(rows), len(column)))
        return cls(matrix, weights, candidates=names, elements=list(column))

    def start(self) -> State:
        matrix, sizes = self.matrix, None
        if matrix.indptr is not None and matrix.lowest > 0 and self.weights is None:
            sizes = matrix.indptr[1:] - matrix.indptr[:-1]
        return SetCoverState(matrix.rows(), self.element_weights(), matrix.lowest == 0, sizes)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        return CoverRelaxation(self.matrix.edges().sign(), self.element_weights(), picks)

    def offers(self) -> Any:
        offers = self.matrix.edges()
        offers.data = self.element_weights()[offers.indices]
        offers.eliminate_zeros()
        return offers


class ProbabilisticCover(BipartiteFunction):
    """The expected weight covered, if candidate `a` covers `v` with probability `P[a, v]`.

    Args:
        P: The probabilities, from 0 to 1: a row for each candidate and a column for each element.
        weights: How much each element counts. By default 1.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is not a probability. The message names its place.

    Example:
        >>> ProbabilisticCover([[0.5], [0.5]])([0, 1])
        0.75
    """

    submodular_information = True
    default_self_weight = 1.0

    def __init__(
        self, P: Any, weights: Any = None, *, candidates: Any = None, elements: Any = None
    ) -> None:
        super().__init__(P, "P", weights, candidates, elements)
        if self.matrix.data.max(initial=0) > 1:
            self.matrix.refuse(self.matrix.data > 1, "P", "probabilities, from 0 to 1")

    def start(self) -> State:
        first_gains = self.matrix.sums if self.weights is None else None
        return ProbabilisticState(self.matrix.rows(), self.element_weights(), first_gains)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        return CoverRelaxation(self.matrix.edges(), self.element_weights(), picks, exact=False)

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        return self.value(picks), super().demand_met([])[1]


class SaturatedCover(BipartiteFunction):
    """`f(A) = sum_v weights[v] * min(caps[v], sum over a in A of W[a, v])`.

    Args:
        W: How much each candidate (row) gives each element (column).
        caps: How much each element needs. With a 0/1 matrix, 2 asks for a double cover.
        fraction: In place of `caps`, the share of its column's sum at which each element is full.
        weights: How much each element counts. By default 1.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> SaturatedCover([[2, 1], [2, 1]], caps=3)([0, 1])
        5.0
    """

    element_options = ("weights", "caps")

    def __init__(
        self,
        W: Any,
        caps: Any = None,
        *,
        fraction: float | None = None,
        weights: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        if (caps is None) == (fraction is None):
            raise InputError("give either caps or fraction")
        super().__init__(W, "W", weights, candidates, elements)
        if fraction is None:
            self.caps = self.matrix.per_element(caps, "caps")
        else:
            self.caps = as_number(fraction, "fraction", high=1) * self.matrix.column_sums()
        self._has_fraction = fraction is not None
        self.unused_demand = self.matrix.sum_unused(
            weights=1 if weights is None else weights, caps=0 if caps is None else caps
        )

    def satisfied(self, picks: Sequence[int]) -> np.ndarray:
        totals = self.matrix.column_sums(picks)
        full = totals >= self.caps * (1 - ROUNDING)
        # A fraction of an empty column is 0, but nobody asked for nothing.
        return full & (totals > 0) if self._has_fraction else full

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        return self.value(picks), self.element_weights() @ self.caps + self.unused_demand

    def start(self) -> State:
        return ConcaveState(self.matrix.rows(), self.element_weights(), caps=self.caps)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        shares = self.matrix.edges()
        caps = self.caps[shares.indices]
        shares.data = np.minimum(shares.data, caps) / np.where(caps > 0, caps, 1)
        return CoverRelaxation(shares, self.element_weights() * self.caps, picks)

    def requirements(self, usable: np.ndarray) -> tuple[Any, np.ndarray] | None:
        sets = self.matrix.edges()
        sets.data = np.minimum(sets.data, self.caps[sets.indices])
        sets.data *= (
            usable.repeat(np.diff(sets.indptr)) & (self.element_weights() > 0)[sets.indices]
        )
        sets.eliminate_zeros()
        share = np.ones(sets.shape[1])
        share[sets.indices] = sets.data
        if (share[sets.indices] != sets.data).any():
            return None  # Only equal shares can be counted.
        offered = np.bincount(sets.indices, minlength=len(share))
        needs = np.minimum(np.ceil(self.caps / share * (1 - ROUNDING)), offered)
        return sets.sign()[:, needs > 0], needs[needs > 0]
