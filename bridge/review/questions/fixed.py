"""A policy's questions about the boxes of a detector that does not change."""

import math
import time
from collections.abc import Callable

from bridge.review.marks import Marks, Proposal
from bridge.review.photos import PhotoList
from bridge.review.policies.base import BoxAnswer, BoxQuestion, Policy, Shortlist
from bridge.review.questions.base import Questions
from bridge.review.questions.feed import Feed
from dpm.boxes import Floats
from dpm.errors import InputError, warn

# Images come into play on a schedule, so that questions start early and do not depend on timing.
_FIRST_IMAGES, _IMAGES_PER_ANSWER = 16, 3
# A question less promising than this waits for the images that are still to be scored.
_WORTH_ASKING_EARLY = 0.3
# For how many seconds such a question is held back at the start, if nobody wants to wait.
_PATIENCE = 1.0


class FixedQuestions(Questions):
    """Passes each image's shortlist, and the marks of one label, on to a policy's state.

    Args:
        shortlist_of: Scores the image with an index. It runs on `workers` threads.
    """

    def __init__(
        self,
        photos: PhotoList,
        label: str,
        shortlist_of: Callable[[int], Shortlist],
        policy: Policy,
        *,
        budget: int | None = None,
        quota: float | None = None,
        lazy: bool = True,
        workers: int | None = None,
    ) -> None:
        self.failures = {}
        self._photos, self._label, self._budget = photos, label, budget
        self._state, self._grows_cheaply = policy.start(quota, lazy), policy.grows_cheaply
        self._marks = Marks()
        self._admitted, self._total = 0, len(photos)
        self._heard_out_of_order = False
        self._started = time.monotonic()
        self._feed = Feed(shortlist_of, range(self._total), workers)

    @property
    def scored(self) -> int:
        return len(self._feed.results)

    @property
    def in_play(self) -> range:
        return range(self._admitted)

    def hear(self, marks: Marks) -> None:
        # Marks only ever grow or shrink at their end.
        before, self._marks = self._marks, marks
        for change in before.changes[len(marks.changes) :]:
            for _ in (box for box, _ in change.verdicts() if box.label == self._label):
                self._state.withdraw()
        for change in marks.changes[len(before.changes) :]:
            for box, verdict in change.verdicts():
                if box.label == self._label:
                    self._state.tell(BoxAnswer.of(change.image, box.xyxy, verdict))
        for index in marks.differences(before):
            self._bar(index)

    def drop(self, index: int, reason: str) -> None:
        self.failures[index] = reason
        self._bar(index)

    def next(self, *, wait: bool) -> Proposal | None:
        self.catch_up(wait=wait)
        while not self._promising(question := self._state.choose()):
            if wait:
                self._admit(self._admitted + max(_IMAGES_PER_ANSWER, self._admitted // 50))
            elif time.monotonic() - self._started > _PATIENCE:
                break
            else:
                return None
        return question and self._proposal(question)

    def likely(self, least: float, index: int | None = None) -> list[Proposal]:
        return list(map(self._proposal, self._state.likely(least, index)))

    def left(self) -> Floats:
        return self._state.left()

    def exhausted(self) -> bool:
        return self._admitted == self._total and self._state.choose() is None

    def catch_up(self, *, wait: bool) -> None:
        due = self._due() if wait else self._feed.wait_for(0)
        # Each admission rebuilds the objective, so images come in growing batches.
        if due >= min((1.005 if self._grows_cheaply else 2) * self._admitted, self._total):
            self._admit(due)

    def wait(self) -> None:
        self._admit(self._total)

    def close(self) -> None:
        self._feed.stop()

    def _due(self) -> int:
        # With a budget, every image is in play once a quarter of it is spent.
        pace = max(_IMAGES_PER_ANSWER, 4 * self._total // (self._budget or math.inf))
        due = _FIRST_IMAGES + pace * len(self._marks.answers)
        return int(due) if self._grows_cheaply else self._total

    def _admit(self, count: int) -> None:
        """Wait for the first `count` images, and bring them into play."""
        count = min(count, self._total)
        if count <= self._admitted:
            return
        self._feed.wait_for(count)
        results = dict(enumerate(self._feed.results[self._admitted : count], self._admitted))
        failures = {i: str(r) for i, r in results.items() if isinstance(r, InputError)}
        self.failures |= failures
        if len(self.failures) == self._total:
            raise InputError(self.failures[0])
        self._state.add({i: r for i, r in results.items() if not isinstance(r, InputError)})
        self._admitted = count
        for index in results.keys() & self._marks.photos.keys():
            self._bar(index)
        self._heard_out_of_order |= any(a.image >= count for a in self._state.answers)
        if count == self._total and self._heard_out_of_order:
            self._state.hear_again()  # so that a resumed review ends up where the first one was
        for reason in failures.values():
            warn(f"left out of the review: {reason}")

    def _bar(self, index: int) -> None:
        if shortlist := self._state.shortlists.get(index):
            settled = self._marks[index].settled_by_hand(self._label, shortlist.xyxy)
            self._state.bar(index, settled | (index in self.failures))

    def _promising(self, question: BoxQuestion | None) -> bool:
        if self._admitted == self._total:
            return True
        return question is not None and question.chance >= _WORTH_ASKING_EARLY

    def _proposal(self, question: BoxQuestion) -> Proposal:
        index, xyxy, chance = question
        size = self._state.shortlists[index].size
        return Proposal(self._photos.given[index], xyxy, chance, index, size, self._label)
