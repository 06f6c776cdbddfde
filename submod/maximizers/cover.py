"""The least cost that reaches a value."""

import math
import warnings
from collections.abc import Iterable
from typing import Any

from submod.constraints.base import Constraint
from submod.constraints.kinds import as_constraints
from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.exact.feasibility import infeasible
from submod.exact.goals import LeastCost
from submod.exact.incumbent import LAYOUT_WORK, Effort, Incumbent
from submod.exact.set_cover import full_cover
from submod.functions.base import Function, check_function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.combinators import Truncated
from submod.inputs.values import as_number
from submod.maximizers._search import Search
from submod.maximizers.anytime import (
    IMPROVE_PASSES,
    IMPROVE_WORK,
    best_cover,
    check_finished,
    effort_of,
)
from submod.maximizers.greedy import SMALLEST_GAIN, GreedyRuns, cheaply_made_up
from submod.maximizers.maximize import choose_method, describe
from submod.maximizers.progress import ProgressBar
from submod.result import CoverResult

# With `improve`, a set cover gets this many passes, which are far quicker than other functions'.
SET_COVER_PASSES = 700
# The work allowed to find a cover within the constraints where greedy finds none.
RESCUE_WORK = 2e9
# A value within this share of the maximum has reached a target.
ROUNDING = 1e-12


def cover(
    function: Function,
    costs: Any = None,
    *,
    fraction: float = 1.0,
    existing: Any = None,
    barred: Any = None,
    constraints: Iterable[Constraint] | None = None,
    method: str | None = None,
    improve: bool = False,
    time_limit: float | Effort | None = None,
    progress: bool | None = None,
) -> CoverResult:
    """Choose a cheap set that reaches the value of all items together, or a fraction of it.

    What no set of items can cover, or cover up to its cap, is left out of that value. The result's
    `uncovered` and `share` then say what is missing. For a full set cover the cost is at most
    `1 + 1/2 + ... + 1/d` times the optimum, where `d` is the size of the largest set.

    Args:
        function: A monotone function.
        costs: The cost of each item: a sequence, a mapping from labels or the name of a node
            attribute. By default 1.
        fraction: How much of the way from the empty set's value to the maximum to go.
        existing: Items that you already have: labels, or True or False for each item. Every answer
            holds them, and their costs count.
        barred: Items that no answer holds, given in the same ways.
        constraints: Limits that the cover must keep to, as for `maximize`.
        method: `"lazy"`, `"naive"` or `"exact"`, with the same default as `maximize`.
        improve: Spend more time on a cheaper answer. It never costs more.
        time_limit: Seconds to spend on a cheaper answer and a bound. It returns sooner once they
            meet, and Ctrl-C keeps the best so far. Greedy's cover is always finished first.
        progress: Whether to show a bar. By default only on a terminal, after two seconds.

    Returns:
        The picks, their cost and the share of the demand that they meet.

    Raises:
        InputError: If the function is known not to be monotone, or an argument cannot be used.
        InfeasibleError: If no set within the constraints reaches the target.

    Warns:
        ResultWarning: If some element cannot get the coverage that it needs.

    Example:
        >>> cover(SetCover([[1, 1], [1, 0], [0, 1]]), costs=[5, 1, 2]).items
        [1, 2]
    """
    effort = effort_of(time_limit, method)
    if check_function(function).monotone is False:
        raise InputError("cover needs a monotone function; use maximize for this one")
    prices = function.item_costs(costs)
    fraction = as_number(fraction, "fraction", high=1)
    name = choose_method(function, method, ("lazy", "naive", "exact"))
    constraints = as_constraints(constraints, existing, barred)
    limits = Limits(function, constraints)
    usable = limits.usable.nonzero()[0].tolist()
    maximum, (uncoverable, labels) = function.value(usable), function.missed(usable)
    target = maximum - (1 - fraction) * (maximum - function.empty_value)
    reached = target - ROUNDING * max(abs(maximum), abs(function.empty_value))
    goal = any_cover = LeastCost(function, limits, prices, reached)
    searching = effort.has_time_for(LAYOUT_WORK * function.entries) if effort else improve
    if fraction == 1 and (searching or constraints):
        goal = full_cover(any_cover)
    is_set_cover = goal is not any_cover
    # Gains of exactly 0 mark the end, so even an element that is lost in rounding gets covered.
    to_the_end = is_set_cover or (fraction == 1 and isinstance(function, BipartiteFunction))
    enough = math.inf if to_the_end else reached

    # Without submodularity, an item that gains nothing may yet lead to the target.
    least = SMALLEST_GAIN if function.submodular else -math.inf
    with ProgressBar(progress) as bar:
        greedy = GreedyRuns(function, limits, least, name != "naive", bar.advance)
        search = greedy.cover(prices, enough)
    _warn_of_target(function, search, maximum)
    picks = cheaply_made_up(limits, prices, search.picks) if limits.has_least else search.picks
    failed = bool(constraints) and goal.measure(picks) == -math.inf
    bound, optimal = None, False
    if effort or failed or improve:
        passes = SET_COVER_PASSES if is_set_cover else IMPROVE_PASSES
        work = RESCUE_WORK if failed else IMPROVE_WORK + passes * function.entries
        best = best_cover(goal, greedy, picks, effort or Effort(work=work), progress)
        if best.value == -math.inf:
            raise _no_cover(full_cover(any_cover) if is_set_cover else any_cover, best)
        if time_limit is None:
            check_finished(best, name)
        picks, optimal = best.picks, best.optimal
        if effort or optimal:  # A little work leaves a poor bound.
            bound = max(0.0, -best.bound)

    if uncoverable:
        _warn_of_uncoverable(function, uncoverable, next(labels), picks)
    fields = describe(limits, picks, search if picks == search.picks else None)
    fields["cost"] = math.fsum(prices[picks])
    return CoverResult(
        **fields,
        guarantee=1.0 if optimal else None,
        evaluations=search.evaluations,
        _bound=bound,
        target=target,
        fraction=fraction,
        uncoverable=uncoverable,
        costs=prices,
        _enough=reached,
    )


def _no_cover(goal: LeastCost, best: Incumbent) -> BaseException:
    """Why a search ended without a cover. The `goal` must not have been simplified by it."""
    if best.bound == -math.inf:
        program = None if goal.limits.others else goal.own_program()
        return infeasible(goal.limits, program, "reaches the target and ")
    if best.effort.interrupted:
        return KeyboardInterrupt()
    return InputError("no cover within the constraints was found; give a longer time_limit")


def _warn_of_target(function: Function, search: Search, maximum: float) -> None:
    if isinstance(function, Truncated) and maximum < function.cap - ROUNDING * abs(function.cap):
        message = f"all items together reach {maximum:g}, short of the cap of {function.cap:g}"
        warnings.warn(message, ResultWarning, stacklevel=3)
    if function.monotone is None:
        highest = search.value + search.all_gains().max(initial=0)
        if highest > maximum + 1e-6 * abs(maximum):
            message = "the function is not monotone, so the value of all items is not its maximum"
            warnings.warn(message, ResultWarning, stacklevel=3)


def _warn_of_uncoverable(function: Function, count: int, label: Any, picks: list[int]) -> None:
    met, whole = function.demand_met(picks)
    warnings.warn(
        f"this is not a full cover: all candidates together leave {count} of the elements, "
        f"such as {label!r}, short of the coverage that they need; "
        f"the picks meet {math.floor(1000 * met / (whole or 1)) / 10:g}% of the whole demand",
        ResultWarning,
        stacklevel=3,
    )
