"""RandGreeDi: greedy on each shard, and then on what the shards picked."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from submod.distributed.shards import Shard, as_sources, stack, take
from submod.distributed.workers import map_shards
from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.functions.facility import FacilityLocation
from submod.inputs.values import as_count, as_labels
from submod.maximizers.maximize import maximize

MakeFunction = Callable[[Any], Function]


@dataclass(frozen=True, eq=False)
class DistributedResult:
    """The chosen items in the order picked, what each one added, and their `rows`."""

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
        """A value that no `k` candidates exceed. This reads every shard once more."""
        return self.value + sum(self._best_gains())


def distributed_maximize(
    shards: Iterable[Any],
    k: int,
    *,
    function: MakeFunction = FacilityLocation,
    scheduler: str | None = None,
    workers: int | None = None,
) -> DistributedResult:
    """Pick `k` rows from each shard, and then `k` from those picks.

    A worker holds one shard at a time, and this process only the `k` rows that each sends back.
    If candidates were assigned to shards at random, the expected value is at least (1 - 1/e) / 2
    of the optimum (Barbosa, Ene, Nguyen and Ward, 2015); it is usually close to plain greedy's.

    Args:
        shards: Matrices with the same columns. Each is dense or sparse, a `Shard`, the path of a
            .npy or scipy .npz file, or a function without arguments that returns one of those.
            A data frame's index labels its rows, and its columns are matched by label.
            Without labels, an item is a row's number in the shards laid one below the other.
            A relative path starts from this process's working folder, on every worker.
        k: The most rows to pick.
        function: Makes a monotone submodular function of a matrix, such as `SetCover` or
            `functools.partial(FacilityLocation, weights=demand)`. Its value must depend only on
            the picked rows, which that of `EdgeCoverage` does not.
        scheduler: The address of a Dask scheduler. A lost worker's shards are done again by the
            others, and half a minute without any worker is a `ConnectionError`. By default this
            machine's cores do the work.
        workers: How many shards this machine works on at once. By default one for each core.

    Returns:
        The `items`, `gains`, `value` and `rows` of the picks, and an `upper_bound()`.

    Raises:
        InputError: If a shard cannot be read, or the function does not suit.
        ConnectionError: If the cluster is left without workers.
    """
    k, sources = as_count(k, "k"), as_sources(shards)
    if workers is not None and (scheduler or as_count(workers, "workers") == 0):
        raise InputError("workers must be 1 or more, and only applies without a scheduler")
    on_shards = partial(map_shards, sources=sources, scheduler=scheduler, workers=workers)
    winners = on_shards(partial(_pick, function, k))
    labels = _labels(winners)
    pool = stack([each.rows for each in winners])
    merged = function(pool)
    picks = _best_picks(merged, k, winners)
    gains = merged.gains_along(picks)
    rows = take(pool, picks)
    return DistributedResult(
        [labels[at] for at in picks],
        np.array(gains),
        merged.empty_value + sum(gains),
        rows,
        lambda: heapq.nlargest(k, chain(*on_shards(partial(_best_gains, function, k, rows)))),
    )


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
    return _Winners(take(shard.rows, indices), indices, labels, result.value, local.size)


def _labels(winners: list[_Winners]) -> Sequence[Hashable]:
    offsets = accumulate((each.size for each in winners), initial=0)
    labels = [
        label
        for each, offset in zip(winners, offsets, strict=False)
        for label in each.labels or [offset + at for at in each.indices]
    ]
    return as_labels(labels, "the shards' labels")


def _best_picks(merged: Function, k: int, winners: list[_Winners]) -> list[int]:
    """Greedy's picks among all the winners, or those of one shard if they are better."""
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
    return picks


def _best_gains(function: MakeFunction, k: int, picked: Any, shard: Shard) -> list[float]:
    joined = function(stack([picked, shard.rows]))
    state = joined.state_of(range(picked.shape[0]))
    return heapq.nlargest(k, map(state.gain, range(picked.shape[0], joined.size)))
