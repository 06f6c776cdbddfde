"""The greedy algorithms that draw lots."""

import math

import numpy as np

from submod.constraints.limits import Limits
from submod.functions.base import Function
from submod.maximizers._search import Queue, Search
from submod.maximizers.greedy import GreedyRuns


def stochastic_greedy(greedy: GreedyRuns, random: "np.random.Generator", epsilon: float) -> Search:
    """Pick the best of a sample of `n / k * log(1 / epsilon)` items, `k` times.

    Mirzasoleiman et al. (2015): `1 - 1/e - epsilon` in expectation, if monotone and submodular.
    """
    search, k = greedy.begin()[0], greedy.limits.k
    left = np.arange(greedy.function.size)
    wanted = math.ceil(len(left) / max(k, 1) * math.log(1 / epsilon))
    for _ in range(k):
        places = random.choice(len(left), min(wanted, len(left)), replace=False, shuffle=False)
        sample = left[places]
        best = search.best_among(sample)
        if search.gain(best) >= greedy.least_gain:
            search.add(best)
            left[places[sample == best]] = left[-1]
            left = left[:-1]
        greedy.on_pick()
    return search


def random_greedy(greedy: GreedyRuns, random: "np.random.Generator") -> Search:
    """Pick one of the `k` best items at random, if it gains, `k` times.

    Buchbinder et al. (2014): `1/e` in expectation, if submodular and never negative.
    """
    search, k = greedy.begin()[0], greedy.limits.k
    queue = Queue(search)
    for _ in range(k):
        rank, better = random.integers(k), list[int]()
        while (index := queue.best()) >= 0 and len(better) < rank:
            better.append(index)
            search.open[index] = False
        search.open[better] = True
        queue.rebuild(False)
        if index >= 0 and search.gain(index) >= greedy.least_gain:
            search.add(index)
        greedy.on_pick()
    return search


def double_greedy(greedy: GreedyRuns, random: "np.random.Generator") -> Search:
    """Grow one set from nothing and shrink another from everything, until they meet.

    Buchbinder et al. (2012): `1/2` in expectation, if submodular and never negative.
    """
    search, shrinking = greedy.begin()[0], greedy.function.start_removing()
    for index, lot in enumerate(random.random(greedy.function.size).tolist()):
        keep, drop = max(search.gain(index), 0), max(shrinking.gain(index), 0)
        if lot * (keep + drop) < keep:
            search.add(index)
        else:
            shrinking.add(index)
        greedy.on_pick()
    return search


def sampling_greedy(greedy: GreedyRuns, random: "np.random.Generator") -> Search:
    """Run greedy on a sample, and go on with all the items. Plain greedy's picks win if better.

    If the function is not monotone, greedy fails by picking an item that spoils the best set. If no
    item is picked with more than some probability, the best set keeps the rest of its value in
    expectation (Buchbinder et al., 2014).
    """
    limits = greedy.limits
    kept = random.random(limits.size) < _rate_and_share(limits)[0]
    kept[limits.required] = True
    sampled = greedy.run(barred=np.flatnonzero(~kept).tolist())
    # Under a budget the proof needs the best single item too, which plain greedy never falls below.
    return greedy.best(greedy.run(), greedy.run(sampled.picks))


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
