"""The one search behind every check. A set function is an adaptive one with a single outcome."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import numpy as np

from submod.adaptive.base import AdaptiveFunction, AdaptiveState
from submod.checks.rounding import Rounding

Answers = tuple[tuple[int, int], ...]

CALIBRATION_ITEMS = 64
STOPS_A_WALK = 4
STATES_A_BATCH = 256
STATES_TO_FINISH_SHRINKING = 2048


class View(NamedTuple):
    """The gains of as many items in each of some states.

    The axes are the state, the item and, for `gains`, the outcome (or one of expectations).
    """

    answers: list[Answers]
    items: np.ndarray
    gains: np.ndarray
    magnitude: np.ndarray

    def take(self, states: list[int]) -> "View":
        places = np.array(states, dtype=np.intp)
        arrays = (array[places] for array in self[1:])
        return View([self.answers[at] for at in states], *arrays)


class Violation(NamedTuple):
    """A negative gain (`added` is None), or one that grew when an answer was added."""

    answers: Answers
    added: tuple[int, int] | None
    item: int
    column: int
    gain: float
    later_gain: float | None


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
            unknown = np.unique(unknown)
            self.sizes[unknown] = abs(self.function.checked_gains(self.empty, unknown)).max(axis=1)
        return self.sizes[items]

    def probabilities(self, answers: Answers) -> np.ndarray:
        return self.function.probabilities if self.posterior is None else self.posterior(answers)

    def possible(self, answers: Answers) -> bool:
        return self.pointwise or all(
            self.probabilities(answers[:at])[answer] > 0 for at, answer in enumerate(answers)
        )

    def views(
        self, answers: list[Answers], items: np.ndarray, states: Iterable[AdaptiveState]
    ) -> View:
        """The gains of each row of `items` in its state. All states hold as many answers."""
        tables, values = [], []
        for state, row in zip(states, items, strict=True):
            tables.append(self.function.checked_gains(state, row))
            values.append(state.gained())
        gains = np.array(tables)
        self.evaluations += items.size
        shared = np.maximum(np.abs(values), self.size_of(_items(answers)).max(axis=1, initial=0))
        magnitude = np.maximum(self.size_of(items), shared[:, None])[..., None]
        if not self.pointwise:
            chances = [
                self.probabilities(each)[row] for each, row in zip(answers, items, strict=True)
            ]
            gains = (gains * chances).sum(axis=2, keepdims=True)
        return View(answers, items, gains, magnitude)

    def view(self, answers: Answers, items: np.ndarray, state: AdaptiveState | None = None) -> View:
        state = self.function.state_of(answers) if state is None else state
        return self.views([answers], items[None], [state])

    def negative(self, view: View) -> Violation | None:
        bad = self.rounding.exceeds(np.zeros_like(view.gains), view.gains, view.magnitude)
        if not bad.any():
            return None
        at, row, _ = place = tuple(np.argwhere(bad)[0].tolist())
        item, gain = int(view.items[at, row]), float(view.gains[place])
        return Violation(view.answers[at], None, item, place[2], gain, None)

    def grown(
        self, before: View, after: View, added: Sequence[tuple[int, int]]
    ) -> Violation | None:
        """Compare each state with the one that has its `added` answer too."""
        earlier = before.gains[before.items != _items([added]).T].reshape(after.gains.shape)
        if not (after.gains > earlier).any():
            return None
        bad = self.rounding.exceeds(after.gains, earlier, after.magnitude)
        if not bad.any():
            return None
        at, row, _ = place = tuple(np.argwhere(bad)[0].tolist())
        gains = float(earlier[place]), float(after.gains[place])
        return Violation(before.answers[at], added[at], int(after.items[at, row]), place[2], *gains)

    def states(self, items: Sequence[int], size: int) -> Iterator[Answers]:
        for chosen in combinations(items, size):
            for outcomes in product(range(self.outcomes), repeat=size):
                answers = tuple(zip(chosen, outcomes, strict=True))
                if self.possible(answers):
                    yield answers

    def by_size(self, items: Sequence[int], limit: float = math.inf) -> Violation | None:
        """Try all states on these items, smallest first, while a size fits `limit` gains."""
        smaller = None
        for size in range(len(items)):
            limit -= math.comb(len(items), size) * self.outcomes**size * (len(items) - size)
            if limit < 0:
                break
            views = []
            for view in self.views_of_size(items, size):
                if not self.growth and (found := self.negative(view)):
                    return found
                if smaller and (found := self.grown(*smaller.steps_to(view))):
                    return found
                views.append(view)
            smaller = _Level(views) if self.growth and views else None
        return None

    def views_of_size(self, items: Sequence[int], size: int) -> Iterator[View]:
        """The gains of all other items in every state of this size, in batches."""
        states, everything = self.states(items, size), np.array(items, dtype=np.intp)
        while batch := list(islice(states, STATES_A_BATCH)):
            is_open = (_items(batch)[..., None] != everything).all(axis=1)
            rest = everything[is_open.nonzero()[1]].reshape(len(batch), -1)
            yield self.views(batch, rest, map(self.function.state_of, batch))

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
        if not (found := self.grown(before, after, after.answers[0][-1:])):
            return None
        (earlier,), (later,) = before.answers, after.answers
        item, state = np.array([found.item]), self.function.state_of(earlier)
        view = self.view(earlier, item, state)
        for count, added in enumerate(later[len(earlier) :], len(earlier) + 1):
            state.observe(*added)
            before, view = view, self.view(later[:count], item, state)
            if found := self.grown(before, view, [added]):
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
        return self.grown(view, self.view((*answers, added), item), [added])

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


class _Level:
    """The views of all states of one size."""

    def __init__(self, views: list[View]) -> None:
        answers = [each for view in views for each in view.answers]
        arrays = zip(*(view[1:] for view in views), strict=True)
        self.view = View(answers, *map(np.concatenate, arrays))
        self.places = {each: at for at, each in enumerate(answers)}

    def steps_to(self, larger: View) -> tuple[View, View, list[tuple[int, int]]]:
        """Every pair of one of these states and a larger one, and the answer between them."""
        starts, ends, added = [], [], []
        for end, answers in enumerate(larger.answers):
            for at in reversed(range(len(answers))):
                if (start := self.places.get(answers[:at] + answers[at + 1 :])) is not None:
                    starts.append(start)
                    ends.append(end)
                    added.append(answers[at])
        return self.view.take(starts), larger.take(ends), added


def _items(states: Sequence[Sequence[tuple[int, int]]]) -> np.ndarray:
    """The answered items, with a row for each state."""
    return np.array([[item for item, _ in answers] for answers in states], dtype=np.intp)
