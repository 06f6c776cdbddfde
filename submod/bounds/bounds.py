"""The upper bound of a maximization and the lower bound of a cover."""

import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from submod.bounds.prices import price_elements
from submod.checks.properties import check_submodular
from submod.constraints.kinds import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.functions.base import Function
from submod.functions.relaxations import Relaxation
from submod.inputs.values import finite
from submod.state import all_gains

Plane = tuple[float, np.ndarray]

# The online bound is taken after this many prefixes of the picks, at a sweep of all gains each.
PREFIXES = 8
# A function that declares nothing is tested on this many sets, which are all sets of 10 items.
CHECKED_SETS = 1024
# The descent halves its steps after this many in vain, and ends within this share of the value.
STALLED_STEPS, CLOSE_ENOUGH = 10, 1e-4
# A bound is widened by this share, for the rounding of sums of millions of terms.
ROUNDING = 1e-12


def upper_bound(
    function: Function, limits: Limits, picks: Sequence[int], value: float, steps: int
) -> float:
    """A value that no set within the limits exceeds."""
    if not function.has_planes:
        require_submodular(function)
    height = min(
        constant + limits.best_fractional(scores)[0]
        for constant, scores in filter(None, planes(function, limits, picks, value, steps))
    )
    if height <= value + ROUNDING * abs(value - function.empty_value):
        return value
    bound = min(height + ROUNDING * abs(height), function.ceiling())
    return max(value, finite(float(bound), "the bound"))


def lower_bound(
    function: Function,
    costs: np.ndarray,
    usable: np.ndarray,
    picks: Sequence[int],
    target: float,
    full: bool,
    steps: int,
) -> float:
    """A cost below which no set of usable items reaches the target: if `full`, their maximum."""
    cost = math.fsum(costs[list(picks)])
    if full and (needed := function.requirements(usable)) is not None:
        bound = max(low for low, _ in price_elements(*needed, costs, lambda: cost, 2 * steps))
    else:
        require_submodular(function)
        found = planes(function, Limits(function, [Budget(cost, costs)]), picks, target, steps)
        bound = max(least_cost(plane, costs, usable, target) for plane in filter(None, found))
    if (costs == costs.round()).all():
        return min(cost, float(math.ceil(bound * (1 - 1000 * ROUNDING))))
    return cost if bound >= cost * (1 - 100 * ROUNDING) else bound * (1 - 1000 * ROUNDING)


def least_cost(plane: Plane, costs: np.ndarray, usable: np.ndarray, target: float) -> float:
    """What it costs to raise a plane to the target, if fractions of items can be picked."""
    constant, scores = plane
    needed, useful = target - ROUNDING * abs(target) - constant, (scores > 0) & usable
    scores, costs = scores[useful], costs[useful]
    order = np.argsort(costs / scores)
    before = np.cumsum(scores[order]) - scores[order]
    return float(np.clip((needed - before) / scores[order], 0, 1) @ costs[order])


def planes(
    function: Function, limits: Limits, picks: Sequence[int], value: float, steps: int
) -> Iterator[Plane | None]:
    """Linear functions that lie above a submodular one on every set, or None for a step in vain."""
    if (own := function.planes(picks)) is not None:
        yield from own
        return
    if function.submodular is not False:
        yield from _online(function, picks)
    if (relaxation := function.relaxation(picks)) is not None:
        yield from _descend(relaxation, limits, value, max(steps, function.submodular is False))


def require_submodular(function: Function) -> None:
    """Test a function that declares nothing, since the bounds are false without the property."""
    if function.submodular:
        return
    refusal = "there is no bound for a function that is not submodular"
    if function.submodular is False:
        raise InputError(refusal)
    verdict = check_submodular(function, samples=CHECKED_SETS)
    if not verdict:
        raise InputError(f"{refusal}: {verdict}")
    if not verdict.exhaustive:
        message = "this bound holds only if the function is submodular, which it does not declare"
        warnings.warn(message, ResultWarning, stacklevel=4)


def _online(function: Function, picks: Sequence[int]) -> Iterator[Plane]:
    """`f(A) <= f(S) + sum over A of the gains given S`, for some prefixes S of the picks.

    Without monotonicity this holds only for the empty prefix.
    """
    state, value, added = function.fresh_state(), function.empty_value, []
    yield value, all_gains(state)
    if function.monotone:
        for part in np.array_split(np.array(picks, dtype=int), min(PREFIXES, len(picks)) or 1):
            for index in part.tolist():
                value += state.gain(index)
                state.add(index)
                added.append(index)
            yield value, all_gains(state, added)


def _descend(
    relaxation: Relaxation, limits: Limits, value: float, steps: int
) -> Iterator[Plane | None]:
    """Subgradient steps of Polyak's length, which shrink whenever the bound stalls."""
    best, step_size, stalled = math.inf, 0.5, 0
    for _ in range(steps):
        constant, scores = relaxation.plane()
        total, picks, shares = limits.best_fractional(scores)
        height = constant + total
        yield (constant, scores) if height < best else None
        if height < best:
            best, stalled = height, 0
        elif (stalled := stalled + 1) == STALLED_STEPS:
            step_size, stalled = step_size / 2, 0
        if best - value <= CLOSE_ENOUGH * abs(value):
            return
        if (slope := relaxation.aim(picks, shares)) > 0:
            relaxation.move(step_size * (best - value) / slope)
