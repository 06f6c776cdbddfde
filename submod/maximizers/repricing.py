"""Cheaper covers: drop the picks that are not needed, and let element prices guide greedy."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from submod.certificates.prices import price_elements
from submod.functions._coverage import SetCoverState
from submod.functions.base import Function
from submod.inputs.matrix import Matrix
from submod.maximizers._search import Queue, Search
from submod.maximizers.greedy import SMALLEST_GAIN

STEPS = 400
REPLAYED_PICKS = 5_000_000
# Greedy runs after every step on a matrix of up to this many entries, and more rarely above.
ENTRIES_FOR_EACH_STEP = 100_000
LONGEST_PAUSE = 40


def drop_redundant(
    function: Function, costs: np.ndarray, picks: Sequence[int], target: float
) -> list[int]:
    """Drop, dearest first, each pick that adds nothing or without which the target is still met."""
    kept = list(picks)
    # Each trial replays all the picks, so of a long list only the last, which add least, are tried.
    tried = kept[-max(1, REPLAYED_PICKS // max(len(kept), 1)) :]
    for pick in sorted(tried, key=lambda index: -costs[index]):
        others = [index for index in kept if index != pick]
        *gains, own = function.gains_along([*others, pick])
        if own <= 0 or function.empty_value + math.fsum(gains) >= target:
            kept = others
    return kept


def reprice(
    sets: Any, costs: np.ndarray, picks: Sequence[int], on_step: Callable[[], None]
) -> tuple[list[int], int]:
    """A full cover that costs no more than `picks`, and the number of gains that it took.

    Greedy that weighs each element by its Lagrangian price covers the hard elements first.
    """
    matrix, evaluations = Matrix(sets, "sets"), 0
    best = _irredundant(sets, costs, picks)
    pause = min(1 + sets.nnz // ENTRIES_FOR_EACH_STEP, LONGEST_PAUSE)
    whole = bool((costs == costs.round()).all())
    best_cost = math.fsum(costs[best])
    rounds = price_elements(sets, costs, lambda: best_cost, STEPS)
    for step, (bound, prices) in enumerate(rounds):
        if whole and best_cost - bound < 1 - 1e-6:
            break
        on_step()
        if step % pause:
            continue
        # An element of price 0 must still be covered.
        weights = prices + (1e-6 * prices.sum() / max(len(prices), 1) or 1.0)
        search = Search(SetCoverState(matrix.rows(), weights, False), 0.0, True)
        for _ in Queue(search, costs).steps(len(costs), SMALLEST_GAIN):
            pass
        evaluations += search.evaluations
        found = _irredundant(sets, costs, search.picks)
        if (cost := math.fsum(costs[found])) < best_cost:
            best, best_cost = found, cost
    return best, evaluations


def _irredundant(sets: Any, costs: np.ndarray, picks: Sequence[int]) -> list[int]:
    """`drop_redundant` for sets, in one pass over the picks."""
    chosen = sets[list(picks)]
    members = np.split(chosen.indices, chosen.indptr[1:-1])
    times = np.bincount(chosen.indices, minlength=sets.shape[1])
    spare = np.flatnonzero(chosen @ (times == 1) == 0).tolist()
    dropped = set()
    for place in sorted(spare, key=lambda at: -costs[picks[at]]):
        if (times[members[place]] > 1).all():
            times[members[place]] -= 1
            dropped.add(place)
    return [pick for place, pick in enumerate(picks) if place not in dropped]
