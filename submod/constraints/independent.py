"""A user's own test of which sets are allowed."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from submod.constraints._allowance import Allowance
from submod.constraints.base import Constraint
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count


class Independent(Constraint):
    """The sets that pass a test. Every subset of a set that passes must pass too.

    Args:
        test: Takes a frozenset of labels, and says whether it is allowed.
        matroids: If you know that the allowed sets are a matroid, 1; if they are those that `p`
            matroids share, `p`. Greedy then reaches `1 / (p + 1)` of the optimum of a monotone
            submodular function. Otherwise it has no guarantee.

    Raises:
        InputError: If the test refuses the empty set.

    Example:
        >>> apart = Independent(lambda items: not {"a", "b"} <= items)
        >>> maximize(Modular({"a": 3, "b": 2, "c": 1}), constraints=[apart]).items
        ['a', 'c']
    """

    def __init__(self, test: Callable[[frozenset[Any]], bool], matroids: int | None = None) -> None:
        if not callable(test):
            raise InputError(f"test must be a function of a set, not {type(test).__name__}")
        if matroids is not None and as_count(matroids, "matroids") == 0:
            raise InputError("matroids must be 1 or more")
        empty = None
        with suppress(Exception):  # A test such as max(...) < 5 need not take the empty set.
            empty = test(frozenset())
        if isinstance(empty, bool | np.bool_) and not empty:
            raise InputError(
                "the test refuses the empty set, but every subset of an allowed set must pass; "
                "for lower limits, use Exactly, Quotas or Fixed"
            )
        self.test, self.matroids = test, matroids

    def start(self, function: Function) -> Allowance:
        return _Tested(self.test, function.ground)


class _Tested(Allowance):
    def __init__(self, test: Callable[[frozenset[Any]], bool], ground: Sequence[Hashable]) -> None:
        self.test, self.ground, self.items = test, ground, frozenset[Hashable]()

    def admits(self, index: int) -> bool:
        answer = self.test(self.items | {self.ground[index]})
        if answer is None or getattr(answer, "ndim", 0) > 0:
            raise InputError(f"the test must return True or False, not {type(answer).__name__}")
        return answer

    def add(self, index: int) -> None:
        self.items |= {self.ground[index]}
