"""All the constraints of one problem, as the algorithms and the bounds see them."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod.constraints._allowance import ROUNDING, Ledger, by_item
from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function

GREEDY_SHARE = 1 - 1 / math.e


class Limits:
    """Some constraints on the items of a function. Nothing here knows their kinds.

    Attributes:
        k: The most items in an allowed set.
        blocks: The linear rows of each constraint that has any.
        others: The constraints that have an allowance of their own.
        budgets: The blocks whose rows weigh the items, and do not just count them.
        costs: What greedy divides gains by: the costs of a single budget, or the shares of several
            added up. None without a budget.
    """

    def __init__(self, function: Function, constraints: Iterable[Constraint] = ()) -> None:
        self.function, self.size = function, function.size
        self.k = self.size
        self.blocks: list[Inequalities] = []
        self.others: list[Constraint] = []
        for constraint in constraints:
            if not isinstance(constraint, Constraint):
                raise InputError(f"constraints must be Constraint objects, not {constraint!r}")
            self.k = int(min(self.k, constraint.most_items))
            if (block := constraint.rows(function)) is not None:
                self.blocks.append(block)
            if constraint.start(function) is not None:
                self.others.append(constraint)
        self.budgets = [block for block in self.blocks if not block.counting]
        self.only_count = not self.blocks and not self.others
        self._by_item = by_item(self.blocks, self.size) if self.blocks or self.others else None
        self.costs: np.ndarray | None = None
        if self.budgets:
            self.costs = self._one_budget(self.budgets)[0]

    def _one_budget(self, blocks: list[Inequalities]) -> tuple[np.ndarray, float]:
        """Costs and a budget that every set within these rows keeps to."""
        if len(blocks) == len(blocks[0].most) == 1:
            return np.bincount(blocks[0].items, blocks[0].amounts, self.size), blocks[0].most[0]
        costs = np.zeros(self.size)
        for block in blocks:
            most = np.where(block.most > 0, block.most, np.inf)
            costs += np.bincount(block.items, block.amounts / most[block.rows], self.size)
        return costs, sum(np.isfinite(block.most).sum() for block in blocks)

    def start(self) -> Ledger | None:
        """A new ledger that holds the empty set. None if `k` is the only limit."""
        if self._by_item is None:
            return None
        others: list[Any] = [constraint.start(self.function) for constraint in self.others]
        return Ledger(*self._by_item, others)

    def allows(self, picks: Sequence[int]) -> bool:
        """Whether these distinct positions are an allowed set."""
        if (ledger := self.start()) is not None:
            for index in picks:
                if not ledger.admits(index):
                    return False
                ledger.add(index)
        return len(picks) <= self.k

    def cost(self, picks: Sequence[int]) -> float:
        """What the picks spend of the first budget, or without one their number."""
        if not self.budgets:
            return float(len(picks))
        first = self.budgets[0]
        costs = np.bincount(first.items, first.amounts * (first.rows == 0), self.size)
        cost, budget = math.fsum(costs[list(picks)].tolist()), float(first.most[0])
        return budget if budget < cost <= budget * (1 + 2 * ROUNDING) else cost

    def table(self) -> tuple[Any, np.ndarray]:
        """All linear rows as a sparse matrix with a column for each item, and their limits."""
        from scipy.sparse import csc_array, vstack

        starts, uses, most = self._by_item or by_item([], self.size)
        entries = np.array(uses["amount"]), np.array(uses["row"]), starts
        table = csc_array(entries, shape=(len(most), self.size))
        return vstack([table, np.ones((1, self.size))], "csr"), np.r_[most, self.k]

    @cached_property
    def usable(self) -> np.ndarray:
        """Whether each item fits the rows on its own."""
        usable = np.ones(self.size, dtype=bool)
        for block in self.blocks:
            usable[block.items[block.amounts > block.most[block.rows] * (1 + ROUNDING)]] = False
        return usable

    def greedy_share(self) -> float | None:
        """The share of the optimum that greedy reaches on a monotone submodular function."""
        if self.only_count:
            return GREEDY_SHARE
        if self.budgets:
            alone = len(self.blocks) == len(self.blocks[0].most) == 1 and self.k == self.size
            return 0.5 if alone and not self.others else None
        # Fisher, Nemhauser and Wolsey (1978). Rows in which an item is at most p times count as p.
        matroids = [block.depth() for block in self.blocks] + [c.matroids for c in self.others]
        return None if None in matroids else 1 / (1 + sum(filter(None, matroids)))

    def best_fractional(self, scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """A bound on the total score of an allowed set, and the items and shares that give it.

        It is the least of the bounds under each constraint alone.
        """
        useful = np.flatnonzero((scores > 0) & self.usable)
        tops = [_within_quotas(useful, scores, *quotas) for quotas in self._partitions] or [useful]
        options = []
        for top in tops:
            if len(top) > self.k:
                top = top[np.argpartition(-scores[top], self.k)[: self.k]]
            options.append((top, np.ones(len(top))))
        options += [_within_budget(useful, scores, *budget) for budget in self._knapsacks]
        totals = [float(scores[picks] @ shares) for picks, shares in options]
        return min(totals), *options[int(np.argmin(totals))]

    @cached_property
    def _partitions(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each block that counts: one of each item's rows, and the rows' limits."""
        partitions = []
        for block in (block for block in self.blocks if block.counting):
            groups = np.full(self.size, len(block.most))
            groups[block.items] = block.rows
            partitions.append((groups, np.r_[block.most, np.inf]))
        return partitions

    @cached_property
    def _knapsacks(self) -> list[tuple[np.ndarray, float]]:
        together = [self.budgets] if len(self.budgets) > 1 else []
        return list(map(self._one_budget, [[block] for block in self.budgets] + together))


def _within_quotas(
    items: np.ndarray, scores: np.ndarray, groups: np.ndarray, most: np.ndarray
) -> np.ndarray:
    items = items[np.lexsort((-scores[items], groups[items]))]
    group = groups[items]
    return items[np.arange(len(items)) - np.searchsorted(group, group) < most[group]]


def _within_budget(
    items: np.ndarray, scores: np.ndarray, costs: np.ndarray, budget: float
) -> tuple[np.ndarray, np.ndarray]:
    items = items[np.argsort(costs[items] / scores[items])]
    costs = costs[items]
    left = budget - (np.cumsum(costs) - costs)
    shares = np.divide(left, costs, out=np.ones(len(items)), where=costs > 0).clip(0, 1)
    return items[shares > 0], shares[shares > 0]
