"""The arguments that the siting problems share, checked and matched by label."""

from collections import defaultdict
from collections.abc import Collection, Sized
from typing import Any

import numpy as np

from submod import Budget, Fixed, Function, InfeasibleError, InputError, Quotas, Selection, maximize
from submod.applications.networks.network import Network
from submod.applications.siting.distances import Matrix, Routes
from submod.applications.siting.points import Points, has_coordinates
from submod.applications.siting.reading import Side, as_distances, labels_of, named, with_own_places
from submod.constraints import Count, Limits, as_constraints
from submod.exact import Effort
from submod.inputs import as_costs, as_count, as_number, as_vector
from submod.maximizers import effort_of

DEFAULT_WORK = 1.5e9  # matrix entries to read in each stage of a search: about a second
SHARED_OPTIONS = {"distance", "coordinates", "same_places", "candidates", "clients"}
SHARED_OPTIONS |= {"groups", "quotas", "progress"}
MAXIMIZE_OPTIONS = {"budget", "method", "improve", "min_gain", "epsilon", "seed"}
PASSED_ON = "method", "improve", "min_gain", "epsilon", "seed", "progress"
# Our names for what other libraries take.
MEANT = {"p": "k", "demand": "weights", "weight": "weights or distance", "capacity": "capacities"}


class Problem:
    """Sites, clients and limits. Methods take and give places in `sites` and `clients`.

    Args:
        call: The name of the call that poses it.
        arguments: That call's arguments by name, with its `options` among them.
        takes: The options that it takes besides the shared ones.

    Attributes:
        constraints: Every limit on the sites but `k`. `limits` checks them, and `k` too.
        existing: The sites that every plan holds.
        usable: The sites that a plan may hold.
        needy: The clients that have any demand.
        options: What to pass on to `maximize` or `cover`.
    """

    def __init__(self, call: str, arguments: dict[str, Any], takes: Collection[str]) -> None:
        options = arguments["options"]
        for name in sorted(options.keys() - SHARED_OPTIONS - set(takes)):
            meant = f"; is {MEANT[name]} meant?" if name in MEANT else ""
            raise InputError(f"{call} does not take {name}{meant}")
        self.options = {name: options[name] for name in PASSED_ON if options.get(name) is not None}
        given = defaultdict(lambda: None, arguments | options)
        self._clock, self._effort = effort_of(given["time_limit"], None), Effort()
        self._read_places(given)
        self._read_amounts(given)
        self._read_limits(given)

    def _read_places(self, given: dict[str, Any]) -> None:
        candidates, clients = given["candidates"], given["clients"]
        nodes = None if candidates is None else labels_of(candidates, "candidates")
        candidates = candidates if hasattr(candidates, "iloc") else nodes  # An iterator is spent.
        counts = (len(each) for each in (clients, given["weights"]) if _is_collection(each))
        source = given["distances"], given.get("distance", ...), given["coordinates"]
        distances = as_distances(*source, nodes, next(counts, None))
        if isinstance(distances, Points) and distances.is_one_table:
            # If one table serves as both sides, frames that have coordinates take its place.
            table = distances.tables["sites"]
            sides = [each if has_coordinates(each) else table for each in (candidates, clients)]
            if any(each is not table for each in sides):
                distances = Points(*sides, coordinates=distances.coordinates)
        self.sites = Side(distances, "sites", "candidates", candidates)
        self.clients = Side(distances, "clients", "clients", clients)
        self.shape = len(self.sites), len(self.clients)
        self.distances = with_own_places(distances, self.sites, self.clients, given["same_places"])

    def _read_amounts(self, given: dict[str, Any]) -> None:
        sites, weights, costs = self.sites, given["weights"], given["costs"]
        if isinstance(network := given["distances"], Network):  # A file may hold these too.
            weights = _or_own(weights, network.demands, network.elements)
            costs = _or_own(costs, network.costs, network.candidates)
        self.demand = self._demand(1 if weights is None else weights)
        self.needy = np.flatnonzero(self.demand)
        self.costs = None if costs is None else as_costs(sites.values(costs, "costs"), sites.labels)
        self.capacities = self._capacities(given["capacities"])
        self.single_source = given["single_source"] and self.capacities is not None
        self.radius = as_number(given.get("radius", np.inf), "radius")
        self.times = as_count(given.get("times", 1), "times")
        if self.times < 1 or (self.times > 1 and self.capacities is not None):
            raise InputError("times must be 1 or more, and 1 if there are capacities")

    def _read_limits(self, given: dict[str, Any]) -> None:
        sites, k = self.sites, given["k"]
        self.k, self.budget, self.quotas = k, given["budget"], given["quotas"]
        if (given["groups"] is None) != (self.quotas is None):
            raise InputError("groups and quotas go together")
        self.constraints = as_constraints(given["constraints"])
        if self.budget is not None:
            self.constraints.insert(0, Budget(self.budget, self.costs))
        if self.quotas is not None:
            self.constraints.append(Quotas(sites.values(given["groups"], "groups"), self.quotas))
        self.only_counted = not self.constraints
        self.existing, barred = (sites.places(given[name], name) for name in ("existing", "barred"))
        if len(both := np.intersect1d(self.existing, barred)):
            raise InputError(f"existing and barred both hold {named(sites.at(both))}")
        if k is not None and as_count(k, "k") < (count := len(self.existing)):
            raise InfeasibleError(f"the {count} existing sites do not fit within k={k}")
        if len(self.existing) or len(barred):
            marks = (np.isin(np.arange(len(sites)), places) for places in (self.existing, barred))
            self.constraints.append(Fixed(*marks))
        limits = self.constraints if k is None else [Count(k), *self.constraints]
        self.limits = Limits(self.function(Function), limits)
        self.usable = np.flatnonzero(self.limits.usable)

    def _demand(self, weights: Any) -> np.ndarray:
        clients = self.clients
        try:
            demand = as_vector(clients.values(weights, "weights"), clients.labels, "weights")
        except InputError as error:
            fits_rows = _is_collection(weights) and len(weights) == len(self.sites) != len(clients)
            if fits_rows and isinstance(self.distances, Matrix):
                hint = "The rows of distances are sites; if yours are the other way round, give .T"
                raise InputError(f"{error}. {hint}") from None
            raise
        if self.distances.open_ended and not clients.listed and hasattr(weights, "keys"):
            labels = getattr(weights, "index", weights)
            if strangers := [label for label in labels if label not in clients.place]:
                raise InputError(
                    f"weights holds {named(strangers)}, in no pair. Do they count, as out of "
                    "reach? List all the clients that count in clients="
                )
        return demand

    def _capacities(self, capacities: Any) -> np.ndarray | None:
        """An infinite capacity is as good as one for all the demand."""
        if capacities is None:
            return None
        values = np.asarray(self.sites.values(capacities, "capacities"))
        if values.dtype.kind in "fO":
            values = np.where(values == np.inf, self.demand.sum(), values)
        return as_vector(values, self.sites.labels, "capacities")

    def check_limits(self, *, needed: bool) -> None:
        """For problems in which only a limit keeps sites out of the plan."""
        if needed and self.k is None and self.only_counted:
            raise InputError("give k, a budget or quotas")
        if self.costs is not None and self.budget is None:
            raise InputError("costs need a budget")

    def function(self, kind: Any, *arguments: Any, **options: Any) -> Any:
        """A function of the sites, whose `constraints` may name the attributes of their nodes."""
        sites = self.sites.labels
        label = "ground" if kind is Function else "candidates"
        function = kind(*arguments, **options, **{label: sites})
        if not self.only_counted and (graph := self.distances.graph) is not None:
            function.node_data = [graph.nodes[site] for site in sites]
        return function

    def effort(self, share: float = 1.0) -> Effort:
        """For the next stage: a share of the time left or of the work. After Ctrl-C, none."""
        interrupted, clock = self._effort.interrupted, self._clock
        self._effort = (
            Effort(work=share * DEFAULT_WORK) if clock is None else Effort(share * clock.seconds)
        )
        self._effort.interrupted = interrupted
        return self._effort

    def time_limit(self, share: float = 1.0) -> Effort | None:
        """The same for `maximize` or `cover`, but None if a plain method was asked for.

        A split plan leaves most of the effort to a single-source one.
        """
        plain = self._clock is None and self.options.keys() & {"method", "min_gain"}
        return None if plain else self.effort(share / 3 if self.single_source else share)

    def maximize(self, function: Function, effort: Effort | None, **more: Any) -> Selection:
        """The best sites within the limits."""
        options = {"constraints": self.constraints, **self.options, **more}
        return maximize(function, self.k, time_limit=effort, **options)

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        """The matrix of distances."""
        return self.distances.between(self.sites.positions[sites], self.clients.positions[clients])

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        """The pairs within the radius."""
        ends = self.sites.positions[sites], self.clients.positions[clients]
        routes = self.distances.routes(*ends, radius)
        return Routes(sites[routes.sites], clients[routes.clients], routes.lengths)

    def within(self, radius: float) -> Any:
        """A sparse matrix of ones for all sites and clients. Only usable sites reach anyone."""
        near = self.distances.within(self.sites.positions, self.clients.positions, radius)
        near.data *= self.limits.usable.repeat(np.diff(near.indptr))
        near.eliminate_zeros()
        return near

    def nearest(self, sites: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Each client's `count` nearest of these sites, or -1, and how far they are."""
        sites = np.sort(sites)  # Ties go to the earlier site.
        positions = self.sites.positions[sites]
        places, lengths = self.distances.nearest(positions, self.clients.positions, count)
        return np.append(sites, -1)[places], lengths


def _is_collection(given: Any) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str) and getattr(given, "ndim", 1) > 0


def _or_own(given: Any, own: np.ndarray | None, labels: Any) -> Any:
    return given if given is not None or own is None else dict(zip(labels, own, strict=True))
