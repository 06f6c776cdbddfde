"""From greedy's answer to the best that `improve`, `time_limit` or `method="exact"` can find."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.exact.facility.goal import facility_goal
from submod.exact.goals import Goal, LeastCost, MostValue
from submod.exact.incumbent import LAYOUT_WORK, Effort, Finished, Incumbent
from submod.exact.search import advance, search
from submod.inputs.values import as_number
from submod.maximizers.greedy import GreedyRuns
from submod.maximizers.progress import ProgressBar
from submod.maximizers.swaps import less_cost, more_value

# `method="exact"` gives up after this long, and at once if it had more sets than this to try.
EXACT_SECONDS, MAX_SETS = 300, 10**8
# The work of `improve=True`: a seventh of a second, and this many passes over the function.
IMPROVE_WORK, IMPROVE_PASSES = 1.5e8, 100
# `improve` lays out no matrix of more entries than this, which takes half a gigabyte.
IMPROVE_ENTRIES = 1e7
# With `improve`, a function's shortcut takes up to this many times as long.
IMPROVING = 8
# Greedy was too slow for a function that took its shortcut, so the search needs this much work for
# each pair of items, and is given no more pairs than this.
PAIR_WORK, MAX_PAIRS = 100, 1e9


def effort_of(time_limit: Any, method: str | None = None) -> Effort | None:
    """The effort that a user's arguments ask for. Its clock starts now."""
    if isinstance(time_limit, Effort):
        return time_limit
    if time_limit is None:
        return Effort(EXACT_SECONDS) if method == "exact" else None
    return Effort(as_number(time_limit, "time_limit"))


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
    with _solving(goal, picks, effort, progress) as best:
        greedy.watch = best.spend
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
    with _solving(goal, picks, effort, progress) as best:
        if not best.picks or effort.has_time_for(LAYOUT_WORK * goal.function.entries):
            search(goal, best, less_cost(greedy, best, goal, picks))
    return best


@contextmanager
def _solving(
    goal: Goal, picks: list[int], effort: Effort, progress: bool | None
) -> Iterator[Incumbent]:
    """Run a search until it is finished, or until Ctrl-C, which keeps the best so far."""
    with ProgressBar(progress, unit=None) as bar:
        best, sign = Incumbent(goal.measure, effort), goal.sign
        best.show = lambda: bar.show_gap(sign * best.value, sign * best.bound)
        best.target = math.nan if effort.target is None else sign * effort.target
        best.offer(picks)
        goal.prepare(best)
        try:
            yield best
        except Finished:
            pass
        except KeyboardInterrupt:
            effort.interrupted = True
        best.show()


def check_searchable(limits: Limits) -> None:
    """For `method="exact"`: refuse at once what only trying every set could prove."""
    function = limits.function
    blind = limits.only_count and not (function.submodular or function.monotone)
    if blind and math.comb(limits.size, min(limits.k, limits.size // 2, 40)) > MAX_SETS:
        raise InputError(
            "method='exact' would have to try too many sets, as the function is not known to be "
            "submodular or monotone; declare that, or give a time_limit"
        )


def check_finished(best: Incumbent, method: str) -> None:
    """Without a time limit, a search that ended early must not pass off its answer."""
    if best.optimal:
        return
    if method == "exact" and best.effort.interrupted:
        warnings.warn("interrupted before the optimum was proved", ResultWarning, stacklevel=3)
    elif best.effort.interrupted:
        raise KeyboardInterrupt
    elif method == "exact":
        raise InputError(
            f"method='exact' proved no optimum in {EXACT_SECONDS} seconds; "
            "give a time_limit to get the best answer found, with its bound"
        )
