"""Weighted set cover: prices for the elements, and local search among the sets that they favour."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from submod.certificates.bounds import ROUNDING
from submod.certificates.prices import price_elements
from submod.constraints.limits import Limits
from submod.functions.base import Function
from submod.functions.relaxations import Program
from submod.solvers._weighting import Weighting
from submod.solvers.core import settle
from submod.solvers.goals import OVERHEAD, LeastCost
from submod.solvers.incumbent import Incumbent

DUAL_STEPS = 3000
# The searches take turns to keep this many sets for each element.
BREADTHS = (5, 10, 20)
PRICE_WEIGHT = 0
WORK_BETWEEN_CHECKS = 5_000_000


class SetCovering(LeastCost):
    """The cheapest `sets` (rows) in which each element (column) is as often as it `needs`."""

    def __init__(
        self,
        function: Function,
        limits: Limits,
        costs: np.ndarray,
        target: float,
        sets: Any,
        needs: np.ndarray,
    ) -> None:
        super().__init__(function, limits, costs, target)
        self.sets, self.needs = sets, needs
        self.prices, self.searches = np.zeros(len(needs)), 0

    def covers(self, picks: list[int]) -> bool:
        return bool((self._lacking(picks) <= 0).all())

    def _lacking(self, picks: list[int] | np.ndarray) -> np.ndarray:
        return self.needs - np.bincount(self.sets[picks].indices, minlength=len(self.needs))

    def dual(self, best: Incumbent) -> Iterator[float]:
        work, highest, total = 1.5 * self.sets.nnz + 2 * OVERHEAD, -math.inf, self.costs.sum()
        for cost, prices in price_elements(
            self.sets, self.needs, self.costs, lambda: min(-best.value, total), DUAL_STEPS
        ):
            if cost > highest:
                highest, self.prices = cost, prices
                best.prove(-cost + ROUNDING * (prices @ self.needs))
            yield work

    def own_program(self) -> Program:
        return Program(0.0, -self.costs, -self.sets.T, -self.needs)

    def linearized(self) -> Program:
        return Program.of_items(-self.prices @ self.needs, self.sets @ self.prices - self.costs)

    def search_locally(self, best: Incumbent, work: float) -> bool:
        """Look for cheaper covers. Says False if it finds one that the limits do not allow."""
        free, ones, _, reduced = settle(self, best)
        needs = self._lacking(ones)
        ranked = free[np.argsort(-reduced[free], kind="stable")]
        table, needs = self.sets[ranked][:, needs > 0].tocsc(), needs[needs > 0]
        degrees = np.diff(table.indptr)
        if (degrees < needs).any():
            best.prove(best.value)
            return True
        self.searches += 1
        places = np.arange(table.nnz) - table.indptr[:-1].repeat(degrees)
        breadth = BREADTHS[self.searches % len(BREADTHS)]
        kept = np.isin(ranked, best.picks)
        kept[table.indices[places < (needs + breadth).repeat(degrees)]] = True
        core, start = ranked[kept], np.flatnonzero(np.isin(ranked[kept], best.picks))
        prices = self.prices[self._lacking(ones) > 0]
        weights = np.round(1 + PRICE_WEIGHT * prices / (prices.sum() / max(len(prices), 1) or 1))
        search = Weighting(
            table.tocsr()[kept], needs, self.costs[core], weights, start, self.searches
        )
        best.spend(10 * self.sets.nnz)
        paid = math.fsum(self.costs[ones])
        while work > 0:
            found = search.search(-best.cutoff - paid, int(min(work, WORK_BETWEEN_CHECKS)))
            if found is not None and not best.offer([*ones, *core[found]]):
                return False
            work -= search.work + OVERHEAD
            best.spend(search.work + OVERHEAD)
        return True
