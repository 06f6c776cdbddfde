"""What every adaptive function offers, its state, and a user's own function of answers."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions._states import evaluate
from submod.functions.items import Items
from submod.inputs.values import as_floats, as_labels, as_vector, frame_labels, in_order, listed

YES_NO = (True, False)
# Wide enough for rows that were normalized in float32.
PROBABILITY_ROUNDING = 1e-6


class AdaptiveState:
    """The answers so far. Items and outcomes are positions in `ground` and `outcomes`.

    A subclass writes `gains` and `add`. Neither is called for an item that has been added.
    """

    _gained = 0.0

    def gains(self, index: int) -> Sequence[float]:
        """By how much the item at `index` would raise the value, under each of its outcomes."""
        raise NotImplementedError(f"{type(self).__name__} has no gains method")

    def add(self, index: int, outcome: int) -> None:
        """Record that the item at `index` had the `outcome` at that position."""
        raise NotImplementedError(f"{type(self).__name__} has no add method")

    def gain_table(self, indices: np.ndarray) -> Any:
        """`gains` of many `indices`, one row each. Override it if there is a faster way."""
        return [self.gains(index) for index in indices.tolist()]

    def observe(self, index: int, outcome: int) -> None:
        """`add` the `outcome` of `index`, keeping track of what has been gained."""
        gain = float(self.gains(index)[outcome])
        self.add(index, outcome)
        self._gained += gain

    def gained(self) -> float:
        """The value of the observed answers, less that of no answers."""
        return self._gained


class AdaptiveFunction(Items):
    """A function of answers: a mapping from some items of `ground` to their outcomes.

    A subclass calls `super().__init__`, writes `start`, and declares the properties it has.
    Each is None if it is not known.

    Args:
        ground: The labels of the items, or their number. Ties go to the earlier item.
        probabilities: The independent prior; by default uniform. With two outcomes, that of the
            first: one number, or one for each item. With any number of outcomes, a table of one
            row an item, or a single row (nested, if there are two outcomes) that all share.
        outcomes: What an item can turn out to be.

    Attributes:
        adaptive_monotone: Whether no expected gain is negative.
        adaptive_submodular: Whether no expected gain grows as answers arrive.
        pointwise_submodular: Whether no gain of any single outcome grows. This implies
            `adaptive_submodular` under every independent prior.
        exact_gains: Whether not even rounding makes a gain grow. Lazy selection can then skip
            items that tie with the best, where otherwise it computes their gains again.
        empty_value: The value of no answers.
    """

    adaptive_monotone: bool | None = None
    adaptive_submodular: bool | None = None
    pointwise_submodular: bool | None = None
    exact_gains = False
    empty_value: float = 0.0

    def __init__(
        self,
        ground: int | Iterable[Hashable],
        probabilities: Any = None,
        outcomes: Iterable[Hashable] = YES_NO,
    ) -> None:
        super().__init__(ground)
        self.outcomes = as_labels(outcomes, "outcomes")
        if not self.outcomes:
            raise InputError("outcomes is empty; an item needs at least one")
        self.probabilities = self.as_probabilities(probabilities, self.ground)

    def start(self) -> AdaptiveState:
        """A new state that holds no answers."""
        raise NotImplementedError(f"{type(self).__name__} has no start method")

    def __call__(self, answers: Mapping[Any, Any]) -> float:
        """The value of these answers."""
        return self.empty_value + self.state_of(self.answer_positions(answers)).gained()

    def gains(
        self, item: Hashable, answers: Mapping[Any, Any] | None = None
    ) -> dict[Hashable, float]:
        """The gain of each outcome of `item`, after `answers`. 0 if it is among them."""
        (index,), given = self.positions([item]), self.answer_positions(answers or {})
        if index in dict(given):
            return dict.fromkeys(self.outcomes, 0.0)
        (gains,) = self.checked_gains(self.state_of(given), np.array([index]))
        return dict(zip(self.outcomes, gains.tolist(), strict=True))

    def expected_gain(self, item: Hashable, answers: Mapping[Any, Any] | None = None) -> float:
        """Equation 5.15: the gains of `item` after `answers`, weighted by the prior."""
        (index,) = self.positions([item])
        return float(self.probabilities[index] @ list(self.gains(item, answers).values()))

    def answer_positions(self, answers: Mapping[Any, Any]) -> list[tuple[int, int]]:
        """The answers as pairs of a position in `ground` and one in `outcomes`."""
        if not hasattr(answers, "keys"):
            raise InputError(f"expected a mapping from items to outcomes, not {answers!r}")
        items = list(as_labels(answers.keys(), "answers"))
        outcomes = map(self.outcome_position, listed(in_order(answers, items, "answers")))
        return list(zip(self.positions(items), outcomes, strict=True))

    def outcome_position(self, outcome: Any) -> int:
        """Where this outcome is in `outcomes`."""
        try:
            return self.outcomes.index(outcome)
        except ValueError:
            raise InputError(f"{outcome!r} is not one of the outcomes {self.outcomes}") from None

    def state_of(self, answers: Iterable[tuple[int, int]]) -> AdaptiveState:
        """A new state that holds these answers, given by position."""
        state = self.start()
        for index, outcome in answers:
            state.observe(index, outcome)
        return state

    def checked_gains(self, state: AdaptiveState, indices: np.ndarray) -> np.ndarray:
        """The state's gains for these `indices`: finite, one row an item."""
        if not len(indices):
            return np.zeros((0, len(self.outcomes)))
        return self.as_gains(state.gain_table(indices), indices)

    def as_gains(self, gains: Any, indices: np.ndarray | Sequence[int]) -> np.ndarray:
        """The `gains` that a state gave for these `indices`, as a table of finite numbers."""
        shape = (len(indices), len(self.outcomes))
        table = as_floats(gains, "the gains").astype(np.float64, copy=False)
        if table.shape != shape:
            raise InputError(f"expected gains of shape {shape}, one an outcome, not {table.shape}")
        if not np.isfinite(table).all():
            at = int(np.isfinite(table).all(axis=1).argmin())
            raise InputError(f"the gains of {self.ground[indices[at]]!r} are {table[at].tolist()}")
        return table

    def as_probabilities(self, values: Any, items: Sequence[Hashable]) -> np.ndarray:
        """A read-only table of one row for each of `items`, from `values` in any form."""
        shape = (len(items), len(self.outcomes))
        if values is None:
            return np.broadcast_to(1 / shape[1], shape)
        columns = frame_labels(values)[1]
        if columns is not None and set(columns) == set(self.outcomes):
            values = values.iloc[:, [columns.tolist().index(each) for each in self.outcomes]]
        values = in_order(values, items, "probabilities")
        table = as_floats(self.per_item(values, "probabilities"), "probabilities")
        if shape[1] == 2 and table.ndim < 2:
            first = as_vector(table, items, "probabilities", signed=True)
            table = np.stack([first, 1 - first]).T
        elif table.shape not in (shape, shape[1:], (1, shape[1])):
            raise InputError(f"probabilities must have shape {shape}, not {table.shape}")
        table = np.broadcast_to(table.astype(np.float64), shape)
        good = (table >= 0).all(axis=1) & (abs(table.sum(axis=1) - 1) <= PROBABILITY_ROUNDING)
        if not good.all():
            at = int(good.argmin())
            raise InputError(
                f"the probabilities of {items[at]!r} are {table[at].tolist()}; "
                "they must lie from 0 to 1 and add up to 1"
            )
        return table


def check_adaptive_function(function: Any) -> AdaptiveFunction:
    """Return the argument if it is an adaptive function, and otherwise say how to make one."""
    if not isinstance(function, AdaptiveFunction):
        raise InputError(
            f"expected an adaptive function, not {type(function).__name__}; wrap a matrix in "
            "StochasticCoverage or ActiveCoverage, or a callable in AdaptiveSetFunction"
        )
    return function


class AdaptiveSetFunction(AdaptiveFunction):
    """Any Python function from a dict of answers, `{item: outcome}`, to a number.

    Nothing is assumed that is not declared.

    Args:
        function: Takes a dict of answers, and gives a finite number.
        ground: The labels of the items, or their number.
        probabilities: The prior, as for `AdaptiveFunction`.
        outcomes: What an item can turn out to be.
        adaptive_monotone: Whether no expected gain is negative, if you know.
        adaptive_submodular: Whether no expected gain grows as answers arrive, if you know.
        pointwise_submodular: Whether no gain of any single outcome grows, if you know.

    Example:
        >>> f = AdaptiveSetFunction(lambda answers: sum(answers.values()) ** 0.5, "ab", 0.25)
        >>> f.expected_gain("a")
        0.25
    """

    def __init__(
        self,
        function: Callable[[dict[Any, Any]], float],
        ground: int | Iterable[Hashable],
        probabilities: Any = None,
        outcomes: Iterable[Hashable] = YES_NO,
        *,
        adaptive_monotone: bool | None = None,
        adaptive_submodular: bool | None = None,
        pointwise_submodular: bool | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"expected a function of answers, not {type(function).__name__}")
        if pointwise_submodular and adaptive_submodular is False:
            raise InputError("a pointwise submodular function is also adaptive submodular")
        super().__init__(ground, probabilities, outcomes)
        self.function = function
        self.adaptive_monotone = adaptive_monotone
        self.adaptive_submodular = pointwise_submodular or adaptive_submodular
        self.pointwise_submodular = pointwise_submodular
        self.empty_value = evaluate(function, {})

    def start(self) -> AdaptiveState:
        return _CallableState(self)

    def __call__(self, answers: Mapping[Any, Any]) -> float:
        given = self.answer_positions(answers)
        named = {self.ground[at]: self.outcomes[outcome] for at, outcome in given}
        return evaluate(self.function, named)


class _CallableState(AdaptiveState):
    def __init__(self, function: AdaptiveSetFunction) -> None:
        self.function = function
        self.answers: dict[Hashable, Hashable] = {}
        self.value = function.empty_value

    def value_with(self, index: int, outcome: Hashable) -> float:
        answers = {**self.answers, self.function.ground[index]: outcome}
        return evaluate(self.function.function, answers)

    def gains(self, index: int) -> Sequence[float]:
        return [self.value_with(index, outcome) - self.value for outcome in self.function.outcomes]

    def add(self, index: int, outcome: int) -> None:
        self.value = self.value_with(index, self.function.outcomes[outcome])
        self.answers[self.function.ground[index]] = self.function.outcomes[outcome]

    observe = add  # The value is known without the gains.

    def gained(self) -> float:
        return self.value - self.function.empty_value
