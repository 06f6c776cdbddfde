"""What every constraint offers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from submod.constraints._allowance import Allowance
from submod.errors import InputError
from submod.functions.base import Function


class Inequalities:
    """Linear limits: in each row, the amounts of the picked items add up to at most `most`.

    Args:
        rows: The row of each entry, counted from 0. One number serves for all entries.
        items: The item of each entry, as a position in the function's `ground`.
        most: The limit of each row.
        amounts: The amount of each entry, 0 or more. By default the rows count items.
        least: For rows that count: the fewest items that each must get.
        names: What to call each row, if it cannot be met.

    Raises:
        InputError: If the items are not positions, a number is negative, or the lengths differ.
    """

    def __init__(
        self,
        rows: Any,
        items: Any,
        most: Any,
        amounts: Any = None,
        *,
        least: Any = None,
        names: Sequence[str] | None = None,
    ) -> None:
        items = np.asarray(items)
        if items.ndim != 1 or (items.size and items.dtype.kind not in "iu"):
            raise InputError("items must be a list of positions, as function.positions gives")
        self.items = np.ascontiguousarray(items, dtype=np.intp)
        self.rows, self.amounts = np.empty(len(items), np.intp), np.empty(len(items))
        try:
            self.rows[:], self.amounts[:] = rows, 1 if amounts is None else amounts
        except (TypeError, ValueError) as error:
            raise InputError(f"rows and amounts need a number for each item: {error}") from None
        self.most = np.array(most, dtype=float, ndmin=1)
        has_limit = ((self.rows >= 0) & (self.rows < len(self.most))).all()
        if not (has_limit and (self.amounts >= 0).all() and (self.most >= 0).all()):
            raise InputError("each row needs a limit, and no limit or amount may be negative")
        self.counting, self.least, self._names = amounts is None, np.zeros(len(self.most)), names
        self.has_least = least is not None and np.count_nonzero(least) > 0
        if self.has_least:
            if not self.counting:
                raise InputError("least is only for rows that count items, without amounts")
            self.least[:] = np.ceil(least)

    def name(self, row: int) -> str:
        """What to call a row."""
        return f"row {row}" if self._names is None else self._names[row]

    def depth(self) -> int:
        """The most rows that one item is in."""
        return int(np.bincount(self.items).max(initial=1))


class Constraint:
    """A rule about which sets may be picked. Pass any number to `maximize` as `constraints`.

    A subclass writes `rows` if the rule is linear, which gives it compiled checks, tight bounds and
    the exact solver. Otherwise it writes `start`, and must allow every subset of an allowed set.

    Attributes:
        most_items: No allowed set has more items than this.
        least_items: No allowed set has fewer.
        matroids: The number of matroids whose intersection the allowed sets are, if known. It sets
            the result's `guarantee`, and is worked out for rows that count items.

    Example:
        >>> class NotBoth(Constraint):
        ...     def rows(self, function):
        ...         return Inequalities(0, function.positions("ab"), most=1)
        >>> maximize(Modular({"a": 3, "b": 2, "c": 1}), constraints=[NotBoth()]).items
        ['a', 'c']
    """

    most_items: float = math.inf
    least_items = 0
    matroids: int | None = None

    def rows(self, function: Function) -> Inequalities | None:
        """The rule as linear limits on the items of `function`, or None if it has none."""
        return None

    def start(self, function: Function) -> Allowance | None:
        """A new `Allowance` for the items of `function`, or None if `rows` says it all."""
        return None
