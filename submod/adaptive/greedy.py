"""The adaptive greedy policy."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from submod.adaptive._ranking import ROUNDING, Ranking
from submod.adaptive.base import AdaptiveFunction, check_adaptive_function
from submod.errors import InputError
from submod.inputs.values import as_count, as_labels, as_number


class AdaptiveGreedy:
    """Ask about the item of greatest expected gain for its cost, be told the outcome, and repeat.

    With `k` alone, an adaptive monotone and submodular function and a fixed prior, the expected
    value is at least 1 - 1/e of the best policy's (Golovin and Krause, 2011).

    Args:
        function: What to maximize.
        k: The most answers to take.
        budget: The most to spend. Only items that still fit are asked about.
        costs: The cost of each item. By default 1.
        quota: The value at which to stop. No gain counts beyond it.
        lazy: Whether to skip gains that cannot win; the questions are the same. By default
            whenever the function's declared properties make that sound.

    Example:
        >>> policy = AdaptiveGreedy(StochasticCoverage([[1, 1, 0], [1, 0, 0], [0, 0, 1]]), k=2)
        >>> policy.run(lambda item: True)
        {0: True, 2: True}
    """

    def __init__(
        self,
        function: AdaptiveFunction,
        k: int | None = None,
        *,
        budget: float | None = None,
        costs: Any = None,
        quota: float | None = None,
        lazy: bool | None = None,
    ) -> None:
        self.function = check_adaptive_function(function)
        if not isinstance(function.ground, range) and None in function.ground:
            raise InputError("None cannot be an item, as ask returns it when it is done")
        self.k = math.inf if k is None else as_count(k, "k")
        self.budget = math.inf if budget is None else as_number(budget, "budget")
        self.quota = math.inf if quota is None else as_number(quota, "quota", -math.inf)
        self._costs = function.item_costs(costs)
        self._lazy_demanded = bool(lazy)
        self.lazy = lazy is None or bool(lazy)
        if not (function.pointwise_submodular or function.adaptive_submodular):
            self._give_up_laziness("a function that is declared adaptive submodular")
        if quota is not None and not function.pointwise_submodular:
            self._give_up_laziness("a pointwise submodular function when there is a quota")

        self._state = function.start()
        self._steps: list[tuple[int, int | None]] = []
        self._answers: dict[int, int] = {}
        self._spent = [0.0]  # after each answer, so that undo leaves no rounding
        self._ranking = Ranking(function, self._state, self._costs)

    @property
    def evaluations(self) -> int:
        """How many times an item's gains have been computed."""
        return self._ranking.evaluations

    @property
    def answers(self) -> dict[Hashable, Hashable]:
        """The outcomes told so far, in order."""
        ground, outcomes = self.function.ground, self.function.outcomes
        return {ground[index]: outcomes[outcome] for index, outcome in self._answers.items()}

    @property
    def value(self) -> float:
        """The function's value on the answers so far."""
        return self.function.empty_value + self._state.gained()

    @property
    def cost(self) -> float:
        """What the answers so far have cost."""
        spent = self._spent[-1]
        return self.budget if self.budget < spent <= self.budget * (1 + ROUNDING) else spent

    @property
    def quota_reached(self) -> bool:
        """Whether there is a quota and the value has reached it. A run can end short of it."""
        return self.quota < math.inf and self.value >= self.quota - ROUNDING * abs(self.quota)

    def ask(self) -> Any:
        """The best item to ask about. Asking again before `tell` gives the same one.

        None once a limit or the quota is reached, or no item that fits is expected to gain.
        """
        if len(self._answers) >= self.k or self.quota_reached:
            return None
        value, money = self.value, self.budget * (1 + ROUNDING) - self.cost
        best = self._ranking.best(self.lazy, value, self.quota - value, money)
        return None if best < 0 else self.function.ground[best]

    def tell(self, item: Hashable, outcome: Hashable) -> None:
        """Record the outcome of any item that has none yet, whether or not it was asked about."""
        index, position = self._unanswered(item), self.function.outcome_position(outcome)
        if not (self.function.pointwise_submodular or self._ranking.probabilities[index, position]):
            self._give_up_laziness("a pointwise submodular function after an impossible outcome")
        self._state.observe(index, position)
        self._answers[index] = position
        self._spent.append(self._spent[-1] + self._costs.item(index))
        self._ranking.move_to(self._state, len(self._answers))
        self._close(index, position)

    def skip(self, item: Hashable) -> None:
        """Never ask about this item. It costs nothing and teaches nothing."""
        self._close(self._unanswered(item), None)

    def undo(self) -> Hashable:
        """Take back the last `tell` or `skip`, and return its item. Probabilities stay."""
        if not self._steps:
            raise InputError("there is nothing to undo")
        index, outcome = self._steps[-1]
        if outcome is not None:
            self._state = self.function.state_of(list(self._answers.items())[:-1])
            del self._answers[index]
            self._spent.pop()
            self._ranking.move_to(self._state, len(self._answers))
        self._steps.pop()
        self._ranking.open[index] = all(index != earlier for earlier, _ in self._steps)
        self._ranking.reorder()
        return self.function.ground[index]

    def set_probabilities(
        self, probabilities: Any, items: Iterable[Hashable] | None = None
    ) -> None:
        """Replace the probabilities of `items` (by default all), in any form a prior takes.

        A mapping may name only some items. Lazy selection stays exact, but the guarantees hold
        only for a fixed prior.
        """
        if items is None and hasattr(probabilities, "keys"):
            items = probabilities.index if hasattr(probabilities, "iloc") else list(probabilities)
        labels = self.function.ground if items is None else as_labels(items, "items")
        where = slice(None) if items is None else self.function.positions(labels)
        table = self.function.as_probabilities(probabilities, labels)
        if not self.function.pointwise_submodular:
            self._give_up_laziness("a pointwise submodular function when probabilities change")
        self._ranking.probabilities[where] = table
        self._ranking.reorder()

    def expected_gain(self, item: Hashable) -> float:
        """What asking about this item is now expected to add, up to the quota."""
        (index,) = self.function.positions([item])
        if index in self._answers:
            return 0.0
        return self._ranking.expected_gain(index, max(self.quota - self.value, 0))

    def run(self, oracle: Callable[[Any], Hashable]) -> dict[Hashable, Hashable]:
        """Put every question to `oracle`, and return the answers."""
        while (item := self.ask()) is not None:
            self.tell(item, oracle(item))
        return self.answers

    def _give_up_laziness(self, need: str) -> None:
        if self._lazy_demanded:
            raise InputError(f"lazy=True needs {need}; leave it out to compute every gain")
        self.lazy = False

    def _unanswered(self, item: Hashable) -> int:
        (index,) = self.function.positions([item])
        if index in self._answers:
            raise InputError(f"{item!r} has been answered already")
        return index

    def _close(self, index: int, outcome: int | None) -> None:
        self._ranking.open[index] = False
        self._steps.append((index, outcome))
