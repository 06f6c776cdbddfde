"""Linear functions that lie above a set function. Each one bounds the optimum."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from submod.constraints.limits import Limits
from submod.functions.base import Function
from submod.functions.relaxations import Relaxation
from submod.state import all_gains

Plane = tuple[float, np.ndarray]

# The online bound is taken after this many prefixes of the picks, at a sweep of all gains each.
PREFIXES = 8
# The descent halves its steps after this many in vain, and ends within this share of the value.
STALLED_STEPS, CLOSE_ENOUGH = 10, 1e-4
# A bound is widened by this share, for the rounding of sums of millions of terms.
ROUNDING = 1e-12


def least_cost(plane: Plane, costs: np.ndarray, limits: Limits, target: float) -> float:
    """What it costs to raise a plane to the target, if fractions of items can be picked."""
    constant, scores = plane
    needed = target - ROUNDING * abs(target) - constant - scores[limits.required].sum()
    paid, useful = costs[limits.required].sum(), (scores > 0) & limits.usable
    useful[limits.required] = False
    scores, costs = scores[useful], costs[useful]
    order = np.argsort(costs / scores)
    before = np.cumsum(scores[order]) - scores[order]
    return float(paid + np.clip((needed - before) / scores[order], 0, 1) @ costs[order])


def planes(
    function: Function, limits: Limits, picks: Sequence[int], value: float, steps: int
) -> Iterator[Plane | None]:
    """Linear functions that lie above the function on every set, or None for a step in vain."""
    if (own := function.planes(picks)) is not None:
        yield from own
        return
    if function.submodular:
        yield from _online(function, picks)
    if (relaxation := function.relaxation(picks)) is not None:
        yield from _descend(relaxation, limits, value, max(steps, not function.submodular))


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
