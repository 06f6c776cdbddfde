"""A user's own function of a set."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from submod.errors import InputError
from submod.functions._states import CallableState, evaluate
from submod.functions.base import Function
from submod.state import State


class SetFunction(Function):
    """Any Python function from a frozenset of items to a number.

    Nothing is assumed that is not declared: without `submodular=True`, greedy finds every gain
    again for every pick, where it could have skipped most of them.

    Args:
        function: Takes a frozenset of labels, which it may keep, and gives a finite number.
        ground: The labels of the items, or their number.
        monotone: Whether no gain is negative, if you know.
        submodular: Whether no gain grows as the set does, if you know. See `check_submodular`.

    Example:
        >>> SetFunction(lambda words: len(set("".join(words))), ground=["cat", "dog"])(["cat"])
        3.0
    """

    def __init__(
        self,
        function: Callable[[frozenset[Any]], float],
        ground: int | Iterable[Hashable],
        *,
        monotone: bool | None = None,
        submodular: bool | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"expected a function of a set, not {type(function).__name__}")
        super().__init__(ground)
        self.function, self.monotone, self.submodular = function, monotone, submodular
        self.empty_value = evaluate(function, frozenset())

    def start(self) -> State:
        return CallableState(self.function, tuple(self.ground), self.empty_value)

    def value(self, positions: Iterable[int]) -> float:
        return evaluate(self.function, frozenset(self.ground[at] for at in positions))

    def gain(self, item: Hashable, items: Iterable[Hashable] = ()) -> float:
        chosen = self.positions(items)
        return self.value(chosen + self.positions([item])) - self.value(chosen)
