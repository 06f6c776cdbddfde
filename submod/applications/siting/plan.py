"""The answer to a siting problem."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from submod import InputError, Result, Selection
from submod.applications.siting.problem import Problem
from submod.applications.siting.service import Service
from submod.exact import TOLERANCE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def plan_of(problem: Problem, service: Service, value: float, bound: float) -> "SitingPlan":
    """The plan of a service. A bound within a billionth of the value is the value."""
    bound = value if math.isclose(bound, value, rel_tol=TOLERANCE) else bound
    items = problem.sites.at(service.picks)
    return SitingPlan(items, float(value), service.picks, problem, service, _bound=float(bound))


@dataclass(frozen=True, eq=False)
class SitingPlan(Result):
    """The `Result` of a siting problem: the chosen sites and whom they serve, in your own units.

    Attributes:
        items: The labels of the sites, the existing ones included.
        value: What the problem optimizes: the weighted sum of distances, the longest distance,
            the demand covered, or the cost. No plan within the same limits beats `bound`.
        indices: The positions of the sites among the candidates.
    """

    _problem: Problem = field(repr=False)
    _service: Service = field(repr=False)

    @property
    def radius(self) -> float:
        """The distance within which a client is covered. Infinite for a p-median."""
        return self._service.radius

    @property
    def cost(self) -> float:
        """The total cost of the sites, or without costs their number."""
        costs = self._problem.costs
        return float(len(self.items)) if costs is None else math.fsum(costs[self.indices])

    @property
    def share(self) -> float:
        """The share of all demand that is served, by as many sites as were asked for."""
        total = self._problem.demand.sum()
        return float(self._service.met.sum() / total) if total else 1.0

    @property
    def uncovered(self) -> list[Hashable]:
        """The clients of whose demand some is not served."""
        return self._problem.clients.at(np.flatnonzero(self._service.met < self._problem.demand))

    @cached_property
    def assignment(self) -> dict[Hashable, Hashable | None]:
        """Each client's site, or None. If several share a client, the one that serves the most."""
        columns = self.columns()
        return dict(zip(columns["client"], columns["site"], strict=True))

    @cached_property
    def distances(self) -> dict[Hashable, float]:
        """How far each client is from its site. NaN if it has none."""
        columns = self.columns()
        return dict(zip(columns["client"], columns["distance"], strict=True))

    def columns(self, by: str = "client") -> dict[str, list[Any]]:
        """The table of `to_frame` as lists by name, with the labels first.

        Args:
            by: `"client"`, `"site"` or `"pair"`.
        """
        tables = {"client": self._by_client, "site": self._by_site, "pair": self._by_pair}
        if by not in tables:
            raise InputError(f"by must be 'client', 'site' or 'pair', not {by!r}")
        columns = tables[by]().items()
        return {name: each if isinstance(each, list) else each.tolist() for name, each in columns}

    def to_frame(self, by: str = "client") -> "pd.DataFrame":
        """The plan as a pandas data frame.

        Args:
            by: What has a row. A `"client"` has its `demand`, how much of that is `served`, its
                `site` and `distance`, and its `nearest` site and `nearest_distance` even if that
                is too far or full; with backup also `site_2`, `distance_2` and so on, and with
                capacities whether it is `split`, so that `site` serves only the most of it. A
                chosen `"site"` has its number of `clients`, the demand `served`, their
                `mean_distance` and `max_distance`, and any `cost` and `capacity`. A `"pair"` in use
                has its `client`, `site`, `distance` and the demand `served`.

        Returns:
            A frame that is indexed by client or by site, or for pairs by number. If the clients
            or sites came from GeoPandas, it is a GeoDataFrame with their geometry.
        """
        import pandas as pd

        columns = self.columns(by)
        index = None if by == "pair" else pd.Index(columns.pop(by), name=by, tupleize_cols=False)
        # Whole-number labels would become floats beside a None.
        kinds = {name: object for name, values in columns.items() if None in values}
        series = {name: pd.Series(each, index, kinds.get(name)) for name, each in columns.items()}
        frame, sites = pd.DataFrame(series, index), self._problem.sites.geometry
        if by == "site" and sites is not None:
            return frame.set_geometry(sites.array[self.indices])
        clients = self._problem.clients.geometry if by == "client" else None
        return frame if clients is None else frame.set_geometry(clients.array)

    def _by_client(self) -> dict[str, Any]:
        problem, service, count = self._problem, self._service, len(self._problem.clients)
        main = service.routes.only(np.lexsort((service.routes.lengths, -service.amounts)))
        main = main.only(np.unique(main.clients, return_index=True)[1])
        sites, lengths = np.full(count, -1), np.full(count, np.nan)
        sites[main.clients], lengths[main.clients] = main.sites, main.lengths
        columns = {"client": list(problem.clients.labels), "demand": problem.demand}
        columns |= {"served": service.met, "site": problem.sites.at(sites), "distance": lengths}
        reached = problem.distances.is_within(service.lengths, self.radius)
        for rank in range(1, problem.times):
            backups = np.where(reached[rank], service.nearest[rank], -1)
            columns[f"site_{rank + 1}"] = problem.sites.at(backups)
            columns[f"distance_{rank + 1}"] = np.where(reached[rank], service.lengths[rank], np.nan)
        columns["nearest"] = problem.sites.at(service.nearest[0])
        columns["nearest_distance"] = service.lengths[0]
        if problem.capacities is not None:
            columns["split"] = np.bincount(service.routes.clients, minlength=count) > 1
        return columns

    def _by_site(self) -> dict[str, Any]:
        problem, routes, amounts = self._problem, self._service.routes, self._service.amounts
        size = len(problem.sites)
        served, longest = np.bincount(routes.sites, amounts, size), np.full(size, np.nan)
        np.fmax.at(longest, routes.sites[amounts > 0], routes.lengths[amounts > 0])
        travel = np.bincount(routes.sites, amounts * routes.lengths, size)
        columns = {
            "clients": np.bincount(routes.sites, minlength=size),
            "served": served,
            "mean_distance": travel / np.where(served > 0, served, np.nan),
            "max_distance": longest,
            "cost": problem.costs,
            "capacity": problem.capacities,
        }
        if len(problem.existing):
            columns["existing"] = np.isin(np.arange(size), problem.existing)
        given = {name: each[self.indices] for name, each in columns.items() if each is not None}
        return {"site": list(self.items)} | given

    def _by_pair(self) -> dict[str, Any]:
        problem, routes = self._problem, self._service.routes
        order = np.lexsort((routes.lengths, routes.clients))
        return {
            "client": problem.clients.at(routes.clients[order]),
            "site": problem.sites.at(routes.sites[order]),
            "distance": routes.lengths[order],
            "served": self._service.amounts[order],
        }

    def plot(
        self,
        sites: Any = None,
        clients: Any = None,
        *,
        coordinates: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a map: the sites, and each client in the colour of its site.

        The coordinates are those of the points, of the frames given as `candidates` and `clients`,
        or of a graph's nodes (`x` and `y`, `lon` and `lat`, or `pos`).

        Args:
            sites: Other coordinates of the sites, by label, in any form that `Points` takes.
            clients: The same for the clients.
            coordinates: What their numbers mean, as for `Points`.
            ax: The matplotlib axes to draw on. By default those of a new figure.

        Returns:
            The axes. `plan.plot().figure.savefig("map.png")` writes a file.

        Raises:
            InputError: If some site or client has no coordinates.
        """
        from submod.applications.siting.drawing import draw

        return draw(self._problem, self._service, sites, clients, coordinates, ax)


@dataclass(frozen=True, eq=False)
class CoveringPlan(SitingPlan):
    """The `SitingPlan` of a maximal covering, with its `items`, `value` and `indices`.

    Attributes:
        result: What `maximize` returned, with the `function` that it was given.
    """

    result: Selection = field(repr=False)

    @property
    def gains(self) -> np.ndarray:
        """The demand that each site adds to those before it."""
        return self.result.gains

    @property
    def guarantee(self) -> float | None:
        """The share of the optimum that the method is proved to reach on any input."""
        return self.result.guarantee

    @property
    def evaluations(self) -> int:
        """How many gains were found on the way."""
        return self.result.evaluations

    def upper_bound(self, steps: int = 150) -> float:
        """A demand that no plan within the same limits exceeds. It is never above `bound`.

        Args:
            steps: How many more passes over the pairs may try to lower it.
        """
        return min(self.bound, self.result.upper_bound(steps))
