"""The least cost that reaches a value."""

import math
import warnings
from typing import Any

import numpy as np

from submod.constraints.budget import Budget
from submod.constraints.limits import Limits
from submod.errors import InputError, ResultWarning
from submod.functions.base import Function, check_function
from submod.functions.bipartite import BipartiteFunction
from submod.inputs.values import as_number
from submod.maximizers._search import Queue, Search
from submod.maximizers.exact import exact_cover, exact_set_cover
from submod.maximizers.greedy import new_search
from submod.maximizers.maximize import choose_method, describe
from submod.maximizers.progress import ProgressBar
from submod.maximizers.repricing import drop_redundant, reprice
from submod.result import CoverResult

ROUNDING = 1e-12


def cover(
    function: Function,
    costs: Any = None,
    *,
    fraction: float = 1.0,
    method: str | None = None,
    improve: bool = False,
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
        method: `"lazy"`, `"naive"` or `"exact"`, with the same default as `maximize`.
        improve: Spend more time on a cheaper answer. It never costs more.
        progress: Whether to show a bar. By default only on a terminal, after two seconds.

    Returns:
        The picks, their cost and the share of the demand that they meet.

    Raises:
        InputError: If the function is known not to be monotone, or an argument cannot be used.

    Warns:
        ResultWarning: If some element cannot get the coverage that it needs.

    Example:
        >>> cover(SetCover([[1, 1], [1, 0], [0, 1]]), costs=[5, 1, 2]).items
        [1, 2]
    """
    if check_function(function).monotone is False:
        raise InputError("cover needs a monotone function; use maximize for this one")
    prices = function.item_costs(costs)
    fraction = as_number(fraction, "fraction", high=1)
    name = choose_method(function, method, ("lazy", "naive", "exact"))
    maximum = function.value(range(function.size))
    target = maximum - (1 - fraction) * (maximum - function.empty_value)
    reached = enough = target - ROUNDING * max(abs(maximum), abs(function.empty_value))
    sets = None
    if fraction == 1 and isinstance(function, BipartiteFunction):
        # Gains of exactly 0 mark the end, so even an element that is lost in rounding gets covered.
        enough = math.inf
        sets = function.required_sets() if improve or name == "exact" else None

    found: Search | list[int]
    evaluations = 0
    if name == "exact":
        found = (
            exact_cover(function, prices, reached)
            if sets is None
            else exact_set_cover(sets, prices)
        )
    else:
        with ProgressBar(progress) as bar:
            found = _greedy_cover(function, prices, enough, name == "lazy", bar)
        evaluations = found.evaluations
    if improve:
        start = found if isinstance(found, list) else found.picks
        if sets is None:
            found = drop_redundant(function, prices, start, enough)
        else:
            with ProgressBar(progress, unit="step") as bar:
                found, more = reprice(sets, prices, start, bar.advance)
            evaluations += more

    picks = found if isinstance(found, list) else found.picks
    cost = math.fsum(prices[picks])
    return CoverResult(
        **describe(function, Limits(function, [Budget(cost, prices)]), found),
        guarantee=1.0 if name == "exact" else None,
        evaluations=evaluations,
        target=target,
        fraction=fraction,
        uncoverable=_count_uncoverable(function, picks),
    )


def _greedy_cover(
    function: Function, costs: np.ndarray, enough: float, lazy: bool, bar: ProgressBar
) -> Search:
    """Wolsey (1982): pick the most gain for its cost, counting no gain beyond the target."""
    search = new_search(function, lazy)
    queue = Queue(search, costs)
    while search.value < enough and (index := queue.best(cap=enough - search.value)) >= 0:
        if search.gain(index) <= 0 and function.submodular:
            break
        search.add(index)
        bar.advance()
    if function.monotone is None:
        full = function.value(range(function.size))
        highest = search.value + search.all_gains().max(initial=0)
        if highest > full + 1e-6 * abs(full):
            message = "the function is not monotone, so the value of all items is not its maximum"
            warnings.warn(message, ResultWarning, stacklevel=3)
    return search


def _count_uncoverable(function: Function, picks: list[int]) -> int:
    count, labels = function.missed(range(function.size))
    if count:
        met, whole = function.demand_met(picks)
        warnings.warn(
            f"this is not a full cover: all candidates together leave {count} of the elements, "
            f"such as {next(labels)!r}, short of the coverage that they need; "
            f"the picks meet {math.floor(1000 * met / (whole or 1)) / 10:g}% of the whole demand",
            ResultWarning,
            stacklevel=3,
        )
    return count
