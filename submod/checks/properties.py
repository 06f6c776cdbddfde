"""The public checks. They compute gains, and never trust what a function declares."""

import copy
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from submod.adaptive.base import AdaptiveFunction, AdaptiveState, check_adaptive_function
from submod.adaptive.stochastic import PairState
from submod.checks.search import Answers, ViolationFinder
from submod.checks.verdict import Counterexample, Verdict
from submod.errors import InputError, ResultWarning
from submod.functions.base import Function, SetFunction, check_function
from submod.inputs.values import as_count, as_number

# Enough for every subset of 14 items, which takes about a second.
SAMPLES = 20_000
# Before a bound, a function that declares nothing is tested on this many: all sets of 10 items.
BOUND_SAMPLES = 1024
# A Python function of up to this many items has its values remembered, in under 100 MB.
REMEMBERED_ITEMS = 16
# What float32 arithmetic or an iterative solver can get wrong, as a share of a value.
ROUNDING = 1e-5
Posterior = Callable[[dict[Any, Any]], Any]


def check_monotone(
    function: Function, *, samples: int = SAMPLES, tolerance: float | None = None, seed: int = 0
) -> Verdict:
    """Look for a negative gain (definition 2.3).

    Args:
        function: The function to check.
        samples: If there are no more subsets than this (by default, up to 14 items), all are tried
            and the counterexample is a smallest one. Otherwise about this many gains are sampled,
            and a counterexample is shrunk until no item can be dropped.
        tolerance: The error of a value, as a share of its size. By default the rounding of float64
            or, if the values turn out to be float32, of that.
        seed: For the sample.

    Returns:
        A verdict, which is true unless it holds a counterexample.

    Example:
        >>> check_monotone(SetFunction(lambda items: len(items) % 2, "ab"))
        <not monotone: 'b' gains -1.0 after {'a'}>
    """
    return _check("monotone", _Certain(function), samples, tolerance, seed)


def check_submodular(
    function: Function, *, samples: int = SAMPLES, tolerance: float | None = None, seed: int = 0
) -> Verdict:
    """Look for a gain that grows with the set (definition 2.2). See `check_monotone`.

    Args:
        function: The function to check.
        samples: The most cases to try.
        tolerance: The error of a value, as a share of its size.
        seed: For the sample.

    Returns:
        A verdict, which is true unless it holds a counterexample.

    Example:
        >>> check_submodular(SetFunction(lambda items: len(items) ** 2, "ab"))
        <not submodular: 'b' gains 1.0 after {}, but 3.0 after {'a'}>
    """
    return _check("submodular", _Certain(function), samples, tolerance, seed)


def check_adaptive_monotone(
    function: AdaptiveFunction,
    *,
    pointwise: bool = False,
    posterior: Posterior | None = None,
    samples: int = SAMPLES,
    tolerance: float | None = None,
    seed: int = 0,
) -> Verdict:
    """Look for a negative expected gain, after any answers that can occur.

    With two outcomes, up to 9 items are checked exhaustively by default.

    Args:
        function: The function to check.
        pointwise: Check the gain of each outcome instead, whatever its probability.
        posterior: For outcomes that depend on each other: takes a dict of answers and returns
            every item's probabilities given those. By default the function's own, fixed prior.
        samples: The most cases to try.
        tolerance: The error of a value, as a share of its size.
        seed: For the sample.

    Returns:
        A verdict, which is true unless it holds a counterexample.
    """
    function = check_adaptive_function(function)
    return _check("monotone", function, samples, tolerance, seed, pointwise, posterior)


def check_adaptive_submodular(
    function: AdaptiveFunction,
    *,
    pointwise: bool = False,
    posterior: Posterior | None = None,
    samples: int = SAMPLES,
    tolerance: float | None = None,
    seed: int = 0,
) -> Verdict:
    """Look for an expected gain that grows as answers arrive.

    Args:
        function: The function to check.
        pointwise: Check the gain of each outcome instead, whatever its probability.
        posterior: For outcomes that depend on each other, as for `check_adaptive_monotone`.
        samples: The most cases to try.
        tolerance: The error of a value, as a share of its size.
        seed: For the sample.

    Returns:
        A verdict, which is true unless it holds a counterexample.
    """
    function = check_adaptive_function(function)
    return _check("submodular", function, samples, tolerance, seed, pointwise, posterior)


def as_submodular(function: Function) -> Function:
    """The function, declared submodular after a test if need be. Bounds are false without that."""
    if function.submodular:
        return function
    refusal = "there is no bound for a function that is not submodular"
    if function.submodular is False:
        raise InputError(refusal)
    verdict = check_submodular(function, samples=BOUND_SAMPLES)
    if not verdict:
        raise InputError(f"{refusal}: {verdict}")
    if not verdict.exhaustive:
        message = "this bound holds only if the function is submodular, which it does not declare"
        warnings.warn(message, ResultWarning, stacklevel=3)
    declared = copy.copy(function)
    declared.submodular = True
    return declared


def _check(
    name: str,
    function: AdaptiveFunction,
    samples: int,
    tolerance: float | None,
    seed: int,
    pointwise: bool = False,
    posterior: Posterior | None = None,
) -> Verdict:
    if as_count(samples, "samples") < 1:
        raise InputError("samples must be 1 or more")
    if posterior is not None and (pointwise or not callable(posterior)):
        raise InputError("posterior must be a function of answers; a pointwise check takes none")
    certain = isinstance(function, _Certain)
    search = ViolationFinder(
        function,
        growth=name == "submodular",
        pointwise=pointwise or certain,
        posterior=None if posterior is None else _by_position(function, posterior),
        tolerance=None if tolerance is None else as_number(tolerance, "tolerance", 0, 1),
        generator=np.random.default_rng(as_count(seed, "seed")),
    )
    exhaustive = (len(function.outcomes) + 1) ** min(function.size, 64) <= samples
    found = search.by_size(range(function.size)) if exhaustive else search.sample(samples)
    passes_with = None
    doubtful = found is not None and tolerance is None
    if doubtful and _check(name, function, samples, ROUNDING, seed, pointwise, posterior):
        passes_with = ROUNDING
    if not certain:
        name = f"{'pointwise' if pointwise else 'adaptive'} {name}"
    counterexample = None if found is None else _describe(function, found, pointwise)
    return Verdict(name, counterexample, exhaustive, search.evaluations, passes_with)


def _labelled(function: AdaptiveFunction, answers: Answers) -> Any:
    named = {function.ground[item]: function.outcomes[outcome] for item, outcome in answers}
    return frozenset(named) if isinstance(function, _Certain) else named


def _by_position(
    function: AdaptiveFunction, posterior: Posterior
) -> Callable[[Answers], np.ndarray]:
    @lru_cache(maxsize=64)
    def table(answers: Answers) -> np.ndarray:
        return function.as_probabilities(posterior(_labelled(function, answers)), function.ground)

    return table


def _describe(function: AdaptiveFunction, found: Any, pointwise: bool) -> Counterexample:
    """A counterexample by position, in the function's own labels."""
    given, later = (
        _labelled(function, found.given),
        found.later and _labelled(function, found.later),
    )
    outcome = function.outcomes[found.outcome] if pointwise else None
    return Counterexample(
        function.ground[found.item], given, found.gain, later, found.later_gain, outcome
    )


class _Certain(AdaptiveFunction):
    """A set function, as an adaptive function with one outcome."""

    def __init__(self, function: Function) -> None:
        self.function = check_function(function)
        if type(function) is SetFunction and function.size <= REMEMBERED_ITEMS:
            # The search comes to each set from all its neighbours.
            self.function = SetFunction(cache(function.function), function.ground)
        super().__init__(function.ground, outcomes=[None])
        self.empty_value = function.empty_value

    def start(self) -> AdaptiveState:
        return PairState(self.function.fresh_state(), self.size)
