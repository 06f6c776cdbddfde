"""A weighted summary of rows that arrive in batches."""

from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from submod.applications.rows.coreset import Coreset, Request
from submod.applications.rows.medoids.clients import Clients
from submod.inputs import as_points

# The summary is cut back to this many rows, or this many for each pick, when it has doubled.
KEPT_ROWS, KEPT_A_PICK = 20_000, 20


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
