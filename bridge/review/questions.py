"""The one loop: what was found comes into play, and a policy chooses among it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

import numpy as np

import dpm
from bridge.review.annotations import Annotations, Proposal
from bridge.review.policies.base import BoxQuestion, Shortlist
from bridge.review.proposer import Proposer
from bridge.review.searches import Result, Searches
from dpm.boxes import Floats
from dpm.errors import warn

# Images come into play on a schedule, so that questions start early and do not depend on timing.
_FIRST_IMAGES, _IMAGES_PER_ANSWER = 16, 3
# Refits outdate the searches, so each question then takes this many of its own.
_FEW = 12
# Someone who waits gets a question at least this likely, if more work may find one. The bar
# falls to half after so many more images, so that a rare object does not hold everything up.
_PROMISING, _HALVING = 0.6, 60
# Someone who does not wait gets a first question this likely, once a few images have been searched.
_WORTH_ASKING = 0.05


class Questions:
    """Holds a policy's state for each label, and feeds it with searches and with annotations.

    Attributes:
        failures: Why an image could not be read, by its index.
    """

    def __init__(
        self,
        proposer: Proposer,
        labels: Sequence[str],
        budget: int | None,
        workers: int = 1,
        quota: float | None = None,
        lazy: bool = True,
    ) -> None:
        self.failures: dict[int, str] = {}
        self.searches = Searches(proposer, labels, workers)
        self.first_boxes = proposer.first_boxes
        self._photos, self._policy = proposer.photos, proposer.policy
        self._budget, self._quota = budget, quota
        self._states = {label: self._policy.start(quota, lazy) for label in labels}
        self._annotations = Annotations()
        self._admitted = np.zeros(len(self._photos), bool)
        # Nobody waits for a refit in the background, so such a review cannot repeat exactly.
        self._scheduled = not (proposer.teacher and workers)

    @property
    def in_play(self) -> np.ndarray:
        """Which images the questions are chosen from, or need no questions."""
        return self._admitted | self.searches.closed

    @property
    def scored(self) -> int:
        """How many images have been looked at, or need not be."""
        return int((self.searches.searched | self.searches.closed).sum())

    def hear(self, annotations: Annotations) -> None:
        """Take note of the annotations as they now are."""
        for index in annotations.differences(self._annotations):
            finished = annotations[index].finished.issuperset(self._states)
            self.searches.closed[index] = finished or index in self.failures
        self._annotations = annotations
        for label, state in self._states.items():
            state.hear(annotations, label)
        self._note_best()
        self.searches.hear(annotations)

    def drop(self, index: int, reason: str) -> None:
        """Ask no more about an image, and count it among the failures."""
        self.failures[index], self.searches.closed[index] = reason, True
        for state in self._states.values():
            state.remove([index])

    def readable(self, index: int) -> bool:
        """Whether an image can still be used. If its file says otherwise, it is dropped."""
        if index not in self.failures and (problem := self._photos.problem(index)):
            self.drop(index, problem)
        return index not in self.failures

    def next(self, *, wait: bool) -> Proposal | None:
        """The best question. Without `wait`, None may also mean that there is none yet."""
        self.searches.in_view.clear()
        if wait:
            self.catch_up()
            self._wait_for_a_good_one()
        elif self.searches.pressing() and not self._annotations.answers:
            # Only the first question is held back: during a refit, a better one is seconds away.
            bar = _WORTH_ASKING if self._admitted.sum() >= _FEW else _PROMISING
            if self._best() < bar:
                return None
        return self._choose()

    def likely(self, least: float, index: int | None = None) -> list[Proposal]:
        """Open proposals with at least this probability, best first: of one image, or of all."""
        if index is not None:
            self.searches.in_view.append(index)
        self._admit_unscheduled()
        listed = (
            self._proposal(label, question)
            for label, state in self._states.items()
            for question in state.likely(least, index)
        )
        return sorted(listed, key=attrgetter("probability"), reverse=True)

    def awaits(self, index: int) -> bool:
        """Whether an image's first proposals, or those after its latest edit, are to come."""
        return not self.in_play[index] or self.searches.counting(index)

    def left(self) -> Floats:
        """For each image index, how many more objects further questions are expected to find."""
        self._admit_unscheduled()
        return np.sum([state.left(len(self._photos)) for state in self._states.values()], axis=0)

    def exhausted(self) -> bool:
        """Whether there is no question, and none will come unless the annotations change."""
        return self._quota_met() or (self.searches.exhausted() and self._choose() is None)

    def catch_up(self) -> None:
        """Wait for the images that are due, and bring them into play."""
        if not self._scheduled:
            self._admit_unscheduled()
        elif self.searches.models:
            self._admit(self.searches.take(_FEW))
        elif (missing := self._due() - int(self._admitted.sum())) > 0:
            self._admit(self.searches.take(missing))

    def admit_ready(self) -> None:
        """Bring into play what has been found so far, for someone who does not wait."""
        # If each admission rebuilds the objective, images come in doubling batches.
        enough = not self._policy.needs_responses or self.searches.ready() >= self._admitted.sum()
        if enough or not self.searches.unfinished():
            self._admit(self.searches.take())

    def wait(self) -> None:
        """Return once the models are up to date, and every image is in play."""
        while not self.searches.exhausted():
            self._admit(self.searches.take(len(self._photos), thorough=True))
        self._admit(self.searches.take(0))  # which raises any fault

    def _due(self) -> int:
        # With a budget, every image is in play once a quarter of it is spent.
        total = len(self._photos)
        step = max(_IMAGES_PER_ANSWER, 4 * total // (self._budget or math.inf))
        due = int(_FIRST_IMAGES + step * len(self._annotations.answers))
        return total if self._policy.needs_responses else due

    def _wait_for_a_good_one(self) -> None:
        searches, more = self.searches, 0
        while self._best() < _PROMISING / (1 + more / _HALVING) and searches.pressing():
            more += (batch := max(_IMAGES_PER_ANSWER, int(self._admitted.sum()) // 50))
            self._admit(searches.take(batch))
        while not (self._best() or searches.exhausted()):  # before the end, use all that is known
            self._admit(searches.take(_IMAGES_PER_ANSWER, thorough=True))
        if searches.fault:
            raise searches.fault
        if self.failures and len(self.failures) == len(self._photos):
            raise dpm.InputError(self.failures[0])
        problems = [taught.problem for taught in searches.models.values() if taught.problem]
        if problems and self.first_boxes and not any(t.model for t in searches.models.values()):
            raise dpm.InputError(problems[0])

    def _admit_unscheduled(self) -> None:
        if not self._scheduled:
            self.admit_ready()

    def _admit(self, results: Iterable[Result]) -> None:
        fresh: dict[int, Mapping[str, Shortlist]] = {}
        failures: dict[int, str] = {}
        for index, found in results:
            if isinstance(found, str):
                failures[index] = found
            elif not isinstance(found, dpm.InputError):
                fresh[index] = found
            elif fresh or any(i not in self.failures for i in np.flatnonzero(self._admitted)):
                failures[index] = f"{self._photos.file(index)}: {found}"
            else:  # it fails on its first image, so the detector is at fault
                self.searches.fail(found)
                return
        if not (fresh or failures):
            return
        incomplete = not self.in_play.all()
        self._admitted[[*fresh, *failures]] = True
        for label, state in self._states.items():
            state.remove(fresh)
            if own := {index: each[label] for index, each in fresh.items() if label in each}:
                state.add(own)
            if incomplete and self.in_play.all():
                state.complete()
        self._note_best()
        for index, reason in failures.items():
            self.drop(index, reason)
        if len(self.failures) < len(self._photos):
            for reason in failures.values():
                warn(f"left out of the review: {reason}")

    def _note_best(self) -> None:
        if self.searches.models:
            best = np.zeros(len(self._photos))
            for state in self._states.values():
                np.maximum.at(best, state.image_of, state.open_probabilities())
            self.searches.best = best

    def _best(self) -> float:
        return max(state.open_probabilities().max(initial=0) for state in self._states.values())

    def _quota_met(self) -> bool:
        if self._quota is None or self._policy.needs_responses or not self.in_play.all():
            return False
        found, left = self._annotations.count(), float(self.left().sum())
        return found > 0 and found >= self._quota * (found + left)

    def _choose(self) -> Proposal | None:
        states = sorted(self._states.items(), key=lambda pair: -pair[1].urgency())
        for label, state in [] if self._quota_met() else states:
            if question := state.choose():
                return self._proposal(label, question)
        return None

    def _proposal(self, label: str, question: BoxQuestion) -> Proposal:
        index, xyxy, probability = question
        size = self._states[label].shortlists[index].size
        return Proposal(self._photos.given[index], xyxy, probability, index, size, label)
