"""When a review's images come into play: on a schedule, or as soon as they are scored."""

import math
import time
from typing import Any

from bridge.review.feed import Feed
from bridge.review.policies.base import PolicyState, Question, Shortlist
from dpm.errors import InputError, warn

# Images come into play on a schedule, so that questions start early and do not depend on timing.
_FIRST_IMAGES, _IMAGES_PER_ANSWER = 16, 3
# A question less promising than this waits for the images that are still to be scored.
_WORTH_ASKING_EARLY = 0.3
# How many seconds `ready_question` holds such a question back at the start.
_PATIENCE = 1.0


class Intake:
    """Passes the shortlists of a feed of `total` images on to a policy's state.

    Attributes:
        admitted: how many images, from the first on, are in play.
        failures: why one of those could not be read, by its index.
    """

    def __init__(
        self, feed: Feed[Shortlist], total: int, state: PolicyState[Any], *, grows_cheaply: bool
    ) -> None:
        self.admitted = 0
        self.failures: dict[int, str] = {}
        self._feed, self._total, self._state = feed, total, state
        self._grows_cheaply = grows_cheaply
        self._started = time.monotonic()

    def scheduled_question(self, asked: int, budget: int | None) -> Question | None:
        """The best question once the images that are due have been scored."""
        # With a budget, every image is in play once a quarter of it is spent.
        pace = max(_IMAGES_PER_ANSWER, 4 * self._total // (budget or math.inf))
        due = int(_FIRST_IMAGES + pace * asked) if self._grows_cheaply else self._total
        if self._worth_admitting(due):
            self.admit(due)
        while not self._promising(question := self._state.choose()):
            self.admit(self.admitted + max(_IMAGES_PER_ANSWER, self.admitted // 50))
        return question

    def ready_question(self) -> Question | None:
        """The best question among the images that are scored by now."""
        if self._worth_admitting(ready := self._feed.wait_for(0)):
            self.admit(ready)
        question = self._state.choose()
        impatient = time.monotonic() - self._started > _PATIENCE
        return question if impatient or self._promising(question) else None

    def admit(self, count: int) -> None:
        """Wait for the first `count` images, and bring them into play."""
        count = min(count, self._total)
        if count <= self.admitted:
            return
        self._feed.wait_for(count)
        results = dict(enumerate(self._feed.results[self.admitted : count], self.admitted))
        failures = {i: str(r) for i, r in results.items() if isinstance(r, InputError)}
        self.failures |= failures
        if len(self.failures) == self._total:
            raise InputError(self.failures[0])
        self._state.add({i: r for i, r in results.items() if i not in failures})
        self.admitted = count
        for reason in failures.values():
            warn(f"left out of the review: {reason}")

    def _worth_admitting(self, count: int) -> bool:
        """Each admission rebuilds the objective, so images come in growing batches."""
        growth = 1.005 if self._grows_cheaply else 2
        return count >= min(growth * self.admitted, self._total)

    def _promising(self, question: Question | None) -> bool:
        if self.admitted == self._total:
            return True
        return question is not None and question.chance >= _WORTH_ASKING_EARLY
