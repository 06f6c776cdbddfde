"""Items whose fate is settled beforehand."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from submod.constraints.base import Constraint, Inequalities
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import listed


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


def _positions(function: Function, items: Any, name: str) -> list[int]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        return function.positions([] if items is None else [items])
    if isinstance(items, Mapping):
        return function.positions(label for label, mark in items.items() if mark)
    values = listed(items)
    flags = any(isinstance(value, bool | np.bool_) for value in values)
    # Labels do not repeat, so three or more zeros and ones are marks too.
    if flags or (len(values) == function.size > 2 and all(value in (0, 1) for value in values)):
        return listed(np.flatnonzero(function.item_numbers(items, name)))
    return function.positions(values)
