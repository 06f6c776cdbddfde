"""The one search behind every check. A set function is an adaptive one with a single outcome."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.checks.verdict import Counterexample

# Pairs of an item and its outcome, by position. The search's counterexamples hold these.
Answers = tuple[tuple[int, int], ...]

# The values along this many items show whether a function computes in float32.
CALIBRATION_ITEMS = 64
# A walk looks at gains this many times, so that it spends about as much on that as on walking.
STOPS_A_WALK = 4
# A counterexample is made a smallest one if its items have no more states than this: 0.1 s.
STATES_TO_FINISH_SHRINKING = 2048
# Errors allowed, in units of the last place: sums of many terms, and one added constant.
FLOAT64_STEPS, FLOAT32_STEPS, CONSTANT_STEPS = 512, 16, 8


class View(NamedTuple):
    """The `gains` of some `items` after some `answers`: of each outcome, or else expected."""

    answers: Answers
    items: np.ndarray
    gains: np.ndarray
    value: float


class ViolationFinder:
    """Looks for a gain that is negative or, with `growth`, for one that grows.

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
        generator: "np.random.Generator",  # quoted, as numpy.random is slow to import
    ) -> None:
        self.function, self.growth, self.pointwise = function, growth, pointwise
        self.probabilities = posterior or (lambda answers: function.probabilities)
        self.generator, self.outcomes, self.evaluations = generator, len(function.outcomes), 0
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
        if len(unknown := items[np.isnan(self.sizes[items])]):
            self.sizes[unknown] = abs(self.function.checked_gains(self.empty, unknown)).max(axis=1)
        return self.sizes[items]

    def possible(self, answers: Answers) -> bool:
        return self.pointwise or all(
            self.probabilities(answers[:at])[answer] > 0 for at, answer in enumerate(answers)
        )

    def view(self, answers: Answers, items: np.ndarray, state: AdaptiveState | None = None) -> View:
        state = self.function.state_of(answers) if state is None else state
        gains = self.function.checked_gains(state, items)
        self.evaluations += len(items)
        if not self.pointwise:
            gains = (gains * self.probabilities(answers)[items]).sum(axis=1, keepdims=True)
        return View(answers, items, gains, state.gained())

    def violation(self, view: View, before: View | None = None) -> Counterexample | None:
        """A gain that is negative or, with `growth`, above that of an earlier view's same item."""
        if not self.growth:
            high, low = np.zeros_like(view.gains), view.gains
        elif before is None:
            return None
        else:
            high, low = view.gains, before.gains[before.items.searchsorted(view.items)]
        if not np.count_nonzero(high > low):
            return None
        answered = np.array([item for item, _ in view.answers], dtype=np.intp)
        shared = self.size_of(answered).max(initial=abs(view.value))
        magnitude = np.maximum(self.size_of(view.items), shared)[:, None]
        if not (real := self.rounding.exceeds(high, low, magnitude)).any():
            return None
        row, outcome = place = tuple(np.argwhere(real)[0].tolist())
        item, gain = int(view.items[row]), float(low[place])
        if not self.growth or before is None:
            return Counterexample(item, view.answers, gain, outcome=outcome)
        return Counterexample(item, before.answers, gain, view.answers, float(high[place]), outcome)

    def states(self, items: Sequence[int], size: int) -> Iterator[tuple[Answers, np.ndarray]]:
        """All possible answers to so many of these ascending items, and the items left."""
        for chosen in combinations(items, size):
            rest = np.array([item for item in items if item not in chosen], dtype=np.intp)
            for outcomes in product(range(self.outcomes), repeat=size):
                if self.possible(answers := tuple(zip(chosen, outcomes, strict=True))):
                    yield answers, rest

    def by_size(self, items: Sequence[int], limit: float = math.inf) -> Counterexample | None:
        """Try all states on these items, smallest first, while a size fits `limit` gains."""
        views: dict[Answers, View] = {}
        for size in range(len(items)):
            limit -= math.comb(len(items), size) * self.outcomes**size * (len(items) - size)
            if limit < 0:
                break
            smaller, views = views, {}
            for answers, rest in self.states(items, size):
                view = views[answers] = self.view(answers, rest)
                earlier = map(smaller.get, combinations(answers, size - 1)) if size else []
                for before in earlier if self.growth else [None]:
                    if found := self.violation(view, before):
                        return found
        return None

    def sample(self, gains: int) -> Counterexample | None:
        """Spend half of about that many gains on the smallest states, and half on random walks."""
        if found := self.by_size(range(self.function.size), gains / 2):
            return found
        while self.evaluations < gains:
            if found := self.walk(max(gains // 8, 2)):
                return self.shrink(found)
        return None

    def log_uniform(self, most: int) -> int:
        return min(int((most + 1) ** self.generator.random()), most)

    def walk(self, longest: int) -> Counterexample | None:
        """Answer items in a random order, and look at the gains of some others now and then."""
        size = self.function.size
        pool = self.generator.choice(size, min(size, longest), replace=False)
        watched, chain = np.split(pool, [self.log_uniform(max(len(pool) // 2, 1))])
        if self.generator.random() < 0.5:
            chain = chain[: self.log_uniform(len(chain))]
        stops = {self.log_uniform(len(chain)) for _ in range(STOPS_A_WALK)} | {len(chain)}
        state = self.function.start()
        view = self.view((), np.sort(watched), state)
        answers: Answers = ()
        for item in chain.tolist():
            answers += (self.draw(item, answers),)
            state.observe(*answers[-1])
            self.evaluations += 1
            if len(answers) in stops:
                before, view = view, self.view(answers, view.items, state)
                if self.violation(view, before):
                    return self.bisect(before, view)
        return self.violation(view)

    def bisect(self, before: View, after: View) -> Counterexample | None:
        """Narrow a violation between two views of a walk down to a single step."""
        while len(after.answers) > len(before.answers) + 1:
            half = (len(before.answers) + len(after.answers)) // 2
            middle = self.view(after.answers[:half], after.items)
            before, after = (before, middle) if self.violation(middle, before) else (middle, after)
        return self.violation(after, before)

    def draw(self, item: int, answers: Answers) -> tuple[int, int]:
        """Any outcome that can happen, however unlikely."""
        if self.outcomes == 1:
            return item, 0
        options: Any = self.outcomes
        if not self.pointwise:
            options = np.flatnonzero(self.probabilities(answers)[item])
        return item, int(self.generator.choice(options))

    def recheck(self, found: Counterexample, given: Answers) -> Counterexample | None:
        """The same violation after other answers, if it is still one."""
        item, later = np.array([found.item]), given + (found.later or ())[-1:]
        if not self.possible(later):
            return None
        before = self.view(given, item) if self.growth else None
        return self.violation(self.view(later, item), before)

    def shrink(self, found: Counterexample) -> Counterexample:
        """Drop ever shorter runs of answers, then try every state on the items that are left."""
        run = len(found.given)
        while run:
            before, at = len(found.given), 0
            while at < len(found.given):
                if smaller := self.recheck(found, found.given[:at] + found.given[at + run :]):
                    found = smaller
                else:
                    at += run
            if run > 1 or len(found.given) == before:
                run //= 2
        involved: list[Any] = [found.item, *dict(found.later or found.given)]
        if (self.outcomes + 1) ** len(involved) > STATES_TO_FINISH_SHRINKING:
            return found
        return self.by_size(sorted(involved)) or found


class Rounding:
    """The error to allow in a gain, judged from some of the function's values.

    Args:
        empty_value: The value of no items.
        values: Values of small and of large sets.
        tolerance: The error as a share of the values involved, if the user has stated it.
    """

    def __init__(self, empty_value: float, values: np.ndarray, tolerance: float | None) -> None:
        if tolerance is not None:
            self.share, self.constant, self.step = tolerance, tolerance * abs(empty_value), 0.0
            return
        single = _computed_in_float32(values)
        precision = np.float32 if single else np.float64
        epsilon = float(np.finfo(precision).eps)
        self.share = epsilon * (FLOAT32_STEPS if single else FLOAT64_STEPS)
        self.constant = epsilon * CONSTANT_STEPS * abs(empty_value)
        self.step = float(np.spacing(precision(abs(values).max())))

    def exceeds(self, high: np.ndarray, low: np.ndarray, magnitude: np.ndarray) -> np.ndarray:
        """Where `high` is really above `low`, if they come from numbers of that magnitude."""
        excess = high - low
        real = excess > self.constant + self.share * (magnitude + abs(high) + abs(low))
        if real.any() and self.step / 4:
            # "Total less what is left" rounds even small values as coarsely as the total.
            coarse = (high % (self.step / 4) == 0) & (low % (self.step / 4) == 0)
            real &= ~coarse | (excess > CONSTANT_STEPS * self.step)
        return real


def _computed_in_float32(values: np.ndarray) -> bool:
    """Whether all values fit a float32 and some fill it, without just being exact integers."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    fills = narrow.view(np.uint32) & 0b11 != 0
    counted = (values == np.round(values)) & (abs(values) <= 2**24)
    return bool((narrow == values).all() and (fills & ~counted).any())
