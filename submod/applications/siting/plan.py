"""The answer to a siting problem."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from submod.applications.siting.question import SitingQuestion
from submod.applications.siting.service import Service
from submod.errors import InputError
from submod.result import BOUND_STEPS, Selection, relative_gap

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class SitingPlan:
    """The chosen sites and whom they serve, in your labels and units.

    Attributes:
        items: The labels of the sites, the existing ones included.
        value: What the problem optimizes: the weighted sum of distances, the longest distance,
            the demand covered, or the cost.
        bound: A value that no plan within the same limits can beat.
        optimal: Whether it is proved that no plan is better, by more than a billionth.
        indices: The positions of the sites among the candidates.
        radius: The distance within which a client is covered. Infinite for a p-median.
        question: The checked arguments, from which the tables and the map are made.
        service: Who serves whom, by position. `to_frame` gives the same by label.
    """

    items: list[Hashable]
    value: float
    bound: float
    optimal: bool
    indices: np.ndarray = field(repr=False)
    radius: float = field(repr=False)
    question: SitingQuestion = field(repr=False)
    service: Service = field(repr=False)

    @property
    def gap(self) -> float:
        """How far the bound is from the value, as a share of the larger."""
        return relative_gap(self.value, self.bound)

    @property
    def cost(self) -> float:
        """The total cost of the sites, or without costs their number."""
        costs = self.question.costs
        return float(len(self.items)) if costs is None else math.fsum(costs[self.indices])

    @property
    def share(self) -> float:
        """The share of all demand that is served, by as many sites as were asked for."""
        total = self.question.demand.sum()
        return float(self.service.met.sum() / total) if total else 1.0

    @property
    def uncovered(self) -> list[Hashable]:
        """The clients of whose demand some is not served."""
        return self.question.clients.at(np.flatnonzero(self.service.met < self.question.demand))

    @cached_property
    def assignment(self) -> dict[Hashable, Hashable | None]:
        """Each client's site, or None. If several share a client, the one that serves the most."""
        question = self.question
        return dict(zip(question.clients.labels, question.sites.at(self._main[0]), strict=True))

    @cached_property
    def distances(self) -> dict[Hashable, float]:
        """How far each client is from its site. NaN if it has none."""
        return dict(zip(self.question.clients.labels, self._main[1].tolist(), strict=True))

    @cached_property
    def _main(self) -> tuple[np.ndarray, np.ndarray]:
        routes, count = self.service.routes, len(self.question.clients)
        routes = routes.only(np.lexsort((routes.lengths, -self.service.amounts)))
        routes = routes.only(np.unique(routes.clients, return_index=True)[1])
        sites, lengths = np.full(count, -1), np.full(count, np.nan)
        sites[routes.clients], lengths[routes.clients] = routes.sites, routes.lengths
        return sites, lengths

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
                is too far or full; with backup also `site_2`, `distance_2` and so on. A chosen
                `"site"` has its number of `clients`, the demand `served`, their `mean_distance`
                and `max_distance`, and any `cost` and `capacity`. A `"pair"` in use has its
                `client`, `site`, `distance` and the demand `served`.

        Returns:
            A frame that is indexed by client or by site, or for pairs by number.
        """
        import pandas as pd

        columns = self.columns(by)
        index = None if by == "pair" else pd.Index(columns.pop(by), name=by, tupleize_cols=False)
        # Whole-number labels would become floats beside a None.
        kinds = {name: object for name, values in columns.items() if None in values}
        series = {name: pd.Series(each, index, kinds.get(name)) for name, each in columns.items()}
        return pd.DataFrame(series, index)

    def _by_client(self) -> dict[str, Any]:
        question, service = self.question, self.service
        columns = {
            "client": list(question.clients.labels),
            "demand": question.demand,
            "served": service.met,
            "site": question.sites.at(self._main[0]),
            "distance": self._main[1],
        }
        reached = service.lengths <= self.radius * (1 + question.distances.rounding)
        for rank in range(1, len(reached)):
            near = reached[rank]
            columns[f"site_{rank + 1}"] = question.sites.at(
                np.where(near, service.nearest[rank], -1)
            )
            columns[f"distance_{rank + 1}"] = np.where(near, service.lengths[rank], np.nan)
        nearest = question.sites.at(service.nearest[0])
        return columns | {"nearest": nearest, "nearest_distance": service.lengths[0]}

    def _by_site(self) -> dict[str, Any]:
        question, (routes, amounts, *_) = self.question, self.service
        size = len(question.sites)
        served, longest = np.bincount(routes.sites, amounts, size), np.full(size, np.nan)
        np.fmax.at(longest, routes.sites[amounts > 0], routes.lengths[amounts > 0])
        travel = np.bincount(routes.sites, amounts * routes.lengths, size)
        columns = {
            "clients": np.bincount(routes.sites, minlength=size),
            "served": served,
            "mean_distance": travel / np.where(served > 0, served, np.nan),
            "max_distance": longest,
            "cost": question.costs,
            "capacity": question.capacities,
            "existing": np.isin(np.arange(size), question.existing)
            if question.existing.size
            else None,
        }
        given = {
            name: values[self.indices] for name, values in columns.items() if values is not None
        }
        return {"site": list(self.items)} | given

    def _by_pair(self) -> dict[str, Any]:
        question, (routes, amounts, *_) = self.question, self.service
        order = np.lexsort((routes.lengths, routes.clients))
        return {
            "client": question.clients.at(routes.clients[order]),
            "site": question.sites.at(routes.sites[order]),
            "distance": routes.lengths[order],
            "served": amounts[order],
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

        return draw(self.question, self.service, self.indices, sites, clients, coordinates, ax)


@dataclass(frozen=True, eq=False)
class CoveringPlan(SitingPlan):
    """The `SitingPlan` of a maximal covering, which also offers what a `Selection` does.

    Its `items`, `value`, `bound`, `optimal`, `indices`, `radius`, `question` and `service`
    are those of any plan.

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

    def upper_bound(self, steps: int = BOUND_STEPS) -> float:
        """A demand that no plan within the same limits exceeds. It is never above `bound`.

        Args:
            steps: How many more passes over the pairs may try to lower it.
        """
        return self.value if self.optimal else min(self.bound, self.result.upper_bound(steps))
