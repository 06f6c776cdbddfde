"""Local search for any function and any limits: take picks out, and let greedy fill the room."""

import math
from collections.abc import Iterator

import numpy as np

from submod.exact.goals import STEP_WORK, gain_work
from submod.exact.incumbent import Incumbent
from submod.maximizers.greedy import GreedyRuns

# A pass over the picks takes this many sweeps of all gains, in place of one for each pick.
BLOCKS = 8


def swaps(greedy: GreedyRuns, best: Incumbent, picks: list[int]) -> Iterator[None]:
    """Swap one pick at a time. When none helps, start again from the best set less a few picks.

    It yields after each trial. `picks` are where to start while there is no allowed set.
    """
    random, function = np.random.default_rng(0), greedy.function

    def refilled(picks: list[int], out: list[int], bounds: np.ndarray | None) -> list[int]:
        before = greedy.evaluations
        picks = greedy.run([pick for pick in picks if pick not in out], out, bounds).picks
        best.offer(picks)
        gains = greedy.evaluations - before + 2 * len(picks)
        best.spend(STEP_WORK + 5 * function.size + gains * gain_work(function))
        return picks

    picks, value = best.picks or picks, best.value
    while picks:
        before, order, size = value, picks[::-1], math.ceil(len(picks) / BLOCKS)
        for block in (order[at : at + size] for at in range(0, len(order), size)):
            bounds = _gains_without(greedy, best, picks, block) if size > 1 else None
            for leaving in block:
                trial = refilled(picks, [leaving], bounds)
                if (worth := best.measure(trial)) > value:
                    picks, value = trial, worth
                yield
        if value == before:
            picks = best.picks or picks
            picks = refilled(
                picks, random.permutation(picks)[: random.integers(2, 5)].tolist(), None
            )
            picks, value = picks or best.picks, best.measure(picks)


def _gains_without(
    greedy: GreedyRuns, best: Incumbent, picks: list[int], block: list[int]
) -> np.ndarray | None:
    """One sweep without a whole block bounds the gains without any one pick of it."""
    if not greedy.function.submodular:
        return None
    best.spend(greedy.function.entries)
    search = greedy.begin([pick for pick in picks if pick not in block])[0]
    return np.where(search.open, search.all_gains(), np.inf)
