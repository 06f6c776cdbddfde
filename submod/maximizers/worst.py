"""The picks whose worst scenario is best (Krause, McMahan, Guestrin and Gupta, 2008).

The least of several submodular functions is not submodular, and greedy can do arbitrarily badly on
it. But the sum of the functions, each truncated at a target, is submodular, and reaches its top
exactly if every scenario reaches the target. Saturate bisects for the highest such target, and
the search for the optimum goes on from its picks.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from submod.constraints.base import Constraint
from submod.constraints.kinds import as_constraints
from submod.errors import InputError
from submod.exact.incumbent import Effort
from submod.functions._states import LeastState
from submod.functions.base import Function, check_function
from submod.functions.combinators import Derived, Sum, Truncated, aligned, tangent
from submod.functions.relaxations import Program, Relaxation, SumRelaxation
from submod.maximizers.anytime import effort_of
from submod.maximizers.maximize import maximize
from submod.result import Selection
from submod.state import State

# Each halves the range of targets, which ends at a thousandth of the spread between the scenarios.
BISECTIONS = 10


def maximize_worst(
    functions: Iterable[Function],
    k: int | None = None,
    *,
    budget: float | None = None,
    costs: Any = None,
    groups: Any = None,
    quotas: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Iterable[Constraint] | None = None,
    time_limit: float | None = None,
) -> Selection:
    """Choose a set for which the least of several functions is high.

    No method can promise a share of this optimum unless P = NP, so look at the result's `bound`.
    The limits `k`, `budget`, `costs`, `groups`, `quotas`, `existing`, `barred` and `constraints`
    are those of `maximize`.

    Args:
        functions: A monotone submodular function for each scenario. Items are matched by label.
        time_limit: Seconds to spend on a better answer and a tighter bound.

    Returns:
        The picks, whose `value` is that of their worst scenario.

    Raises:
        InputError: If a function is not known to be monotone and submodular.
        InfeasibleError: If no set meets the lower limits along with the others.

    Example:
        >>> best = maximize_worst([Modular([9, 0, 1, 1]), Modular([0, 9, 1, 1])], k=2)
        >>> best.items, best.value
        ([0, 1], 9.0)
    """
    worst, effort = Worst(functions), effort_of(time_limit)
    limits = {"budget": budget, "costs": costs, "groups": groups, "quotas": quotas}
    limits["constraints"] = as_constraints(constraints, existing, barred)
    start = saturate(worst.scenarios, partial(maximize, k=k, **limits), effort or Effort())
    return maximize(worst, k, **limits, start=start, improve=True, time_limit=effort)


def saturate(
    scenarios: list[Function], greedy: Callable[[Function], Selection], effort: Effort
) -> list[Hashable]:
    """The best of greedy's picks for ever closer targets. The paper's go beyond the limits."""
    best = greedy(Sum(scenarios)).items
    values = [function(best) for function in scenarios]
    reached, missed = min(values), max(values)
    for _ in range(BISECTIONS):
        if reached >= missed or effort.spent:
            break
        target = (reached + missed) / 2
        items = greedy(Sum(Truncated(function, target) for function in scenarios)).items
        value = min(function(items) for function in scenarios)
        if value > reached:
            best, reached = items, value
        if value < target:
            missed = target
    return best


class Worst(Derived):
    """The least of some monotone submodular functions, which are the `scenarios`."""

    def __init__(self, functions: Iterable[Function]) -> None:
        if not isinstance(functions, Iterable) or isinstance(functions, Mapping):
            raise InputError("expected a list of functions, one for each scenario")
        scenarios = list(map(check_function, functions))
        if not scenarios or not all(f.monotone and f.submodular for f in scenarios):
            raise InputError("give one or more functions known to be monotone and submodular")
        super().__init__(Sum(scenarios))
        self.submodular = False
        self.scenarios = [aligned(function, self.ground) for function in scenarios]
        self.empty_value = min(function.empty_value for function in scenarios)

    def start(self) -> State:
        return _least_of(self.scenarios)[0]

    def ceiling(self) -> float:
        return min(function.ceiling() for function in self.scenarios)

    def relaxation(self, picks: Sequence[int]) -> Relaxation:
        terms = [f.relaxation(picks) or tangent(f, picks) for f in self.scenarios]
        return _WorstRelaxation(self, terms)


def _least_of(scenarios: list[Function]) -> tuple[State, float]:
    """A balanced tree of their states, and its value."""
    if not (half := len(scenarios) // 2):
        return scenarios[0].fresh_state(), scenarios[0].empty_value
    first, first_value = _least_of(scenarios[:half])
    second, second_value = _least_of(scenarios[half:])
    return LeastState(first, second, second_value - first_value), min(first_value, second_value)


class _WorstRelaxation(SumRelaxation):
    """The worst scenario is under any mean of them. The weights move towards those that are low."""

    def __init__(self, worst: Worst, terms: list[Relaxation]) -> None:
        super().__init__([(1 / len(terms), term) for term in terms], worst.size)
        self.worst = worst

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        weights = np.array([weight for weight, _ in self.terms])
        heights = np.array([constant + scores[picks] @ shares for constant, scores in self._planes])
        excess = heights - weights @ heights
        self.heading = excess / (abs(excess).max() or 1)
        return super().aim(picks, shares) + float(weights @ (self.heading * excess))

    def move(self, units: float) -> None:
        super().move(units)
        weights = np.array([weight for weight, _ in self.terms])
        weights *= np.exp(-min(units, 1) * self.heading)
        terms = [term for _, term in self.terms]
        self.terms = list(zip(weights / weights.sum(), terms, strict=True))

    def program(self) -> Program | None:
        """One more variable is the share of the way to the ceiling that every scenario goes."""
        from scipy import sparse

        if (joined := self.joined_programs()) is None:
            return None
        rows, offsets, worths = joined
        floor = self.worst.empty_value
        rise = self.worst.ceiling() - floor
        table = sparse.block_array(
            [[rows.table, None], [-worths, np.full((len(offsets), 1), rise)]]
        )
        return Program(floor, np.r_[rows.worth, rise], table, np.r_[rows.upper, offsets - floor])
