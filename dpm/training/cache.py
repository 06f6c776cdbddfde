"""The bounded store of examples that the convex step runs on."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints
from dpm.errors import InputError
from dpm.training import _loops
from dpm.training.shape import BYTE_SCALE, FeatureRows, Shape

# Sums are taken in this many pieces however many threads there are, so that they round alike.
_PIECES = 8

SLACK = 0.15
"""A negative stays while it is within this of mattering, since the weights keep moving."""

Mapper = Callable[..., Iterable[Any]]


class Examples(NamedTuple):
    """Placements in one image.

    A `site` below 0 stands for an object. Any other is a neighbourhood of the background: one
    negative example, whose latent value is which of its placements scores best.
    """

    image: int
    site: NDArray[np.int64]
    features: FeatureRows


class Cache:
    """Parallel arrays of placements, within `room` bytes. Rows from `len(cache)` on are unused."""

    COLUMNS = ("image", "site", "pair", "cells", "extras")

    def __init__(self, shape: Shape, room: int) -> None:
        capacity = room // shape.row_bytes
        self.shape = shape
        self.size = 0
        try:
            self.image = np.zeros(capacity, np.int64)
            self.site = np.zeros(capacity, np.int64)
            self.pair = np.zeros(capacity, np.int32)
            self.cells = np.zeros((capacity, shape.width), np.uint8)
            self.extras = np.zeros((capacity, shape.extras))
        except MemoryError as error:
            raise InputError(
                f"this machine has no room for a cache of {room / 1e9:.1f} GB; "
                "lower the memory budget, which is in gigabytes"
            ) from error

    def __len__(self) -> int:
        return self.size

    @property
    def positive(self) -> NDArray[np.bool_]:
        return self.site[: self.size] < 0

    def arrays(self) -> dict[str, NDArray]:
        """Views of the rows in use."""
        return {name: getattr(self, name)[: self.size] for name in self.COLUMNS}

    def add(self, examples: Examples, weights: Floats) -> None:
        """Store placements. If there is no room, the negatives that `weights` find easiest go."""
        count, capacity = len(examples.site), len(self.site)
        if self.size + count > capacity:
            scores = np.where(self.positive, np.inf, self.scores(weights))
            excess = min(max(count, capacity // 8), int((~self.positive).sum()))
            self.drop(np.argsort(scores, kind="stable")[:excess])
            count = min(count, capacity - self.size)
        values: list[NDArray] = [np.full(count, examples.image), examples.site, *examples.features]
        for name, column in zip(self.COLUMNS, values, strict=True):
            getattr(self, name)[self.size : self.size + count] = column[:count]
        self.size += count

    def drop(self, rows: Ints) -> None:
        """Remove rows, filling their places from the end."""
        gone = np.zeros(self.size, bool)
        gone[rows] = True
        self.size -= int(gone.sum())
        holes = np.flatnonzero(gone[: self.size])
        movers = self.size + np.flatnonzero(~gone[self.size :])
        for start in range(0, len(holes), 1024):  # a few at a time: each move makes a copy
            for name in self.COLUMNS:
                column = getattr(self, name)
                column[holes[start : start + 1024]] = column[movers[start : start + 1024]]

    def drop_objects_of(self, images: Ints) -> None:
        self.drop(np.flatnonzero(self.positive & np.isin(self.image[: self.size], images)))

    def drop_easy(self, weights: Floats) -> None:
        """Remove the negatives that are well outside the margin, outscored at their site, or
        the same as another."""
        rows, starts = self.grouped(np.flatnonzero(~self.positive))
        scores = self.scores(weights, rows)
        group = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
        easy = scores < np.maximum(np.maximum.reduceat(scores, starts)[group], -1) - SLACK
        order = np.lexsort((scores, group))
        easy[order[:-1]] |= (np.diff(scores[order]) == 0) & (np.diff(group[order]) == 0)
        self.drop(rows[easy])

    def grouped(self, rows: Ints) -> tuple[Ints, Ints]:
        """`rows` in order of example, and where each example starts among them."""
        rows = rows[np.lexsort((self.site[rows], self.image[rows]))]
        first = np.ones(len(rows), bool)
        first[1:] = (np.diff(self.image[rows]) != 0) | (np.diff(self.site[rows]) != 0)
        return rows, np.flatnonzero(first)

    def scores(self, weights: Floats, rows: Ints | None = None, mapper: Mapper = map) -> Floats:
        """The score of each of `rows`, by default all."""
        rows = np.arange(self.size) if rows is None else rows
        cells, rest = np.hsplit(weights, [self.shape.width])
        filters = (cells / BYTE_SCALE).astype(np.float32)

        def score(piece: Ints) -> Floats:
            out = np.empty(len(piece))
            _loops.dot_rows(self.cells, self.pair, piece, filters, out)
            return out + np.einsum("ij,ij->i", self.extras[piece], rest[self.pair[piece]])

        return np.concatenate(list(mapper(score, np.array_split(rows, _PIECES))))

    def weighted_sum(self, rows: Ints, factors: Floats, mapper: Mapper = map) -> Floats:
        """For each pair, the sum of its features among `rows`, each times its factor."""
        pairs = len(self.shape.sizes)

        def total(piece: Ints, scale: Floats) -> NDArray[np.float32]:
            cells = np.zeros((pairs, self.shape.width), np.float32)
            _loops.add_rows(self.cells, self.pair, piece, scale, cells)
            return cells

        pieces = mapper(total, np.array_split(rows, _PIECES), np.array_split(factors, _PIECES))
        extras = ((self.pair[rows] == np.arange(pairs)[:, None]) * factors) @ self.extras[rows]
        cells = np.sum(list(pieces), axis=0, dtype=np.float64) / BYTE_SCALE
        return np.hstack([cells, extras])
