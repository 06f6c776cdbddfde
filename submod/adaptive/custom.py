"""A user's own function of answers."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from submod.adaptive.base import YES_NO, AdaptiveFunction, AdaptiveState
from submod.errors import InputError
from submod.functions._states import evaluate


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
        named = {self.ground[at]: self.outcomes[outcome] for at, outcome in self.positions(answers)}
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
