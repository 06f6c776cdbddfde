"""Questions from models that are refitted, in the background, as the marks change."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

import dpm
from bridge.pipeline import Pipeline
from bridge.review.marks import Marks, Proposal
from bridge.review.photos import PhotoList
from bridge.review.questions.base import Questions
from bridge.review.questions.pool import Pool, ProposalRows, search
from bridge.review.teacher import Course, Teacher
from dpm.boxes import Floats

# Someone who waits gets a question at least this likely, if more work may find one. The bar
# falls to half after so many more images, so that a rare object does not hold everything up.
_PROMISING, _HALVING = 0.6, 60
# Someone who does not wait gets any question this likely, once a few images have been searched.
_WORTH_ASKING, _FEW = 0.05, 12
# Images are searched in order of the best chance that they are thought to hold. One that was
# never searched counts as this; one below `_SOON` can wait until nothing else is to be done.
_UNSEEN, _SOON = 0.25, 0.1
# So many of the images that were last looked at come first, until the next question is wanted.
_IN_VIEW = 64
# So many images pass through the network while the first boxes are drawn, after so many seconds.
_WARMED, _HEAD_START = 200, 1.5
# For how many seconds the marks must rest before a small change is worth a refit.
_REST = 2.0

_Task = Callable[[], None]


class LiveQuestions(Questions):
    """One thread fits and searches. An image's proposals stand until newer ones replace them.

    Args:
        given: A detector whose proposals join those of the fitted models.
        names: The review's label for each of that detector's that is of interest.
        teacher: Fits the models. With None there are only the given proposals.
        background: With False there is no thread, and whoever waits does the work.
    """

    def __init__(
        self,
        photos: PhotoList,
        labels: Sequence[str],
        given: Pipeline | None = None,
        names: Mapping[str, str] | None = None,
        teacher: Teacher | None = None,
        quota: float | None = None,
        *,
        background: bool = True,
    ) -> None:
        self.failures = {}
        self.courses = [Course(teacher, label) for label in labels] if teacher else []
        self.first_boxes = teacher.first_boxes if teacher and not given else 0
        self._photos, self._labels, self._teacher, self._quota = photos, labels, teacher, quota
        self._given, self._names = given, names or {}
        self._from_given: dict[int, ProposalRows] = {}
        self._own: Pipeline | None = None
        self._pool = Pool(photos, labels, taught=teacher is not None and not given)
        self._marks, self._heard_at = Marks(), 0.0
        self._finished = np.zeros(len(photos), bool)
        self._generation = 0  # of the models
        self._searched_by = np.full(len(photos), -1)
        self._warmed = self._searches = self._thorough = 0
        self._searches_at_fit = 0
        self._watched = False
        self._in_view: deque[int] = deque(maxlen=_IN_VIEW)
        self._running, self._background = True, background
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def fitting(self) -> bool:
        return self._running and any(course.due() for course in self.courses)

    @property
    def scored(self) -> int:
        return len(self.in_play)

    @property
    def in_play(self) -> set[int]:
        return set(np.flatnonzero((self._searched_by >= 0) | self._finished).tolist()) | {
            *self.failures
        }

    def hear(self, marks: Marks) -> None:
        with self._changed:
            for index in marks.differences(self._marks):
                self._finished[index] = marks[index].finished.issuperset(self._labels)
            self._marks, self._heard_at = marks, time.monotonic()
            self._pool.hear(marks)
            for course in self.courses:
                course.hear(marks)
            self._changed.notify_all()
        if self._background and self._thread.ident is None and (self._given or self._teacher):
            self._thread.start()

    def drop(self, index: int, reason: str) -> None:
        with self._changed:
            self.failures[index] = reason
            self._pool.put(index, [])

    def next(self, *, wait: bool) -> Proposal | None:
        with self._changed:
            self._in_view.clear()
            if wait:
                start = self._searches
                self._wait(lambda: self._ready(self._searches - start) or not self._pressing())
                if not self._pool.best():  # before the end, use all that is known
                    self._finish_work(lambda: self._pool.best() > 0)
                self._check_models()
            else:
                self.catch_up(wait=False)
                begun = self._marks.answers or self._searches >= _FEW
                ripe = begun and self._pool.best() >= _WORTH_ASKING
                if self._pressing() and not (ripe or self._promising(0)):
                    return None
            return None if self._quota_met() else self._pool.choose()

    def likely(self, least: float, index: int | None = None) -> list[Proposal]:
        with self._changed:
            if index is not None:
                self._in_view.append(index)
            return self._pool.likely(least, index)

    def left(self) -> Floats:
        with self._changed:
            return self._pool.left()

    def exhausted(self) -> bool:
        with self._changed:
            idle = not self._running or self._job(thorough=True) is None
            return self._quota_met() or (idle and not self._pool.best())

    def catch_up(self, *, wait: bool) -> None:
        self._watched |= not wait

    def wait(self) -> None:
        with self._changed:
            self._finish_work(lambda: False)

    def close(self) -> None:
        with self._changed:
            self._running = False
            self._changed.notify_all()
        # A process that ends while a thread is inside the network aborts.
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join()

    def _wait(self, until: Callable[[], object]) -> None:
        while not (self._background or until()) and (job := self._job(thorough=self._thorough > 0)):
            job()
        self._changed.notify_all()
        self._changed.wait_for(lambda: not (self._running and self._background) or until())
        if self.fault:
            raise self.fault

    def _finish_work(self, enough: Callable[[], bool]) -> None:
        self._thorough += 1
        try:
            self._wait(lambda: enough() or self._job(thorough=True) is None)
        finally:
            self._thorough -= 1

    def _check_models(self) -> None:
        if self.failures and len(self.failures) == len(self._photos):
            raise dpm.InputError(self.failures[0])
        problems = [course.problem for course in self.courses if course.problem]
        if problems and not (self._own or self._given):
            raise dpm.InputError(problems[0])

    def _ready(self, searches: int) -> bool:
        """Whether to stop waiting. Without a thread, this is also the only time to catch up."""
        caught_up = self._background or (searches >= _FEW and not self.fitting)
        return caught_up and self._promising(searches)

    def _promising(self, searches: int) -> bool:
        return self._pool.best() >= _PROMISING / (1 + searches / _HALVING)

    def _pressing(self) -> bool:
        """Whether work is left that may well lead to a better question."""
        return self.fitting or (self._running and self._priorities().max(initial=0) >= _SOON)

    def _quota_met(self) -> bool:
        if self._quota is None or self.scored < len(self._photos):
            return False
        found = self._marks.count()
        return found > 0 and bool(found >= self._quota * (found + self._pool.left().sum()))

    def _priorities(self) -> Floats:
        """Above 0 for each image whose proposals are missing or out of date."""
        unseen = self._searched_by < 0
        if not (self._own or self._given):
            return np.zeros(len(unseen))
        # An early model misses much, so what it passed over comes up again as the models grow.
        age = self._generation - self._searched_by
        priorities = np.where(unseen, _UNSEEN, self._pool.best_by_image + 0.025 * age)
        priorities[[*self._in_view]] += 1
        priorities[[*self.failures]] = 0
        return priorities * (age > 0) * ~self._finished

    def _job(self, *, thorough: bool) -> _Task | None:
        """What should be done next. `thorough` spares no effort to be up to date."""
        priorities = self._priorities()
        stale = priorities.any()
        rested = self._background and not stale and time.monotonic() - self._heard_at >= _REST
        for course in self.courses:
            if course.due() or (course.behind() and (thorough or rested)):
                return partial(self._fit, course, self._marks)
        if self._watched and not thorough and (not stale or self._searches_at_fit >= 4 * _FEW):
            for course in self.courses:
                if course.untested:
                    return course.test
        if stale:
            return partial(self._try_search, int(priorities.argmax()))
        warming = self._teacher and self._teacher.backbone and not (self._own or thorough)
        return self._warm if warming and self._warmed < min(_WARMED, len(self._photos)) else None

    def _work(self) -> None:
        try:
            while self._running:
                with self._changed:
                    self._changed.notify_all()
                    if (job := self._job(thorough=self._thorough > 0)) is None:
                        behind = any(course.behind() for course in self.courses)
                        if self._running:
                            self._changed.wait(_REST if behind else None)
                        continue
                job()
        except BaseException as fault:
            with self._changed:
                self.fault, self._running = fault, False
                self._changed.notify_all()

    def _fit(self, course: Course, marks: Marks) -> None:
        outcome = course.fit(marks)
        with self._changed:
            course.adopt(outcome)
            models = [each.model for each in self.courses if each.model]
            self._own = Pipeline(models, threads=course.teacher.threads) if models else None
            self._generation += 1
            if not models:  # every box was taken back, and so are the proposals that they taught
                for index in np.flatnonzero(self._searched_by >= 0).tolist():
                    self._pool.put(
                        index, [self._from_given[index]] if index in self._from_given else []
                    )
            self._searches_at_fit = 0

    def _try_search(self, index: int) -> None:
        try:
            self._search(index)
        except dpm.InputError as error:
            if not self._searches:  # then the detector is at fault, rather than this image
                raise
            self.drop(index, f"{self._photos.file(index)}: {error}")

    def _search(self, index: int) -> None:
        found = []
        if (pixels := self._load(index)) is not None:
            image = self._photos.source(index)
            if self._given and index not in self._from_given:
                self._from_given[index] = search(self._given, image, pixels, self._numbers())
            found += [self._from_given[index]] if self._given else []
            numbers = {label: number for number, label in enumerate(self._labels)}
            found += [search(self._own, image, pixels, numbers)] if self._own else []
        with self._changed:
            self._pool.put(index, found)
            self._searched_by[index] = self._generation
            self._searches += 1
            self._searches_at_fit += 1

    def _warm(self) -> None:
        assert self._teacher
        assert self._teacher.backbone
        if not self._warmed:  # loading the network would hold up the page's first photo
            with self._changed:
                self._changed.wait_for(lambda: self._pressing() or not self._running, _HEAD_START)
        if self._running and (pixels := self._load(self._warmed)) is not None:
            self._teacher.backbone.describe(pixels)
        self._warmed += 1

    def _numbers(self) -> dict[str, int]:
        return {theirs: self._labels.index(ours) for theirs, ours in self._names.items()}

    def _load(self, index: int) -> Any:
        try:
            return self._photos.load(index)
        except dpm.InputError as error:
            self.drop(index, str(error))
            return None
