"""The most value within limits."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from submod.constraints.base import Constraint
from submod.constraints.kinds import Budget, Count, as_constraints
from submod.constraints.limits import GREEDY_SHARE, Limits
from submod.constraints.quotas import Quotas
from submod.errors import InputError, ResultWarning
from submod.exact.incumbent import Effort
from submod.functions.base import Function, check_function
from submod.inputs.values import as_number, finite
from submod.maximizers._search import Queue, Search
from submod.maximizers.anytime import best_maximum, check_finished, check_searchable, effort_of
from submod.maximizers.continuous import continuous_greedy
from submod.maximizers.distorted import distorted_greedy, distorted_share
from submod.maximizers.greedy import SMALLEST_GAIN, GreedyRuns, in_greedy_order
from submod.maximizers.progress import ProgressBar
from submod.maximizers.randomized import (
    double_greedy,
    random_greedy,
    sampling_greedy,
    sampling_share,
    stochastic_greedy,
)
from submod.maximizers.sieve import sieve_streaming
from submod.result import Pick, Selection

ALL_LIMITS = ("k", "budget", "groups", "existing", "barred", "constraints")
LOSS = "every other item within the limits would lower the value"


class Algorithm(NamedTuple):
    """An algorithm, the arguments that it takes, and the share of the optimum that it reaches.

    `share` is under a size limit, for monotone submodular functions, and before `epsilon` is taken
    off. `signed_share` is for submodular functions that are never negative. Other methods have
    `own_share`, which finds it from the function, the limits and the value that was reached.
    """

    run: Callable[..., Search]
    takes: tuple[str, ...]
    share: float = GREEDY_SHARE
    signed_share: float | None = None
    own_share: Callable[[Function, Limits, float], float | None] | None = None

    def guarantee(self, limits: Limits, value: float, epsilon: float) -> float | None:
        """The share that is proved for an answer of this value, if any."""
        function = limits.function
        if self.own_share is not None:
            share = self.own_share(function, limits, value)
            return None if share is None else share - epsilon
        if function.submodular and function.monotone:
            return self.share - epsilon if limits.only_count else limits.greedy_share()
        return self.signed_share if function.submodular and function.nonnegative else None


METHODS = {
    "lazy": Algorithm(GreedyRuns.run, (*ALL_LIMITS, "min_gain", "start")),
    "naive": Algorithm(GreedyRuns.run, (*ALL_LIMITS, "min_gain", "start")),
    "stochastic": Algorithm(stochastic_greedy, ("k", "min_gain", "seed", "epsilon")),
    "random": Algorithm(random_greedy, ("k", "min_gain", "seed"), signed_share=1 / math.e),
    "double": Algorithm(double_greedy, ("seed",), 1.0, 0.5),
    "sieve": Algorithm(sieve_streaming, ("k", "min_gain", "epsilon"), 0.5),
    "distorted": Algorithm(distorted_greedy, ("k",), own_share=distorted_share),
    "sampling": Algorithm(sampling_greedy, (*ALL_LIMITS, "seed"), own_share=sampling_share),
    "continuous": Algorithm(
        continuous_greedy, (*ALL_LIMITS, "seed", "epsilon"), own_share=lambda *_: GREEDY_SHARE
    ),
    "exact": Algorithm(GreedyRuns.run, (*ALL_LIMITS, "start")),
}


def maximize(
    function: Function,
    k: int | None = None,
    *,
    budget: float | None = None,
    costs: Any = None,
    groups: Any = None,
    quotas: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Iterable[Constraint] | None = None,
    method: str | None = None,
    start: Any = None,
    improve: bool = False,
    time_limit: float | Effort | None = None,
    min_gain: float | None = None,
    epsilon: float | None = None,
    seed: "int | np.random.Generator | None" = None,
    progress: bool | None = None,
) -> Selection:
    """Choose a set of high value. All the limits that are given hold together.

    Args:
        function: What to maximize.
        k: The most items to pick.
        budget: The most to spend.
        costs: The cost of each item: a sequence, a mapping from labels or the name of a node
            attribute. By default 1.
        groups: The group of each item, given in the same ways.
        quotas: The most items from each group: one number, or a mapping from groups to a number or
            to a pair of the least and the most.
        existing: Items that you already have: labels, or True or False for each item. Every answer
            holds them, and they count towards the limits.
        barred: Items that no answer holds, given in the same ways.
        constraints: Any further limits, such as `Budget`, `Quotas`, `Exactly` and `Independent`.
        method: `"lazy"`, `"naive"`, `"stochastic"`, `"random"`, `"double"`, `"sieve"`,
            `"distorted"` (for `Penalized`), `"sampling"` (if not monotone), `"continuous"` (for
            quotas) or `"exact"`. By default lazy if it is known to be submodular, else naive.
        start: The labels of an answer to begin from. Greedy completes it, with no guarantee, and
            `improve` or a `time_limit` may then drop any of them.
        improve: Search for a better answer with a little fixed work, the same on every run.
        time_limit: Seconds to spend on a better answer and a bound. It returns sooner once they
            meet, and Ctrl-C keeps the best so far. Greedy itself may run a second over.
        min_gain: Pick only items that gain more than this. By default, items that gain exactly 0
            are picked to make up `k` if there is no budget, and a loss is never picked.
        epsilon: What the stochastic, sieve and continuous methods give up. By default 0.05.
        seed: For the random methods. By default 0, so that runs repeat.
        progress: Whether to show a bar. By default only on a terminal, after two seconds.

    Returns:
        The picks and their value. For a monotone submodular function the default method reaches
        1 - 1/e of the optimum under `k`, and 1/2 under a budget alone or under quotas.

    Raises:
        InputError: If an argument cannot be used, or the method does not take it.
        InfeasibleError: If no set meets the lower limits along with the others.

    Warns:
        ResultWarning: If greedy stops short of `k` because every other item would lower the value.
            The result's `stopped` gives the reason for any shortfall.

    Example:
        >>> maximize(SetCover([[1, 1, 0], [0, 1, 0], [0, 0, 1]]), k=2).items
        [0, 2]
    """
    effort, constraints = effort_of(time_limit, method), as_constraints(constraints)
    named = _constraints(k, budget, costs, groups, quotas)
    named += as_constraints(constraints, existing, barred)
    limits = Limits(check_function(function), named)
    name = choose_method(function, method, tuple(METHODS))
    algorithm = METHODS[name]
    if method or epsilon is not None or seed is not None:  # Greedy takes all the others.
        given = {"k": k, "budget": budget, "groups": groups, "constraints": constraints or None}
        given |= {"existing": existing, "barred": barred, "start": start}
        given |= {"min_gain": min_gain, "epsilon": epsilon, "seed": seed}
        for argument, value in given.items():
            if value is not None and argument not in algorithm.takes:
                raise InputError(f"method={name!r} does not take {argument}")
    if min_gain is not None and (effort or not limits.allows(limits.required)):
        raise InputError("min_gain does not go with a time_limit or with lower limits")
    if name == "exact" and time_limit is None:
        check_searchable(limits)
    options = _options(algorithm, epsilon, seed)
    if start is not None:
        options["start"] = list(dict.fromkeys([*limits.required, *function.positions(start)]))
        if not limits.admits(options["start"]):
            raise InputError("start is not within the limits")
    steps = function.size if name in ("double", "sieve") else k and limits.k
    counted = k is not None or limits.least > 0
    least = _least_gain(min_gain, fill=counted and not limits.budgets)

    # The first answer: by the function's own shortcut if it has one, and else by the method.
    found, run = None, partial(algorithm.run, **options)
    # One that is cut short is still an answer, unless it must reach a lower limit.
    hurry = effort if isinstance(time_limit, Real) and not limits.has_least else None
    with ProgressBar(progress, steps) as bar:
        greedy = GreedyRuns(function, limits, least, name != "naive", bar.advance)
        plain = method is None and min_gain is None and start is None
        if (quick := greedy.shortcut(improve) if plain else None) is None:
            found = greedy.in_time(run, hurry) if hurry else run(greedy)
    picks, late = found.picks if found else quick or [], bool(hurry and hurry.interrupted)
    lacking = limits.has_least and not limits.allows(limits.required)
    if lacking and (limits.budgets or not limits.allows(picks)):
        found = greedy.repaired(picks, effort or Effort())
        picks = found.picks
    evaluations = greedy.evaluations or (found.evaluations if found else 0)
    whole, guarantee, bound, optimal = quick is None and not late, None, None, False
    if found and whole and not min_gain and start is None:
        guarantee = algorithm.guarantee(limits, found.value, options.get("epsilon", 0))

    # The search for a better one.
    searched = effort is not None or (improve and quick is None)
    if searched:
        greedy = replace(greedy, on_pick=lambda: None, evaluations=0)
        best = best_maximum(greedy, picks, effort, progress, by_shortcut=quick is not None)
        if time_limit is None:
            check_finished(best, name)
        if name == "exact" or set(best.picks) != set(picks):
            tidy = _tidied(greedy, best.picks, fill=whole and least == 0 and name != "exact")
            if not min_gain or tidy.value > function.value(picks):
                found, picks = tidy, tidy.picks
        evaluations += greedy.evaluations
        optimal = best.optimal and not min_gain
        guarantee = 1.0 if optimal and effort else guarantee
        bound = best.bound if effort or best.optimal else None  # A little work leaves a poor one.

    fields, stopped = describe(limits, picks, found), None
    if k is not None and len(picks) < k:
        if late:
            stopped = "the time ran out"
        elif not searched and algorithm.run is not GreedyRuns.run:
            stopped = f"method={name!r} passed over the other items"
        else:
            stopped = _why_no_more(greedy, picks, min_gain)
    if stopped == LOSS and not searched:
        message = f"only {len(picks)} of k={k} items were picked, as {LOSS}"
        remedy = f"; to get {k} all the same, give constraints=[Exactly({k})]"
        warnings.warn(message + remedy, ResultWarning, stacklevel=2)
    if bound is not None:
        fields["_bound"] = fields["value"] if optimal else max(bound, fields["value"])
    return Selection(**fields, guarantee=guarantee, evaluations=evaluations, stopped=stopped)


def _tidied(greedy: GreedyRuns, picks: list[int], *, fill: bool) -> Search:
    """The picks in greedy's order, less those that gain too little and that no limit asks for.

    With `fill`, items that gain nothing make up the number instead.
    """
    function = greedy.function
    if fill:
        return in_greedy_order(function, greedy.run(picks).picks)
    search, least = in_greedy_order(function, picks), max(greedy.least_gain, SMALLEST_GAIN)
    busy = [pick for pick, gain in zip(search.picks, search.gains, strict=True) if gain >= least]
    needless = len(busy) < len(picks) and function.submodular and greedy.limits.allows(busy)
    return in_greedy_order(function, busy) if needless else search


def _why_no_more(greedy: GreedyRuns, picks: list[int], min_gain: float | None) -> str:
    """Why greedy adds nothing to these picks."""
    function = greedy.function
    if len(picks) == function.size:
        return "there are no other items"
    if min_gain is not None:
        return f"no other item within the limits gains more than {min_gain:g}"
    if not function.monotone:
        search, ledger = greedy.begin(picks)
        index = Queue(search, None, ledger).next(-math.inf)
        if index >= 0 and len(picks) < greedy.limits.k and search.gain(index) < 0:
            return LOSS
    return "no other item within the limits adds any value"


def picks(
    function: Function,
    *,
    groups: Any = None,
    quotas: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Iterable[Constraint] | None = None,
    time_limit: float | None = None,
    min_gain: float = 0.0,
) -> Iterator[Pick]:
    """Greedy one pick at a time, for as long as you ask and some item gains more than `min_gain`.

    Args:
        function: What to maximize.
        groups: The group of each item, as for `maximize`.
        quotas: The most items from each group.
        existing: Items that you already have. They come first, whatever they gain.
        barred: Items that are never picked.
        constraints: Any further upper limits.
        time_limit: Stop this many seconds after the call.
        min_gain: Stop once no item gains more than this.

    Returns:
        The steps of greedy. Each is found only when it is asked for.

    Raises:
        InputError: If there is a lower limit, which picks that may stop anywhere cannot promise.

    Example:
        >>> next(picks(Modular([1, 3])))
        Pick(item=1, gain=3.0, value=3.0)
    """
    effort = effort_of(time_limit) or Effort()
    named = _constraints(None, None, None, groups, quotas)
    named += as_constraints(constraints, existing, barred)
    limits = Limits(check_function(function), named)
    if not limits.allows(limits.required):
        raise InputError("picks takes no lower limits, and existing items must fit the upper ones")
    greedy = GreedyRuns(function, limits, _least_gain(min_gain, fill=False))

    def steps() -> Iterator[Pick]:
        search, ledger = greedy.begin()
        value = function.empty_value
        for index, gain in zip(search.picks, search.gains, strict=True):
            value += gain
            yield Pick(function.ground[index], gain, value)
        for index in greedy.steps(search, ledger):
            gain = search.gain(index)
            yield Pick(function.ground[index], gain, search.value + gain)
            if effort.spent:
                return

    return steps()


def _constraints(k: Any, budget: Any, costs: Any, groups: Any, quotas: Any) -> list[Constraint]:
    if budget is None and costs is not None:
        raise InputError("costs need a budget; to subtract them from the value, use Penalized")
    if (groups is None) != (quotas is None):
        raise InputError("groups and quotas go together")
    named: list[Constraint] = [] if k is None else [Count(k)]
    if budget is not None:
        named.append(Budget(budget, costs))
    if groups is not None:
        named.append(Quotas(groups, quotas))
    return named


def choose_method(function: Function, method: str | None, known: tuple[str, ...]) -> str:
    """The method asked for, if it is sound for this function, or the default one."""
    if method is None:
        return "lazy" if function.submodular else "naive"
    if method not in known:
        raise InputError(f"method must be one of {', '.join(known)}, not {method!r}")
    if method == "lazy" and not function.submodular:
        raise InputError(
            "method='lazy' needs a function that is known to be submodular; "
            "declare it with submodular=True, or use method='naive'"
        )
    return method


def describe(limits: Limits, chosen: list[int], run: Search | None) -> dict[str, Any]:
    """The fields of a result that follow from its picks. The `run` that made them has the gains."""
    function = limits.function
    gains = run.gains if run else function.gains_along(chosen)
    finite(function.empty_value + sum(gains), "the value")
    return {
        "items": [function.ground[index] for index in chosen],
        "gains": np.array(gains, dtype=float),
        "value": math.fsum([function.empty_value, *gains]),
        "cost": limits.cost(chosen),
        "indices": np.array(chosen, dtype=np.intp),
        "function": function,
        "_limits": limits,
    }


def _least_gain(min_gain: float | None, *, fill: bool) -> float:
    if min_gain is None:
        return 0.0 if fill else SMALLEST_GAIN
    return math.nextafter(as_number(min_gain, "min_gain", low=-math.inf), math.inf)


def _options(method: Algorithm, epsilon: float | None, seed: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if "epsilon" in method.takes:
        options["epsilon"] = as_number(0.05 if epsilon is None else epsilon, "epsilon", 1e-3, 0.5)
    if "seed" in method.takes:
        try:
            options["random"] = np.random.default_rng(0 if seed is None else seed)
        except (TypeError, ValueError):
            raise InputError(f"seed must be a whole number or a Generator, not {seed!r}") from None
    return options
