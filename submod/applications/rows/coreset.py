"""Picks that stand for a whole data set, which may arrive in batches."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from submod import Conditioned, Function, InputError, ResultWarning, maximize
from submod.applications.rows.medoids.search import Clients, find_medoids
from submod.inputs import MetricPoints, as_points, dense

BALANCES = ("equal", "proportional")
# The summary is cut back to this many rows, or this many for each pick, when it has doubled.
KEPT_ROWS, KEPT_A_PICK = 20_000, 20


@dataclass(frozen=True)
class Coreset:
    """The fitted attributes of `SubsetSelector`, which describes them."""

    indices: np.ndarray
    exemplars: Any
    gains: np.ndarray
    value: float
    weights: np.ndarray
    labels: np.ndarray | None
    classes: np.ndarray
    metric_parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    """Rows to choose from, and all that shapes the choice.

    Attributes:
        count: How many to pick.
        classes: The class of each row, numbered from 0. A pick stands only for its own class.
        balance: One of `BALANCES`, or None if there is one class.
        chosen: The numbers of the rows that are already chosen.
        outside: Chosen rows from elsewhere, as targets.
    """

    points: MetricPoints
    count: int
    weights: np.ndarray
    classes: np.ndarray
    balance: str | None
    improve: bool
    chosen: np.ndarray
    outside: Any = None

    def by_medoids(self, *, copies: bool = False) -> Coreset:
        """Choose the rows of each class that leave the least sum of distances."""
        everyone = Clients.of(self.points, self.weights)
        available, groups = self._available(), list(self.groups(everyone))
        picks = [
            find_medoids(clients[available[clients.rows]], quota, self.improve)
            for clients, quota in zip(groups, self._quotas().tolist(), strict=True)
        ]
        rows = np.concatenate(picks).astype(np.intp)
        return self._describe(rows if copies else self._without_copies(rows), everyone, groups)

    def by_function(self, function: Function, *, copies: bool) -> Coreset:
        """Choose the rows that maximize any function of them. In some, `copies` add value."""
        if self.outside is not None:
            raise InputError("with function or neighbors, chosen must be row numbers of X")
        rows = np.delete(np.arange(len(self.points)), self.chosen)
        limits: dict[str, Any] = {}
        if len(self.chosen):
            function = Conditioned(function, [function.ground[at] for at in self.chosen])
        if self.balance:
            limits = {"groups": self.classes[rows], "quotas": dict(enumerate(self._quotas()))}
        result = maximize(function, self.count, improve=self.improve, **limits)
        unserved = np.full(len(self.points), np.inf)
        everyone = Clients(self.points, np.arange(len(unserved)), self.weights, unserved, unserved)
        picks = rows[result.indices]
        kept = picks if copies else self._without_copies(picks)
        found = self._describe(kept, None, list(self.groups(everyone)))
        return replace(found, gains=result.gains[np.isin(picks, kept)], value=result.value)

    def groups(self, everyone: Clients) -> Iterator[Clients]:
        """The rows of each class, served by those of it that are already chosen."""
        if self.outside is not None:
            yield replace(everyone, level=everyone.nearest(self.outside).distance)
            return
        parts: Iterable[Clients] = [everyone]
        if self.balance:
            order, ends = self.classes.argsort(kind="stable"), np.bincount(self.classes).cumsum()
            parts = (everyone[rows] for rows in np.split(order, ends[:-1]))
        for number, clients in enumerate(parts):
            chosen = self.chosen[self.classes[self.chosen] == number]
            yield clients.served_by(chosen) if len(chosen) else clients

    def _without_copies(self, picks: np.ndarray) -> np.ndarray:
        """Copies come only once no row adds anything. A weight of 2 could not be picked twice."""
        if self.count >= self._available().sum():  # All rows were asked for.
            return picks
        table, first = self.points.table, dict[Any, int]()
        for row in picks.tolist():
            first.setdefault((self.classes[row], dense(table[row : row + 1]).tobytes()), row)
        if len(first) < len(picks):
            message = f"picked {len(first)} rows, not {self.count}: all others are copies"
            warnings.warn(message, ResultWarning, stacklevel=4)
        return np.array(list(first.values()), dtype=np.intp)

    def _available(self) -> np.ndarray:
        available = self.weights > 0
        available[self.chosen] = False
        return available

    def _quotas(self) -> np.ndarray:
        """Share out the picks by Sainte-Laguë's rule, after one for each class.

        Rows that are already chosen count towards their class's share.
        """
        sizes = np.bincount(self.classes, self._available()).astype(np.intp).clip(max=self.count)
        if not self.balance:
            return sizes
        totals = np.bincount(self.classes, self.weights)
        owner = np.repeat(np.arange(len(sizes)), sizes)
        held = np.bincount(self.classes[self.chosen], minlength=len(sizes))
        seat = np.arange(len(owner)) - (sizes.cumsum() - sizes - held)[owner]
        claim = (totals[owner] if self.balance == "proportional" else 1) / (seat + 0.5)
        order = np.lexsort((-totals[owner], -claim, seat > 0))
        return np.bincount(owner[order[: self.count]], minlength=len(sizes))

    def _describe(
        self, picks: np.ndarray, everyone: Clients | None, groups: list[Clients]
    ) -> Coreset:
        """Gains are found only if `everyone` is there to give the largest distance."""
        labels, gains = np.full(len(self.points), -1), np.zeros(len(picks))
        largest = 0 if everyone is None else everyone.largest_distance(sweeps=0)
        for number, clients in enumerate(groups):
            places = np.flatnonzero(self.classes[picks] == number)
            if not len(places):
                continue
            served = clients.nearest(self.points.take(picks[places]))
            if clients.level[0] == np.inf:
                # As in `from_points`, a row that nothing serves is at the largest distance.
                after = clients.weights @ served.distance + served.gains[1:].sum()
                served.gains[0] = largest * clients.weights.sum() - after
            labels[clients.rows], gains[places] = np.r_[places, -1][served.owner], served.gains
        labels[picks] = np.arange(len(picks))
        exemplars = self.points.table[picks]
        return Coreset(
            indices=picks,
            exemplars=exemplars.astype(np.result_type(exemplars.dtype, np.float32), copy=False),
            gains=gains,
            value=float(gains.sum()),
            weights=np.bincount(labels + 1, self.weights, len(picks) + 1)[1:],
            labels=labels,
            classes=self.classes[picks],
            metric_parameters=self.points.parameters,
        )


class Batch(NamedTuple):
    """Rows, with the place of each in the stream, the weight it stands for, and its class."""

    table: Any
    numbers: np.ndarray
    weights: np.ndarray
    classes: np.ndarray


class Stream:
    """Keeps the best picks so far, and a sample of the other rows that favours the far ones."""

    def __init__(self, count: int, metric: Any, balance: str | None, improve: bool) -> None:
        self.count, self.metric, self.balance, self.improve = count, metric, balance, improve
        self.batches: list[Batch] = []
        self.seen = self.held = 0
        self._coreset: Coreset | None = None

    def add(self, batch: Batch, seen: int) -> None:
        """Take a batch that stands for the next `seen` rows, and is numbered from 0."""
        self.batches.append(batch._replace(numbers=batch.numbers + self.seen))
        self.seen, self.held, self._coreset = self.seen + seen, self.held + len(batch.numbers), None
        room = max(KEPT_ROWS, KEPT_A_PICK * self.count)
        if self.held > 2 * room:
            self._shrink(room)
        else:
            # A reader may fill the same array with its next batch.
            self.batches[-1] = self.batches[-1]._replace(table=batch.table.copy())

    def coreset(self) -> Coreset:
        """The picks from all that has arrived, which are made when first asked for."""
        if self._coreset is None:
            whole, request = self._request()
            found = request.by_medoids()
            self._coreset = replace(found, indices=whole.numbers[found.indices], labels=None)
        return self._coreset

    def _request(self) -> tuple[Batch, Request]:
        tables, *others = zip(*self.batches, strict=True)
        if len(tables) == 1:
            table = tables[0]
        elif any(map(sparse.issparse, tables)):
            table = sparse.vstack([sparse.csr_array(part) for part in tables], format="csr")
        else:
            table = np.concatenate(tables)
        whole = Batch(table, *map(np.concatenate, others))
        points, none = as_points(table, self.metric, "X"), np.arange(0)
        return whole, Request(
            points, self.count, whole.weights, whole.classes, self.balance, self.improve, none
        )

    def _shrink(self, room: int) -> None:
        whole, request = self._request()
        found, weights = request.by_medoids(copies=True), np.zeros(self.held)
        picks, random = found.indices, np.random.default_rng(self.seen)
        groups = replace(request, chosen=picks).groups(Clients.of(request.points, whole.weights))
        filled = [group[group.weights > 0] for group in groups if len(group)]
        for group in filled:
            others = group[~np.isin(group.rows, picks)]
            # Half of the room goes by a class's picks, and half to every class alike.
            share = (len(group) - len(others)) / len(picks) + 1 / len(filled)
            sample = others.sample(int(room * share / 2) + 1, random)
            weights[sample.rows] = sample.weights
        weights[picks] = whole.weights[picks]
        # A sample's weights add up only on average, so those around each pick are scaled to do so.
        labels = cast(np.ndarray, found.labels)
        strata = np.where(labels < 0, len(picks) + whole.classes, labels)
        sampled = np.bincount(strata, weights)
        weights *= (np.bincount(strata, whole.weights) / np.where(sampled, sampled, 1))[strata]
        at = np.flatnonzero(weights)
        self.batches = [Batch(whole.table[at], whole.numbers[at], weights[at], whole.classes[at])]
        self.held = len(at)
