"""Extensions of a set function from the corners of the unit cube to the points inside it."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.inputs.values import as_count, as_vector


def lovasz_extension(function: Function, x: Any) -> float:
    """The expected value of the items whose `x` is above a uniform threshold from 0 to 1.

    It is convex exactly if the function is submodular (Lovász, 1983), and takes one gain an item.

    Args:
        function: Any function.
        x: A number for each item: a sequence, a mapping from labels or a Series. Outside the unit
            cube the extension goes on linearly along each ray from 0.

    Example:
        >>> lovasz_extension(GraphCut([[0, 2], [2, 0]]), [0.75, 0.25])
        1.0
    """
    point = _as_point(function, x)
    order = np.argsort(-point, kind="stable")
    return function.empty_value + float(point[order] @ function.gains_along(order.tolist()))


def multilinear_extension(
    function: Function, x: Any, *, samples: int = 4096, seed: int = 0
) -> float:
    """The expected value of a set that holds each item, independently, with its probability `x`.

    Args:
        function: Any function.
        x: A probability for each item: a sequence, a mapping from labels or a Series.
        samples: If no more sets than this can occur, the answer is exact: by default, if up to 12
            probabilities are neither 0 nor 1. Otherwise it is the mean of this many random sets.
        seed: For the random sets.

    Example:
        >>> multilinear_extension(SetCover([[1], [1]]), [0.5, 0.5])
        0.75
    """
    point = _as_point(function, x)
    if ((point < 0) | (point > 1)).any():
        raise InputError("x must hold probabilities, from 0 to 1")
    if as_count(samples, "samples") < 1:
        raise InputError("samples must be 1 or more")
    certain, uncertain = np.flatnonzero(point == 1), np.flatnonzero((point > 0) & (point < 1))
    if 2 ** len(uncertain) > samples:
        random = np.random.default_rng(as_count(seed, "seed"))
        return sum(map(function.value, random_sets(point, samples, random))) / samples
    total = 0.0
    for held in product([False, True], repeat=len(uncertain)):
        probability = np.where(held, point[uncertain], 1 - point[uncertain]).prod()
        total += probability * function.value([*certain.tolist(), *uncertain[list(held)].tolist()])
    return float(total)


def random_sets(x: np.ndarray, count: int, random: "np.random.Generator") -> Iterator[list[int]]:
    """The positions of so many sets, which hold each item with its probability `x`."""
    for _ in range(count):
        yield np.flatnonzero(random.random(len(x)) < x).tolist()


def _as_point(function: Function, x: Any) -> np.ndarray:
    return as_vector(check_function(function).per_item(x, "x"), function.ground, "x", signed=True)
