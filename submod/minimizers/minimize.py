"""The set of least value."""

from typing import Any

import numpy as np

from submod.checks.properties import as_submodular
from submod.constraints import Limits, as_constraints
from submod.constraints.kinds import Fixed
from submod.errors import InfeasibleError, InputError
from submod.exact import TOLERANCE, Effort
from submod.functions.base import Function, check_function
from submod.functions.combinators import Subfunction
from submod.maximizers import effort_of
from submod.minimizers.duality import Step
from submod.minimizers.min_cut import min_cut_steps
from submod.minimizers.min_norm import min_norm_steps
from submod.result import Result

# Shares of the numbers that went into a base. A solver stops at a gap of a few float64 roundings.
CLOSED = 1e-15
# If it is stuck above that, as the rounding of thousands of gains adds up, this is still a proof.
ROUNDING = 1e-12
# The minimum-norm point starts again on the other items once this share of them is settled.
SHRINK_AT = 0.5
# Not even float32 arithmetic puts a bound this far above a value.
CONTRADICTION = 1e-5


def minimize(
    function: Function,
    *,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
) -> Result:
    """Find a set of least value of a submodular function, and prove it.

    A `GraphCut` plus modular terms is solved as a maximum flow, and any other function by the
    minimum-norm point. There is no `k`, as a limit on the size makes the problem NP-hard.

    Args:
        function: What to minimize. If it does not say whether it is submodular, it is tested.
        existing: Items that the set must hold: labels, or True or False for each item.
        barred: Items that it must not hold, given in the same ways.
        constraints: Any `Fixed` constraints. Other kinds would make the problem NP-hard too.
        time_limit: Seconds after which to return the best set so far, with its bound.

    Returns:
        The `items` in the order of `ground`, their `value`, and a `bound` that no set is under.

    Raises:
        InputError: If the function is not submodular.
        InfeasibleError: If an item is both existing and barred.

    Example:
        >>> least = minimize(GraphCut([[0, 1, 0], [1, 0, 5], [0, 5, 0]]) - Modular([-4, 0, 3]))
        >>> least.items, least.value, least.optimal
        ([1, 2], -2.0, True)
    """
    effort = effort_of(time_limit) or Effort()
    limits = Limits(check_function(function), as_constraints(constraints, existing, barred))
    if not all(isinstance(each, Fixed) for each in limits.constraints):
        raise InputError("minimize takes only Fixed constraints, as others make it NP-hard")
    if not limits.allows(limits.required):
        raise InfeasibleError("an item cannot be both existing and barred")
    function = as_submodular(function)

    held = np.array(limits.required, dtype=np.intp)
    free = np.setdiff1d(np.flatnonzero(limits.usable), held)
    while True:
        step = _solve(Subfunction(function, free.tolist(), held.tolist()), effort)
        settled = _settled(step)
        if _is_closed(step) or effort.spent or not settled.any():
            break
        held, free = np.r_[held, free[settled & (step.base < 0)]], free[~settled]

    picks = np.sort(np.r_[held, free[step.picks]])
    value = function.value(picks.tolist())
    if step.gap < -CONTRADICTION * (step.magnitude + abs(value)):
        raise InputError("the function is not submodular: a set is worth less than its bound")
    proved = step.gap <= max(
        ROUNDING * step.magnitude, TOLERANCE * abs(value - function.empty_value)
    )
    items = [function.ground[index] for index in picks.tolist()]
    return Result(items, value, picks, _bound=value if proved else value - step.gap)


def _solve(function: Function, effort: Effort) -> Step:
    cut = function.as_cut()
    for step in min_norm_steps(function) if cut is None else min_cut_steps(cut):
        if _is_closed(step) or effort.spent or (cut is None and _settled(step).mean() > SHRINK_AT):
            break
    return step


def _settled(step: Step) -> np.ndarray:
    """The items that every best set holds or lacks: to go against the base costs an entry's size.

    Without them a step is quicker, and the others are no longer drowned in rounding.
    """
    return abs(step.base) > max(step.gap, 0) + ROUNDING * step.magnitude


def _is_closed(step: Step) -> bool:
    return step.gap <= CLOSED * step.magnitude
