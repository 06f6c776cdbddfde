"""What every constraint offers."""

import math
from typing import Any

import numpy as np

from submod.constraints._allowance import Allowance
from submod.functions.base import Function


class Inequalities:
    """Linear limits: in each row, the amounts of the picked items add up to at most `most`.

    Args:
        rows: The row of each entry, counted from 0. One number serves for all entries.
        items: The item of each entry, as a position in the function's `ground`.
        most: The limit of each row.
        amounts: The amount of each entry, 0 or more. By default the rows count items.
    """

    def __init__(self, rows: Any, items: Any, most: Any, amounts: Any = None) -> None:
        self.items = np.asarray(items, dtype=np.intp)
        self.rows, self.amounts = np.empty_like(self.items), np.empty(self.items.shape)
        self.rows[:], self.amounts[:] = rows, 1 if amounts is None else amounts
        self.most = np.array(most, dtype=float, ndmin=1)
        self.counting = amounts is None

    def depth(self) -> int:
        """The most rows that one item is in."""
        return int(np.bincount(self.items).max(initial=1))


class Constraint:
    """A rule about which sets may be picked. Pass any number to `maximize` as `constraints`.

    A subclass writes `rows` if the rule is linear, which gives it compiled checks, tight bounds and
    the exact solver. Otherwise it writes `start`, and must allow every subset of an allowed set.

    Attributes:
        most_items: No allowed set has more items than this.
        matroids: For a subclass with `start`: the number of matroids whose intersection the allowed
            sets are, if known. It sets the result's `guarantee`.

    Example:
        >>> class NotBoth(Constraint):
        ...     def rows(self, function):
        ...         return Inequalities(0, function.positions("ab"), most=1)
        >>> maximize(Modular({"a": 3, "b": 2, "c": 1}), constraints=[NotBoth()]).items
        ['a', 'c']
    """

    most_items: float = math.inf
    matroids: int | None = None

    def rows(self, function: Function) -> Inequalities | None:
        """The rule as linear limits on this function's items, if it has any."""
        return None

    def start(self, function: Function) -> Allowance | None:
        """A new `Allowance` that holds the empty set, unless `rows` says it all."""
        return None
