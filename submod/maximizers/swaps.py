"""Local search: take picks out, and let greedy fill the room again."""

import dataclasses
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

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
    greedy: GreedyRuns, picks: list[int], on_trial: Callable[[], None]
) -> tuple[list[int], int]:
    """Picks that are no worse, after a fixed amount of work, and the number of gains found."""
    allowed = FREE_EVALUATIONS + EVALUATIONS_FACTOR * max(greedy.evaluations, greedy.function.size)
    greedy = dataclasses.replace(greedy, on_pick=lambda: None, evaluations=0)
    best = greedy.run(picks)
    for trial in swaps(greedy, best.picks, range(KICKS)):
        best = trial if _better(greedy, trial, best) else best
        if greedy.evaluations > allowed:
            break
        on_trial()
    return best.picks, greedy.evaluations


def swaps(greedy: GreedyRuns, picks: Sequence[int], kicks: Iterable[int]) -> Iterator[Search]:
    """Swap until no single swap helps, then kick the answer and swap again. Yields every trial."""
    random = np.random.default_rng(0)
    best = yield from _swap(greedy, greedy.run(picks))
    for _ in kicks:
        if not best.picks:
            return
        shuffled = random.permutation(best.picks).tolist()
        out = int(random.integers(2, 5))
        kicked = yield from _swap(greedy, greedy.run(shuffled[out:], shuffled[:out]))
        best = kicked if _better(greedy, kicked, best) else best


def _better(greedy: GreedyRuns, new: Search, old: Search) -> bool:
    least = old.value + ROUNDING * abs(old.value) if greedy.meets_least(old) else -math.inf
    return new.value > least and greedy.meets_least(new)


def _swap(greedy: GreedyRuns, best: Search) -> Generator[Search, None, Search]:
    yield best
    while True:
        before, order = best, best.picks[::-1]
        size = -(-len(order) // BLOCKS) or 1
        for block in (order[at : at + size] for at in range(0, len(order), size)):
            bounds = _bounds_without(greedy, best.picks, block) if size > 1 else None
            for leaving in block:
                trial = greedy.run([p for p in best.picks if p != leaving], [leaving], bounds)
                best = trial if _better(greedy, trial, best) else best
                yield trial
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
