"""Local search: take picks out, and let greedy fill the room again."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from submod.maximizers._search import Search
from submod.maximizers.greedy import GreedyRuns

# The search may find this many gains, and this many more for each one that greedy needed.
FREE_EVALUATIONS = 100_000
EVALUATIONS_FACTOR = 10
BLOCKS = 8
KICKS = 40
ROUNDING = 1e-12


def improve_by_swaps(
    greedy: GreedyRuns, picks: Sequence[int], on_trial: Callable[[], None]
) -> tuple[list[int], int]:
    """Swap until no single swap helps, then kick the answer and swap again, while work is left.

    Returns picks that are no worse, and the number of gains found. It is the same on every run.
    """
    allowed = FREE_EVALUATIONS + EVALUATIONS_FACTOR * max(greedy.evaluations, greedy.function.size)
    greedy = dataclasses.replace(greedy, on_pick=lambda: None, evaluations=0)
    random = np.random.default_rng(0)
    best = _swap(greedy, greedy.run(picks), allowed, on_trial)
    for _ in range(KICKS):
        if greedy.evaluations > allowed or not best.picks:
            break
        shuffled = random.permutation(best.picks).tolist()
        out = int(random.integers(2, 5))
        kicked = _swap(greedy, greedy.run(shuffled[out:], shuffled[:out]), allowed, on_trial)
        best = kicked if _better(kicked, best) else best
    return best.picks, greedy.evaluations


def _better(new: Search, old: Search) -> bool:
    return new.value > old.value + ROUNDING * abs(old.value)


def _swap(greedy: GreedyRuns, best: Search, allowed: int, on_trial: Callable[[], None]) -> Search:
    while True:
        before, order = best, best.picks[::-1]
        size = -(-len(order) // BLOCKS) or 1
        for block in (order[at : at + size] for at in range(0, len(order), size)):
            bounds = _bounds_without(greedy, best.picks, block) if size > 1 else None
            for leaving in block:
                if greedy.evaluations > allowed:
                    return best
                trial = greedy.run([p for p in best.picks if p != leaving], [leaving], bounds)
                best = trial if _better(trial, best) else best
                on_trial()
        if best is before:
            return best


def _bounds_without(greedy: GreedyRuns, picks: list[int], block: list[int]) -> np.ndarray | None:
    """One sweep without a whole block bounds the gains without any one pick of it."""
    if not greedy.function.submodular:
        return None
    out = set(block)
    search = greedy.begin([pick for pick in picks if pick not in out])[0]
    gains = search.all_gains()
    greedy.evaluations += search.evaluations
    return np.where(search.open, gains, np.inf)
