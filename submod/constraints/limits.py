"""All the constraints of one problem, as the algorithms and the bounds see them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod.constraints._allowance import Allowance, Ledger
from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function

GREEDY_SHARE = 1 - 1 / math.e
# Decimal amounts that add up to a limit can exceed it, as floats, by up to this share.
ROUNDING = 1e-14


class Limits:
    """Some constraints on the items of a function. Nothing here knows their kinds.

    Attributes:
        k: The most items in an allowed set.
        least: The fewest.
        blocks: The linear rows of each constraint that has any.
        others: The constraints that have an allowance of their own.
        budgets: The blocks whose rows weigh the items, and do not just count them.
        costs: What greedy divides gains by: the costs of a single budget, or the shares of several
            added up. None without a budget.
    """

    def __init__(self, function: Function, constraints: Sequence[Constraint] = ()) -> None:
        self.function, self.size, self.constraints = function, function.size, constraints
        self.k, self.least = self.size, 0
        self._matroids: list[tuple[int | None, Inequalities | None]] = []
        self.blocks: list[Inequalities] = []
        self.budgets: list[Inequalities] = []
        self._lower: list[Inequalities] = []
        self.others: list[Constraint] = []
        for constraint in constraints:
            self.k = int(min(self.k, constraint.most_items))
            self.least = max(self.least, constraint.least_items)
            block, allowance = constraint.rows(function), constraint.start(function)
            _check_kind(constraint, block, allowance)
            if block is not None:
                self.blocks.append(block)
                self._matroids.append((constraint.matroids, block))
                if block.has_least:
                    self._lower.append(block)
                if not block.counting:
                    self.budgets.append(block)
            if allowance is not None:
                self.others.append(constraint)
                self._matroids.append((constraint.matroids, None))
        self.has_lower_rows, self.has_least = bool(self._lower), bool(self.least or self._lower)
        self.only_count = not self.blocks and not self.others
        self._uses = None if self.only_count else _by_item(self.blocks, self.size)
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
        if self._uses is None:
            return None
        others: list[Any] = [constraint.start(self.function) for constraint in self.others]
        ledger = Ledger(*self._uses, others)
        if self._lower:
            ledger.reserve(self.blocks, self._depths, self.k)
        return ledger

    @cached_property
    def _depths(self) -> list[int]:
        return [block.depth() for block in self.blocks]

    def admits(self, picks: Sequence[int]) -> bool:
        """Whether these distinct positions break no upper limit, and leave room for the lower."""
        if (ledger := self.start()) is not None:
            for index in picks:
                if not ledger.admits(index):
                    return False
                ledger.add(index)
        return len(picks) <= self.k

    def allows(self, picks: Sequence[int]) -> bool:
        """Whether these distinct positions are an allowed set."""
        for block in self._lower:
            counts = np.bincount(block.rows[np.isin(block.items, picks)], minlength=len(block.most))
            if (counts < block.least).any():
                return False
        return len(picks) >= self.least and self.admits(picks)

    def cost(self, picks: Sequence[int]) -> float:
        """What the picks spend of the first budget, or without one their number."""
        if not self.budgets:
            return float(len(picks))
        first, costs = self.budgets[0], self.costs
        if costs is None or len(self.budgets) > 1 or len(first.most) > 1:
            costs = np.bincount(first.items, first.amounts * (first.rows == 0), self.size)
        cost, budget = math.fsum(map(costs.item, picks)), first.most.item(0)
        return budget if budget < cost <= budget * (1 + 2 * ROUNDING) else cost

    @cached_property
    def table(self) -> tuple[Any, np.ndarray]:
        """All linear limits as `table @ x <= room`, with a column for each item.

        Lower limits are negated, and the last row is the limit `k`. Budgets get room for
        rounding, so every allowed set meets the rows, but `allows` has the last word.
        """
        from scipy.sparse import csr_array, vstack

        parts = [
            csr_array((block.amounts, (block.rows, block.items)), (len(block.most), self.size))
            for block in self.blocks
        ]
        rows = vstack([*parts, csr_array(np.ones((1, self.size)))], "csr")
        least, most = self._sides()
        weighs = [np.full(len(block.most), not block.counting) for block in self.blocks]
        most = most * (1 + 2 * ROUNDING * np.concatenate([*weighs, [False]]))
        table = vstack([-rows[least > 0], rows[most < np.inf]], "csr")
        return table, np.r_[-least[least > 0], most[most < np.inf]]

    def row_names(self) -> list[str]:
        """Each row of `table` in words."""
        names = [block.name(row) for block in self.blocks for row in range(len(block.most))]
        rows = list(zip([*names, "the number of items"], *self._sides(), strict=True))
        lower = [f"{name} at least {least:g}" for name, least, _ in rows if least > 0]
        return lower + [f"{name} at most {most:.15g}" for name, _, most in rows if most < np.inf]

    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        least = np.concatenate([*(block.least for block in self.blocks), [self.least]])
        return least, np.concatenate([*(block.most for block in self.blocks), [self.k]])

    @cached_property
    def required(self) -> list[int]:
        """The items of rows that need all their items."""
        required: set[int] = set()
        for block in self._lower:
            full = np.bincount(block.rows, minlength=len(block.most)) == block.least
            required.update(block.items[full[block.rows]].tolist())
        return sorted(required)

    @cached_property
    def usable(self) -> np.ndarray:
        """Whether each item fits the rows on its own."""
        usable = np.ones(self.size, dtype=bool)
        for block in self.blocks:
            usable[block.items[block.amounts > _with_slack(block.most)[block.rows]]] = False
        return usable

    @property
    def interchangeable(self) -> bool:
        """Whether any usable item can take the place of one that is not required."""
        return not self.least and all(count == 0 for count, _ in self._matroids)

    def greedy_share(self) -> float | None:
        """The share of the optimum that greedy reaches on a monotone submodular function."""
        if self.only_count:
            return GREEDY_SHARE
        binding = [(count, block) for count, block in self._matroids if count != 0]
        if self.budgets:
            alone = len(binding) == len(self.budgets[0].most) == 1
            return 0.5 if alone and self.k == self.size and not self.least else None
        # Rows in which an item is at most p times count as p matroids.
        counts = [count or (None if block is None else block.depth()) for count, block in binding]
        matroids = sum(count or 0 for count in counts)
        # The sets that can still meet lower limits are a matroid, if they are cut from just one.
        lower = self.least or any(block and block.has_least for _, block in binding)
        if None in counts or (lower and matroids > 1):
            return None
        # Fisher, Nemhauser and Wolsey (1978).
        return 1 / (1 + matroids) if matroids else GREEDY_SHARE

    def best_fractional(
        self, scores: np.ndarray, given: Sequence[int] | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """A bound on the total score of an allowed set, and the items and shares that give it.

        It is the least of the bounds under each constraint alone. The set holds the `given` items,
        by default the required ones, so they rank first whatever they score.
        """
        ranks = np.array(scores, dtype=float)
        ranks[list(self.required if given is None else given)] = np.inf
        useful = np.flatnonzero((ranks > 0) & self.usable)
        tops = [_within_quotas(useful, ranks, *quotas) for quotas in self._partitions] or [useful]
        options = []
        for top in tops:
            if len(top) > self.k:
                top = top[np.argpartition(-ranks[top], self.k)[: self.k]]
            options.append((top, np.ones(len(top))))
        options += [_within_budget(useful, ranks, *budget) for budget in self._knapsacks]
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


def _with_slack(limits: np.ndarray) -> np.ndarray:
    """What amounts may add up to: the limits plus rounding, but no cent more if floats can tell."""
    limits = np.minimum(limits, 1e308)
    return limits + np.maximum(np.minimum(ROUNDING * limits, 0.004), math.ulp(1) * limits)


def _by_item(
    blocks: list[Inequalities], size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `Ledger`: the blocks' entries in order of item, and each row's room."""
    blocks = blocks or [Inequalities(0, [], [])]
    firsts = np.cumsum([0, *(len(block.most) for block in blocks)])
    rows = np.concatenate([first + b.rows for first, b in zip(firsts, blocks, strict=False)])
    items = np.concatenate([block.items for block in blocks])
    if ((items < 0) | (items >= size)).any():
        raise InputError(f"a constraint has an item outside 0 to {size - 1}")
    keys = items * firsts[-1] + rows
    order = keys.argsort(kind="stable")
    if len(repeats := order[1:][keys[order[1:]] == keys[order[:-1]]]):
        raise InputError(f"a constraint has item {items[repeats[0]]} twice in one row")
    starts = np.bincount(items + 1, minlength=size + 1).cumsum()
    amounts = np.concatenate([block.amounts for block in blocks])
    room = _with_slack(np.concatenate([block.most for block in blocks]))
    return starts, rows[order], amounts[order], room


def _check_kind(constraint: Constraint, block: Any, allowance: Any) -> None:
    counts = constraint.least_items or constraint.most_items < math.inf
    typed = isinstance(block, Inequalities | None) and isinstance(allowance, Allowance | None)
    if not typed or (block is None and allowance is None and not counts):
        raise InputError(
            f"{type(constraint).__name__} must give Inequalities from its method rows, "
            "or an Allowance from start"
        )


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
