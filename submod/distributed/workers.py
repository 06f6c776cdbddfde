"""Doing a task on every shard, with this machine's threads or a Dask cluster."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from typing import Any

from submod.distributed.shards import Shard, load
from submod.errors import InputError

PATIENCE = 30  # seconds that a cluster may be without workers, as when it starts or replaces one


def map_shards(
    task: Callable[[Shard], Any], sources: Sequence[Any], scheduler: str | None, workers: int | None
) -> list[Any]:
    """The task's result for each shard, in order."""
    result: Callable[[Future[Any]], Any] = Future.result
    with ExitStack() as stack:
        if scheduler is None:
            executor = ThreadPoolExecutor(workers or os.cpu_count())
        else:
            client = stack.enter_context(_connect(scheduler))
            executor = client.get_executor(pure=False)
            result = partial(_result_while_staffed, client, scheduler)
        stack.callback(executor.shutdown, wait=False)
        # A shard travels inside its task, so the scheduler can hand it to another worker.
        futures = [executor.submit(partial(_work_on, task, *each)) for each in enumerate(sources)]
        for future in futures:
            stack.callback(future.cancel)
        return [result(future) for future in futures]


def _result_while_staffed(client: Any, scheduler: str, future: Future[Any]) -> Any:
    """Dask itself waits forever for a worker."""
    deadline = time.monotonic() + PATIENCE
    while not wait([future], timeout=PATIENCE / 30).done:
        if client.nthreads():
            deadline = time.monotonic() + PATIENCE
        elif time.monotonic() > deadline:
            raise ConnectionError(
                f"the Dask cluster has had no workers for {PATIENCE} s; "
                f"start one with: dask worker {scheduler}"
            )
    return future.result()


def _work_on(task: Callable[[Shard], Any], number: int, source: Any) -> Any:
    try:
        return task(load(source))
    except InputError as error:
        raise InputError(f"shard {number}: {error}") from error


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler, set_as_default=False, timeout=10)
    except ImportError as error:
        raise InputError("a scheduler needs Dask: pip install 'submod-dpm[dask]'") from error
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
