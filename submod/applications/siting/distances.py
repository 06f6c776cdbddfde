"""Distances from sites to clients, whichever way they are given."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from submod.errors import InputError

BLOCK = 2_000_000  # distances that are worked out at a time
MAX_PAIRS = 100_000_000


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
        return csr_array(
            (values, (self.sites.astype(np.intc), self.clients.astype(np.intc))), shape
        )

    @staticmethod
    def joined(parts: "Iterator[Routes] | list[Routes]") -> "Routes":
        """All the parts, one after the other."""
        nothing = Routes(np.empty(0, np.intc), np.empty(0, np.intc), np.empty(0))
        return Routes(*map(np.concatenate, zip(nothing, *parts, strict=True)))


class Distances:
    """What the siting problems ask of their input. A subclass writes at least `between`.

    Methods take arrays of positions in `sites` and `clients`. No route is an infinite distance.

    Attributes:
        rounding: By what share a distance may exceed a radius that it is meant to equal.
        open_ended: Whether there may be sites and clients besides these, which have no route.
    """

    sites: Sequence[Hashable]
    clients: Sequence[Hashable]
    rounding = 1e-12
    open_ended = False

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """A new matrix of all the distances."""
        raise NotImplementedError

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        """What some "sites" or "clients" hold under this name, or None if there is no such data."""
        return None

    def layout(self, side: str) -> tuple[np.ndarray, bool] | None:
        """The x and y of all "sites" or "clients" if they have any, and whether in degrees."""
        return None

    def lines(self) -> np.ndarray | None:
        """The two ends of each street, for a map."""
        return None

    def blocks(
        self, sites: np.ndarray, clients: np.ndarray, least: int = 1
    ) -> Iterator[tuple[int, np.ndarray]]:
        """The matrix a few rows at a time, each time with the number of the first."""
        step = max(BLOCK // max(len(clients), 1), least)
        for at in range(0, len(sites), step):
            yield at, self.between(sites[at : at + step], clients)

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        """The pairs that have a route no longer than the radius."""
        parts, count = [], 0
        for at, block in self.blocks(sites, clients):
            near = (block <= radius * (1 + self.rounding)) & (block < np.inf)
            rows, columns = (each.astype(np.intc) for each in np.nonzero(near))
            parts.append(Routes(rows + at, columns, block[near]))
            check_pairs(count := count + len(rows))
        return Routes.joined(parts)

    def within(self, sites: np.ndarray, clients: np.ndarray, radius: float) -> Any:
        """The same pairs as a sparse matrix of ones."""
        return self.routes(sites, clients, radius).matrix((len(sites), len(clients)))

    def nearest(
        self, sites: np.ndarray, clients: np.ndarray, count: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places in `sites` of each client's `count` nearest, in order, and their distances.

        Both have a column for each client. Where there is no route the place is -1.
        """
        # Each client has a row here, which keeps its numbers together.
        places, lengths = (each.T for each in no_routes(count, len(clients)))
        for at, block in self.blocks(sites, clients, least=count):
            merged = np.concatenate([lengths, block.T], axis=1)
            if count == 1:
                order = merged.argmin(axis=1)[:, None]
            else:
                order = merged.argpartition(count - 1, axis=1)[:, :count]
            lengths = np.take_along_axis(merged, order, 1)
            known = np.take_along_axis(places, order.clip(max=count - 1), 1)
            places = np.where(order < count, known, order - count + at)
        order = np.lexsort((places, lengths))
        places, lengths = (np.take_along_axis(each, order, 1).T for each in (places, lengths))
        return np.where(lengths < np.inf, places, -1), lengths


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
