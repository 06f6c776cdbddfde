"""The arguments that the siting problems share, checked and matched by label."""

import re
from collections.abc import Hashable, Sequence, Sized
from typing import Any, TypeVar

import numpy as np

from submod.applications.networks.network import Network
from submod.applications.siting.distances import Distances, Routes
from submod.applications.siting.points import Points
from submod.applications.siting.reading import as_distances, as_points
from submod.applications.siting.tables import DistanceMatrix, Pairs
from submod.constraints import as_constraints
from submod.constraints.fixed import Fixed
from submod.errors import InfeasibleError, InputError
from submod.exact.incumbent import Effort
from submod.functions.base import Function
from submod.inputs.values import (
    Distinct,
    as_costs,
    as_count,
    as_labels,
    as_vector,
    frame_labels,
    in_order,
)
from submod.maximizers.clock import effort_of

DEFAULT_WORK = 1.5e9
MAX_NAMED = 8
# What goes on to `maximize` or `cover`, and our names for what other libraries take.
OPTIONS = {"budget", "quotas", "method", "improve", "min_gain", "epsilon", "seed", "progress"}
MEANT = {"p": "k", "demand": "weights", "weight": "weights or distance", "capacity": "capacities"}

AnyFunction = TypeVar("AnyFunction", bound=Function)


class Side:
    """The sites or the clients of a question.

    Attributes:
        labels: Their labels.
        positions: Where each is among those of the distances.
        table: The data frame that the user gave for them, if any.
    """

    def __init__(self, distances: Distances, name: str, argument: str, given: Any) -> None:
        self.distances, self.name = distances, name
        known = getattr(distances, name)
        self.table = given if frame_labels(given)[0] is not None else None
        self.labels: Sequence[Hashable] = known
        self.positions = np.arange(len(known))
        self.listed = given is not None
        if given is not None:
            self.labels = _as_labels(given if self.table is None else given.index, argument)
            self.positions = self._match(known, argument)

    def _match(self, known: Sequence[Hashable], argument: str) -> np.ndarray:
        place = {label: at for at, label in enumerate(known)}
        if strangers := [label for label in self.labels if label not in place]:
            left_out = sorted(map(place.__getitem__, place.keys() - set(self.labels)))
            # A table of pairs may lack those without a route. Strays on both sides are misspelt.
            if left_out or not self.distances.open_ended:
                others = named([known[at] for at in left_out or range(len(known))])
                raise InputError(
                    f"{argument} holds {named(strangers)}, but the {self.name} of the distances "
                    f"are not called so: they include {others}"
                )
            place |= {label: at for at, label in enumerate(strangers, len(known))}
        return np.array([place[label] for label in self.labels], dtype=np.intp)

    def __len__(self) -> int:
        return len(self.labels)

    def values(self, given: Any, argument: str) -> Any:
        """An argument in the order of the labels. A string names a column or a node attribute."""
        if not isinstance(given, str):
            unordered = isinstance(self.distances, Pairs) and not self.listed
            by_place = isinstance(given, list | tuple | np.ndarray) and np.ndim(given) > 0
            if unordered and by_place and not _is_sorted(self.labels):
                raise InputError(
                    f"in which order is {argument}? The pairs name the {self.name} as "
                    f"{named(self.labels)}; give a mapping or a Series by label"
                )
            return in_order(given, self.labels, argument)
        if self.table is not None and given in self.table:
            return self.table[given].to_numpy()
        if (found := self.distances.column(self.name, given, self.positions)) is None:
            hint = f"; for the one that is so called, give [{given!r}]" * (given in self.labels)
            raise InputError(
                f"{argument} names a column, {given!r}, that the {self.name} lack{hint}"
            )
        return found

    def places(self, given: Any, argument: str) -> np.ndarray:
        """Where some labels are among these. A string names a column that is true for them."""
        if hasattr(given, "items") and all(type(on) in (bool, np.bool_) for _, on in given.items()):
            given = [label for label, marked in given.items() if marked]
        if isinstance(given, str):
            marks = as_vector(self.values(given, argument), self.labels, argument)
            return np.flatnonzero(marks)
        wanted = () if given is None else _as_labels(given, argument)
        place = {label: at for at, label in enumerate(self.labels)} if wanted else {}
        if strangers := [label for label in wanted if label not in place]:
            raise InputError(f"{argument} holds {named(strangers)}, not among the candidates")
        return np.array([place[label] for label in wanted], dtype=np.intp)

    def at(self, places: np.ndarray) -> list[Hashable | None]:
        """The labels at these places, and None for -1."""
        return [None if at < 0 else self.labels[at] for at in places.tolist()]


class SitingQuestion:
    """Sites, clients and limits. Methods take and give places in `sites` and `clients`.

    Attributes:
        usable: The sites that are not barred.
        needy: The clients that have any demand.
        options: What to pass on to `maximize` or `cover`.
    """

    def __init__(
        self,
        source: Any,
        weights: Any,
        costs: Any,
        capacities: Any,
        *,
        distance: Any = ...,
        coordinates: str | None = None,
        candidates: Any = None,
        clients: Any = None,
        existing: Any = None,
        barred: Any = None,
        groups: Any = None,
        constraints: Any = None,
        **options: Any,
    ) -> None:
        for name in options.keys() - OPTIONS:
            meant = f"; is {MEANT[name]} meant?" if name in MEANT else ""
            raise InputError(f"this problem does not take {name}{meant}")
        source, nodes = source if coordinates is None else as_points(source, coordinates), None
        if hasattr(source, "adjacency") and candidates is not None:
            # Read once: a generator of nodes would be empty the second time.
            is_table = frame_labels(candidates)[0] is not None
            nodes = _as_labels(candidates.index if is_table else candidates, "candidates")
            candidates = candidates if is_table else nodes
        counts = (len(each) for each in (clients, weights) if _is_collection(each))
        self.distances = as_distances(source, distance, nodes, next(counts, None))
        if isinstance(self.distances, Points):
            self.distances = self.distances.with_sides(candidates, clients)
        self.sites = sites = Side(self.distances, "sites", "candidates", candidates)
        self.clients = Side(self.distances, "clients", "clients", clients)
        if isinstance(source, Network):
            weights = _or_own(weights, source.demands, source.elements)
            costs = _or_own(costs, source.costs, source.candidates)
        self.demand = self._demand(1 if weights is None else weights)
        self.costs = None if costs is None else as_costs(sites.values(costs, "costs"), sites.labels)
        self.capacities = None if capacities is None else self._capacities(capacities)
        self.existing, out = sites.places(existing, "existing"), sites.places(barred, "barred")
        if len(both := np.intersect1d(self.existing, out)):
            raise InputError(f"existing and barred both hold {named(sites.at(both))}")
        self.usable = np.delete(np.arange(len(sites)), out)
        self.needy = np.flatnonzero(self.demand)
        constraints = as_constraints(constraints)
        self.constrained = bool(constraints)
        if len(self.existing) or len(out):
            constraints = [*constraints, Fixed(sites.at(self.existing), sites.at(out))]
        self.options = {name: value for name, value in options.items() if value is not None}
        self.options["constraints"] = constraints
        if groups is not None:
            self.options["groups"] = sites.values(groups, "groups")

    def _demand(self, weights: Any) -> np.ndarray:
        clients = self.clients
        is_matrix = isinstance(self.distances, DistanceMatrix) and not clients.listed
        if is_matrix and _describes(weights, self.sites) and not _describes(weights, clients):
            raise InputError(
                "weights has a number for each row of distances, but the rows are the sites "
                "and the columns the clients; if yours are the other way round, give .T"
            )
        demand = as_vector(clients.values(weights, "weights"), clients.labels, "weights")
        if self.distances.open_ended and not clients.listed and hasattr(weights, "keys"):
            known = set(clients.labels)
            labels = weights.index if hasattr(weights, "iloc") else weights
            if strangers := [label for label in labels if label not in known]:
                raise InputError(
                    f"weights holds {named(strangers)}, in no pair. Do they count, as out of "
                    "reach? List all the clients that count in clients="
                )
        return demand

    def _capacities(self, capacities: Any) -> np.ndarray:
        """An infinite capacity is as good as one for all the demand."""
        values = np.asarray(self.sites.values(capacities, "capacities"))
        values = (
            np.where(values == np.inf, self.demand.sum(), values)
            if values.dtype.kind in "fO"
            else values
        )
        return as_vector(values, self.sites.labels, "capacities")

    @property
    def labelled(self) -> dict[str, Any]:
        """The arguments that give a function these sites and clients."""
        return {"candidates": _distinct(self.sites), "elements": _distinct(self.clients)}

    def with_data(self, function: AnyFunction) -> AnyFunction:
        """The function, for which `constraints` may now name the attributes of a graph's nodes."""
        if self.constrained and (graph := getattr(self.distances, "graph", None)) is not None:
            function.node_data = [graph.nodes[site] for site in self.sites.labels]
        return function

    def check_count(self, k: Any, *, needed: bool = True) -> None:
        """Without any limit, the nearest site of every client would be picked."""
        if k is not None and as_count(k, "k") < len(self.existing):
            raise InfeasibleError(
                f"the {len(self.existing)} existing sites do not fit within k={k}"
            )
        if (
            k is None
            and needed
            and not (self.options.keys() & {"budget", "quotas"} or self.constrained)
        ):
            raise InputError("give k, a budget or quotas")

    def spending(self) -> dict[str, Any]:
        """The options of `maximize`, which takes costs only with a budget."""
        if self.costs is not None and self.options.get("budget") is None:
            raise InputError("costs need a budget")
        return self.options | {"costs": self.costs}

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """The matrix of distances."""
        return self.distances.between(self.sites.positions[sites], self.clients.positions[clients])

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        """The pairs within the radius."""
        ends = self.sites.positions[sites], self.clients.positions[clients]
        routes = self.distances.routes(*ends, radius)
        return Routes(sites[routes.sites], clients[routes.clients], routes.lengths)

    def within(self, radius: float) -> Any:
        """A sparse matrix of ones for all sites and clients. A barred site reaches nobody."""
        from scipy.sparse import csr_array

        sites = self.sites.positions[self.usable]
        near = self.distances.within(sites, self.clients.positions, radius)
        first = np.zeros(len(self.sites) + 1, dtype=near.indptr.dtype)
        first[self.usable + 1] = np.diff(near.indptr)
        return csr_array((near.data, near.indices, first.cumsum(dtype=first.dtype)), self.shape)

    def nearest(self, sites: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Each client's `count` nearest of these sites, or -1, and how far they are."""
        sites = np.sort(sites)  # Ties go to the earlier site.
        positions = self.sites.positions[sites]
        places, lengths = self.distances.nearest(positions, self.clients.positions, count)
        return np.append(sites, -1)[places], lengths

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of sites and of clients."""
        return len(self.sites), len(self.clients)


def effort_for(time_limit: Any, options: dict[str, Any]) -> Effort | None:
    """The time, counted from now, or else the fixed work. None if a plain method was asked for."""
    if time_limit is not None:
        return effort_of(time_limit, None)
    plain = any(options.get(name) is not None for name in ("method", "min_gain"))
    return None if plain else Effort(work=DEFAULT_WORK)


def named(labels: Sequence[Any]) -> str:
    """The first few labels, for a message."""
    more = f" and {len(labels) - MAX_NAMED:,} more" if len(labels) > MAX_NAMED else ""
    return ", ".join(map(repr, labels[:MAX_NAMED])) + more


def _as_labels(given: Any, argument: str) -> Sequence[Hashable]:
    if isinstance(given, str | int | np.integer):
        raise InputError(f"{argument} must be a collection of labels, such as [{given!r}]")
    labels = as_labels(given, argument) if getattr(given, "dtype", None) != bool else [True]  # noqa: E721
    if any(isinstance(label, bool) for label in labels):
        raise InputError(f"{argument} must hold labels, not a mask")
    return labels


def _is_collection(given: Any) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0


def _describes(values: Any, side: Side) -> bool:
    """Whether there is one of the values for each of these sites or clients."""
    if hasattr(values, "keys") and not isinstance(side.labels, range):
        return set(getattr(values, "index", values)).issuperset(side.labels)
    return _is_collection(values) and len(values) == len(side)


def _is_sorted(labels: Sequence[Hashable]) -> bool:
    """Whether they are in order, as text or by the numbers in them."""
    texts = list(map(str, labels))
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in texts]
    is_text = all(isinstance(label, str) for label in labels)
    return padded == sorted(padded) or (is_text and texts == sorted(texts))


def _or_own(given: Any, own: np.ndarray | None, labels: Sequence[Hashable]) -> Any:
    return given if given is not None or own is None else dict(zip(labels, own, strict=True))


def _distinct(side: Side) -> Any:
    return side.labels if isinstance(side.labels, range) else Distinct(side.labels)
