"""Distances that are listed pair by pair: a long table, a sparse matrix or a graph's edges."""

from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from submod import AmbiguousInputError, InputError
from submod.applications.siting.distances import Distances, Routes, as_lengths, negative, no_routes
from submod.inputs import as_labels, frame_labels, role_of

ROLES = {"site": "source", "client": "target", "distance": "distance"}


class Listed(Distances):
    """Only the listed pairs have a route. Of a pair that is listed twice, the shorter counts."""

    def __init__(
        self, sites: Sequence[Hashable], clients: Sequence[Hashable], listed: Routes
    ) -> None:
        self.sites, self.clients = sites, clients
        lengths, self.rounding = as_lengths(listed.lengths)
        for at in np.flatnonzero(lengths < 0)[:1]:
            raise negative(sites[listed.sites[at]], clients[listed.clients[at]])
        self.listed = shortest(listed._replace(lengths=lengths).only(~np.isnan(lengths)))

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        listed = self._among(sites, clients)
        return listed.only(self.is_within(listed.lengths, radius))

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        block, routes = np.full((len(sites), len(clients)), np.inf), self.routes(sites, clients)
        block[routes.sites, routes.clients] = routes.lengths
        return block

    def nearest(
        self, sites: np.ndarray, clients: np.ndarray, count: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        routes = self.routes(sites, clients)
        ranks = routes.ranks()
        routes, ranks = routes.only(ranks < count), ranks[ranks < count]
        places, lengths = no_routes(count, len(clients))
        places[ranks, routes.clients], lengths[ranks, routes.clients] = routes.sites, routes.lengths
        return places, lengths

    def given(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """What was written for each of these pairs, or NaN."""
        lengths, listed = np.full(len(sites), np.nan), self._among(sites, clients)
        listed = listed.only(listed.sites == listed.clients)
        lengths[listed.sites] = listed.lengths
        return lengths

    def with_zeros(self, sites: np.ndarray, clients: np.ndarray) -> Self:
        """A copy in which these pairs, which were not listed, are 0 apart."""
        filled = copy(self)
        filled.listed = Routes.joined([self.listed, Routes(sites, clients, np.zeros(len(sites)))])
        return filled

    def _among(self, sites: np.ndarray, clients: np.ndarray) -> Routes:
        rows, columns = _places(self.listed.sites, sites), _places(self.listed.clients, clients)
        return Routes(rows, columns, self.listed.lengths).only((rows >= 0) & (columns >= 0))


class Pairs(Listed):
    """A long table of distances, for the siting problems: a row for each site and client.

    A pair that is not listed, or whose distance is missing or infinite, has no route. Of a pair
    that is listed twice, the shorter distance counts. `weights`, `costs`, `capacities` and `groups`
    may name further columns. A column need not be named here if its name says what it holds, as
    "site", "facility_id", "client", "destination", "distance" and "minutes" do.

    Args:
        table: A pandas data frame.
        site: The column of sites.
        client: The column of clients.
        distance: The column of distances.

    Raises:
        InputError: If it is not clear which column is which, or a distance is negative.

    Example:
        >>> import pandas as pd
        >>> rows = [("mall", "ann", 5), ("mall", "bob", 2), ("park", "ann", 1), ("park", "bob", 3)]
        >>> trips = pd.DataFrame(rows, columns=["shop", "home", "minutes"])
        >>> p_median(Pairs(trips, site="shop", client="home"), 1).items
        ['park']
    """

    open_ended = True

    def __init__(
        self,
        table: Any,
        site: Hashable | None = None,
        client: Hashable | None = None,
        distance: Hashable | None = None,
    ) -> None:
        if frame_labels(table)[0] is None:
            raise InputError(f"Pairs needs a data frame, not {type(table).__name__}")
        names = {"site": site, "client": client, "distance": distance}
        for role in ROLES:
            names[role] = _find(table, role, names)
        self.table, self.codes, labels = table, {}, {}
        for side, name in ("sites", names["site"]), ("clients", names["client"]):
            self.codes[side], distinct = table[name].factorize()
            for at in np.flatnonzero(self.codes[side] < 0)[:1]:
                raise InputError(f"the column {name!r} is empty in row {table.index[at]!r}")
            labels[side] = tuple(distinct.tolist())
        listed = Routes(self.codes["sites"], self.codes["clients"], table[names["distance"]])
        super().__init__(labels["sites"], labels["clients"], listed)

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        """What some "sites" or "clients" have in a column, which all their rows must agree on."""
        labels, by_label = getattr(self, side), self.table[name].groupby(self.codes[side])
        for at in np.flatnonzero(by_label.nunique().to_numpy() > 1)[:1]:
            raise InputError(f"the column {name!r} holds several values for {labels[at]!r}")
        return by_label.first().reindex(places).to_numpy()


def _find(table: Any, role: str, given: dict[str, Any]) -> Hashable:
    """The column that was given for a role, or else the only one that is named for it."""
    names = as_labels(table.columns, "the columns of the table")
    if given[role] is not None:
        if given[role] not in names:
            raise InputError(f"the table has no column {given[role]!r}; it has {list(names)}")
        return given[role]
    free = [name for name in names if name not in given.values()]
    named = [name for name in free if role_of(str(name)) == ROLES[role]]
    if len(named) != 1:
        choices = ({role: name} for name in named or free)
        raise AmbiguousInputError(f"which column of the table of Pairs holds the {role}?", *choices)
    return named[0]


def shortest(routes: Routes) -> Routes:
    """Each pair once, in float64, sorted by site and then by client."""
    keys = routes.sites.astype(np.int64) << 32 | routes.clients
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    lengths = np.minimum.reduceat(routes.lengths[order].astype(float), starts)
    return Routes(routes.sites[order[starts]], routes.clients[order[starts]], lengths)


def _places(positions: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each position is among the wanted ones, or -1."""
    places = np.full(max(positions.max(initial=0), wanted.max(initial=0)) + 1, -1, dtype=np.intc)
    places[wanted] = np.arange(len(wanted))
    return places[positions]
