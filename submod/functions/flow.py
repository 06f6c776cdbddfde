"""Facility location with capacities: the value of the best flow from the chosen candidates."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod.functions._flow import FlowState
from submod.functions.bipartite import BipartiteFunction, full_width
from submod.functions.relaxations import Lagrangian, Program, Relaxation

ROUNDING = 1e-9
# A gain takes about as long as to read its row this many times: timed on coverings of towns.
PATHS = 60


class CapacitatedLocation(BipartiteFunction):
    """The most that the chosen candidates earn, if each serves no more than its capacity.

    A unit of element `v`'s weight earns `W[a, v]` when candidate `a` serves it, and an element may
    be split between candidates. With ones and zeros in `W`, the value is the weight covered. The
    function is monotone and submodular (Nemhauser, Wolsey and Fisher, 1978).

    Args:
        W: What each candidate (row) earns for a unit of each element (column). 0 is no edge.
        capacities: How many units each candidate can serve.
        weights: How many units each element has. By default 1.
        candidates: The labels of the rows.
        elements: The labels of the columns.

    Example:
        >>> f = CapacitatedLocation([[1, 1], [1, 0]], capacities=[3, 5], weights=[4, 2])
        >>> f([0]), f([0, 1])
        (3.0, 6.0)
    """

    default_self_weight = 1.0
    candidate_options = ("capacities",)

    def __init__(
        self,
        W: Any,
        capacities: Any,
        weights: Any = None,
        *,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        super().__init__(W, "W", weights, candidates, elements)
        self.edges, demands = self.matrix.edges(), self.element_weights()
        # Capacity that is out of reach would only weaken the bounds.
        reachable = self.edges.sign() @ demands
        self.capacities = np.minimum(self.item_numbers(capacities, "capacities"), reachable)

    @cached_property
    def entries(self) -> int:
        # Each element that an item takes needs a search, which is short if all edges earn alike.
        data, degree = self.edges.data, self.edges.nnz // max(self.size, 1)
        return self.edges.nnz * (PATHS + degree // (4 if (data == data[:1]).all() else 1))

    def start(self) -> FlowState:
        return FlowState(self.edges, self.capacities, self.element_weights())

    def flows(self, items: Iterable[Hashable]) -> Any:
        """How much each candidate serves of each element, in a best flow from these items.

        Args:
            items: The labels of the chosen candidates.

        Returns:
            A sparse matrix of the shape of `W`.
        """
        return full_width(self.matrix, self._flows(self.positions(items)))

    def _flows(self, picks: Sequence[int]) -> Any:
        """The problem is the same with the sides swapped, and then each path is short."""
        chosen = np.isin(np.arange(self.size), picks)
        flows = self.edges.multiply(chosen[:, None]).T.tocsr().astype(float)
        flows.eliminate_zeros()
        state = FlowState(flows, self.element_weights(), self.capacities)
        for element in range(state.size):
            state.add(element)
        flows.data = state.flows()
        flows.eliminate_zeros()
        return flows.T.tocsr()

    def satisfied(self, picks: Sequence[int]) -> np.ndarray:
        return self._flows(picks).sum(axis=0) >= (1 - ROUNDING) * self.element_weights()

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        return float(self._flows(picks).sum()), super().demand_met([])[1]

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        demands, flows = self.element_weights(), self._flows(picks)
        earned = flows.multiply(self.edges).sum(axis=0) / np.where(demands > 0, demands, 1)
        return FlowRelaxation(self.edges, self.capacities, demands, earned, self.empty_value)


class FlowRelaxation(Lagrangian):
    """Each unit is paid its `level`, and each item fills up with what earns most above that."""

    def __init__(
        self,
        edges: Any,
        capacities: np.ndarray,
        demands: np.ndarray,
        level: np.ndarray,
        offset: float,
    ) -> None:
        self.edges, self.capacities, self.demands = edges.tocoo(), capacities, demands
        self.level, self.offset = level, offset
        self.top = self.span = float(edges.data.max(initial=0)) or 1.0

    def plane(self) -> tuple[float, np.ndarray]:
        items, elements = self.edges.coords
        margins = self.edges.data - self.level[elements]
        paying = np.flatnonzero(margins > 0)
        paying = paying[np.lexsort((-margins[paying], items[paying]))]
        items, elements = items[paying], elements[paying]
        wanted = self.demands[elements]
        before = wanted.cumsum() - wanted
        left = self.capacities[items] - (before - before[items.searchsorted(items)])
        amounts = left.clip(0, wanted)
        self._served = items, elements, amounts
        scores = np.bincount(items, amounts * margins[paying], len(self.capacities))
        return self.offset + float(self.demands @ self.level), scores

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        items, elements, amounts = self._served
        opened = np.bincount(picks, shares, len(self.capacities))
        served = np.bincount(elements, amounts * opened[items], len(self.demands))
        slope = 1 - served / np.where(self.demands > 0, self.demands, 1)
        return self._aim(slope, self.demands)

    def program(self) -> Program:
        """The program of facility location, with a row for each item's capacity."""
        from scipy import sparse

        items, elements = self.edges.coords
        wanted, scale = self.demands[elements], np.where(self.capacities > 0, self.capacities, 1)
        shape = len(scale), len(items)
        load = sparse.coo_array((wanted / scale[items], (items, np.arange(len(items)))), shape)
        rows = sparse.hstack([sparse.diags_array(-self.capacities / scale), load])
        program = Program.of_edges(self.offset, self.edges, wanted * self.edges.data)
        return program.with_rows(rows, np.zeros(len(scale)))
