"""The work behind the questions: refitting the taught models, and searching the images."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

import numpy as np

import dpm
from bridge.pipeline import Pipeline
from bridge.review.annotations import Annotations
from bridge.review.proposer import Found
from bridge.review.teacher import TaughtModel, Teacher
from dpm.boxes import Floats

# Images are searched in order of the best probability that they are thought to hold. One that was
# never searched counts as `_UNSEEN`; one below `_SOON` can wait until nothing else is to be done.
# An early model misses much, so each refit since an image's search adds `_AGEING`.
_UNSEEN, _SOON, _AGEING = 0.25, 0.1, 0.025
# So many of the images that were last looked at come first, until the next question is wanted.
_IN_VIEW = 64
# So many images pass through the network while the first boxes are drawn, after so many seconds.
_WARMED, _HEAD_START = 200, 1.5
# For how many seconds the annotations must rest before a small change is worth a refit.
_REST = 2.0
# So many searches with a new model come before its test, which nobody waits for.
_BEFORE_A_TEST = 48

Search = Callable[[int, Pipeline | None], Found]
"""What is found in the image with an index, by the given detector and by the taught one."""


@dataclass
class _Started:
    index: int
    found: Found | dpm.InputError | None = None


class Searches:
    """Searches each image, and again after each refit. A fixed model is never refitted.

    Results wait in the order in which their searches began, until they are taken.

    Args:
        given: Whether `search` finds anything without a taught model.
        workers: The threads that do the work. With 0, whoever waits does it.

    Attributes:
        best: The probability of each image's best open proposal. The taker keeps it up to date.
        closed: Which images need no search, being finished or unreadable.
        watched: Whether a page shows the models' quality, so that it is worth testing.
        fault: What ended the work, if anything did.
    """

    def __init__(
        self,
        images: int,
        search: Search,
        models: Sequence[TaughtModel],
        *,
        given: bool,
        workers: int,
    ) -> None:
        self.best, self.closed = np.zeros(images), np.zeros(images, bool)
        self.searched = np.zeros(images, bool)
        self.in_view: deque[int] = deque(maxlen=_IN_VIEW)
        self.watched = False
        self.fault: BaseException | None = None
        self._search, self._models, self._given = search, models, given
        self._taught: Pipeline | None = None
        self._annotations, self._heard_at = Annotations(), 0.0
        self._refits = self._since_refit = self._warmed = self._thorough = 0
        self._searched_at = np.full(images, -1)  # the number of refits by then
        self._started: deque[_Started] = deque()
        self._running = True
        self._changed = threading.Condition()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]

    @property
    def fitting(self) -> bool:
        """Whether a refit is due or under way."""
        return self._running and any(model.due() for model in self._models)

    def hear(self, annotations: Annotations) -> None:
        with self._changed:
            self._annotations, self._heard_at = annotations, time.monotonic()
            for model in self._models:
                model.hear(annotations)
            self._changed.notify_all()
        for thread in self._threads:
            if thread.ident is None:
                thread.start()

    def take(self, count: int | None = None) -> list[tuple[int, Found | dpm.InputError]]:
        """The results that are ready; or the next `count`, waiting while more can come."""
        with self._changed:
            if count is not None:
                self._wait(lambda: self.ready(count) == count or not self.unfinished())
            taken = [self._started.popleft() for _ in range(self.ready(count))]
        return [(each.index, each.found) for each in taken if each.found is not None]

    def ready(self, most: int | None = None) -> int:
        """How many results can be taken at once."""
        with self._changed:
            done = takewhile(lambda each: each.found is not None, islice(self._started, most))
            return sum(1 for _ in done)

    def unfinished(self, least: float = 0) -> bool:
        """Whether work is left that may lead to a question of more than this probability."""
        with self._changed:
            behind = self._thorough and any(model.behind() for model in self._models)
            under_way = any(each.found is None for each in self._started)
            waiting = self._priorities().max(initial=0) > least
            return self._running and bool(self.fitting or behind or under_way or waiting)

    def pressing(self) -> bool:
        """Whether results are to come that may well give a better question."""
        return self.unfinished(_SOON) or bool(self._started)

    def exhausted(self) -> bool:
        """Whether no result will come unless the annotations change."""
        behind = self._running and any(model.behind() for model in self._models)
        return not (behind or self.unfinished() or self._started)

    def take_thoroughly(self, count: int) -> list[tuple[int, Found | dpm.InputError]]:
        """`take`, with a refit even for a small change."""
        self._thorough += 1
        try:
            return self.take(count)
        finally:
            self._thorough -= 1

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
        searchable = ~unseen | bool(self._given or self._taught)
        return priorities * ((age > 0) & searchable & ~self.closed)

    def _job(self) -> Callable[[], None] | None:
        """What should be done next. The caller holds the lock, and must do it."""
        priorities = self._priorities()
        stale = priorities.any()
        rested = self._threads and not stale and time.monotonic() - self._heard_at >= _REST
        for model in self._models:
            if model.due() or (model.behind() and (self._thorough or rested)):
                return partial(self._refit, model, self._annotations)
        if (
            self.watched
            and not self._thorough
            and (not stale or self._since_refit >= _BEFORE_A_TEST)
        ):
            for model in self._models:
                if model.untested:
                    return model.test
        if stale:
            self._started.append(started := _Started(int(priorities.argmax())))
            self._searched_at[started.index] = self._refits
            return partial(self._try_search, started)
        if self._models and not self._taught and self._warmed < min(_WARMED, len(priorities)):
            return partial(self._warm, self._models[0].teacher)
        return None

    def _work(self) -> None:
        try:
            while self._running:
                with self._changed:
                    self._changed.notify_all()
                    if (job := self._job()) is None:
                        behind = any(model.behind() for model in self._models)
                        if self._running:
                            self._changed.wait(_REST if behind else None)
                        continue
                job()
        except BaseException as fault:
            self.fail(fault)

    def _refit(self, model: TaughtModel, annotations: Annotations) -> None:
        outcome = model.fit(annotations)
        with self._changed:
            model.adopt(outcome)
            fitted = [each.model for each in self._models if each.model]
            self._taught = Pipeline(fitted, threads=model.teacher.threads) if fitted else None
            self._refits, self._since_refit = self._refits + 1, 0

    def _try_search(self, started: _Started) -> None:
        found: Found | dpm.InputError
        try:
            found = self._search(started.index, self._taught)
        except dpm.InputError as error:
            found = dpm.InputError(str(error))  # without the traceback, which holds the pixels
        with self._changed:
            started.found, self.searched[started.index] = found, True
            self._since_refit += 1

    def _warm(self, teacher: Teacher) -> None:
        if not self._warmed:  # loading the network would hold up the page's first photo
            with self._changed:
                self._changed.wait_for(lambda: self.fitting or not self._running, _HEAD_START)
        if self._running:
            teacher.warm(self._warmed)
        self._warmed += 1
