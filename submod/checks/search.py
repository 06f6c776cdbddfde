"""The one search behind every check. A set function is an adaptive one with a single outcome."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.checks.rounding import Rounding

Answers = tuple[tuple[int, int], ...]

CALIBRATION_ITEMS = 64
STOPS_A_WALK = 4
STATES_TO_FINISH_SHRINKING = 2048


class View(NamedTuple):
    """The gains of some items after some answers: a column an outcome, or one of expectations."""

    answers: Answers
    items: np.ndarray
    gains: np.ndarray
    magnitude: np.ndarray


class Violation(NamedTuple):
    """A negative gain (``added`` is None), or one that grew when an answer was added."""

    answers: Answers
    added: tuple[int, int] | None
    item: int
    column: int
    gain: float
    later_gain: float | None


class Search:
    """Looks for a gain that is negative or, with ``growth``, for one that grows.

    One more answer at a time is enough: a gain that grows along a chain grows at some step of it.
    """

    def __init__(
        self,
        function: AdaptiveFunction,
        *,
        growth: bool,
        pointwise: bool,
        posterior: Callable[[Answers], np.ndarray] | None,
        tolerance: float | None,
        generator: np.random.Generator,
    ) -> None:
        self.function, self.growth, self.pointwise = function, growth, pointwise
        self.posterior, self.generator = posterior, generator
        self.outcomes = len(function.outcomes)
        self.evaluations = 0
        self.empty = function.start()
        self.sizes = np.full(function.size, np.nan)
        self.rounding = Rounding(function.empty_value, self.some_values(), tolerance)

    def some_values(self) -> np.ndarray:
        items = self.generator.permutation(self.function.size)[:CALIBRATION_ITEMS]
        gained = [0.0, *self.function.checked_gains(self.empty, items).ravel()]
        state = self.function.start()
        for item in items.tolist():
            state.observe(item, 0)
            gained.append(state.gained())
        return self.function.empty_value + np.array(gained)

    def size_of(self, items: np.ndarray) -> np.ndarray:
        """How large each item's first gains are. Their rounding outlasts any cancellation."""
        unknown = items[np.isnan(self.sizes[items])]
        if len(unknown):
            self.sizes[unknown] = abs(self.function.checked_gains(self.empty, unknown)).max(axis=1)
        return self.sizes[items]

    def probabilities(self, answers: Answers) -> np.ndarray:
        return self.function.probabilities if self.posterior is None else self.posterior(answers)

    def possible(self, answers: Answers) -> bool:
        return self.pointwise or all(
            self.probabilities(answers[:at])[answer] > 0 for at, answer in enumerate(answers)
        )

    def view(self, answers: Answers, items: np.ndarray, state: AdaptiveState | None = None) -> View:
        state = self.function.state_of(answers) if state is None else state
        gains = self.function.checked_gains(state, items)
        self.evaluations += len(items)
        answered = np.array([item for item, _ in answers], dtype=np.intp)
        shared = max(abs(state.gained()), self.size_of(answered).max(initial=0.0))
        magnitude = np.maximum(self.size_of(items), shared)[:, None]
        if not self.pointwise:
            gains = (gains * self.probabilities(answers)[items]).sum(axis=1, keepdims=True)
        return View(answers, items, gains, magnitude)

    def negative(self, view: View) -> Violation | None:
        bad = self.rounding.exceeds(np.zeros_like(view.gains), view.gains, view.magnitude)
        if not bad.any():
            return None
        row, column = np.argwhere(bad)[0].tolist()
        gain = float(view.gains[row, column])
        return Violation(view.answers, None, int(view.items[row]), column, gain, None)

    def grown(self, before: View, after: View, added: tuple[int, int]) -> Violation | None:
        earlier = before.gains[before.items != added[0]]
        if not (after.gains > earlier).any():
            return None
        bad = self.rounding.exceeds(after.gains, earlier, after.magnitude)
        if not bad.any():
            return None
        row, column = np.argwhere(bad)[0].tolist()
        gains = float(earlier[row, column]), float(after.gains[row, column])
        return Violation(before.answers, added, int(after.items[row]), column, *gains)

    def states(self, items: Sequence[int], size: int) -> Iterator[Answers]:
        for chosen in combinations(items, size):
            for outcomes in product(range(self.outcomes), repeat=size):
                answers = tuple(zip(chosen, outcomes, strict=True))
                if self.possible(answers):
                    yield answers

    def by_size(self, items: Sequence[int], limit: float = math.inf) -> Violation | None:
        """Try all states on these items, smallest first, while a size fits ``limit`` gains."""
        everything = np.array(items, dtype=np.intp)
        smaller: dict[Answers, View] = {}
        for size in range(len(items)):
            limit -= math.comb(len(items), size) * self.outcomes**size * (len(items) - size)
            if limit < 0:
                break
            views = {}
            for answers in self.states(items, size):
                answered = {item for item, _ in answers}
                rest = everything[[item not in answered for item in items]]
                views[answers] = view = self.view(answers, rest)
                if not self.growth and (found := self.negative(view)):
                    return found
                for at in reversed(range(size if self.growth else 0)):
                    before = smaller.get(answers[:at] + answers[at + 1 :])
                    if before and (found := self.grown(before, view, answers[at])):
                        return found
            smaller = views
        return None

    def sample(self, gains: int) -> Violation | None:
        """Spend half of about that many gains on the smallest states, and half on random walks."""
        if found := self.by_size(range(self.function.size), gains / 2):
            return found
        while self.evaluations < gains:
            if found := self.walk(max(gains // 8, 2)):
                return self.shrink(found)
        return None

    def log_uniform(self, most: int) -> int:
        return min(int((most + 1) ** self.generator.random()), most)

    def walk(self, longest: int) -> Violation | None:
        """Answer items in a random order, and look at the gains of some others now and then."""
        size = self.function.size
        pool = self.generator.choice(size, min(size, longest), replace=False)
        watched, chain = np.split(pool, [self.log_uniform(max(len(pool) // 2, 1))])
        if self.generator.random() < 0.5:
            chain = chain[: self.log_uniform(len(chain))]
        stops = {self.log_uniform(len(chain)) for _ in range(STOPS_A_WALK)} | {len(chain)}
        state = self.function.start()
        view = self.view((), watched, state)
        answers: Answers = ()
        for item in chain.tolist():
            answers += (self.draw(item, answers),)
            state.observe(*answers[-1])
            self.evaluations += 1
            if len(answers) in stops:
                before, view = view, self.view(answers, watched, state)
                if found := self.first_growth(before, view) if self.growth else self.negative(view):
                    return found
        return None if self.growth else self.negative(view)

    def first_growth(self, before: View, after: View) -> Violation | None:
        """If a gain grew between two views of a walk, a single step at which it did."""
        if not (found := self.grown(before, after, after.answers[-1])):
            return None
        item, state = np.array([found.item]), self.function.state_of(before.answers)
        view = self.view(before.answers, item, state)
        for added in after.answers[len(before.answers) :]:
            state.observe(*added)
            before, view = view, self.view((*view.answers, added), item, state)
            if found := self.grown(before, view, added):
                return found
        return None

    def draw(self, item: int, answers: Answers) -> tuple[int, int]:
        """Any outcome that can happen, however unlikely."""
        if self.outcomes == 1:
            return item, 0
        options: Any = self.outcomes
        if not self.pointwise:
            options = np.flatnonzero(self.probabilities(answers)[item])
        return item, int(self.generator.choice(options))

    def recheck(self, violation: Violation, answers: Answers) -> Violation | None:
        """The same violation after other answers, if it is still one."""
        item, added = np.array([violation.item]), violation.added
        if not self.possible(answers if added is None else (*answers, added)):
            return None
        view = self.view(answers, item)
        if added is None:
            return self.negative(view)
        return self.grown(view, self.view((*answers, added), item), added)

    def shrink(self, violation: Violation) -> Violation:
        """Drop ever shorter runs of answers, then try every state on the items that are left."""
        run = len(violation.answers)
        while run:
            before, at = len(violation.answers), 0
            while at < len(violation.answers):
                fewer = violation.answers[:at] + violation.answers[at + run :]
                if found := self.recheck(violation, fewer):
                    violation = found
                else:
                    at += run
            if run > 1 or len(violation.answers) == before:
                run //= 2
        involved = {violation.item, *(item for item, _ in violation.answers)}
        involved.update(violation.added[:1] if violation.added else ())
        if (self.outcomes + 1) ** len(involved) > STATES_TO_FINISH_SHRINKING:
            return violation
        return self.by_size(sorted(involved)) or violation
