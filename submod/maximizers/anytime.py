"""From greedy's answer to the best that some effort can find, with a bound."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from submod.exact.facility.goal import facility_goal
from submod.exact.goals import Goal, LeastCost, MostValue
from submod.exact.incumbent import LAYOUT_WORK, Effort, Finished, Incumbent
from submod.exact.search import advance, search
from submod.maximizers.clock import IMPROVE_PASSES, IMPROVE_WORK
from submod.maximizers.greedy import GreedyRuns
from submod.maximizers.progress import ProgressBar
from submod.maximizers.swaps import less_cost, more_value

# `improve` lays out no matrix of more entries than this, which takes half a gigabyte.
IMPROVE_ENTRIES = 1e7
# With `improve`, a function's shortcut takes up to this many times as long.
IMPROVING = 8
# Greedy was too slow for a function that took its shortcut, so the search needs this much work for
# each pair of items, and is given no more pairs than this.
PAIR_WORK, MAX_PAIRS = 100, 1e9


def best_maximum(
    greedy: GreedyRuns,
    picks: list[int],
    effort: Effort | None,
    progress: bool | None,
    *,
    by_shortcut: bool,
) -> Incumbent:
    """Improve allowed picks and their bound, by default with the work of `improve=True`.

    `by_shortcut` says that greedy was too slow.
    """
    function, limits = greedy.function, greedy.limits
    may_copy = effort is not None or function.entries <= IMPROVE_ENTRIES
    effort = effort or Effort(work=IMPROVE_WORK + IMPROVE_PASSES * function.entries)
    goal = MostValue(function, limits)
    with _solving(goal, picks, effort, progress, 1) as best:
        best.origin, greedy.watch = function.empty_value, best.spend
        best.prove(function.ceiling())
        if effort.interrupted:
            raise Finished
        if by_shortcut and IMPROVING * effort.used < effort.seconds:
            best.offer(greedy.shortcut(improve=True) or picks)
        if by_shortcut and function.size**2 > min(effort.left / PAIR_WORK, MAX_PAIRS):
            advance(goal.bounding(best), best, math.inf)
            raise Finished
        advance(goal.bounding(best), best, 0)  # However short the time, there is some bound.
        if may_copy and LAYOUT_WORK * function.entries < effort.left:
            goal = facility_goal(function, limits, best) or goal
        search(goal, best, more_value(greedy, best))
    greedy.watch = None
    return best


def best_cover(
    goal: LeastCost, greedy: GreedyRuns, picks: list[int], effort: Effort, progress: bool | None
) -> Incumbent:
    """Improve a cover and its bound. The picks need not reach the target or be allowed."""
    with _solving(goal, picks, effort, progress, -1) as best:
        best.whole = bool((goal.costs == goal.costs.round()).all())
        best.prove(0)
        if best.picks and not effort.has_time_for(LAYOUT_WORK * goal.function.entries):
            raise Finished
        search(goal, best, less_cost(greedy, best, goal, picks))
    return best


@contextmanager
def _solving(
    goal: Goal, picks: list[int], effort: Effort, progress: bool | None, sign: int
) -> Iterator[Incumbent]:
    """Run a search until it is finished, or until Ctrl-C, which keeps the best so far."""
    with ProgressBar(progress, unit=None) as bar:
        best = Incumbent(
            goal.measure, effort, lambda value, bound: bar.show_gap(sign * value, sign * bound)
        )
        best.target = math.nan if effort.target is None else sign * effort.target
        best.offer(picks)
        try:
            yield best
        except Finished:
            pass
        except KeyboardInterrupt:
            effort.interrupted = True
        best.show()
