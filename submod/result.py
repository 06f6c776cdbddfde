"""Answers: what all of them offer, and those of `maximize` and `cover`."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from submod.checks.properties import as_submodular
from submod.constraints.kinds import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.exact.goals import LeastCost, MostValue
from submod.exact.set_cover import full_cover
from submod.functions.base import Function
from submod.inputs.values import as_count, finite

if TYPE_CHECKING:
    import pandas as pd

# The passes over the matrix that a bound takes by default. More lower it by under 0.1%.
BOUND_STEPS = 150
# A list of more labels than this takes gigabytes.
MAX_LISTED = 50_000_000


def relative_gap(value: float, bound: float) -> float:
    """How far a value and its bound are apart, as a share of the larger."""
    if value == bound:
        return 0.0
    return abs(bound - value) / max(abs(bound), abs(value)) if math.isfinite(bound - value) else 1.0


class Pick(NamedTuple):
    """One step of greedy: the `item`, its `gain`, and the `value` of all picks so far."""

    item: Hashable
    gain: float
    value: float


@dataclass(frozen=True, eq=False)
class Result:
    """What every answer offers: the chosen items, their value, and how good that is proved to be.

    A subclass passes `_bound` if it has one, and otherwise writes `_find_bound`. It adds to the
    table in `_columns`.

    Attributes:
        items: The labels of the chosen items.
        value: What they are worth, in the problem's own units.
        indices: Their positions among all the items.
    """

    items: list[Hashable]
    value: float
    indices: np.ndarray = field(repr=False)
    _bound: float | None = field(default=None, kw_only=True, repr=False)

    @cached_property
    def bound(self) -> float:
        """What no allowed answer can beat. It is infinite if nothing is proved.

        After a `time_limit`, the search has left one. Otherwise it is found on first use.
        """
        return self._find_bound() if self._bound is None else self._bound

    @property
    def gap(self) -> float:
        """How far the answer and its `bound` are apart, as a share of the larger."""
        return relative_gap(self.value, self.bound)

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no answer is better, by more than a billionth."""
        return self.gap == 0

    def to_frame(self) -> "pd.DataFrame":
        """A pandas data frame with a row for each chosen item, indexed by label."""
        import pandas as pd

        index = pd.Index(self.items, name="item", tupleize_cols=False)
        return pd.DataFrame(self._columns(), index)

    def _find_bound(self) -> float:
        return math.inf

    def _columns(self) -> dict[str, Any]:
        return {"position": self.indices}


@dataclass(frozen=True, eq=False)
class Selection(Result):
    """The `Result` of `maximize`: its `items` in the order picked, their `value` and `indices`.

    Attributes:
        gains: What each one adds to those before it.
        cost: Their total cost, or without costs their number.
        guarantee: The share of the optimum that the method is proved to reach (in expectation, if
            it is random), counted from the value of the empty set. None if no proof applies.
        evaluations: How many gains were found on the way.
        function: What was maximized.
        stopped: If there are fewer than `k` items, why. Otherwise None.
    """

    gains: np.ndarray
    cost: float
    guarantee: float | None
    evaluations: int = field(repr=False)
    function: Function = field(repr=False)
    _limits: Limits = field(repr=False)
    stopped: str | None = field(default=None, kw_only=True)

    def upper_bound(self, steps: int = BOUND_STEPS) -> float:
        """A value that no set within the same limits exceeds: `bound`, for the effort you choose.

        Unlike `bound`, it tests a function that does not say whether it is submodular.

        Args:
            steps: Each reads the matrix once, and more of them give a tighter bound.

        Raises:
            InputError: If the function is not submodular.
        """
        steps, known = as_count(steps, "steps"), self._bound
        if known is not None and (known == self.value or not self.function.submodular):
            return known
        function = self.function if self.function.has_planes else as_submodular(self.function)
        best = MostValue(function, self._limits).bounded(self.indices.tolist(), steps)
        bound = self.value if best.optimal else max(finite(best.bound, "the bound"), self.value)
        return bound if known is None else min(bound, known)

    @property
    def uncovered(self) -> list[Hashable]:
        """The elements that no pick has an edge to, or that are short of their caps."""
        count, labels = self.function.missed(self.indices.tolist())
        if count > MAX_LISTED:
            raise InputError(f"{count:,} uncovered elements are too many to list")
        return list(labels)

    @property
    def share(self) -> float | None:
        """The share of all the elements' demand that the picks meet. None if there is no demand."""
        met, whole = self.function.demand_met(self.indices.tolist())
        return min(1.0, float(met / whole)) if whole else None

    def _find_bound(self) -> float:
        if self.function.has_planes:
            return self.upper_bound()
        return max(self.function.ceiling(), self.value)

    def _columns(self) -> dict[str, Any]:
        values = self.value - self.gains.sum() + self.gains.cumsum()
        return super()._columns() | {"gain": self.gains, "value": values}


@dataclass(frozen=True, eq=False)
class CoverResult(Selection):
    """The result of `cover`. Its `bound`, `gap` and `optimal` are about the `cost`.

    It has the `items`, `value`, `indices`, `gains`, `guarantee`, `evaluations`, `function` and
    `stopped` of a `Selection`. Its `upper_bound` is about the sets that cost no more.

    Attributes:
        target: The value that had to be reached.
        fraction: The share of the maximum that this is.
        uncoverable: How many elements no set of items gives the coverage that they need.
        costs: The cost of every item.
    """

    target: float
    fraction: float = field(repr=False)
    uncoverable: int
    costs: np.ndarray = field(repr=False)
    _enough: float = field(repr=False)  # the target, less rounding

    @property
    def gap(self) -> float:
        return relative_gap(self.cost, self.bound)

    def upper_bound(self, steps: int = BOUND_STEPS) -> float:
        spent = Limits(self.function, [Budget(self.cost, self.costs)])
        return Selection.upper_bound(replace(self, _limits=spent, _bound=None), steps)

    def lower_bound(self, steps: int = BOUND_STEPS) -> float:
        """A cost below which no set reaches the target. `steps` is as for `upper_bound`."""
        steps, known = as_count(steps, "steps"), self._bound
        if known is not None and (known == self.cost or not self.function.submodular):
            return known
        goal = LeastCost(as_submodular(self.function), self._limits, self.costs, self._enough)
        if self.fraction == 1:  # A set cover's prices take twice the steps to settle.
            goal, steps = full_cover(goal), 2 * steps
        best = goal.bounded(self.indices.tolist(), steps)
        return self.cost if best.optimal else min(self.cost, max(known or 0.0, -best.bound))

    def _find_bound(self) -> float:
        return self.lower_bound() if self.function.submodular else 0.0

    def _columns(self) -> dict[str, Any]:
        return super()._columns() | {"cost": self.costs[self.indices]}
