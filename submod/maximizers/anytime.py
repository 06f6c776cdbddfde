"""From greedy's answer to the best that some effort can find, with a bound."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from submod.exact.core import solve_core
from submod.exact.facility import solve_facility
from submod.exact.goals import OVERHEAD, Goal, LeastCost, MostValue
from submod.exact.incumbent import LAYOUT_WORK, Effort, Finished, Incumbent
from submod.exact.rounds import advance, close_gap
from submod.exact.set_cover import SetCovering
from submod.maximizers.covering import CoverRuns
from submod.maximizers.greedy import GreedyRuns
from submod.maximizers.progress import ProgressBar
from submod.maximizers.swaps import swaps

# With `improve`, a function's shortcut takes up to this many times as long.
IMPROVING = 8
# Without its shortcut, a function is searched only if all pairs of items, at this work each, fit
# in the time.
PAIR_WORK, MAX_PAIRS = 100, 1e9


def best_maximum(
    greedy: GreedyRuns,
    picks: list[int],
    effort: Effort,
    progress: bool | None,
    *,
    by_shortcut: bool,
) -> Incumbent:
    """Improve allowed picks and their bound. `by_shortcut` says that greedy was too slow."""
    function, limits = greedy.function, greedy.limits
    goal = MostValue(function, limits)
    with _solving(goal, picks, effort, progress, 1) as best:
        runs = dataclasses.replace(greedy, on_pick=lambda: None, watch=best.spend)
        best.prove(function.ceiling())
        if effort.interrupted:
            raise Finished
        if by_shortcut and IMPROVING * effort.used < effort.seconds:
            best.offer(runs.shortcut(improve=True) or picks)
        if by_shortcut and function.size**2 > min(effort.left / PAIR_WORK, MAX_PAIRS):
            advance(goal.dual(best), best, math.inf)
            raise Finished
        advance(goal.dual(best), best, 0)
        # Laying a huge matrix out anew would take up all the time.
        if LAYOUT_WORK * function.entries < effort.left:
            if (core := solve_facility(function, limits, best)) is not None:
                best.prove(solve_core(goal, best, *core))
            best.spend()

        def trials(start: list[int]) -> Iterator[list[int] | None]:
            for trial in swaps(runs, start, itertools.count()):
                yield trial.picks if trial.value > best.value else None

        close_gap(goal, best, _LocalSearch(best, runs, trials))
    return best


def best_cover(
    goal: LeastCost, runs: CoverRuns, picks: list[int], effort: Effort, progress: bool | None
) -> Incumbent:
    """Improve a cover and its bound. The picks need not reach the target or be allowed."""
    with _solving(goal, picks, effort, progress, -1) as best:
        best.whole = bool((goal.costs == goal.costs.round()).all())
        best.prove(0)
        if best.picks and not effort.has_time_for(LAYOUT_WORK * goal.function.entries):
            raise Finished
        runs.greedy.watch = best.spend
        general = _LocalSearch(best, runs.greedy, lambda start: runs.cheaper(start or picks, goal))
        weighting = goal if isinstance(goal, SetCovering) else None

        def search_locally(work: float) -> None:
            nonlocal weighting
            if weighting is None or not weighting.search_locally(best, work):
                weighting = None
                general(work)

        close_gap(goal, best, search_locally)
    return best


@contextmanager
def _solving(
    goal: Goal, picks: list[int], effort: Effort, progress: bool | None, sign: int
) -> Iterator[Incumbent]:
    with ProgressBar(progress, unit=None) as bar:
        best = Incumbent(
            goal.measure, effort, lambda best: bar.show_gap(sign * best.value, sign * best.bound)
        )
        best.origin = goal.origin
        best.target = math.nan if effort.target is None else sign * effort.target
        best.offer(picks)
        with best.until_finished():
            yield best
        best.report(best)


class _LocalSearch:
    """Goes on with some trials for a given amount of work, or starts anew from a better answer."""

    def __init__(
        self,
        best: Incumbent,
        greedy: GreedyRuns,
        trials: Callable[[list[int]], Iterator[list[int] | None]],
    ) -> None:
        self.best, self.greedy, self.trials = best, greedy, trials
        self.known, self.steps = math.nan, iter(list[float]())

    def __call__(self, work: float) -> None:
        if self.best.value != self.known:
            self.steps = self._steps()
        advance(self.steps, self.best, work)
        self.known = self.best.value

    def _steps(self) -> Iterator[float]:
        function, seen = self.greedy.function, self.greedy.evaluations
        entries = function.entries / max(function.size, 1) + 50
        for picks in self.trials(self.best.picks):
            if picks is not None:
                self.best.offer(picks)
            gains, seen = self.greedy.evaluations - seen, self.greedy.evaluations
            yield OVERHEAD + 5 * function.size + entries * (gains + 2 * len(self.best.picks))
