"""Which sets are allowed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count, as_number, in_order

# Within this share of the budget, a running sum cannot tell whether an item fits.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Limits:
    """At most ``k`` items, ``budget`` in ``costs``, and ``quotas[g]`` items of each group ``g``."""

    k: int
    budget: float = math.inf
    costs: np.ndarray | None = None
    groups: np.ndarray | None = None
    quotas: np.ndarray | None = None

    @classmethod
    def check(
        cls, function: Function, k: Any, budget: Any, costs: Any, groups: Any, quotas: Any
    ) -> Self:
        """The limits that a user's arguments describe."""
        size = function.size
        count = size if k is None else min(as_count(k, "k"), size)
        if budget is None and costs is not None:
            raise InputError("costs need a budget; to subtract them from the value, use Penalized")
        if (groups is None) != (quotas is None):
            raise InputError("groups and quotas go together")
        if budget is not None:
            costs = function.item_numbers(1 if costs is None else costs, "costs")
        if groups is not None:
            groups, quotas = _number_groups(function.per_item(groups, "groups"), quotas, size)
        limit = math.inf if budget is None else as_number(budget, "budget")
        return cls(count, limit, costs, groups, quotas)

    def cost(self, picks: Sequence[int]) -> float:
        """The total cost, or without costs the number of items."""
        return float(len(picks)) if self.costs is None else math.fsum(self.costs[list(picks)])

    def best_fractional(self, scores: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """A bound on the total score of an allowed set, and the items and shares that give it."""
        usable = scores > 0 if self.costs is None else (scores > 0) & (self.costs <= self.budget)
        useful = np.flatnonzero(usable)
        top = useful
        if self.groups is not None and self.quotas is not None:
            top = top[np.lexsort((-scores[top], self.groups[top]))]
            group = self.groups[top]
            top = top[np.arange(len(top)) - np.searchsorted(group, group) < self.quotas[group]]
        if len(top) > self.k:
            top = top[np.argpartition(-scores[top], self.k)[: self.k]]
        options = [(top, np.ones(len(top)))]
        if self.costs is not None:
            order = useful[np.argsort(self.costs[useful] / scores[useful])]
            costs = self.costs[order]
            left = self.budget - (np.cumsum(costs) - costs)
            shares = np.divide(left, costs, out=np.ones(len(order)), where=costs > 0).clip(0, 1)
            options.append((order[shares > 0], shares[shares > 0]))
        totals = [float(scores[picks] @ shares) for picks, shares in options]
        return min(totals), *options[int(np.argmin(totals))]


class Allowance:
    """What is left of the limits as picks are made. Closes the items of a group that is full."""

    def __init__(self, limits: Limits, open_items: np.ndarray) -> None:
        self.limits, self.open = limits, open_items
        self.room = limits.budget * (1 + ROUNDING)
        self.picks: list[int] = []
        if limits.groups is not None and limits.quotas is not None:
            self.places = limits.quotas.copy()
            self.members = np.split(
                np.argsort(limits.groups),
                np.cumsum(np.bincount(limits.groups, minlength=len(self.places))),
            )
            open_items[self.places[limits.groups] == 0] = False

    def admits(self, index: int) -> bool:
        """Whether an item that costs at most ``room`` is truly within the budget."""
        costs, budget = self.limits.costs, self.limits.budget
        if costs is None or costs[index] <= self.room - 2 * ROUNDING * budget:
            return True
        return self.limits.cost([*self.picks, index]) <= budget

    def take(self, index: int) -> None:
        """Count a pick."""
        self.picks.append(index)
        if self.limits.costs is not None:
            self.room -= float(self.limits.costs[index])
        if self.limits.groups is not None:
            group = self.limits.groups[index]
            self.places[group] -= 1
            if self.places[group] == 0:
                self.open[self.members[group]] = False


def _number_groups(groups: Any, quotas: Any, size: int) -> tuple[np.ndarray, np.ndarray]:
    number: dict[Any, int] = {}
    try:
        labels = groups.tolist() if isinstance(groups, np.ndarray) else groups
        numbered = np.array([number.setdefault(g, len(number)) for g in labels], dtype=np.intp)
    except TypeError as error:
        raise InputError(f"groups must hold one hashable label for each item: {error}") from None
    if len(numbered) != size:
        raise InputError(f"groups must hold {size} labels, not {len(numbered)}")
    if any(label != label for label in number):
        raise InputError("groups holds NaN; every item needs a group")
    if isinstance(quotas, list | tuple | np.ndarray):
        quotas = dict(enumerate(quotas))
    each = (
        in_order(quotas, list(number), "quotas")
        if hasattr(quotas, "keys")
        else [quotas] * len(number)
    )
    return numbered, np.array([min(as_count(q, "a quota"), size) for q in each], dtype=np.intp)
