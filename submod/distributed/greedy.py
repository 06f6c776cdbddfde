"""RandGreeDi: greedy on each shard, and then on what the shards picked."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from submod.constraints import Limits, as_constraints
from submod.constraints.base import Constraint
from submod.constraints.kinds import Fixed, named_items
from submod.distributed.shards import Shard, as_sources, load, map_shards, stack, take
from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.functions.facility import FacilityLocation
from submod.inputs.values import as_count, as_labels
from submod.maximizers.anytime import effort_of
from submod.maximizers.maximize import maximize
from submod.result import Result

MakeFunction = Callable[[Any], Function]


@dataclass(frozen=True, eq=False)
class DistributedResult(Result):
    """The chosen `items` in the order picked, the `gains` that they added, and their `rows`.

    Its `indices` count the rows of the shards laid one below the other. The first use of `bound`
    reads every shard once more.
    """

    gains: np.ndarray
    rows: Any = field(repr=False)
    _best_gains: Callable[[], list[float]] = field(repr=False)

    @property
    def cost(self) -> int:
        """The number of picks."""
        return len(self.items)

    def upper_bound(self) -> float:
        """The `bound`: a value that no `k` candidates exceed."""
        return self.bound

    def _find_bound(self) -> float:
        return self.value + sum(self._best_gains())

    def _columns(self) -> dict[str, Any]:
        return super()._columns() | {"gain": self.gains}


def distributed_maximize(
    shards: Iterable[Any],
    k: int,
    *,
    function: MakeFunction = FacilityLocation,
    existing: Iterable[Hashable] | None = None,
    barred: Iterable[Hashable] | None = None,
    constraints: Iterable[Constraint] | None = None,
    time_limit: float | None = None,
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
        existing: The labels of rows that the answer holds. They count towards `k`.
        barred: The labels of rows that it does not hold.
        constraints: Further upper limits, with their costs or groups given by label. With any of
            these three, the shards are read twice more.
        time_limit: After the shards are done, what is left of these seconds goes to a better
            choice among their picks.
        scheduler: The address of a Dask scheduler. A lost worker's shards are done again by the
            others, and half a minute without any worker is a `ConnectionError`. By default this
            machine's cores do the work.
        workers: How many shards this machine works on at once. By default one for each core.

    Returns:
        The `items`, `gains`, `value` and `rows` of the picks, and a `bound`.

    Raises:
        InputError: If a shard cannot be read, or the function does not suit.
        ConnectionError: If the cluster is left without workers.
    """
    effort, k, sources = effort_of(time_limit), as_count(k, "k"), as_sources(shards)
    if workers is not None and (scheduler or as_count(workers, "workers") == 0):
        raise InputError("workers must be 1 or more, and only applies without a scheduler")
    on_shards = partial(map_shards, scheduler=scheduler, workers=workers)
    named = _named(existing, "existing"), _named(barred, "barred")
    problem = _Problem(function, k, as_constraints(constraints), *named)
    if problem.constraints or problem.existing or problem.barred:
        firsts = accumulate(on_shards(_size, sources), initial=0)
        sources = [partial(_numbered, *each) for each in zip(sources, firsts, strict=False)]
        problem = problem.with_existing(on_shards(problem.find_named, sources))
    winners = on_shards(problem.pick, sources)
    positions, labels, first = list[int](), list[Hashable](), 0
    for each in winners:
        positions += [first + at for at in each.indices]
        labels += each.labels or [first + at for at in each.indices]
        first += each.size
    pool = stack([each.rows for each in winners])
    merged = problem.on(pool, as_labels(labels, "the shards' labels"))
    picks = problem.best_of(merged, winners, effort)
    gains, rows = merged.gains_along(picks), take(pool, picks)
    best_gains = partial(on_shards, partial(_best_gains, function, k, rows), sources)
    return DistributedResult(
        [labels[at] for at in picks],
        merged.empty_value + sum(gains),
        np.array(positions, dtype=np.intp)[picks],
        np.array(gains),
        rows,
        lambda: heapq.nlargest(k, chain(*best_gains())),
    )


class _Winners(NamedTuple):
    """What a shard of `size` rows sends back: its picks, and its own existing rows."""

    rows: Any
    indices: list[int]
    labels: list[Hashable] | None
    value: float
    size: int


class _Problem(NamedTuple):
    """What every worker is told. `held` lists the existing items, in the order of `held_rows`."""

    function: MakeFunction
    k: int
    constraints: list[Constraint]
    existing: frozenset[Hashable]
    barred: frozenset[Hashable]
    held: Sequence[Hashable] = ()
    held_rows: Any = None

    def on(self, rows: Any, labels: Sequence[Hashable] | None) -> Function:
        """The function of these rows."""
        function = check_function(self.function(rows))
        if not (function.monotone and function.submodular):
            raise InputError("distributed greedy needs a monotone submodular function")
        function.ground = range(function.size) if labels is None else labels
        fixed = any(isinstance(constraint, Fixed) for constraint in self.constraints)
        if fixed or Limits(function, self.constraints).has_least:
            raise InputError("a shard takes no lower limits or Fixed; give existing and barred")
        return function

    def find_named(self, shard: Shard) -> Shard:
        """The shard's existing and barred rows' labels, and the existing rows themselves."""
        assert shard.labels is not None
        held = [at for at, label in enumerate(shard.labels) if label in self.existing]
        found = [shard.labels[at] for at in held] + list(self.barred.intersection(shard.labels))
        return Shard(take(shard.rows, held), found)

    def with_existing(self, found: list[Shard]) -> "_Problem":
        """The problem with its `held` rows, from what `find_named` found in each shard."""
        labels = [label for shard in found for label in shard.labels or ()]
        for label in (self.existing | self.barred).difference(labels):
            raise InputError(f"{label!r} is not the label of a row in any shard")
        for label in self.existing & self.barred:
            raise InputError(f"existing and barred both hold {label!r}")
        held = [label for label in labels if label in self.existing]
        return self._replace(held=held, held_rows=stack([shard.rows for shard in found]))

    def pick(self, shard: Shard) -> _Winners:
        """Greedy on the shard, with the existing rows of the other shards below it."""
        (rows, labels), size = shard, shard.rows.shape[0]
        if self.existing:
            own = self.existing.intersection(labels or ())
            others = [at for at, label in enumerate(self.held) if label not in own]
            rows = stack([rows, take(self.held_rows, others)])
            labels = [*(labels or ()), *(self.held[at] for at in others)]
        result = self.maximize(self.on(rows, labels), None)
        indices = [at for at in result.indices.tolist() if at < size]
        picked = None if labels is None else [labels[at] for at in indices]
        return _Winners(take(shard.rows, indices), indices, picked, result.value, size)

    def maximize(self, function: Function, time_limit: Any) -> Result:
        """`maximize` under those of the limits that concern the function's items."""
        limits: dict[str, Any] = {
            name: [label for label in function.ground if label in labels]
            for name, labels in [("existing", self.existing), ("barred", self.barred)]
            if labels
        }
        limits |= {"constraints": self.constraints, "time_limit": time_limit}
        return maximize(function, self.k, **limits)

    def best_of(self, merged: Function, winners: list[_Winners], time_limit: Any) -> list[int]:
        """The best picks among all the winners, or those of one shard if they are better."""
        picks = self.maximize(merged, time_limit).indices.tolist()
        value, first, held = merged.value(picks), 0, sorted(merged.positions(self.existing))
        for each in winners:
            own = list(dict.fromkeys([*held, *range(first, first + len(each.indices))]))
            first += len(each.indices)
            if not math.isclose(merged.value(own), each.value, rel_tol=1e-6):
                raise InputError(
                    "distributed greedy needs a function whose value depends only on the picked "
                    f"rows; this {type(merged).__name__} depends on the other rows too"
                )
            if each.value > value:
                picks, value = own, each.value
        return picks


def _named(items: Any, name: str) -> frozenset[Hashable]:
    if (labels := named_items(items, name)) is None:
        raise InputError(f"{name} must list labels, as no process holds every row to mark")
    return frozenset(labels)


def _size(shard: Shard) -> int:
    return shard.rows.shape[0]


def _numbered(source: Any, first: int) -> Shard:
    """The shard with labels: its own, or else the numbers of its rows among all."""
    rows, labels = load(source)
    return Shard(rows, range(first, first + rows.shape[0]) if labels is None else labels)


def _best_gains(function: MakeFunction, k: int, picked: Any, shard: Shard) -> list[float]:
    joined = function(stack([picked, shard.rows]))
    state = joined.state_of(range(picked.shape[0]))
    return heapq.nlargest(k, map(state.gain, range(picked.shape[0], joined.size)))
