"""The Lagrangian dual of set cover: a price for each element."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from submod.inputs.matrix import Matrix

# Steps shrink after this many in vain, and end at this share of Polyak's length.
STALLED_STEPS, LEAST_STEP_SIZE = 10, 1e-4
# The bound is lowered by this share, for the rounding of its sums.
ROUNDING = 1e-12
# A step on a part of the matrix costs at least as much as reading this many entries.
STEP_ENTRIES = 20_000
# The fewest and the most steps on that part between two passes over the whole.
STEPS_A_PASS = (3, 20)


def price_elements(
    sets: Any, needs: np.ndarray, costs: np.ndarray, best_cost: Callable[[], float], steps: int
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield prices, each with the lower bound on a full cover's cost that it proves.

    Most sets cost far more than their elements' prices and play no part. So the prices climb on a
    core of the sets, and each pass over all of them adds those that have become worth their cost.

    Args:
        sets: A sparse 0/1 matrix with a set in each row and no empty column.
        needs: How many sets each element needs.
        costs: The cost of each set.
        best_cost: Gives the cost of the best cover known so far, which sets the length of a step.
        steps: How many passes to make at most.
    """
    sizes, prices = np.diff(sets.indptr), np.full(sets.shape[1], np.inf)
    np.minimum.at(prices, sets.indices, np.repeat(costs / np.maximum(sizes, 1), sizes))
    ascent, core = _Ascent(needs, prices), np.zeros(len(costs), dtype=bool)
    ascent.use(sets[core], costs[core], 0.0)
    for step in range(steps + 1):
        reduced = costs - sets @ ascent.prices
        bound = float((1 - ROUNDING) * (ascent.prices @ needs) + np.minimum(reduced, 0).sum())
        yield bound, ascent.prices
        if best_cost() - bound <= 1e-9 * abs(bound):
            return
        new = np.flatnonzero(~core & (reduced < (0 if step else np.inf)))
        if len(new) > (room := len(needs) * (1 if step else 3)):
            new = new[np.argpartition(reduced[new], room)[:room]]
        if len(new):
            core[new] = True
            ascent.use(sets[core], costs[core], bound)
        elif ascent.step_size < LEAST_STEP_SIZE:
            return
        for _ in range(np.clip(sets.nnz // (ascent.sets.nnz + STEP_ENTRIES), *STEPS_A_PASS)):
            ascent.step(best_cost())


class _Ascent:
    """The volume algorithm (Barahona and Anbil): steps along a running mean of subgradients."""

    def __init__(self, needs: np.ndarray, prices: np.ndarray) -> None:
        self.needs, self.prices, self.direction = needs, prices, needs.copy()
        self.step_size, self.steps, self.stalled = 0.3, 0, 0

    def use(self, sets: Any, costs: np.ndarray, bound: float) -> None:
        """Go on with these sets, on which the present prices give about this bound."""
        self.sets, self.matrix, self.costs, self.bound = sets, Matrix(sets, "sets"), costs, bound

    def step(self, best_cost: float) -> None:
        free = np.where((self.prices > 0) | (self.direction > 0), self.direction, 0)
        length = self.step_size * max(best_cost - self.bound, 0) / (free @ free or 1)
        # A short direction makes a long step, but no element is worth more than a whole cover.
        prices = np.clip(self.prices + length * free, 0, best_cost)
        reduced = self.costs - self.sets @ prices
        taken = np.flatnonzero(reduced < 0)
        bound = prices @ self.needs + reduced[taken].sum()
        shortfall = self.needs - self.matrix.column_sums(taken)
        self.steps += 1
        if bound > self.bound:
            self.prices, self.bound, self.stalled = prices, bound, 0
            self.step_size = min(2, self.step_size * (1.1 if shortfall @ self.direction > 0 else 1))
        elif (stalled := self.stalled + 1) < STALLED_STEPS:
            self.stalled = stalled
        else:
            self.step_size, self.stalled = self.step_size * 0.66, 0
        # The mix that makes the direction shortest, within a range that narrows with time.
        change, most = shortfall - self.direction, max(0.1, 1 / (1 + self.steps / 50))
        mix = np.clip(-(self.direction @ change) / (change @ change or 1), most / 10, most)
        self.direction = self.direction + mix * change
