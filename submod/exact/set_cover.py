"""Weighted set cover: prices for the elements, and local search among the sets that they favour."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from submod.bounds.prices import price_elements
from submod.constraints._allowance import with_slack
from submod.constraints.limits import Limits
from submod.exact._subsets import nested
from submod.exact._weighting import RowWeighting
from submod.exact.core import settle
from submod.exact.goals import OVERHEAD, LeastCost
from submod.exact.incumbent import TOLERANCE, Incumbent
from submod.functions.base import Function
from submod.functions.relaxations import Program

DUAL_STEPS = 1000
# The searches take turns to keep this many sets for each element, by reduced cost. Narrow ones win
# where the prices are a good guide, and wide ones where all sets look alike.
BREADTHS = (4, 12, 2, 6, 3, 50)
# The prices are shaken by this share for each search, so that it keeps other sets.
SHAKE = 0.02
SEARCH_WORK = 1e8
# For each entry, in one look for sets or elements that lie within others.
NESTING_WORK = 100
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
        self._posed = self.sets, self.needs = sets, needs
        self.prices, self.turn = np.zeros(len(needs)), 0
        self.random = np.random.default_rng(0)

    def covers(self, picks: list[int]) -> bool:
        sets, needs = self._posed
        return bool((sets[picks].sum(axis=0) >= needs).all())

    def _prepare(self, best: Incumbent) -> None:
        """Drop the elements that come with others, and empty the sets that others can replace."""
        from scipy.sparse import hstack

        allowed, required = best.effort.left / 20, self.limits.required
        while (self.needs == 1).all() and allowed > 0:
            if not best.effort.has_time_for(NESTING_WORK * self.sets.nnz):
                break
            before, some = self.sets.nnz, min(allowed, NESTING_WORK * self.sets.nnz)
            _, implied, work = nested(self.sets.T.tocsr(), self.needs, some)
            self.sets, self.needs = self.sets[:, ~implied], self.needs[~implied]
            if self.limits.interchangeable:
                lesser, _, more = nested(self.sets, self.costs, some)
                lesser[required], work = False, work + more
                self.sets.data *= ~lesser.repeat(np.diff(self.sets.indptr))
                self.sets.eliminate_zeros()
            best.spend(work)
            allowed = allowed - work if self.sets.nnz < 0.95 * before else 0
        # A group that needs some picks is one more element.
        table, room = self.limits.table()
        lower = (room < 0) & (table.sum(axis=1) <= room)
        if lower.any():
            self.sets = hstack([self.sets, -table[lower].T.tocsr()], "csr")
            self.needs = np.r_[self.needs, -room[lower]]
        self.prices = np.zeros(len(self.needs))
        upper = (room >= 0) & (table.sum(axis=1) > room)
        self.uses, self.room = table[upper].T.tocsr(), with_slack(room[upper])

    def dual(self, best: Incumbent) -> Iterator[float]:
        self._prepare(best)
        work, highest, total = 4 * self.sets.nnz + 4 * OVERHEAD, -math.inf, self.costs.sum()
        for cost, prices in price_elements(
            self.sets, self.needs, self.costs, lambda: min(-best.value, total), DUAL_STEPS
        ):
            if cost > highest:
                highest, self.prices = cost, prices
                best.prove(-cost)
            yield work

    def posed(self) -> Program:
        sets, needs = self._posed
        return Program(0.0, -self.costs, -sets.T, -needs)

    def own_program(self) -> Program:
        return Program(0.0, -self.costs, -self.sets.T, -self.needs)

    def linearized(self) -> Program:
        return Program.of_items(-self.prices @ self.needs, self.sets @ self.prices - self.costs)

    def search_locally(self, best: Incumbent, work: float) -> bool:
        """Look for cheaper covers. Says False if it finds one that a user's own test refuses."""
        end = best.spent + work
        while best.spent < end:
            free, ones, *_ = settle(self, best)
            needs = self.needs - self.sets[ones].sum(axis=0)
            core = self._favoured(free, needs, best.picks)
            table, needs = self.sets[core][:, needs > 0], needs[needs > 0]
            room = self.room - self.uses[ones].sum(axis=0)
            if (table.sum(axis=0) < needs).any() or (room < 0).any():
                best.prove(best.value)
            best.spend(self.sets.nnz + 20 * (np.diff(self.sets.indptr)[free].sum() + OVERHEAD))
            start = np.flatnonzero(np.isin(core, best.picks))
            seed = int(self.random.integers(2**62))
            search = RowWeighting(
                table, needs, self.costs[core], self.uses[core], room, start, seed
            )
            paid, before = math.fsum(self.costs[ones]), best.value
            margin = 0.5 if best.whole else 2 * TOLERANCE * min(-best.value, self.costs.sum())
            longest = max(SEARCH_WORK, best.spent / 20, 1000 * table.nnz)
            stop = best.spent + min(longest, max(work, 300 * table.nnz))
            while True:
                steps = int(np.clip(stop - best.spent, OVERHEAD, WORK_BETWEEN_CHECKS))
                found = search.search(-best.cutoff - paid, margin, steps)
                if found is not None and not best.offer([*ones, *core[found]]):
                    return False
                best.spend(search.work + OVERHEAD + (0 if found is None else 200 * len(found)))
                if best.spent >= stop:
                    break
            self.turn += best.value == before
        return True

    def _favoured(self, free: np.ndarray, needs: np.ndarray, picks: list[int]) -> np.ndarray:
        """Of the free sets, the picks and each element's few of the least reduced cost."""
        prices = self.prices * self.random.normal(1, SHAKE, len(needs))
        ranked = free[np.argsort((self.costs - self.sets @ prices)[free], kind="stable")]
        by_element = self.sets[ranked].tocsc()
        degrees = np.diff(by_element.indptr)
        wanted = np.where(needs > 0, needs - 1 + BREADTHS[self.turn % len(BREADTHS)], 0)
        ends = (by_element.indptr[:-1] + wanted).repeat(degrees)
        kept = np.isin(ranked, picks)
        kept[by_element.indices[np.arange(by_element.nnz) < ends]] = True
        return ranked[kept]
