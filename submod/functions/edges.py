"""Edge coverage: a pick covers the other candidates' edges to its own elements."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from submod.errors import InputError
from submod.functions._coverage import EdgeSumState, ScaledEdgeState, covered_by
from submod.functions.bipartite import BipartiteFunction, full_width
from submod.functions.facility import FacilityLocation
from submod.functions.relaxations import Relaxation
from submod.inputs.grouping import group
from submod.inputs.matrix import Matrix
from submod.state import State

# Sums of the same terms in another order differ by less than this share.
ROUNDING = 1e-8


class EdgeCoverage(BipartiteFunction):
    """`f(A) = sum over edges (h, v) of min(W[h, v], max over a in A of W[a, v])`: equation 4.9.

    Args:
        W: The vote of each element (column) for each candidate (row).
        sigma: Equation 4.19: a pick covers its own edges fully, and those of others by `sigma`
            times as much as before. One number, or one for each candidate. Above 1, the function
            is not monotone.
        combine: `"sum"` adds up the picks' votes for an element, in place of taking the best.
        weights: How much the edges of each element count. By default 1.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...
        elements: The labels of the columns. By default a data frame's columns, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> EdgeCoverage([[2], [3], [1]])([0])
        5.0
    """

    candidate_options = ("sigma",)

    def __init__(
        self,
        W: Any,
        sigma: Any = None,
        *,
        combine: str = "max",
        weights: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        if combine not in ("max", "sum"):
            raise InputError(f"combine must be 'max' or 'sum', not {combine!r}")
        if combine == "sum" and sigma is not None:
            raise InputError("sigma is only defined for combine='max'")
        super().__init__(W, "W", weights, candidates, elements)
        self.sigma = None if sigma is None else self.item_numbers(sigma, "sigma")
        self.monotone = self.sigma is None or bool((self.sigma <= 1).all())
        edges = self.matrix.edges()
        by_weight = edges.data.argsort()
        starts, places = group(edges.indices[by_weight], self.matrix.width)
        order = by_weight[places]
        self._starts, self._ascending = starts.astype(np.intp), edges.data[order]
        self._covered, covering = covered_by(self._starts, self._ascending), edges.copy()
        covering.data[order] = self._covered
        self._reduced: FacilityLocation | None = None
        if combine == "max" and sigma is None:
            # What a vote covers rises with the vote, so the best vote is the one that covers most.
            self._reduced = FacilityLocation(covering, weights=self.weights)
            self.submodular_information = True
            del self._ascending, self._covered  # Their memory is no longer needed.
            return
        self._edges = Matrix(edges, "W")
        # Just above the first gains, which a state would find by visiting every item's neighbours.
        own, total = edges @ self.element_weights(), covering @ self.element_weights()
        share = 1 if self.sigma is None else self.sigma
        self._ceilings = own + share * (total - own) + ROUNDING * (own + share * total)

    @classmethod
    def counting(cls, W: Any, **options: Any) -> Self:
        """Equation 4.3: the number of edges whose element some pick has an edge to.

        Args:
            W: A matrix in which each entry that is not zero is an edge.
            **options: For the constructor, such as `weights`.
        """
        matrix = Matrix(W, "W", options.get("candidates"), options.get("elements"))
        options |= {"candidates": matrix.candidates, "elements": matrix.elements}
        return cls(full_width(matrix).sign(), **options)

    def start(self) -> State:
        if self._reduced is not None:
            return self._reduced.start()
        common = self._edges.rows(), self.element_weights(), self._starts, self._ascending
        if self.sigma is None:
            return EdgeSumState(*common, self._covered, self._ceilings)
        return ScaledEdgeState(*common, self.sigma, self._ceilings)

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        return None if self._reduced is None else self._reduced.relaxation(picks)

    def offers(self) -> Any:
        return None if self._reduced is None else self._reduced.offers()
