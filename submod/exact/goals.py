"""The two problems as the solvers see them: the most value, and the least cost."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from submod.bounds.planes import ROUNDING, Plane, least_cost, planes
from submod.constraints.kinds import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.exact.highs import row_prices
from submod.exact.incumbent import Effort, Finished, Incumbent
from submod.exact.tree import Tree
from submod.functions.base import Function
from submod.functions.relaxations import Program

# A Lagrangian bound has settled after this many steps.
DUAL_STEPS = 600
# What a step that is driven from Python costs besides the entries that it reads.
STEP_WORK = 1e5
# The tree is hopeless if the items times the most picks are more than this.
MAX_PATH = 1e5
# On a linear goal of more items than this, HiGHS does far better than the tree.
SOME_ITEMS = 40
# Writing a program down takes about this much work for each entry of the function.
PROGRAM_WORK = 100

Core = tuple[np.ndarray, np.ndarray]


class Prefix(NamedTuple):
    """The sets that add some of `items` to `picks`. `bounds` are by the first that they add."""

    picks: list[int]
    items: np.ndarray
    bounds: np.ndarray

    @property
    def bound(self) -> float:
        """What none of the sets exceeds."""
        return float(self.bounds.max(initial=-math.inf))


class Goal:
    """Something to maximize over the sets within some limits, and the pieces of its search."""

    sign = 1  # The user's own figure is the value times this.
    slack = ROUNDING  # A bound is widened by this share, for its rounding.

    def __init__(self, function: Function, limits: Limits) -> None:
        self.function, self.limits, self.steps = function, limits, DUAL_STEPS
        self.plane: Plane | None = None
        self._tree: Tree | None = None

    def measure(self, picks: list[int]) -> float:
        """The value of some picks, or minus infinity if they will not do."""
        raise NotImplementedError

    def prepare(self, best: Incumbent) -> None:
        """Tell a new incumbent what is known of the values before any search."""
        raise NotImplementedError

    def bounding(self, best: Incumbent) -> Iterator[None]:
        """Lower the bound in up to `steps` steps, and keep the `plane` that gives it."""
        raise NotImplementedError

    def bounded(self, picks: list[int], steps: int) -> Incumbent:
        """The picks, with the bound that so many steps prove without a search."""
        best, self.steps = Incumbent(self.measure, Effort()), steps
        best.tolerance = 2 * self.slack
        best.offer(picks)
        self.prepare(best)
        with suppress(Finished):
            list(self.bounding(best))
        return best

    def exploring(self, best: Incumbent, swaps: Iterator[None]) -> Iterator[None]:
        """Look for better answers step by step. `swaps` does so for any goal."""
        return swaps

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> tuple[Prefix, np.ndarray]:
        """Order and bound the candidates, from their gains after picks of this function value.

        Also returns the goal's value with each one added, if that set is allowed.
        """
        raise NotImplementedError

    def posed(self, value: Program) -> Program:
        """The goal without the limits, from a program of the function's value."""
        return value

    def own_program(self) -> Program | None:
        """The goal without the limits, if it is linear."""
        relaxation = self.function.relaxation([])
        value = None if relaxation is None else relaxation.program()
        return None if value is None else self.posed(value)

    @cached_property
    def program(self) -> Program | None:
        """The goal and the limits together, if all are linear."""
        own = None if self.limits.others else self.own_program()
        return own and own.with_rows(*self.limits.table)

    def has_earned_program(self, best: Incumbent) -> bool:
        """Whether writing the `program` down costs less than the work done, and the work left."""
        return PROGRAM_WORK * self.function.entries <= min(best.spent, best.effort.left)

    def core(self, best: Incumbent) -> Core | None:
        """What is `settled`, or None if HiGHS should wait."""
        return None if self.plane is None else self.settled(best)

    def settled(self, best: Incumbent) -> Core:
        """The items still in doubt, and those in every better set.

        Prices on all the limits together give a bound, and each item a reduced score. The bound
        falls by its size if the item is picked against its sign, or left out against it.
        """
        limits, usable = self.limits, np.flatnonzero(self.limits.usable)
        assert self.plane is not None
        line = self.posed(Program.of_items(*self.plane))
        line = line.with_rows(*limits.table).part(limits.size, usable, [])
        prices = row_prices(line, best.effort)
        reduced = line.worth - prices @ line.table
        terms = np.r_[line.offset, prices * line.upper, reduced.clip(min=0)]
        height = terms.sum() + ROUNDING * np.abs(terms).sum()
        best.prove(height)
        best.spend(self.function.entries + 30 * STEP_WORK)
        doubt = np.abs(reduced) < height - best.cutoff
        ones = (~doubt & (reduced > 0)) | np.isin(usable, limits.required)
        return usable[doubt & ~ones], usable[ones]

    def tree(self, best: Incumbent) -> Tree | None:
        """The branch and bound, in which a node is a `Prefix`."""
        limits = self.limits
        if self._tree is not None or limits.size * limits.k > MAX_PATH:
            return self._tree
        if limits.size <= SOME_ITEMS or (self.has_earned_program(best) and self.program is None):
            _check_subsets(limits, best.picks)
            best.offer(limits.required)
            others = np.setdiff1d(np.flatnonzero(limits.usable), limits.required)
            root = self._expand(best, limits.required, others)
            self._tree = Tree(root, root.bound, partial(self._split, best), 100 + limits.size, best)
        return self._tree

    def _split(self, best: Incumbent, node: Prefix) -> list[tuple[float, Prefix]]:
        """The sets without the node's first item, and those with it."""
        children = [Prefix(node.picks, node.items[1:], node.bounds[1:])]
        if node.bounds[0] > best.cutoff:
            child = self._expand(best, [*node.picks, int(node.items[0])], node.items[1:])
            children.append(child._replace(bounds=np.minimum(child.bounds, node.bounds[0])))
        return [(child.bound, child) for child in children]

    def _expand(self, best: Incumbent, picks: list[int], candidates: np.ndarray) -> Prefix:
        """Find the candidates' gains after the picks, and offer the best set that one makes."""
        function, limits = self.function, self.limits
        if len(picks) >= limits.k or not len(candidates):
            return Prefix(picks, candidates[:0], np.zeros(0))
        best.spend(2 * STEP_WORK + gain_work(function) * 2 * (len(picks) + len(candidates)))
        state, ledger, value = function.fresh_state(), limits.start(), function.empty_value
        for index in picks:
            value += state.gain(index)
            state.add(index)
            if ledger is not None:
                ledger.add(index)
        if ledger is not None:
            candidates = np.fromiter(filter(ledger.admits, candidates.tolist()), np.intp)
        gains = np.fromiter(map(state.gain, candidates.tolist()), float)
        node, values = self.children(picks, value, candidates, gains)
        if len(picks) + 1 >= limits.least:
            for at in np.argsort(-values, kind="stable").tolist():
                if values[at] <= best.value or best.offer([*picks, node.items[at]]):
                    break
        return node if len(picks) + 1 < limits.k else Prefix(picks, candidates[:0], np.zeros(0))


def gain_work(function: Function) -> float:
    """The work of finding one gain."""
    return function.entries / max(function.size, 1) + 50


def plane_work(function: Function) -> float:
    """The work of one step of a bound."""
    return 2 * gain_work(function) * function.size + STEP_WORK


def _check_subsets(limits: Limits, picks: list[int]) -> None:
    """The tree skips all that lies beyond a refused set, so look for a test that forbids that."""
    for pick in picks[:20] if limits.others else ():
        if not limits.admits([other for other in picks if other != pick]):
            raise InputError(
                f"a constraint allows a set, but not without {limits.function.ground[pick]!r}; "
                "every subset of an allowed set must be allowed too"
            )


class MostValue(Goal):
    """The goal of `maximize`."""

    def measure(self, picks: list[int]) -> float:
        return self.function.value(picks) if self.limits.allows(picks) else -math.inf

    def prepare(self, best: Incumbent) -> None:
        best.origin = self.function.empty_value
        best.prove(self.function.ceiling())

    def bounding(self, best: Incumbent) -> Iterator[None]:
        lowest = math.inf
        for plane in planes(self.function, self.limits, best.picks, best.value, self.steps):
            if plane is not None:
                height = plane[0] + self.limits.best_fractional(plane[1])[0]
                if height < lowest:
                    lowest, self.plane = height, plane
                    best.prove(height + self.slack * abs(height - best.origin))
            best.spend(plane_work(self.function))
            yield

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> tuple[Prefix, np.ndarray]:
        function, limits = self.function, self.limits
        order = np.argsort(-gains, kind="stable")
        gains, bounds = gains[order], np.full(len(order), np.inf)
        if function.submodular:
            # The best that can follow an item are those right behind it, as far as they gain.
            each, sums = np.arange(len(gains)), np.r_[0, gains.cumsum()]
            ends = np.minimum(each + limits.k - len(picks), np.count_nonzero(gains > 0))
            ends = np.maximum(ends, each + max(limits.least - len(picks), 1))
            bounds = np.where(ends <= len(gains), sums.take(ends, mode="clip") - sums[:-1], -np.inf)
            if not limits.only_count:
                scores = np.bincount(candidates[order], gains, limits.size)
                bounds = np.minimum(bounds, limits.best_fractional(scores, picks)[0])
            bounds = value + bounds
        if function.monotone and (not function.submodular or limits.k > len(gains) / 2):
            bounds = np.minimum(bounds, function.value([*picks, *candidates.tolist()]))
        return Prefix(picks, candidates[order], bounds), value + gains


class LeastCost(Goal):
    """The goal of `cover`: the cost, negated, of a set whose value reaches the target."""

    sign, slack = -1, 100 * ROUNDING

    def __init__(
        self, function: Function, limits: Limits, costs: np.ndarray, target: float
    ) -> None:
        super().__init__(function, limits)
        self.costs, self.target = costs, target

    def covers(self, picks: list[int]) -> bool:
        """Whether the picks reach the target."""
        return self.function.value(picks) >= self.target

    def measure(self, picks: list[int]) -> float:
        good = self.limits.allows(picks) and self.covers(picks)
        return -math.fsum(self.costs[picks]) if good else -math.inf

    def prepare(self, best: Incumbent) -> None:
        best.whole = bool((self.costs == self.costs.round()).all())
        best.prove(0)

    def bounding(self, best: Incumbent) -> Iterator[None]:
        highest = -math.inf
        spent = Limits(self.function, [Budget(min(-best.value, self.costs.sum()), self.costs)])
        for plane in planes(self.function, spent, best.picks, self.target, self.steps):
            if plane is not None:
                cost = least_cost(plane, self.costs, self.limits, self.target)
                if cost > highest:
                    highest, self.plane = cost, plane
                    best.prove(-cost * (1 - self.slack))
            best.spend(plane_work(self.function))
            yield

    def posed(self, value: Program) -> Program:
        worth = np.pad(-self.costs, (0, len(value.worth) - len(self.costs)))
        cost = Program(0.0, worth, value.table, value.upper)
        return cost.with_rows(-value.worth[None], [value.offset - self.target])

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> tuple[Prefix, np.ndarray]:
        costs, spent = self.costs[candidates], self.costs[picks].sum()
        rates = np.divide(costs, gains, out=np.full(len(gains), np.inf), where=gains > 0)
        order = np.lexsort((costs, rates))
        costs, gains, rates = costs[order], gains[order], rates[order]
        lacking = self.target - ROUNDING * abs(self.target) - value - gains
        bounds = -(spent + costs)
        values = np.where(lacking <= 0, bounds, -np.inf)
        if self.function.submodular:
            # What an item leaves lacking costs at least the rate of the next one.
            short = values == -np.inf
            bounds[short] -= lacking[short] * np.r_[rates[1:], np.inf][short]
        if not self.covers([*picks, *candidates.tolist()]):
            bounds[:] = -np.inf
        return Prefix(picks, candidates[order], bounds), values
