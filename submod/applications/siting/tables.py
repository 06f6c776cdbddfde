"""Distances that are written out: as a matrix, or as a long table of pairs."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from submod.applications.siting.distances import Distances, Routes, no_routes
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.values import as_floats, as_labels, frame_labels
from submod.inputs.vocabulary import denies_length, names_ids, role_of

ROLES = {"site": "source", "client": "target", "distance": "distance"}


class DistanceMatrix(Distances):
    """A row for each site and a column for each client."""

    def __init__(self, matrix: Any) -> None:
        sites, clients = frame_labels(matrix)
        self.matrix = as_lengths(matrix)
        if self.matrix.ndim != 2:
            raise InputError(
                "distances must be a networkx graph, a matrix of sites by clients, Pairs or "
                f"Points, not {type(matrix).__name__} of shape {self.matrix.shape}"
            )
        height, width = self.matrix.shape
        self.sites = as_labels(height if sites is None else sites, "the index of distances")
        self.clients = as_labels(width if clients is None else clients, "the columns of distances")
        if (self.matrix < 0).any():
            row, column = np.argwhere(self.matrix < 0)[0]
            raise _negative(self.sites[row], self.clients[column])
        self.rounding = _rounding(self.matrix)

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        block = self.matrix[sites].take(clients, axis=1).astype(float, copy=False)
        block[np.isnan(block)] = np.inf
        return block


class Listed(Distances):
    """Only the listed pairs have a route. Of a pair that is listed twice, the shorter counts."""

    def __init__(
        self, sites: Sequence[Hashable], clients: Sequence[Hashable], listed: Routes
    ) -> None:
        self.sites, self.clients, self.rounding = sites, clients, _rounding(listed.lengths)
        for at in np.flatnonzero(listed.lengths < 0)[:1]:
            raise _negative(sites[listed.sites[at]], clients[listed.clients[at]])
        self.listed = shortest(listed.only(np.isfinite(listed.lengths)))

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        listed = self.listed
        rows = _places(sites, len(self.sites))[listed.sites]
        columns = _places(clients, len(self.clients))[listed.clients]
        near = listed.lengths <= radius * (1 + self.rounding)
        return Routes(rows, columns, listed.lengths).only(near & (rows >= 0) & (columns >= 0))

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
        given = {"site": site, "client": client, "distance": distance}
        for role in ROLES:
            given[role] = _find(table, role, given)
        site, client, distance = given.values()
        self.table, self.codes = table, {}
        labels = []
        for side, name in ("sites", site), ("clients", client):
            self.codes[side], found = table[name].factorize()
            for at in np.flatnonzero(self.codes[side] < 0)[:1]:
                raise InputError(f"the column {name!r} is empty in row {table.index[at]!r}")
            labels.append(tuple(found.tolist()))
        lengths = as_lengths(table[distance])
        listed = Routes(self.codes["sites"], self.codes["clients"], lengths)
        super().__init__(labels[0], labels[1], listed)

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        if name not in self.table:
            return None
        labels, by_label = getattr(self, side), self.table[name].groupby(self.codes[side])
        for at in np.flatnonzero(by_label.nunique().to_numpy() > 1)[:1]:
            raise InputError(f"the column {name!r} holds several values for {labels[at]!r}")
        return by_label.first().reindex(places).to_numpy()


def roles_in(columns: Any) -> set[str]:
    """Which of "site", "client" and "distance" some column is named for. "site 2" is a label."""
    found = [role_of(name) for name in columns if isinstance(name, str) and not _numbered(name)]
    return {name for name, role in ROLES.items() if role in found}


def _numbered(name: str) -> bool:
    return any(map(str.isdigit, name))


def _find(table: Any, role: str, given: dict[str, Any]) -> Hashable:
    names = as_labels(table.columns, "the columns of the table")
    if given[role] is not None:
        if given[role] not in names:
            raise InputError(f"the table has no column {given[role]!r}; it has {list(names)}")
        return given[role]
    free = [name for name in names if name not in given.values()]
    named: list[Hashable] = [
        name for name in free if isinstance(name, str) and role_of(name) == ROLES[role]
    ]
    if role == "distance" and not named:
        free = [name for name in free if table[name].dtype.kind in "iuf"] or free
        # The only number of a pair is its distance, unless its name says otherwise.
        text = "" if len(free) != 1 else str(free[0])
        is_other = role_of(text) == "weight" or denies_length(text) or names_ids(text)
        named = free if text and not is_other else []
    if len(named) != 1:
        choices = ({role: name} for name in named or free)
        raise AmbiguousInputError(f"which column of the table of Pairs holds the {role}?", *choices)
    return named[0]


def as_lengths(values: Any) -> np.ndarray:
    """Floats, with NaN for whatever is missing."""
    if hasattr(values, "iloc"):
        kinds = values.dtypes if values.ndim == 2 else [values.dtype]
        if not all(isinstance(kind, np.dtype) and kind.kind != "O" for kind in set(kinds)):
            values = values.astype(object).where(values.notna(), np.nan)
    elif hasattr(values, "recordmask"):
        values = values.astype(float).filled(np.nan)
    return as_floats(values, "distances")


def shortest(routes: Routes) -> Routes:
    """Each pair once, in float64, sorted by site and then by client."""
    keys = routes.sites.astype(np.int64) << 32 | routes.clients
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    lengths = np.minimum.reduceat(routes.lengths[order].astype(float), starts)
    return Routes(routes.sites[order[starts]], routes.clients[order[starts]], lengths)


def _places(positions: np.ndarray, size: int) -> np.ndarray:
    """For each position its place among these, or -1. Those past `size` are in no pair."""
    places = np.full(max(size, positions.max(initial=-1) + 1), -1, dtype=np.intc)
    places[positions] = np.arange(len(positions))
    return places


def _rounding(lengths: np.ndarray) -> float:
    return 6e-8 if lengths.dtype == np.float32 else Distances.rounding


def _negative(site: Hashable, client: Hashable) -> InputError:
    return InputError(
        f"the distance from {site!r} to {client!r} is negative; write NaN for no route, "
        "and give coordinates as Points"
    )
