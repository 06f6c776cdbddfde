"""One ordered map over images, on this machine's cores or on a Dask cluster."""

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, TypeVar

from dpm.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Wraps a stream of results, given their number and a description."""

# Tasks in flight for each thread: enough that one slow image does not leave the others idle.
_LOOKAHEAD = 4

# How long a cluster may be without workers, as when it starts or replaces one.
_IDLE_SECONDS = 30


def available_cores() -> int:
    """The number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads_per_image(images: int, workers: int | None, scheduler: str | None = None) -> int:
    """Cores go to whole images first, which needs no coordination; spare ones share an image."""
    return 1 if scheduler else max(1, (workers or available_cores()) // max(images, 1))


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(item)` for each item, in order, holding only a few results at a time.

    An exception is raised at its item's turn. Leaving the loop early drops the waiting tasks.

    Args:
        function: What to run. The detector's kernels release the GIL, so threads run it in
            parallel. For a cluster it must be picklable, and is sent once.
        items: Its arguments, read only a little ahead. A relative `Path` among them means the
            same file on a cluster as here.
        workers: The number of threads; by default one for each core.
        scheduler: The address of a Dask scheduler, whose cluster then runs `function`. The work
            of a worker that dies is done again elsewhere.

    Yields:
        The results, in the order of `items`.

    Raises:
        InputError: Both `workers` and `scheduler` are given, or the scheduler does not answer.
        ConnectionError: The cluster has had no worker for half a minute.

    Example:
        >>> list(parallel_map(abs, [-2, 1]))
        [2, 1]
    """
    if workers is not None and scheduler is not None:
        raise InputError("give `workers` or `scheduler`, not both")
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    pool = _threads(function, workers) if scheduler is None else _cluster(function, scheduler)
    with pool as (submit, result, count_threads):
        pending: deque[Any] = deque()
        failures: list[Exception] = []
        for item in _until_failure(items, failures):
            pending.append(submit(item))
            while len(pending) >= _LOOKAHEAD * count_threads():
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
        if failures:
            raise failures[0]


def _until_failure(items: Iterable[Item], failures: list[Exception]) -> Iterator[Item]:
    """An error in `items` must wait for the results before it, as with a damaged video."""
    try:
        yield from items
    except Exception as error:
        failures.append(error)


_Pool = tuple[Callable[[Any], Any], Callable[[Any], Any], Callable[[], int]]


@contextmanager
def _threads(function: Callable, workers: int | None) -> Iterator[_Pool]:
    count = workers or available_cores()
    executor = ThreadPoolExecutor(count)
    try:
        yield partial(executor.submit, function), Future.result, lambda: count
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _cluster(function: Callable, scheduler: str) -> Iterator[_Pool]:
    try:
        import cloudpickle
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise InputError("a scheduler needs Dask: pip install 'submod-dpm[dask]'") from error
    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {scheduler}: {error}") from error
    with client:
        # A task can be run again when its worker dies; scattered data would be lost.
        shared = client.submit(pickle.loads, cloudpickle.dumps(function), pure=False)
        try:
            yield (
                lambda item: client.submit(call, shared, _portable(item), pure=False),
                partial(_result_while_staffed, client, scheduler),
                lambda: max(1, sum(client.nthreads().values())),
            )
        except (CancelledError, CommClosedError, KilledWorker) as error:
            raise ConnectionError(f"the Dask cluster at {scheduler} gave up: {error}") from error


def _portable(item: Any) -> Any:
    """A worker has a working folder of its own."""
    return item.absolute() if isinstance(item, Path) else item


def _result_while_staffed(client: Any, scheduler: str, future: Any) -> Any:
    """Dask itself waits forever for a worker to appear."""
    last_seen = time.monotonic()
    while not future.done():
        with suppress(TimeoutError):
            return future.result(timeout=1)
        if client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > _IDLE_SECONDS:
            raise ConnectionError(
                f"the Dask cluster has had no workers for {_IDLE_SECONDS} s; "
                f"start one with: dask worker {scheduler}"
            )
    return future.result()
