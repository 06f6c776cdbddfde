"""The constraints on the number of items, their cost, which they are, and a user's own test."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np

from submod.constraints._allowance import Allowance
from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count, as_number, as_vector, listed


class Count(Constraint):
    """At most `k` items."""

    def __init__(self, k: int) -> None:
        self.most_items = as_count(k, "k")


class Exactly(Count):
    """Exactly `k` items, even if the last of them lower the value.

    Greedy keeps its 1 - 1/e on a monotone submodular function, and has no guarantee on others.

    Example:
        >>> maximize(Modular([2, -5, -1]), constraints=[Exactly(2)]).items
        [0, 2]
    """

    def __init__(self, k: int) -> None:
        self.least_items = self.most_items = as_count(k, "k")


class Budget(Constraint):
    """The picks cost at most `budget`. Prices such as 1.10 and 2.20 fit a budget of 3.30.

    Under one budget alone, greedy reaches 1/2 of the optimum of a monotone submodular function.
    With several budgets, or a budget and another limit, it has no guarantee.

    Args:
        budget: The most to spend.
        costs: The cost of each item: a sequence, a mapping from labels, a Series or the name of a
            node attribute. By default 1.

    Example:
        >>> money, staff = Budget(10, [6, 5, 4]), Budget(3, [3, 1, 2])
        >>> maximize(Modular([5, 4, 3]), constraints=[money, staff]).items
        [1, 2]
    """

    def __init__(self, budget: float, costs: Any = None) -> None:
        self.budget, self.costs = as_number(budget, "budget"), costs

    def rows(self, function: Function) -> Inequalities:
        costs = function.item_costs(self.costs)
        return Inequalities(0, np.arange(function.size), self.budget, costs, names=["the cost"])


class Fixed(Constraint):
    """Some items must be picked, and others must not. It costs greedy none of its guarantee.

    Args:
        chosen: The items that every answer holds: labels, or True or False for each item. They
            count towards other limits.
        barred: The items that no answer holds, given in the same ways.

    Example:
        >>> maximize(Modular([1, 5, 9]), 2, constraints=[Fixed(chosen=[0], barred=[2])]).items
        [0, 1]
    """

    matroids = 0
    _argument = "chosen"

    def __init__(self, chosen: Any = None, barred: Any = None) -> None:
        self.chosen = list(chosen) if isinstance(chosen, Iterator) else chosen
        self.barred = list(barred) if isinstance(barred, Iterator) else barred

    def rows(self, function: Function) -> Inequalities:
        chosen = _positions(function, self.chosen, self._argument)
        barred = _positions(function, self.barred, "barred")
        return Inequalities(
            [0] * len(chosen) + [1] * len(barred),
            chosen + barred,
            [math.inf, 0],
            least=[len(chosen), 0],
            names=[f"the {self._argument} items", "the barred items"],
        )


class _Existing(Fixed):
    """`Fixed`, in the words of the arguments `existing` and `barred`."""

    _argument = "existing"


def as_constraints(constraints: Any, existing: Any = None, barred: Any = None) -> list[Constraint]:
    """The three arguments that every problem takes, as one list of constraints."""
    if constraints is None:
        constraints = []
    found = list(constraints) if isinstance(constraints, Iterable) else [constraints]
    for each in found:
        if not isinstance(each, Constraint):
            is_test = callable(each) and not isinstance(each, type)
            hint = "; wrap a test of your own in Independent" if is_test else ""
            raise InputError(f"constraints must be Constraint objects, not {each!r}{hint}")
    if existing is not None or barred is not None:
        found.append(_Existing(existing, barred))
    return found


def named_items(items: Any, name: str) -> list[Any] | None:
    """The labels that `existing` or `barred` names, or None if it has a mark for each item."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        return [] if items is None else [items]
    if isinstance(items, Mapping):
        return list(compress(items, as_vector(items, list(items), name)))
    values = listed(items)
    flags = any(isinstance(value, bool | np.bool_) for value in values)
    # Labels do not repeat, so three or more zeros and ones are marks too.
    return None if flags or (len(values) > 2 and all(v in (0, 1) for v in values)) else values


def _positions(function: Function, items: Any, name: str) -> list[int]:
    if (labels := named_items(items, name)) is None:
        return listed(np.flatnonzero(function.item_numbers(items, name)))
    return function.positions(labels)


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
