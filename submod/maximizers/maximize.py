"""The most value within limits."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.inputs.values import as_number
from submod.maximizers._search import Search
from submod.maximizers.exact import exact_maximum
from submod.maximizers.greedy import SMALLEST_GAIN, Greedy, in_greedy_order
from submod.maximizers.limits import Limits
from submod.maximizers.progress import Progress
from submod.maximizers.randomized import double_greedy, random_greedy, stochastic_greedy
from submod.maximizers.sieve import sieve_streaming
from submod.maximizers.swaps import improve_by_swaps
from submod.result import Pick, Result

GREEDY_SHARE = 1 - 1 / math.e
ALL_LIMITS = ("k", "budget", "groups")


@dataclass(frozen=True)
class Method:
    """An algorithm, the arguments that it takes, and its share of the optimum under a size limit.

    ``share`` is for monotone submodular functions, less ``epsilon`` if the method takes that.
    ``signed_share`` is for submodular functions that are never negative.
    """

    run: Callable[..., Search | list[int]]
    takes: tuple[str, ...]
    share: float
    signed_share: float | None = None


def _exact(greedy: Greedy) -> list[int]:
    best = in_greedy_order(greedy.function, exact_maximum(greedy.function, greedy.limits))
    return [pick for pick, gain in zip(best.picks, best.gains, strict=True) if gain > 0]


METHODS = {
    "lazy": Method(Greedy.run, (*ALL_LIMITS, "min_gain"), GREEDY_SHARE),
    "naive": Method(Greedy.run, (*ALL_LIMITS, "min_gain"), GREEDY_SHARE),
    "stochastic": Method(stochastic_greedy, ("k", "min_gain", "seed", "epsilon"), GREEDY_SHARE),
    "random": Method(random_greedy, ("k", "min_gain", "seed"), GREEDY_SHARE, 1 / math.e),
    "double": Method(double_greedy, ("seed",), 1.0, 0.5),
    "sieve": Method(sieve_streaming, ("k", "min_gain", "epsilon"), 0.5),
    "exact": Method(_exact, ALL_LIMITS, 1.0, 1.0),
}


def maximize(
    function: Function,
    k: int | None = None,
    *,
    budget: float | None = None,
    costs: Any = None,
    groups: Any = None,
    quotas: Any = None,
    method: str | None = None,
    improve: bool = False,
    min_gain: float | None = None,
    epsilon: float | None = None,
    seed: "int | np.random.Generator | None" = None,
    progress: bool | None = None,
) -> Result:
    """Choose a set of high value. All the limits that are given hold together.

    Args:
        function: What to maximize.
        k: The most items to pick.
        budget: The most to spend.
        costs: The cost of each item: a sequence, a mapping from labels or the name of a node
            attribute. By default 1.
        groups: The group of each item, given in the same ways.
        quotas: The most items from each group: one number, or a mapping from groups.
        method: ``"lazy"``, ``"naive"``, ``"stochastic"``, ``"random"``, ``"double"``, ``"sieve"``
            or ``"exact"``. By default lazy if the function is known to be submodular, else naive.
        improve: Spend more time on swaps. The answer is never worse.
        min_gain: Pick only items that gain more than this. By default, items that gain exactly 0
            are picked to make up ``k`` if there is no budget, and a loss is never picked.
        epsilon: What the stochastic and sieve methods may give up for speed. By default 0.05.
        seed: For the random methods. By default 0, so that runs repeat.
        progress: Whether to show a bar. By default only on a terminal, after two seconds.

    >>> from submod import SetCover
    >>> maximize(SetCover([[1, 1, 0], [0, 1, 0], [0, 0, 1]]), k=2).items
    [0, 2]
    """
    limits = Limits.check(check_function(function), k, budget, costs, groups, quotas)
    name = choose_method(function, method, tuple(METHODS))
    chosen = METHODS[name]
    given = {
        "k": k,
        "budget": budget,
        "groups": groups,
        "min_gain": min_gain,
        "epsilon": epsilon,
        "seed": seed,
    }
    for argument, value in given.items():
        if value is not None and argument not in chosen.takes:
            raise InputError(f"method={name!r} does not take {argument}")
    options = _options(chosen, epsilon, seed)
    steps = function.size if name in ("double", "sieve") else k and limits.k
    with Progress(progress, steps) as bar:
        least = _least_gain(min_gain, fill=k is not None and budget is None)
        greedy = Greedy(function, limits, least, name != "naive", bar.advance)
        found = chosen.run(greedy, **options)
    evaluations = greedy.evaluations or getattr(found, "evaluations", 0)
    if improve:
        with Progress(progress, unit="swap") as bar:
            start = found if isinstance(found, list) else found.picks
            swapped, more = improve_by_swaps(greedy, start, bar.advance)
        if set(swapped) != set(start):
            found = in_greedy_order(function, swapped)
        evaluations += more
    guarantee = None if min_gain else _guarantee(name, function, limits, options.get("epsilon", 0))
    return Result(**describe(function, limits, found), guarantee=guarantee, evaluations=evaluations)


def picks(
    function: Function, *, groups: Any = None, quotas: Any = None, min_gain: float = 0.0
) -> Iterator[Pick]:
    """Greedy one pick at a time, for as long as you ask and some item gains more than ``min_gain``.

    >>> from submod import Modular
    >>> next(picks(Modular([1, 3])))
    Pick(item=1, gain=3.0, value=3.0)
    """
    limits = Limits.check(check_function(function), None, None, None, groups, quotas)
    greedy = Greedy(function, limits, _least_gain(min_gain, fill=False))
    search, allowance = greedy.begin()
    return (
        Pick(function.ground[index], search.gain(index), search.value + search.gain(index))
        for index in greedy.steps(search, allowance)
    )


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


def describe(function: Function, limits: Limits, found: Search | list[int]) -> dict[str, Any]:
    """The fields of a result that follow from its picks."""
    chosen = found if isinstance(found, list) else found.picks
    gains = function.gains_along(found) if isinstance(found, list) else found.gains
    return {
        "items": [function.ground[index] for index in chosen],
        "gains": np.array(gains, dtype=float),
        "value": math.fsum([function.empty_value, *gains]),
        "cost": limits.cost(chosen),
        "indices": np.array(chosen, dtype=np.intp),
        "function": function,
        "limits": limits,
    }


def _least_gain(min_gain: float | None, *, fill: bool) -> float:
    if min_gain is None:
        return 0.0 if fill else SMALLEST_GAIN
    return math.nextafter(as_number(min_gain, "min_gain", low=-math.inf), math.inf)


def _options(method: Method, epsilon: float | None, seed: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if "epsilon" in method.takes:
        options["epsilon"] = as_number(0.05 if epsilon is None else epsilon, "epsilon", 1e-3, 0.5)
    if "seed" in method.takes:
        try:
            options["random"] = np.random.default_rng(0 if seed is None else seed)
        except (TypeError, ValueError):
            raise InputError(f"seed must be a whole number or a Generator, not {seed!r}") from None
    return options


def _guarantee(name: str, function: Function, limits: Limits, epsilon: float) -> float | None:
    if name == "exact":
        return 1.0
    if not (function.submodular and function.monotone):
        return METHODS[name].signed_share if function.submodular and function.nonnegative else None
    if limits.costs is not None:
        return 0.5 if limits.groups is None and limits.k == function.size else None
    return METHODS[name].share - epsilon if limits.groups is None else 0.5
