"""What the maximizers return."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from submod.bounds.bounds import lower_bound, upper_bound
from submod.constraints.budget import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count

BOUND_STEPS = 150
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
    """The chosen items, in the order picked.

    Attributes:
        items: Their labels.
        gains: What each one adds to those before it.
        value: The function's value for all of them.
        cost: Their total cost, or without costs their number.
        guarantee: The share of the optimum that the method is proved to reach (in expectation, if
            it is random), counted from the value of the empty set. None if no proof applies.
        indices: Their positions in the function's `ground`.
        evaluations: How many gains were found on the way.
        function: What was maximized.
        limits: The constraints that it was maximized under.
        bound: After a `time_limit` or `method="exact"`, a value that no allowed set exceeds. It is
            infinite if none was found. Otherwise None: `upper_bound` finds one on demand.
    """

    items: list[Hashable]
    gains: np.ndarray
    value: float
    cost: float
    guarantee: float | None
    indices: np.ndarray = field(repr=False)
    evaluations: int = field(repr=False)
    function: Function = field(repr=False)
    limits: Limits = field(repr=False)
    bound: float | None = field(default=None, kw_only=True)

    @property
    def gap(self) -> float | None:
        """How far the answer may be from the optimum, as a share. None without a `bound`."""
        return None if self.bound is None else relative_gap(self.value, self.bound)

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no answer is better, by more than a billionth."""
        return self.gap == 0

    def upper_bound(self, steps: int = BOUND_STEPS) -> float:
        """A value that no set within the same limits exceeds: `value / upper_bound()` is proved.

        Args:
            steps: Each reads the matrix once, and more of them give a tighter bound.

        Raises:
            InputError: If the function is not submodular.
        """
        steps = as_count(steps, "steps")
        if self.bound is not None and (self.optimal or not self.function.submodular):
            return self.bound
        bound = upper_bound(self.function, self.limits, self.indices.tolist(), self.value, steps)
        return min(bound, math.inf if self.bound is None else self.bound)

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


@dataclass(frozen=True, eq=False)
class CoverResult(Result):
    """The result of `cover`.

    It has the `items`, `gains`, `value`, `cost`, `guarantee`, `indices`, `evaluations`, `function`
    and `limits` of a `Result`. Its `upper_bound` is about the sets that cost no more.

    Attributes:
        target: The value that had to be reached.
        fraction: The share of the maximum that this is.
        bound: If a solver ran, a cost below which there is no cover. Otherwise None.
        costs: The cost of every item.
        uncoverable: How many elements no set of items gives the coverage that they need.
    """

    target: float
    fraction: float = field(repr=False)
    uncoverable: int
    costs: np.ndarray = field(repr=False)

    @property
    def gap(self) -> float | None:
        return None if self.bound is None else relative_gap(self.cost, self.bound)

    def upper_bound(self, steps: int = BOUND_STEPS) -> float:
        steps = as_count(steps, "steps")
        spent = Limits(self.function, [Budget(self.cost, self.costs)])
        return upper_bound(self.function, spent, self.indices.tolist(), self.value, steps)

    def lower_bound(self, steps: int = BOUND_STEPS) -> float:
        """A cost below which no set reaches the target. `steps` is as for `upper_bound`."""
        usable, picks = self.limits.usable, self.indices.tolist()
        steps = as_count(steps, "steps")
        if self.bound is not None and (self.optimal or not self.function.submodular):
            return self.bound
        full = self.fraction == 1
        bound = lower_bound(self.function, self.costs, usable, picks, self.target, full, steps)
        return max(bound, self.bound or 0)
