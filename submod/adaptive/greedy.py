"""The adaptive greedy policy."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from submod.adaptive.base import AdaptiveFunction, check_adaptive_function
from submod.errors import InputError
from submod.inputs.values import as_count, as_labels, as_number, in_order

# Shares of the value: what float64 rounding can amount to, and what not even float32's can.
ROUNDING = 1e-12
GROWTH = 1e-5
NEVER = -1
SHORTLIST = 256


class _Rank(NamedTuple):
    """Orders items by score, and then by ``earliness``, which is minus their position."""

    score: float
    earliness: int


# Above every item that scores 0.
NO_ITEM = _Rank(0.0, 1)


class _Shortlist(NamedTuple):
    """The items with the best bounds, valid while the value is at most ``largest_value``."""

    items: np.ndarray
    best_outside: _Rank
    largest_value: float


class AdaptiveGreedy:
    """Ask about the item of greatest expected gain for its cost, be told the outcome, and repeat.

    With ``k`` alone, an adaptive monotone and submodular function and a fixed prior, the expected
    value is at least 1 - 1/e of the best policy's (Golovin and Krause, 2011).

    Args:
        function: What to maximize.
        k: The most answers to take.
        budget: The most to spend. Only items that still fit are asked about.
        costs: The cost of each item. By default 1.
        quota: The value at which to stop. No gain counts beyond it.
        lazy: Whether to skip gains that cannot win; the questions are the same. By default
            whenever the function's declared properties make that sound.

    Attributes:
        evaluations: How many times an item's gains have been computed.

    >>> from submod import StochasticCoverage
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
        self._costs = function.labels.item_numbers(1 if costs is None else costs, "costs")
        self._lazy_demanded = bool(lazy)
        self.lazy = lazy is None or bool(lazy)
        if not (function.pointwise_submodular or function.adaptive_submodular):
            self._give_up_laziness("a function that is declared adaptive submodular")
        if quota is not None and not function.pointwise_submodular:
            self._give_up_laziness("a pointwise submodular function when there is a quota")
        self.evaluations = 0

        self._state = function.start()
        self._steps: list[tuple[int, int | None]] = []
        self._answers: dict[int, int] = {}
        self._spent = Fraction()
        self._open = np.ones(function.size, dtype=bool)
        # One row an outcome. Stale gains are mixed with the probabilities of the moment, so they
        # bound the expected gain however those change.
        self._probabilities = np.array(function.probabilities.T, order="C")
        self._gains = np.zeros_like(self._probabilities)
        self._answers_when_seen = np.full(function.size, NEVER)
        self._rounding = 0.0 if function.exact_gains else ROUNDING
        self._shortlist: _Shortlist | None = None
        self._settled = True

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
        return float(self._spent)

    @property
    def quota_reached(self) -> bool:
        """Whether there is a quota and the value has reached it. A run can end short of it."""
        return self.quota < math.inf and self.value >= self.quota - ROUNDING * abs(self.quota)

    def ask(self) -> Any:
        """The best item to ask about. Asking again before ``tell`` gives the same one.

        None once a limit or the quota is reached, or no item that fits is expected to gain.
        """
        if len(self._answers) >= self.k or self.quota_reached:
            return None
        best = self._choose(self.value)
        return None if best == NO_ITEM else self.function.ground[-best.earliness]

    def tell(self, item: Hashable, outcome: Hashable) -> None:
        """Record the outcome of any item that has none yet, whether or not it was asked about."""
        (index,) = self.function.labels.positions([item])
        position = self.function.outcome_position(outcome)
        if index in self._answers:
            raise InputError(f"{item!r} has been answered already")
        if not (self.function.pointwise_submodular or self._probabilities[position, index]):
            self._give_up_laziness("a pointwise submodular function after an impossible outcome")
        self._state.observe(index, position)
        self._answers[index] = position
        self._spent += Fraction(self._costs[index])
        self._close(index, position)

    def skip(self, item: Hashable) -> None:
        """Never ask about this item. It costs nothing and teaches nothing."""
        (index,) = self.function.labels.positions([item])
        if index in self._answers:
            raise InputError(f"{item!r} has been answered already")
        self._close(index, None)

    def undo(self) -> Hashable:
        """Take back the last ``tell`` or ``skip``, and return its item. Probabilities stay."""
        if not self._steps:
            raise InputError("there is nothing to undo")
        index, outcome = self._steps[-1]
        if outcome is not None:
            self._state = self.function.state_of(list(self._answers.items())[:-1])
            del self._answers[index]
            self._spent -= Fraction(self._costs[index])
            self._answers_when_seen[self._answers_when_seen > len(self._answers)] = NEVER
        self._steps.pop()
        self._shortlist = None
        self._open[index] = all(index != earlier for earlier, _ in self._steps)
        return self.function.ground[index]

    def set_probabilities(
        self, probabilities: Any, items: Iterable[Hashable] | None = None
    ) -> None:
        """Replace the probabilities of ``items`` (by default all), in any form a prior takes.

        A mapping may name only some items. Lazy selection stays exact, but the guarantees hold
        only for a fixed prior.
        """
        if items is None and hasattr(probabilities, "keys"):
            items = list(probabilities.keys())
        labels = self.function.ground if items is None else as_labels(items, "items")
        where = slice(None) if items is None else self.function.labels.positions(labels)
        values = in_order(probabilities, labels, "probabilities")
        table = self.function.as_probabilities(values, labels)
        if not self.function.pointwise_submodular:
            self._give_up_laziness("a pointwise submodular function when probabilities change")
        self._probabilities[:, where] = table.T
        self._shortlist, self._settled = None, False

    def expected_gain(self, item: Hashable) -> float:
        """What asking about this item is now expected to add, up to the quota."""
        indices = np.array(self.function.labels.positions([item]))
        if indices[0] in self._answers:
            return 0.0
        self._evaluate(indices)
        return float(self._expected(indices, max(self.quota - self.value, 0))[0])

    def run(self, oracle: Callable[[Any], Hashable]) -> dict[Hashable, Hashable]:
        """Put every question to ``oracle``, and return the answers."""
        while (item := self.ask()) is not None:
            self.tell(item, oracle(item))
        return self.answers

    def _give_up_laziness(self, need: str) -> None:
        if self._lazy_demanded:
            raise InputError(f"lazy=True needs {need}; leave it out to compute every gain")
        self.lazy = False

    def _close(self, index: int, outcome: int | None) -> None:
        self._open[index] = False
        self._steps.append((index, outcome))

    def _evaluate(self, indices: np.ndarray) -> None:
        self._gains[:, indices] = self.function.checked_gains(self._state, indices).T
        self._answers_when_seen[indices] = len(self._answers)
        self.evaluations += len(indices)

    def _expected(self, indices: np.ndarray, room: float) -> np.ndarray:
        # Added outcome by outcome, so that rounding does not depend on which items are together.
        pairs = zip(self._probabilities, self._gains, strict=True)
        terms = (chance[indices] * np.minimum(gain[indices], room) for chance, gain in pairs)
        return functools.reduce(np.add, terms)

    def _per_cost(self, expected: np.ndarray, indices: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where(expected > 0, expected / self._costs[indices], 0.0)

    def _choose(self, value: float) -> _Rank:
        """The best item that fits: from the shortlist, if no item outside it can do better."""
        listed = self._shortlist
        if self.lazy and listed is not None and abs(value) <= listed.largest_value:
            best = self._best(self._affordable(listed.items[self._open[listed.items]]), value)
            if best > listed.best_outside:
                return best
        candidates = self._affordable(np.flatnonzero(self._open))
        best = self._best(candidates, value)
        # A shortlist would be wasted on a caller who changes the probabilities every time.
        worthwhile = self.lazy and self._settled and len(candidates) > 2 * SHORTLIST
        self._shortlist = self._new_shortlist(candidates, value) if worthwhile else None
        self._settled = True
        return best

    def _affordable(self, indices: np.ndarray) -> np.ndarray:
        if self.budget == math.inf:
            return indices
        return indices[self._costs[indices] <= self.budget * (1 + ROUNDING) - self.cost]

    def _new_shortlist(self, candidates: np.ndarray, value: float) -> _Shortlist:
        expected = self._expected(candidates, math.inf)
        largest_value = 100 * (abs(value) + float(abs(expected).max()))
        scores = self._per_cost(expected + self._rounding * 2 * largest_value, candidates)
        top = _top(scores, SHORTLIST + len(scores) // 100)
        scores[top] = 0
        return _Shortlist(candidates[top], _first_best(scores, candidates), largest_value)

    def _best(self, candidates: np.ndarray, value: float) -> _Rank:
        seen, now = self._answers_when_seen, len(self._answers)
        unknown = seen[candidates] == NEVER if self.lazy else seen[candidates] != now
        self._evaluate(candidates[unknown])
        expected = self._expected(candidates, self.quota - value)
        stale = seen[candidates] != now
        slack = stale * self._rounding * (abs(value) + abs(expected))
        scores = self._per_cost(expected + slack, candidates)

        best, batch = _first_best(scores[~stale], candidates[~stale]), 1
        while True:
            # What cannot beat the best fresh score is out, and costs nothing from here on.
            stale &= (scores > best.score) | (
                (scores == best.score) & (-candidates > best.earliness)
            )
            candidates, scores = candidates[stale], scores[stale]
            if not len(candidates):
                return best
            chosen = _top(scores, batch)
            indices = candidates[chosen]
            best = max(best, _first_best(self._refreshed_scores(indices, value), indices))
            stale = np.ones(len(candidates), dtype=bool)
            stale[chosen] = False
            batch *= 4

    def _refreshed_scores(self, indices: np.ndarray, value: float) -> np.ndarray:
        before = self._expected(indices, self.quota - value)
        self._evaluate(indices)
        after = self._expected(indices, self.quota - value)
        grown = after > before + GROWTH * (abs(value) + abs(before))
        if grown.any():
            at = int(grown.argmax())
            self._answers_when_seen[:] = NEVER
            raise InputError(
                f"the function is declared submodular, but the expected gain of "
                f"{self.function.ground[indices[at]]!r} grew from {before[at]} to {after[at]}"
            )
        return self._per_cost(after, indices)


def _first_best(scores: np.ndarray, indices: np.ndarray) -> _Rank:
    if not scores.any():
        return NO_ITEM
    at = scores.argmax()
    return _Rank(float(scores[at]), -int(indices[at]))


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, in ascending order. Ties go to the earlier place."""
    if count >= len(scores):
        return np.arange(len(scores))
    least = np.partition(scores, -count)[-count]
    chosen = scores > least
    chosen[np.flatnonzero(scores == least)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
