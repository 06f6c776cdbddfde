"""Greedy on a random sample of the items, for a submodular function that is not monotone.

Greedy fails there by picking an item that spoils the best set. If no item is picked with more than
some probability, the best set keeps the rest of its value in expectation (Buchbinder et al., 2014).
"""

import math

import numpy as np

from submod.constraints.limits import Limits
from submod.functions.base import Function
from submod.maximizers.greedy import GreedyRuns


def sampling_greedy(greedy: GreedyRuns, random: "np.random.Generator") -> list[int]:
    """Run greedy on a sample, and go on with all the items. Plain greedy's picks win if better."""
    limits = greedy.limits
    kept = random.random(limits.size) < _rate_and_share(limits)[0]
    kept[limits.required] = True
    sampled = greedy.run(barred=np.flatnonzero(~kept).tolist())
    # Under a budget the proof needs the best single item too, which plain greedy never falls below.
    runs = greedy.run(), greedy.run(sampled.picks)
    return max(runs, key=lambda run: (greedy.meets_least(run), run.value)).picks


def sampling_share(function: Function, limits: Limits, value: float) -> float | None:
    """The expected share of the optimum, whatever the `value`, if no set loses to the empty one."""
    if function.submodular and function.monotone:
        return limits.greedy_share()
    known = function.submodular and function.nonnegative and not limits.has_least
    return _rate_and_share(limits)[1] if known else None


def _rate_and_share(limits: Limits) -> tuple[float, float | None]:
    """The probability with which to keep each item, and the share that this proves."""
    if (monotone_share := limits.greedy_share()) is None:
        return 1 / 2, None
    if limits.budgets:  # Amanatidis, Fusco, Lazos, Leonardi and Reiffenhäuser (2020)
        return math.sqrt(2) - 1, 1 / (3 + 2 * math.sqrt(2))
    # Feldman, Harshaw and Karbasi (2017). Within p matroids, the monotone share is 1 / (p + 1).
    rate = min(monotone_share, 1 / 2)
    return rate, rate * (1 - rate)
