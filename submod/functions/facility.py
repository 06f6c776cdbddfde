"""Facility location: each element counts its best vote."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from submod.functions._facility import FacilityState, assign
from submod.functions.base import Function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.relaxations import FacilityRelaxation, Relaxation
from submod.inputs.values import as_vector, finite
from submod.state import State


class FacilityLocation(BipartiteFunction):
    """`f(A) = sum_v weights[v] * max(background[v], max over a in A of W[a, v])`.

    Equation 3.10 of the thesis, and with `background` equation 2.12.

    Args:
        W: How well each candidate (row) serves each element (column): an array, a data frame,
            a sparse matrix or a `CSR`. A large one is read in place, so leave it unchanged.
        weights: How much each element counts. By default 1.
        background: The vote that each element has before any pick. By default 0.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> FacilityLocation([[3, 0], [2, 2]])([0, 1])
        5.0
    """

    submodular_information = True
    element_options = ("weights", "background")
    reads_sketch = True

    from_points: ClassVar[Callable[..., Function]]
    """`from_points(points, metric="euclidean", *, neighbors=None, **options)` picks exemplars.

    The rows application supplies it. See the guide to rows, or its own `help`.
    """

    def __init__(
        self,
        W: Any,
        *,
        weights: Any = None,
        background: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        super().__init__(W, "W", weights, candidates, elements)
        self.background = None
        if background is not None:
            labels = self.matrix.elements
            self.background = self.matrix.per_element(background, "background")
            counts = as_vector(1 if weights is None else weights, labels, "weights")
            with np.errstate(over="ignore"):
                total = counts @ as_vector(background, labels, "background")
            self.empty_value = finite(float(total), "the weighted background")

    def levels(self) -> np.ndarray:
        """A new array of the vote that each column in use has before any pick."""
        return np.zeros(self.matrix.width) if self.background is None else self.background.copy()

    def start(self) -> State:
        plain = self.weights is None and self.background is None
        first_gains = self.matrix.sums if plain else None
        return FacilityState(
            self.matrix.rows(), self.levels(), self.weights, first_gains, self.matrix.sketch
        )

    def assignment(self, items: Iterable[Hashable]) -> np.ndarray:
        """For each element, the place in `items` of the one that serves it best.

        Ties go to the earlier item. An element that none serves above its background gets -1.
        """
        picks = np.array(self.positions(items), dtype=np.intp)
        return self.matrix.spread(assign(self.matrix.rows(), picks, self.levels()), -1)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        best = self.levels()
        assign(self.matrix.rows(), np.array(picks, dtype=np.intp), best)
        return FacilityRelaxation(self.matrix, self.weights, self.levels(), best, self.empty_value)

    def offers(self) -> Any:
        offers = self.matrix.edges()
        if self.background is not None:
            offers.data = np.maximum(offers.data - self.background[offers.indices], 0)
        if self.weights is not None:
            offers.data *= self.weights[offers.indices]
        offers.eliminate_zeros()
        return offers
