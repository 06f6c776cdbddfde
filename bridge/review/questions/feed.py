"""Work on a list of images that goes on in the background."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, Generic, TypeVar

from dpm import InputError, parallel_map

Result = TypeVar("Result")


class Feed(Generic[Result]):
    """Applies `work` to each item, in order. The result for a bad item is its `InputError`."""

    def __init__(
        self, work: Callable[[Any], Result], items: Sequence[Any], workers: int | None
    ) -> None:
        self.results: list[Result | InputError] = []
        self._work = work
        self._changed = threading.Condition()
        self._running = True
        self._fault: BaseException | None = None
        threading.Thread(target=self._run, args=(items, workers), daemon=True).start()

    def wait_for(self, count: int) -> int:
        """Block until there are `count` results or no more will come; return how many there are."""
        with self._changed:
            self._changed.wait_for(lambda: len(self.results) >= count or not self._running)
        if self._fault:
            raise self._fault
        return len(self.results)

    def stop(self) -> None:
        with self._changed:
            self._running = False
            self._changed.notify_all()

    def _attempt(self, item: Any) -> Result | InputError:
        try:
            return self._work(item)
        except InputError as error:
            return InputError(str(error))  # without the traceback, which holds the pixels

    def _run(self, items: Sequence[Any], workers: int | None) -> None:
        try:
            with closing(parallel_map(self._attempt, items, workers=workers)) as results:
                for result in results:
                    with self._changed:
                        if not self._running:
                            return
                        self.results.append(result)
                        self._changed.notify_all()
        except BaseException as fault:
            self._fault = fault
        finally:
            self.stop()
