"""The two problems as the solvers see them: the most value, and the least cost."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from submod.bounds.bounds import ROUNDING, Plane, least_cost, planes
from submod.constraints.budget import Budget
from submod.constraints.limits import Limits
from submod.exact.highs import row_prices
from submod.exact.incumbent import Incumbent
from submod.functions.base import Function
from submod.functions.relaxations import Program

DUAL_STEPS = 500
# What a step that is driven from Python costs besides the entries that it reads.
OVERHEAD = 5e4


class Children(NamedTuple):
    """The ways to add one item to a set, in the order in which to try them.

    Attributes:
        order: Places among the candidates.
        values: The goal's value with each one added, if that set is allowed.
        bounds: A bound on the sets that hold each one, and maybe some of those after it.
    """

    order: np.ndarray
    values: np.ndarray
    bounds: np.ndarray


class Goal:
    """Something to maximize over the sets within some limits."""

    origin = 0.0

    def __init__(self, function: Function, limits: Limits) -> None:
        self.function, self.limits = function, limits
        self.plane: Plane | None = None

    def measure(self, picks: list[int]) -> float:
        """The value of some picks, or minus infinity if they will not do."""
        raise NotImplementedError

    def dual(self, best: Incumbent) -> Iterator[float]:
        """Lower the bound step by step, and yield the work of each step."""
        raise NotImplementedError

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> Children:
        """Order and bound the candidates, from their gains after picks of this function value."""
        raise NotImplementedError

    def own_program(self) -> Program | None:
        """The goal without the limits, if it is linear."""
        relaxation = self.function.relaxation([])
        return None if relaxation is None else relaxation.program()

    def linearized(self) -> Program:
        """A program of the items alone that lies above the goal, from the best plane so far."""
        raise NotImplementedError

    @cached_property
    def program(self) -> Program | None:
        """The goal and the limits together, if all are linear."""
        own = None if self.limits.others else self.own_program()
        return None if own is None else own.with_rows(*self.limits.table())

    def reduced(self, seconds: float) -> tuple[float, np.ndarray]:
        """A bound, and the reduced score of each item.

        The bound falls by a score's size if the item is picked though its score is negative, or
        left out though it is positive.
        """
        limits, usable = self.limits, np.flatnonzero(self.limits.usable)
        line = self.linearized().with_rows(*limits.table()).part(limits.size, usable, [])
        prices = row_prices(line, seconds) if len(line.upper) and len(usable) else 0 * line.upper
        reduced = np.full(limits.size, -np.inf)
        reduced[usable] = line.worth - prices @ line.table
        terms = np.r_[line.offset, prices * line.upper, reduced.clip(min=0)]
        return terms.sum() + ROUNDING * np.abs(terms).sum(), reduced

    def _planes(
        self, limits: Limits, picks: Sequence[int], value: float
    ) -> Iterator[tuple[Plane | None, float]]:
        if self.function.has_planes:
            work = 2 * self.function.entries + 20 * self.function.size + OVERHEAD
            for plane in planes(self.function, limits, picks, value, DUAL_STEPS):
                yield plane, work


class MostValue(Goal):
    """The goal of `maximize`."""

    def __init__(self, function: Function, limits: Limits) -> None:
        super().__init__(function, limits)
        self.origin = function.empty_value

    def measure(self, picks: list[int]) -> float:
        return self.function.value(picks) if self.limits.allows(picks) else -math.inf

    def dual(self, best: Incumbent) -> Iterator[float]:
        lowest = math.inf
        for plane, work in self._planes(self.limits, best.picks, best.value):
            if plane is not None:
                height = plane[0] + self.limits.best_fractional(plane[1])[0]
                if height < lowest:
                    lowest, self.plane = height, plane
                    best.prove(height + ROUNDING * abs(height - self.origin))
            yield work

    def linearized(self) -> Program:
        assert self.plane is not None
        return Program.of_items(*self.plane)

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> Children:
        function, limits = self.function, self.limits
        order = np.argsort(-gains, kind="stable")
        gains, bounds = gains[order], np.full(len(order), np.inf)
        if function.submodular:
            # The best that can follow an item are those right behind it, as far as they gain.
            each, sums = np.arange(len(gains)), np.r_[0, gains.cumsum()]
            ends = np.minimum(each + limits.k - len(picks), np.count_nonzero(gains > 0))
            ends = np.maximum(ends, each + max(limits.least - len(picks), 1))
            bounds = np.where(ends <= len(gains), sums.take(ends, mode="clip") - sums[:-1], -np.inf)
            bounds = np.minimum(
                value + bounds, value + self._most_gain(picks, candidates[order], gains)
            )
        if function.monotone and (not function.submodular or limits.k > len(gains) / 2):
            bounds = np.minimum(bounds, function.value([*picks, *candidates.tolist()]))
        return Children(order, value + gains, bounds)

    def _most_gain(self, picks: list[int], candidates: np.ndarray, gains: np.ndarray) -> float:
        if self.limits.only_count:
            return math.inf
        # Scores that no bound would pass over make the picks take their share of the limits.
        scores, lure = np.zeros(self.limits.size), 100 * gains.clip(min=0).sum()
        scores[candidates], scores[picks] = gains, lure
        return self.limits.best_fractional(scores)[0] - lure * len(picks)


class LeastCost(Goal):
    """The goal of `cover`: the cost, negated, of a set whose value reaches the target."""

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

    def dual(self, best: Incumbent) -> Iterator[float]:
        usable, highest = self.limits.usable, -math.inf
        spent = Limits(self.function, [Budget(min(-best.value, self.costs.sum()), self.costs)])
        for plane, work in self._planes(spent, best.picks, self.target):
            if plane is not None:
                cost = least_cost(plane, self.costs, usable, self.target)
                if cost > highest:
                    highest, self.plane = cost, plane
                    best.prove(-cost * (1 - 100 * ROUNDING))
            yield work

    def posed(self) -> Program | None:
        """The `own_program` before any solver has simplified it in view of the limits."""
        return self.own_program()

    def own_program(self) -> Program | None:
        value = super().own_program()
        return None if value is None else self._reaching(value)

    def linearized(self) -> Program:
        assert self.plane is not None
        return self._reaching(Program.of_items(*self.plane))

    def _reaching(self, value: Program) -> Program:
        worth = np.pad(-self.costs, (0, len(value.worth) - len(self.costs)))
        cost = Program(0.0, worth, value.table, value.upper)
        return cost.with_rows(-value.worth[None], [value.offset - self.target])

    def children(
        self, picks: list[int], value: float, candidates: np.ndarray, gains: np.ndarray
    ) -> Children:
        costs, spent = self.costs[candidates], self.costs[picks].sum()
        rates = np.divide(costs, gains, out=np.full(len(gains), np.inf), where=gains > 0)
        order = np.lexsort((costs, rates))
        costs, gains, rates = costs[order], gains[order], rates[order]
        lacking, bounds = self.target - value - gains, -(spent + costs)
        values = np.where(lacking <= ROUNDING * abs(self.target), bounds, -np.inf)
        if self.function.submodular:
            # What an item leaves lacking costs at least the rate of the next one.
            short = values == -np.inf
            bounds[short] -= lacking[short] * np.r_[rates[1:], np.inf][short]
        if not self.covers([*picks, *candidates.tolist()]):
            bounds[:] = -np.inf
        return Children(order, values, bounds)
