"""How far a function is from modular or from submodular, and what that means for greedy."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.inputs.values import as_count
from submod.state import all_gains

# The ratio tries at most this many pairs of sets: all those of 13 items, in a few seconds.
MAX_PAIRS = 2_000_000
# Gains that differ by less than this share of the values involved differ by float64 rounding.
ROUNDING = 1e-12


def curvature(function: Function) -> float:
    """The largest share of its first gain that an item loses once all the others are picked.

    It is 0 for a modular function, and 1 if the others can make some item worthless.

    Args:
        function: A function that is known to be monotone and submodular.

    Example:
        >>> curvature(SetCover([[1, 1, 0], [0, 1, 1]]))
        0.5
    """
    if not (check_function(function).monotone and function.submodular):
        raise InputError("curvature needs a function that is known to be monotone and submodular")
    everything, kept = function.start_removing(), 1.0
    for index, first_gain in enumerate(all_gains(function.fresh_state()).tolist()):
        if first_gain > 0 and kept > 0:
            kept = min(kept, -everything.gain(index) / first_gain)
    return 1 - max(kept, 0.0)


def curvature_guarantee(function: Function, matroids: int = 0) -> float:
    """The share of the optimum that greedy reaches, given the function's `curvature` c.

    Under `k` it is `(1 - exp(-c)) / c`, and within p matroids `1 / (p + c)` (Conforti and
    Cornuéjols, 1984). A result's own `guarantee` assumes the worst case, c = 1.

    Args:
        function: A function that is known to be monotone and submodular.
        matroids: 0 if `k` is the only limit, and 1 for `quotas` on groups that do not overlap.

    Example:
        >>> round(curvature_guarantee(SetCover([[1, 1, 0], [0, 1, 1]])), 3)
        0.787
    """
    c = curvature(function)
    if as_count(matroids, "matroids"):
        return 1 / (matroids + c)
    return -math.expm1(-c) / c if c else 1.0


def submodularity_ratio(
    function: Function, k: int | None = None, *, within: Iterable[Hashable] | None = None
) -> float:
    """The least that some items gain one by one, as a share of what they gain together.

    A monotone function is submodular exactly if the ratio is 1. With a ratio r, greedy still
    reaches `1 - exp(-r)` of the best `k` items (Das and Kempe, 2011). Every case is tried.

    Args:
        function: A monotone function.
        k: The most items that are added together. By default any number.
        within: They are added to every subset of these items, by default of all. For greedy's
            guarantee, its own picks are enough.

    Raises:
        InputError: If there are over two million cases, or a gain is negative.

    Example:
        >>> submodularity_ratio(SetFunction(lambda items: len(items) ** 2, 2))
        0.5
    """
    size = check_function(function).size
    most = size if k is None else as_count(k, "k")
    pool = range(size) if within is None else function.positions(within)
    _refuse_too_many(size, len(pool), most)
    value = cache(lambda items: function.value(sorted(items)))
    ratio = 1.0
    for given in map(frozenset, _subsets(pool, len(pool))):
        before = value(given)
        gains = {item: value(given | {item}) - before for item in range(size) if item not in given}
        for added in _subsets(list(gains), most):
            after = value(given.union(added))
            rounding = ROUNDING * (abs(before) + abs(after))
            if after < before - rounding:
                raise InputError("the ratio needs a monotone function; see check_monotone")
            one_by_one = max(sum(map(gains.__getitem__, added)), 0)
            if after - before > one_by_one + rounding:
                ratio = min(ratio, one_by_one / (after - before))
    return ratio


def _subsets(items: Sequence[int], most: int) -> Iterator[tuple[int, ...]]:
    for size in range(min(most, len(items)) + 1):
        yield from combinations(items, size)


def _refuse_too_many(size: int, pool: int, most: int) -> None:
    pairs = 0
    for given in range(pool + 1):
        for added in range(min(max(most, 1), size - given) + 1):
            pairs += math.comb(pool, given) * math.comb(size - given, added)
            if pairs > MAX_PAIRS:
                raise InputError(
                    f"the ratio would have to try over {MAX_PAIRS:,} cases; "
                    "give a smaller k, and greedy's picks as within"
                )
