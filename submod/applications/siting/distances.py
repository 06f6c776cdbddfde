"""What the siting problems ask of distances, and the plainest kind: a matrix."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from submod import InputError
from submod.inputs import as_floats, as_labels, frame_labels

BLOCK = 2_000_000  # distances that are worked out at a time: 16 MB
MAX_PAIRS = 100_000_000  # within a radius: about 3 GB


class Routes(NamedTuple):
    """Pairs of a site and a client, as places in the two lists that were asked about."""

    sites: np.ndarray
    clients: np.ndarray
    lengths: np.ndarray

    def only(self, kept: np.ndarray) -> "Routes":
        """Those that a mask or some positions pick."""
        return Routes(self.sites[kept], self.clients[kept], self.lengths[kept])

    def ranks(self) -> np.ndarray:
        """For each, how many of its client's routes come before it, the shortest first."""
        order = np.lexsort((self.sites, self.lengths, self.clients))
        clients, ranks = self.clients[order], np.empty(len(order), dtype=np.intp)
        ranks[order] = np.arange(len(order)) - clients.searchsorted(clients)
        return ranks

    def matrix(self, shape: tuple[int, int], values: np.ndarray | None = None) -> Any:
        """A sparse matrix of sites by clients that holds these values, or ones."""
        from scipy.sparse import csr_array

        values = np.ones(len(self.sites), dtype=np.float32) if values is None else values
        places = self.sites.astype(np.intc), self.clients.astype(np.intc)
        return csr_array((values, places), shape)

    @staticmethod
    def joined(parts: Iterable["Routes"]) -> "Routes":
        """All the parts, one after the other."""
        nothing = Routes(np.empty(0, np.intc), np.empty(0, np.intc), np.empty(0))
        return Routes(*map(np.concatenate, zip(nothing, *parts, strict=True)))


class Distances:
    """Distances from `sites` to `clients`. A subclass writes at least `between`.

    Methods take arrays of positions in those two lists. No route is an infinite distance.

    Attributes:
        rounding: By what share a distance may exceed a radius that it is meant to equal.
        open_ended: Whether there may be sites and clients besides these, which have no route.
        degrees: Whether they are metres between latitudes and longitudes.
        graph: The networkx graph whose nodes the sites and clients are, if any.
    """

    sites: Sequence[Hashable]
    clients: Sequence[Hashable]
    rounding = 1e-12
    open_ended = degrees = False
    graph: Any = None

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """A new matrix of all the distances."""
        raise NotImplementedError

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        """The pairs that have a route no longer than the radius."""
        parts, count, step = [], 0, BLOCK // max(len(clients), 1) + 1
        for first in range(0, len(sites), step):
            block = self.between(sites[first : first + step], clients)
            near = self.is_within(block, radius)
            rows, columns = (each.astype(np.intc) for each in np.nonzero(near))
            parts.append(Routes(rows + first, columns, block[near]))
            check_pairs(count := count + len(rows))
        return Routes.joined(parts)

    def within(self, sites: np.ndarray, clients: np.ndarray, radius: float) -> Any:
        """The same pairs as a sparse matrix of ones."""
        return self.routes(sites, clients, radius).matrix((len(sites), len(clients)))

    def is_within(self, lengths: np.ndarray, radius: float) -> np.ndarray:
        """Whether each is the length of a route, and but for rounding no more than the radius."""
        return (lengths <= radius * (1 + self.rounding)) & (lengths < np.inf)

    def nearest(
        self, sites: np.ndarray, clients: np.ndarray, count: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places in `sites` of each client's `count` nearest, in order, and their distances.

        Both have a column for each client. Where there is no route the place is -1.
        """
        places, lengths = no_routes(count, len(clients))
        found, step = min(count, len(sites)), BLOCK // max(len(sites), 1) + 1
        for first in range(0, len(clients) if found else 0, step):
            block = self.between(sites, clients[part := slice(first, first + step)])
            best = block.argmin(axis=0)[None] if found == 1 else block.argpartition(found - 1, 0)
            near = np.take_along_axis(block, best[:found], 0)
            order = np.lexsort((best[:found], near), axis=0)
            places[:found, part] = np.take_along_axis(best, order, 0)
            lengths[:found, part] = np.take_along_axis(near, order, 0)
        return np.where(lengths < np.inf, places, -1), lengths


class Matrix(Distances):
    """A row for each site and a column for each client, with NaN where a cell is blank."""

    def __init__(self, matrix: Any) -> None:
        sites, clients = frame_labels(matrix)
        self.lengths, self.rounding = as_lengths(matrix)
        if self.lengths.ndim != 2:
            raise InputError(
                "distances must be a networkx graph, a matrix of sites by clients, Pairs or "
                f"Points, not {type(matrix).__name__} of shape {self.lengths.shape}"
            )
        height, width = self.lengths.shape
        self.sites = as_labels(height if sites is None else sites, "the index of distances")
        self.clients = as_labels(width if clients is None else clients, "the columns of distances")
        for row, column in np.argwhere(self.lengths < 0)[:1]:
            raise negative(self.sites[row], self.clients[column])

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        block = self.lengths[np.ix_(sites, clients)].astype(float, copy=False)
        block[np.isnan(block)] = np.inf
        return block

    def given(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """What was written for each of these pairs."""
        return self.lengths[sites, clients]

    def with_zeros(self, sites: np.ndarray, clients: np.ndarray) -> Self:
        """A copy in which these pairs are 0 apart."""
        filled = copy(self)
        filled.lengths = self.lengths.copy()
        filled.lengths[sites, clients] = 0
        return filled


def as_lengths(values: Any) -> tuple[np.ndarray, float]:
    """Floats, with NaN for whatever is missing, and their `rounding`."""
    if hasattr(values, "iloc"):
        kinds = values.dtypes if values.ndim == 2 else [values.dtype]
        if not all(isinstance(kind, np.dtype) and kind.kind != "O" for kind in set(kinds)):
            values = values.astype(object).where(values.notna(), np.nan)
    elif hasattr(values, "recordmask"):
        values = np.where(values.mask, None, values.data)
    lengths = as_floats(values, "distances")
    if not (lengths > 1).any() and {bool, np.bool_} & set(map(type, np.ravel(values)[:1000])):
        raise InputError(
            "distances holds True and False. If they say which site covers which client, "
            "give numpy.where(covers, 0, numpy.inf)"
        )
    return lengths, 6e-8 if lengths.dtype == np.float32 else Distances.rounding


def negative(site: Hashable, client: Hashable) -> InputError:
    """The error for a distance below 0."""
    return InputError(
        f"the distance from {site!r} to {client!r} is negative; write NaN for no route, "
        "and give coordinates as Points"
    )


def no_routes(count: int, clients: int) -> tuple[np.ndarray, np.ndarray]:
    """What `nearest` gives if there are no sites."""
    return np.full((count, clients), -1), np.full((count, clients), np.inf)


def check_pairs(count: float) -> None:
    """Refuse a radius that holds too many pairs."""
    if count > MAX_PAIRS:
        raise InputError(
            f"over {MAX_PAIRS:,} pairs of a site and a client lie within the radius; "
            "make it smaller, merge nearby clients or give fewer candidates"
        )
