"""Greedy over shards of the candidates that never have to fit on one machine (RandGreeDi)."""

import heapq
import math
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.functions.facility import FacilityLocation
from submod.inputs.matrix import CSR
from submod.inputs.values import as_count, as_labels
from submod.maximizers.maximize import maximize

MakeFunction = Callable[[Any], Function]


class Shard(NamedTuple):
    """Some of the candidates: a matrix with a row for each, and their labels."""

    rows: Any
    labels: Sequence[Hashable] | None = None


@dataclass(frozen=True, eq=False)
class DistributedResult:
    """The chosen items in the order picked, what each one added, and their ``rows``."""

    items: list[Hashable]
    gains: np.ndarray
    value: float
    rows: Any = field(repr=False)
    _best_gains: Callable[[], list[float]] = field(repr=False)

    @property
    def cost(self) -> int:
        """The number of picks."""
        return len(self.items)

    def upper_bound(self) -> float:
        """A value that no ``k`` candidates exceed. This reads every shard once more."""
        return self.value + sum(self._best_gains())


def distributed_maximize(
    shards: Iterable[Any],
    k: int,
    *,
    function: MakeFunction = FacilityLocation,
    scheduler: str | None = None,
    workers: int | None = None,
) -> DistributedResult:
    """Pick ``k`` rows from each shard, and then ``k`` from those picks.

    A worker holds one shard at a time, and this process only the ``k`` rows that each sends back.
    If candidates were assigned to shards at random, the expected value is at least (1 - 1/e) / 2
    of the optimum (Barbosa, Ene, Nguyen and Ward, 2015); it is usually close to plain greedy's.

    Args:
        shards: Matrices with the same columns. Each is dense or sparse, a ``Shard``, the path of a
            .npy or scipy .npz file, or a function without arguments that returns one of those.
            Without labels, an item is a row's number in the shards laid one below the other.
        function: Makes a monotone submodular function of a matrix, such as ``SetCover`` or
            ``functools.partial(FacilityLocation, weights=demand)``. Its value must depend only on
            the picked rows, which that of ``EdgeCoverage`` does not.
        scheduler: The address of a Dask scheduler. A lost worker's shards are done again by the
            others. By default this machine's cores do the work.
        workers: How many shards this machine works on at once. By default one for each core.
    """
    k, sources = as_count(k, "k"), _as_sources(shards)
    if workers is not None and (scheduler or as_count(workers, "workers") == 0):
        raise InputError("workers must be 1 or more, and only applies without a scheduler")
    on_shards = partial(_map, sources=sources, scheduler=scheduler, workers=workers)
    winners = on_shards(partial(_pick, function, k))
    offsets = np.cumsum([0, *(each.size for each in winners)]).tolist()
    labels = [
        label
        for each, offset in zip(winners, offsets, strict=False)
        for label in each.labels or [offset + at for at in each.indices]
    ]
    as_labels(labels, "the shards' labels")
    pool = _stack([each.rows for each in winners])
    merged = function(pool)
    picks = maximize(merged, k).indices.tolist()
    value, first = merged.value(picks), 0
    for each in winners:
        own = list(range(first, first := first + len(each.indices)))
        if not math.isclose(merged.value(own), each.value, rel_tol=1e-6):
            raise InputError(
                "distributed greedy needs a function whose value depends only on the picked rows; "
                f"this {type(merged).__name__} depends on the other rows too"
            )
        if each.value > value:
            picks, value = own, each.value
    rows = pool[picks]
    return DistributedResult(
        [labels[at] for at in picks],
        np.array(merged.gains_along(picks)),
        merged.value(picks),
        rows,
        lambda: heapq.nlargest(k, chain(*on_shards(partial(_best_gains, function, k, rows)))),
    )


def random_shards(matrix: Any, count: int, seed: int = 0) -> list[Any]:
    """Deal the rows of a matrix into ``count`` shards at random, labelled by row number.

    Given the path of a .npy file, nothing is read here: each worker reads only its own rows.
    """
    if as_count(count, "count") == 0:
        raise InputError("count must be 1 or more")
    deals = [partial(_deal, matrix, count, as_count(seed, "seed"), at) for at in range(count)]
    return deals if isinstance(matrix, str | os.PathLike) else [deal() for deal in deals]


def _deal(source: Any, count: int, seed: int, number: int) -> Shard:
    rows = _load(source).rows
    own = np.flatnonzero(np.random.default_rng(seed).integers(count, size=rows.shape[0]) == number)
    return Shard(rows[own], own.tolist())


class _Winners(NamedTuple):
    """What a shard of `size` rows sends back."""

    rows: Any
    indices: list[int]
    labels: list[Hashable] | None
    value: float
    size: int


def _pick(function: MakeFunction, k: int, shard: Shard) -> _Winners:
    local = check_function(function(shard.rows))
    if not (local.monotone and local.submodular):
        raise InputError("distributed greedy needs a monotone submodular function")
    result = maximize(local, k)
    indices = result.indices.tolist()
    labels = None if shard.labels is None else [shard.labels[at] for at in indices]
    return _Winners(shard.rows[indices], indices, labels, result.value, local.size)


def _best_gains(function: MakeFunction, k: int, picked: Any, shard: Shard) -> list[float]:
    joined = function(_stack([picked, shard.rows]))
    state = joined.state_of(range(picked.shape[0]))
    return heapq.nlargest(k, map(state.gain, range(picked.shape[0], joined.size)))


def _as_sources(shards: Any) -> list[Any]:
    if not isinstance(shards, Iterable) or isinstance(shards, str) or hasattr(shards, "shape"):
        raise InputError("shards must be a list; random_shards makes one of a matrix or a file")
    if not (sources := list(shards)):
        raise InputError("there are no shards")
    return sources


def _load(source: Any) -> Shard:
    source = source() if callable(source) else source
    rows, labels = source if isinstance(source, Shard) else (source, None)
    if isinstance(rows, str | os.PathLike):
        rows = _read(Path(rows))
    elif isinstance(rows, CSR):
        from scipy.sparse import csr_array

        rows = csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)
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


def _stack(blocks: Sequence[Any]) -> Any:
    if len(widths := {block.shape[1] for block in blocks}) > 1:
        raise InputError(f"all shards need the same columns, but have {sorted(widths)} of them")
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(block) for block in blocks], format="csr")


def _work_on(task: Callable[[Shard], Any], number: int, source: Any) -> Any:
    try:
        return task(_load(source))
    except InputError as error:
        raise InputError(f"shard {number}: {error}") from error


def _map(
    task: Callable[[Shard], Any], sources: Sequence[Any], scheduler: str | None, workers: int | None
) -> list[Any]:
    from concurrent.futures import ThreadPoolExecutor

    with ExitStack() as stack:
        if scheduler is None:
            executor = ThreadPoolExecutor(workers or os.cpu_count())
        else:
            executor = stack.enter_context(_connect(scheduler)).get_executor(pure=False)
        stack.callback(executor.shutdown, wait=False)
        # A shard travels inside its task, so the scheduler can hand it to another worker.
        futures = [executor.submit(partial(_work_on, task, *each)) for each in enumerate(sources)]
        for future in futures:
            stack.callback(future.cancel)
        return [future.result() for future in futures]


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler, set_as_default=False, timeout=10)
    except ImportError as error:
        raise InputError("a scheduler needs Dask: pip install 'submod-dpm[dask]'") from error
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
