"""The work behind the questions: refitting the taught models, and searching the images."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

import numpy as np

import dpm
from bridge.pipeline import Pipeline
from bridge.review.annotations import Annotations, PhotoAnnotations
from bridge.review.proposer import Found, Proposer
from bridge.review.teacher import FIRST_BOXES, TaughtModel, Teacher
from dpm.boxes import Floats

# Images are searched in order of the best probability that they are thought to hold. One that was
# never searched counts as `_UNSEEN`; one below `_SOON` can wait until nothing else is to be done.
# An early model misses much, so each refit since an image's search adds `_AGEING`.
_UNSEEN, _SOON, _AGEING = 0.25, 0.1, 0.025
# So many of the images that were last looked at come first, until the next question is wanted.
_IN_VIEW = 64
# So many images pass through the network while the first boxes are drawn, after so many seconds.
_WARMED, _HEAD_START = 200, 1.5
# So many searches with a new model come before its test, which nobody waits for.
_BEFORE_A_TEST = 48

Result = tuple[int, Found | dpm.InputError]


@dataclass
class _Started:
    index: int
    found: Found | dpm.InputError | None = None


class Searches:
    """Searches each image, and again after each refit. A fixed model is never refitted.

    Results wait in the order in which their searches began, until they are taken.

    Args:
        workers: The threads that do the work. With 0, whoever waits does it.

    Attributes:
        best: The probability of each image's best open proposal. The taker keeps it up to date.
        closed: Which images need no search, being finished or unreadable.
        models: What has been learned of each label, if there is a teacher.
        watched: Whether a page shows the models' quality, so that it is worth testing.
        fault: What ended the work, if anything did.
    """

    def __init__(self, proposer: Proposer, labels: Sequence[str], workers: int) -> None:
        self._proposer, self._teacher, images = proposer, proposer.teacher, len(proposer.photos)
        self.best = np.zeros(images)
        self.closed, self.searched = np.zeros((2, images), bool)
        self.models = {label: TaughtModel(label) for label in labels if self._teacher}
        self.in_view: deque[int] = deque(maxlen=_IN_VIEW)
        self.watched = False
        self.fault: BaseException | None = None
        self._taught: Pipeline | None = None
        self._annotations = Annotations()
        self._due: list[str] = []
        self._behind: list[str] = []
        self._shown = 0 if images == 1 else None
        self._counted: dict[int, PhotoAnnotations | None] = {}  # what each search counted by
        self._refits = self._since_refit = self._warmed = 0
        self._searched_at = np.full(images, -1)  # the number of refits by then
        self._started: deque[_Started] = deque()
        self._running, self._thorough = True, False
        self._changed = threading.Condition()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]

    @property
    def fitting(self) -> bool:
        """Whether a refit is due or under way."""
        return self._running and bool(self._due)

    def hear(self, annotations: Annotations) -> None:
        with self._changed:
            self._annotations = annotations
            self._plan_refits()
            self._changed.notify_all()
        for thread in self._threads:
            if thread.ident is None:
                thread.start()

    def show(self, index: int | None) -> None:
        """Say which image is in full view. Only that one is counted, since it takes seconds."""
        with self._changed:
            self._shown = 0 if len(self.best) == 1 else index
            self._changed.notify_all()

    def take(self, count: int | None = None, *, thorough: bool = False) -> list[Result]:
        """The results that are ready; or the next `count`, waiting while more can come.

        If `thorough`, even a small change is worth a refit first.
        """
        with self._changed:
            if count is not None:
                self._thorough = thorough
                self._wait(lambda: self.ready(count) == count or not self.unfinished())
                self._thorough = False
            taken = [self._started.popleft() for _ in range(self.ready(count))]
        return [(each.index, each.found) for each in taken if each.found is not None]

    def ready(self, most: int | None = None) -> int:
        """How many results can be taken at once."""
        with self._changed:
            done = takewhile(lambda each: each.found is not None, islice(self._started, most))
            return sum(1 for _ in done)

    def counting(self, index: int) -> bool:
        """Whether the latest edit of an image is still to change its proposals."""
        with self._changed:
            waiting = self._counted.get(index) and any(s.index == index for s in self._started)
            return self._running and bool(waiting or self._to_count() == index)

    def unfinished(self, least: float = 0) -> bool:
        """Whether work is left that may lead to a question of more than this probability."""
        with self._changed:
            refits = self._behind if self._thorough else self._due
            under_way = any(each.found is None for each in self._started)
            waiting = self._priorities().max(initial=0) > least
            return self._running and bool(refits or under_way or waiting)

    def pressing(self) -> bool:
        """Whether results are to come that may well give a better question."""
        return self.unfinished(_SOON) or bool(self._started)

    def exhausted(self) -> bool:
        """Whether no result will come unless the annotations change."""
        with self._changed:
            return not self._running or not (self._behind or self.unfinished() or self._started)

    def fail(self, fault: BaseException | None) -> None:
        """End the work. Whoever waits for it gets the `fault`."""
        with self._changed:
            self.fault, self._running = self.fault or fault, False
            self._started.clear()
            self._changed.notify_all()

    def close(self) -> None:
        self.fail(None)
        # A process that ends while a thread is inside the network aborts.
        for thread in self._threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join()

    def _wait(self, until: Callable[[], bool]) -> None:
        while not (self._threads or until()) and (job := self._job()):
            job()
        self._changed.notify_all()
        self._changed.wait_for(lambda: not (self._running and self._threads) or until())
        if self.fault:
            raise self.fault

    def _priorities(self) -> Floats:
        """Above 0 for each image whose proposals are missing or out of date."""
        age = self._refits - self._searched_at
        unseen = self._searched_at < 0
        priorities = np.where(unseen, _UNSEEN, self.best + _AGEING * age)
        priorities[[*self.in_view]] += 1
        priorities *= (age > 0) & (~unseen | bool(self._taught or not self._proposer.first_boxes))
        if self._shown is not None and self._counted.get(self._shown):
            priorities[self._shown] = 0  # a refit changes no count
        if (index := self._to_count()) is not None:
            priorities[index] = np.inf
        return np.where(self.closed, 0, priorities)

    def _examples(self, index: int) -> PhotoAnnotations | None:
        """An image's annotations, if they should make its proposals."""
        said = self._annotations[index]
        enough = self._teacher and self._teacher.counted(said)
        return said if enough and index == self._shown else None

    def _to_count(self) -> int | None:
        """The image on show, if its proposals do not yet follow its boxes."""
        if (index := self._shown) is None or self.closed[index]:
            return None
        return None if self._examples(index) is self._counted.get(index) else index

    def _plan_refits(self) -> None:
        if not (teacher := self._teacher):
            return
        now, urgency = self._annotations, {}
        for label, taught in self.models.items():
            # The page asks nothing before the first boxes, and a lone photo is only counted.
            early = self.watched and not taught.model and now.count(label) < FIRST_BOXES
            if not (early or (len(self.best) == 1 and label in teacher.counted(now[0]))):
                urgency[label] = taught.urgency(now, teacher.first_boxes)
        self._due, self._behind = ([x for x in urgency if urgency[x] >= n] for n in (2, 1))

    def _job(self) -> Callable[[], None] | None:
        """What should be done next. The caller holds the lock, and must do it."""
        priorities = self._priorities()
        stale = priorities.any()
        if (teacher := self._teacher) and self._to_count() is None:
            idle = self._threads and not stale
            if labels := self._due or (self._behind if self._thorough or idle else []):
                return partial(self._refit, teacher, self.models[labels[0]], self._annotations)
            untested = [taught for taught in self.models.values() if taught.untested]
            if self.watched and untested and (idle or self._since_refit >= _BEFORE_A_TEST):
                return partial(untested[0].test, teacher)
            if not (stale or self._taught) and self._warmed < min(_WARMED, len(priorities)):
                return partial(self._warm, teacher)
        return self._start(int(priorities.argmax())) if stale else None

    def _start(self, index: int) -> Callable[[], None]:
        self._started.append(started := _Started(index))
        self._searched_at[index], self._counted[index] = self._refits, self._examples(index)
        return partial(self._try_search, started, self._counted[index] or PhotoAnnotations())

    def _work(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.notify_all()
                    job = self._changed.wait_for(lambda: not self._running or self._job())
                if not callable(job):
                    return
                job()
        except BaseException as fault:
            self.fail(fault)

    def _refit(self, teacher: Teacher, old: TaughtModel, annotations: Annotations) -> None:
        new = old.refitted(teacher, annotations)
        with self._changed:
            self.models[new.label] = new
            fitted = [taught.model for taught in self.models.values() if taught.model]
            self._taught = Pipeline(fitted, threads=teacher.threads) if fitted else None
            self._refits, self._since_refit = self._refits + 1, 0
            self._plan_refits()

    def _try_search(self, started: _Started, said: PhotoAnnotations) -> None:
        found: Found | dpm.InputError
        try:
            found = self._proposer(started.index, self._taught, said)
        except dpm.InputError as error:
            found = dpm.InputError(str(error))  # without the traceback, which holds the pixels
        with self._changed:
            started.found, self.searched[started.index] = found, True
            self._since_refit += 1

    def _warm(self, teacher: Teacher) -> None:
        if not self._warmed:  # loading the network would hold up the page's first photo
            with self._changed:
                self._changed.wait_for(lambda: self.unfinished() or not self._running, _HEAD_START)
        if self._running:
            teacher.warm(self._warmed)
        self._warmed += 1
