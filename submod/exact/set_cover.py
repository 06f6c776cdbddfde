"""Weighted set cover: prices for the elements, and local search among the sets that they favour."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from submod.bounds.prices import price_elements
from submod.exact._covering import RowWeighting, nested
from submod.exact.goals import STEP_WORK, LeastCost
from submod.exact.incumbent import TOLERANCE, Incumbent
from submod.functions.relaxations import Program
from submod.inputs.matrix import Matrix

# The searches take turns to keep this many sets for each element, by reduced cost. Narrow ones win
# where the prices are a good guide, and wide ones where all sets look alike.
BREADTHS = (4, 12, 2, 6, 3, 50)
# The prices are shaken by this share for each search, so that it keeps other sets.
SHAKE = 0.02
# The least work of a local search, for each entry.
PASSES = 300


def full_cover(goal: LeastCost) -> LeastCost:
    """For a target that is the function's maximum: the goal as a set cover, if it is one."""
    needed = goal.function.requirements(goal.limits.usable)
    return goal if needed is None else SetCovering(goal, *needed)


class SetCovering(LeastCost):
    """The cheapest `sets` (rows) in which each element (column) is as often as it `needs`."""

    def __init__(self, goal: LeastCost, sets: Any, needs: np.ndarray) -> None:
        super().__init__(goal.function, goal.limits, goal.costs, goal.target)
        self.sets, self.needs, self.all_needs = sets, needs, needs
        self.matrix, self.random = Matrix(sets, "sets"), np.random.default_rng(0)

    def covers(self, picks: list[int]) -> bool:
        return bool((self.matrix.column_sums(picks) >= self.all_needs).all())

    def bounding(self, best: Incumbent) -> Iterator[None]:
        from scipy.sparse import hstack

        self._drop_nested(best)
        # A group that needs some picks is one more element.
        table, room = self.limits.table
        lower = (room < 0) & (table.sum(axis=1) <= room)
        if lower.any():
            self.sets = hstack([self.sets, -table[lower].T.tocsr()], "csr")
            self.needs = np.r_[self.needs, -room[lower]]
        upper = (room >= 0) & (table.sum(axis=1) > room)
        self.uses, self.room = table[upper].T.tocsr(), room[upper]
        highest, total = -math.inf, self.costs.sum()
        for cost, prices in price_elements(
            self.sets, self.needs, self.costs, lambda: min(-best.value, total), self.steps
        ):
            if cost > highest:
                highest, self.prices = cost, prices
                self.plane = -prices @ self.needs, self.sets @ prices - self.costs
                best.prove(-cost)
            best.spend(4 * self.sets.nnz + 4 * STEP_WORK)
            yield

    def _drop_nested(self, best: Incumbent) -> None:
        """Drop the elements that come with others, and empty the sets that others can replace."""
        before, allowed = math.inf, best.effort.left / 20
        while (self.needs == 1).all() and self.sets.nnz < 0.95 * before and best.spent < allowed:
            before, some = self.sets.nnz, min(allowed, self.steps / 2 * self.sets.nnz)
            _, implied, work = nested(self.sets.T.tocsr(), self.needs, some)
            self.sets, self.needs = self.sets[:, ~implied], self.needs[~implied]
            best.spend(work)
            if self.limits.interchangeable:
                lesser, _, work = nested(self.sets, self.costs, some)
                lesser[self.limits.required] = False
                self.sets.data *= ~lesser.repeat(np.diff(self.sets.indptr))
                self.sets.eliminate_zeros()
                best.spend(work)

    def own_program(self) -> Program:
        return Program(0.0, -self.costs, -self.sets.T, -self.needs)

    def posed(self, value: Program) -> Program:
        return value  # Its planes already lie above the negated cost.

    def exploring(self, best: Incumbent, swaps: Iterator[None]) -> Iterator[None]:
        """Row weighting, until it finds a cover that a user's own test refuses. Then swaps."""
        breadths = cycle(BREADTHS)
        breadth = next(breadths)
        while True:
            before = best.value
            if not self._weigh_rows(best, breadth):
                yield from swaps
                return
            breadth = breadth if best.value > before else next(breadths)
            yield

    def _weigh_rows(self, best: Incumbent, breadth: int) -> bool:
        """One local search among the favoured sets. Says whether its covers were all allowed."""
        free, ones = self.settled(best)
        needs = self.needs - self.sets[ones].sum(axis=0)
        kept = self._favoured(free, needs, breadth, best.picks)
        sets, needs = self.sets[kept][:, needs > 0], needs[needs > 0]
        room = self.room - self.uses[ones].sum(axis=0)
        if (sets.sum(axis=0) < needs).any() or (room < 0).any():
            best.finish()
        best.spend(self.sets.nnz + 20 * (np.diff(self.sets.indptr)[free].sum() + STEP_WORK))
        start, seed = np.flatnonzero(np.isin(kept, best.picks)), int(self.random.integers(2**62))
        search = RowWeighting(sets, needs, self.costs[kept], self.uses[kept], room, start, seed)
        paid = math.fsum(self.costs[ones])
        margin = 0.5 if best.whole else 2 * TOLERANCE * min(-best.value, self.costs.sum())
        stop = best.spent + PASSES * sets.nnz + best.spent / 10
        while best.spent < stop:
            work = np.clip(stop - best.spent, STEP_WORK, 50 * STEP_WORK)
            found = search.search(-best.cutoff - paid, margin, int(work))
            if found is not None and not best.offer([*ones, *kept[found]]):
                return False
            best.spend(search.work + STEP_WORK)
        return True

    def _favoured(
        self, free: np.ndarray, needs: np.ndarray, breadth: int, picks: list[int]
    ) -> np.ndarray:
        """Of the free sets, the picks and each element's few of the least reduced cost."""
        prices = self.prices * self.random.normal(1, SHAKE, len(needs))
        ranked = free[np.argsort((self.costs - self.sets @ prices)[free], kind="stable")]
        by_element = self.sets[ranked].tocsc()
        degrees = np.diff(by_element.indptr)
        wanted = np.where(needs > 0, needs - 1 + breadth, 0)
        ends = (by_element.indptr[:-1] + wanted).repeat(degrees)
        kept = np.isin(ranked, picks)
        kept[by_element.indices[np.arange(by_element.nnz) < ends]] = True
        return ranked[kept]
