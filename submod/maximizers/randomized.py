"""The greedy algorithms that draw lots."""

import math

import numpy as np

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
        index = queue.ranked(int(random.integers(k)))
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
