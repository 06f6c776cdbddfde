"""Distorted greedy, for a value less its costs (Harshaw, Feldman, Ward and Karbasi, 2019).

For a monotone submodular g and costs c, its picks S have g(S) - c(S) >= (1 - 1/e) g(A) - c(A) for
every set A of at most k items, with g counted from the empty set.
"""

import math

import numpy as np

from submod.constraints.limits import GREEDY_SHARE, Limits
from submod.errors import InputError
from submod.functions.base import Function
from submod.functions.combinators import without_costs
from submod.maximizers._search import Search
from submod.maximizers.greedy import GreedyRuns, new_search
from submod.state import all_gains


def distorted_greedy(greedy: GreedyRuns) -> Search:
    """Count gains at 1/e at first and in full at last. Plain greedy's picks win if better."""
    inner, costs = without_costs(greedy.function)
    if not (inner.monotone and inner.submodular):
        raise InputError("method='distorted' needs Penalized(f, costs), with f monotone submodular")
    plain, search = greedy.run(), new_search(inner)
    search.watch = greedy.watch
    gains = search.all_gains()
    # No best set holds an item that is not worth its cost even alone.
    items = np.flatnonzero(gains > costs)
    k, gains, costs = min(greedy.limits.k, len(items)), gains[items], costs[items]
    for step in range(k):
        weight = (1 - 1 / k) ** (k - 1 - step)
        scores, best, most = weight * gains - costs, None, 0.0
        # Old gains are upper bounds, so only the items that they put ahead need new ones.
        ahead = np.flatnonzero(scores > 0)
        for at in ahead[np.argsort(-scores[ahead], kind="stable")]:
            if scores[at] <= most:
                break
            gains[at] = search.gain(items[at])
            if (score := weight * gains[at] - costs[at]) > most:
                best, most = at, score
        if best is not None:
            search.add(items[best])
            gains[best] = 0
    greedy.evaluations += search.evaluations
    return greedy.best(plain, greedy.run(search.picks))


def distorted_share(function: Function, limits: Limits, value: float) -> float:
    """The share of the optimum that the theorem proves for an answer of this value.

    No one share holds for all costs. But the optimum g(A) - c(A) is at most value + g(A) / e, and
    at most (value + c(A) / e) / (1 - 1/e), where A has k items that are each worth their cost.
    """
    inner, costs = without_costs(function)
    worthwhile = costs[all_gains(inner.fresh_state()) > costs]
    most_cost = float(np.sort(worthwhile)[::-1][: limits.k].sum())
    most_gain, gained = inner.ceiling() - inner.empty_value, value - inner.empty_value
    optimum = min(gained + most_gain / math.e, (gained + most_cost / math.e) / GREEDY_SHARE)
    return gained / optimum if optimum else 1.0
