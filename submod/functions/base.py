"""What every set function offers, and a user's own function of a set."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from submod.errors import InputError
from submod.functions._states import CallableState, evaluate
from submod.functions.items import Items
from submod.functions.relaxations import Relaxation
from submod.inputs.values import finite
from submod.state import State, gains_along

# The value of all items is a cheap ceiling up to this many, even for a determinant.
FEW_ITEMS = 2000
# A gain found in Python takes about as long as reading this many entries.
CALL_ENTRIES = 3000


class Cut(NamedTuple):
    """A function as `values` summed over a set, plus the sparse `edges` that leave the set."""

    values: np.ndarray
    edges: Any


class Function(Items):
    """A function of the subsets of `ground`.

    Users name items by label; states and algorithms use their positions in `ground`. A subclass
    calls `super().__init__(ground)`, writes `start`, and declares the properties it has.
    Functions combine as `f + 2 * g`, `f - g` and `sum([f, g])`, with items matched by label.

    Attributes:
        ground: The labels of the items. Ties go to the earlier one.
        monotone: Whether no gain is negative. None if that is not known.
        submodular: Whether no gain grows as the set does. None if that is not known.
        empty_value: The value of the empty set.
    """

    monotone: bool | None = None
    submodular: bool | None = None
    empty_value: float = 0.0
    # Whether its mutual information with any query set is submodular too.
    submodular_information = False

    # arithmetic.py supplies these, as their results are subclasses of this class.
    __add__: ClassVar[Callable[["Function", "Function"], "Function"]]
    __radd__: ClassVar[Callable[["Function", int], "Function"]]
    __sub__: ClassVar[Callable[["Function", "Function"], "Function"]]
    __mul__: ClassVar[Callable[["Function", float], "Function"]]
    __rmul__: ClassVar[Callable[["Function", float], "Function"]]

    def start(self) -> State:
        """A new state that holds the empty set."""
        raise NotImplementedError(f"{type(self).__name__} has no start method")

    def fresh_state(self) -> State:
        """`start`, checked for the mistakes of a subclass that would give wrong answers."""
        state = self.start()
        if not isinstance(state, State) or state.size != self.size:
            raise InputError(f"start must give a State that calls super().__init__({self.size})")
        attributes = getattr(state, "__dict__", {})
        if "_handed_out" in attributes:
            raise InputError("start must give a new State each time, but gave a used one")
        attributes["_handed_out"] = True
        return state

    def start_removing(self) -> State:
        """A new state that holds every item, and in which to add an item is to take it out."""
        everything = frozenset(range(self.size))
        return CallableState(
            lambda removed: self.value(sorted(everything - removed)),
            tuple(range(self.size)),
            self.value(range(self.size)),
        )

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        """Linear upper bounds that start near these picks, if the function has any of its own."""
        return None

    @cached_property
    def has_planes(self) -> bool:
        """Whether it has linear upper bounds: by submodularity, or from a `relaxation`."""
        return bool(self.submodular) or self.relaxation([]) is not None

    @property
    def entries(self) -> int:
        """What finding every item's gain costs, in entries of a matrix read."""
        return CALL_ENTRIES * self.size

    def ceiling(self) -> float:
        """A value that no set exceeds, if one is cheap to find. Otherwise infinity."""
        # The value of all items can cost far more than a search does, as for a determinant.
        cheap = self.monotone and self.size <= FEW_ITEMS
        return self.value(range(self.size)) if cheap else math.inf

    def offers(self) -> Any:
        """A new CSR array whose column maxima add up to the value above the empty set's, if any."""
        return None

    def as_cut(self) -> Cut | None:
        """What it adds to the empty set's value, if that is a cut plus a modular function."""
        return None

    def requirements(self, usable: np.ndarray) -> tuple[Any, np.ndarray] | None:
        """What it takes to reach the value of all `usable` items together, if that is a set cover.

        Returns:
            A 0/1 CSR array of the elements that each item counts for, and how many each needs.
        """
        if (sets := self.offers()) is None:
            return None
        sets.data *= usable.repeat(np.diff(sets.indptr))
        best = np.zeros(sets.shape[1])
        np.maximum.at(best, sets.indices, sets.data)
        sets.data = 1.0 * ((sets.data == best[sets.indices]) & (sets.data > 0))
        sets.eliminate_zeros()
        return sets[:, best > 0], np.ones(np.count_nonzero(best))

    def shortcut(
        self, k: int | None, greedy: Callable[["Function"], list[int]], improve: bool
    ) -> list[int] | None:
        """Good picks, for a function on which greedy is too slow.

        Args:
            k: The most items, if that is the only limit.
            greedy: Picks under the same limits on another function of the same items.
            improve: Whether to spend more time.
        """
        return None

    def planes(self, picks: Sequence[int]) -> Iterable[tuple[float, np.ndarray] | None] | None:
        """Linear upper bounds near `picks`, as a constant and scores, if the usual ones are slow.

        A None among them gives a time limit the chance to end the search.
        """
        return None

    def missed(self, picks: Sequence[int]) -> tuple[int, Iterator[Hashable]]:
        """How many elements these picks leave uncovered or short of their caps, and the labels."""
        return 0, iter(())

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        """How much of the elements' demand these picks meet, and the whole demand."""
        return 0.0, 0.0

    @property
    def nonnegative(self) -> bool:
        """Whether it is known that no set is worth less than the empty one."""
        return bool(self.monotone)

    def __call__(self, items: Iterable[Hashable]) -> float:
        """The value of a set of items."""
        return self.value(sorted(self.positions(items)))

    def gain(self, item: Hashable, items: Iterable[Hashable] = ()) -> float:
        """By how much `item` raises the value of `items`."""
        (position,), chosen = self.positions([item]), self.positions(items)
        if position in chosen:
            return 0.0
        return finite(self.gains_along([*chosen, position])[-1], "the gain")

    def value(self, positions: Iterable[int]) -> float:
        """The value of the items at these distinct positions."""
        return finite(self.empty_value + sum(self.gains_along(positions)), "the value")

    def gains_along(self, positions: Iterable[int]) -> list[float]:
        """The gain of each of these distinct positions, given those before it."""
        return gains_along(self.fresh_state(), positions)

    def state_of(self, positions: Iterable[int]) -> State:
        """A new state that holds the items at these distinct positions."""
        state = self.fresh_state()
        for position in positions:
            state.add(position)
        return state


def check_function(function: Any) -> Function:
    """Return the argument if it is a set function, and otherwise say how to make one."""
    if not isinstance(function, Function):
        raise InputError(
            f"expected a submod function, not {type(function).__name__}; "
            "wrap a matrix in FacilityLocation or SetCover, or a callable in SetFunction"
        )
    return function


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
