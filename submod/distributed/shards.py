"""Shards: dealing a matrix into them, loading and joining them, and doing a task on each."""

import os
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from submod.errors import InputError
from submod.inputs.matrix import CSR
from submod.inputs.values import as_count, as_labels, frame_labels, is_default

PATIENCE = 30  # seconds that a cluster may be without workers, as when it starts or replaces one


class Shard(NamedTuple):
    """Some of the candidates, with labels.

    Attributes:
        rows: A dense or sparse matrix with a row for each, or the path of a .npy or .npz file.
        labels: The label of each row.
    """

    rows: Any
    labels: Sequence[Hashable] | None = None


def random_shards(matrix: Any, count: int, seed: int = 0) -> list[Any]:
    """Deal the rows of a matrix into `count` shards at random, labelled by row number or index.

    Given the path of a .npy file, nothing is read here: each worker reads only its own rows.

    Args:
        matrix: A dense or sparse matrix, or the path of a .npy or scipy .npz file.
        count: How many shards to make.
        seed: Of the random numbers.

    Returns:
        The shards, for `distributed_maximize`.

    Raises:
        InputError: If `count` is not 1 or more.
    """
    if as_count(count, "count") == 0:
        raise InputError("count must be 1 or more")
    deals = [
        partial(_deal, _anchored(matrix), count, as_count(seed, "seed"), at) for at in range(count)
    ]
    return deals if isinstance(matrix, str | os.PathLike) else [deal() for deal in deals]


def _deal(source: Any, count: int, seed: int, number: int) -> Shard:
    rows, labels = load(source)
    own = np.flatnonzero(np.random.default_rng(seed).integers(count, size=rows.shape[0]) == number)
    return Shard(take(rows, own), [at if labels is None else labels[at] for at in own.tolist()])


def take(rows: Any, places: Any) -> Any:
    """Some rows of a loaded shard."""
    return rows.iloc[places] if hasattr(rows, "iloc") else rows[places]


def as_sources(shards: Any) -> list[Any]:
    """The user's shards as a list, still unread."""
    if not isinstance(shards, Iterable) or isinstance(shards, str) or hasattr(shards, "shape"):
        raise InputError("shards must be a list; random_shards makes one of a matrix or a file")
    if not (sources := list(map(_anchored, shards))):
        raise InputError("there are no shards")
    return sources


def _anchored(source: Any, folder: str | None = None) -> Any:
    """The source with any path made absolute, since a worker has a working folder of its own."""
    folder = folder or str(Path.cwd())
    if isinstance(source, str | os.PathLike):
        return Path(folder, source)
    if isinstance(source, Shard):
        return source._replace(rows=_anchored(source.rows, folder))
    return partial(_call_anchored, source, folder) if callable(source) else source


def _call_anchored(source: Callable[[], Any], folder: str) -> Any:
    return _anchored(source(), folder)


def load(source: Any) -> Shard:
    """Any form of a shard as an array, a CSR matrix or a data frame, with checked labels."""
    source = source() if callable(source) else source
    rows, labels = source if isinstance(source, Shard) else (source, None)
    if isinstance(rows, str | os.PathLike):
        rows = _read(Path(rows))
    elif isinstance(rows, CSR):
        from scipy.sparse import csr_array

        rows = csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)
    if (index := frame_labels(rows)[0]) is not None:
        labels = index if labels is None and not is_default(index) else labels
        rows = rows.reset_index(drop=True)
    else:
        rows = rows.tocsr() if hasattr(rows, "tocsr") else np.asarray(rows)
    if rows.ndim != 2:
        raise InputError(f"a shard must have a row for each candidate, not shape {rows.shape}")
    if labels is not None and len(labels := as_labels(labels, "labels")) != rows.shape[0]:
        raise InputError(f"a shard has {len(labels)} labels for {rows.shape[0]} rows")
    return Shard(rows, labels)


def _read(path: Path) -> Any:
    from zipfile import BadZipFile

    try:
        if path.suffix.lower() != ".npz":
            return np.load(path, mmap_mode="r")
        from scipy.sparse import load_npz

        return load_npz(path)
    except (OSError, ValueError, EOFError, KeyError, BadZipFile) as error:
        raise InputError(f"{path} is not a .npy or scipy .npz matrix: {error}") from error


def stack(blocks: Sequence[Any]) -> Any:
    """The blocks one below the other, sparse if any of them is. Frames are joined by label."""
    if len(widths := {block.shape[1] for block in blocks}) > 1:
        raise InputError(f"all shards need the same columns, but have {sorted(widths)} of them")
    if frames := [block for block in blocks if hasattr(block, "iloc")]:
        if len(frames) < len(blocks) or len({frozenset(each.columns) for each in frames}) > 1:
            raise InputError("if one shard is a data frame, all must be, with the same columns")
        import pandas as pd

        return pd.concat(frames, ignore_index=True)
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(block) for block in blocks], format="csr")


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
