"""The upper bound of a maximization and the lower bound of a cover."""

import copy
import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from submod.certificates.prices import price_elements
from submod.checks.properties import check_submodular
from submod.constraints.budget import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.functions.base import Function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.relaxations import Relaxation
from submod.inputs.values import finite
from submod.state import all_gains

Plane = tuple[float, np.ndarray]

PREFIXES = 8
FEW_ITEMS = 2000
CHECKED_SETS = 1024
STALLED_STEPS = 10
CLOSE_ENOUGH = 1e-4
ROUNDING = 1e-12


def upper_bound(
    function: Function, limits: Limits, picks: Sequence[int], value: float, steps: int
) -> float:
    """A value that no set within the limits exceeds."""
    heights = [
        constant + limits.best_fractional(scores)[0]
        for constant, scores in _planes(function, limits, picks, value, steps)
    ]
    # The value of all items can cost far more than the search did, as for a determinant.
    if function.monotone and (
        isinstance(function, BipartiteFunction) or function.size <= FEW_ITEMS
    ):
        heights.append(function.value(range(function.size)))
    bound = finite(float(min(heights)), "the bound")
    return value if bound <= value else bound + ROUNDING * abs(bound)


def lower_bound(
    function: Function,
    costs: np.ndarray,
    picks: Sequence[int],
    target: float,
    full: bool,
    steps: int,
) -> float:
    """A cost below which no set reaches the target, which if `full` is the maximum."""
    cost = math.fsum(costs[list(picks)])
    sets = function.required_sets() if full and isinstance(function, BipartiteFunction) else None
    if sets is not None:
        bound = max(low for low, _ in price_elements(sets, costs, lambda: cost, 2 * steps))
    else:
        limits = Limits(function, [Budget(cost, costs)])
        planes = _planes(function, limits, picks, target, steps)
        short = target - ROUNDING * abs(target)
        bound = max(_cheapest_fractional(scores, costs, short - base) for base, scores in planes)
    bound *= 1 - 1000 * ROUNDING
    return min(cost, float(math.ceil(bound)) if (costs == costs.round()).all() else bound)


def _cheapest_fractional(scores: np.ndarray, costs: np.ndarray, needed: float) -> float:
    useful = scores > 0
    scores, costs = scores[useful], costs[useful]
    order = np.argsort(costs / scores)
    before = np.cumsum(scores[order]) - scores[order]
    return float(np.clip((needed - before) / scores[order], 0, 1) @ costs[order])


def _planes(
    function: Function, limits: Limits, picks: Sequence[int], value: float, steps: int
) -> Iterator[Plane]:
    """Linear functions that lie above the function on every set."""
    if (own := function.planes(picks)) is not None:
        yield from own
        return
    _require_submodular(function)
    yield from _online(function, picks)
    if (relaxation := function.relaxation(picks)) is not None:
        yield from _descend(relaxation, limits, value, steps)


def _require_submodular(function: Function) -> None:
    """Test a function that declares nothing, since the bounds are false without the property."""
    if function.submodular:
        return
    refusal = "there is no bound for a function that is not submodular"
    if function.submodular is False:
        raise InputError(refusal)
    verdict = check_submodular(function, samples=CHECKED_SETS)
    if not verdict:
        raise InputError(f"{refusal}: {verdict.counterexample}")
    if not verdict.exhaustive:
        message = "this bound holds only if the function is submodular, which it does not declare"
        warnings.warn(message, ResultWarning, stacklevel=6)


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


def _descend(relaxation: Relaxation, limits: Limits, value: float, steps: int) -> Iterator[Plane]:
    """Subgradient steps of Polyak's length, which shrink whenever the bound stalls."""
    best, pace, stalled, at_best = math.inf, 0.5, 0, relaxation
    for _ in range(steps):
        constant, scores = relaxation.plane()
        total, picks, shares = limits.best_fractional(scores)
        height = constant + total
        if height < best:
            best, stalled, at_best = height, 0, copy.copy(relaxation)
            yield constant, scores
        elif (stalled := stalled + 1) == STALLED_STEPS:
            pace, stalled = pace / 2, 0
            if (again := at_best.restarted()) is not None:
                relaxation = again
                continue
        if best - value <= CLOSE_ENOUGH * abs(value):
            return
        relaxation.descend(picks, shares, pace * (best - value))
