"""Continuous greedy with pipage rounding (Calinescu, Chekuri, Pál and Vondrák, 2011).

A fractional set x climbs the multilinear extension, always towards the allowed set whose items gain
most, and is then rounded. That reaches 1 - 1/e under quotas, where greedy may stop at 1/2.

The gains are means over random sets, of which the paper needs very many. But for any sets R, the
optimum is at most the mean of f(R) plus the most that an allowed set's mean gains add up to. So we
start with few, and double the work until that bound proves the answer good enough.
"""

import math
from collections.abc import Sequence

import numpy as np

from submod.constraints.limits import GREEDY_SHARE, Limits
from submod.errors import InputError
from submod.functions.extensions import random_sets
from submod.functions.features import Modular
from submod.maximizers._search import Search
from submod.maximizers.greedy import SMALLEST_GAIN, GreedyRuns, new_search

# The steps, the random sets a step and the roundings of a first try, which is nearly always enough.
FIRST_STEPS = 10


def continuous_greedy(greedy: GreedyRuns, random: "np.random.Generator", epsilon: float) -> Search:
    """Picks that are proved to reach `1 - 1/e - epsilon`. Plain greedy's win if they are better."""
    function, groups = greedy.function, _groups(greedy.limits)
    if not (function.monotone and function.submodular):
        raise InputError("method='continuous' needs a function known to be monotone and submodular")
    best, steps, bound = greedy.run(), FIRST_STEPS, math.inf
    if not greedy.meets_least(best):
        return best
    while True:
        counts, new_bound = _climb(greedy, steps, random)
        for _ in range(steps):
            best = greedy.best(best, greedy.run(pipage_rounding(counts, steps, groups, random)))
        bound = min(bound, new_bound)
        if sum(best.gains) >= (GREEDY_SHARE - epsilon) * bound:
            return best
        steps *= 2


def _climb(
    greedy: GreedyRuns, steps: int, random: "np.random.Generator"
) -> tuple[np.ndarray, float]:
    """In how many of the steps each item was taken, and a bound on what the optimum adds."""
    function = greedy.function
    counts, bound = np.zeros(function.size, dtype=int), math.inf
    for _ in range(steps):
        value, gains = 0.0, np.zeros(function.size)
        for held in random_sets(counts / steps, steps, random):
            search = new_search(function)
            search.watch = greedy.watch
            for index in held:
                search.add(index)
            value += sum(search.gains) / steps
            gains += search.all_gains() / steps
            greedy.evaluations += search.evaluations
        # On a matroid, greedy finds the allowed set of most weight.
        direction = GreedyRuns(Modular(gains), greedy.limits, SMALLEST_GAIN).run()
        counts[direction.picks] += 1
        bound = min(bound, value + direction.value)
    return counts, bound


def pipage_rounding(
    counts: np.ndarray, whole: int, groups: np.ndarray, random: "np.random.Generator"
) -> list[int]:
    """A set that holds each item with probability `counts / whole`, and is as good on average.

    The number of items in each group, and in all, is their expected number rounded up or down.
    """
    counts = counts.copy()

    def merge(items: Sequence[int]) -> None:
        """Move shares between pairs of these items, until at most one is fractional."""
        fractional = [item for item in items if 0 < counts[item] < whole]
        while len(fractional) > 1:
            first, second = fractional.pop(), fractional.pop()
            up = min(whole - counts[first], counts[second])
            down = min(counts[first], whole - counts[second])
            moved = up if random.random() * (up + down) < down else -down
            counts[first] += moved
            counts[second] -= moved
            fractional += [item for item in (first, second) if 0 < counts[item] < whole]

    support = np.flatnonzero(counts)
    for group in np.unique(groups[support]):
        merge(support[groups[support] == group].tolist())
    merge(support.tolist())
    return np.flatnonzero(random.random(len(counts)) * whole < counts).tolist()


def _groups(limits: Limits) -> np.ndarray:
    """The group of each item, or -1 if no quota counts it."""
    free = limits.usable.copy()
    free[limits.required] = False
    groups, blocks = np.full(limits.size, -1), [b for b in limits.blocks if free[b.items].any()]
    if limits.budgets or limits.others or len(blocks) > 1 or any(b.depth() > 1 for b in blocks):
        raise InputError(
            "method='continuous' needs quotas on groups that do not overlap, or only k"
        )
    for block in blocks:
        groups[block.items] = block.rows
    return groups
