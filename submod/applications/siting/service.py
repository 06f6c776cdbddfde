"""Who serves whom once the sites are chosen, and why some clients cannot be served."""

import math
from typing import Any, NamedTuple

import numpy as np

from submod import CapacitatedLocation, InfeasibleError
from submod.applications.siting.distances import Routes
from submod.applications.siting.problem import Problem
from submod.applications.siting.reading import named
from submod.exact import TOLERANCE


class Service(NamedTuple):
    """What the chosen sites, the `picks`, do within the `radius`.

    Attributes:
        routes: The pairs in use, which carry `amounts` of demand.
        met: For each client, how much of its demand gets all that was asked for.
        nearest: Each client's nearest picks, in order, and `lengths` how far they are.
    """

    picks: np.ndarray
    radius: float
    routes: Routes
    amounts: np.ndarray
    met: np.ndarray
    nearest: np.ndarray
    lengths: np.ndarray

    @property
    def travel(self) -> float:
        """The sum of demand times distance."""
        return math.fsum(self.amounts * self.routes.lengths)

    @property
    def longest(self) -> float:
        """The longest route that carries any demand."""
        return float(self.routes.lengths[self.amounts > 0].max(initial=0))


def serve(problem: Problem, picks: np.ndarray, radius: float = np.inf) -> Service:
    """Send each client to its nearest site within the radius, or as near as capacities allow."""
    demand, (nearest, lengths) = problem.demand, problem.nearest(picks, problem.times)
    reached = problem.distances.is_within(lengths, radius)
    direct = Routes(nearest[0], np.arange(len(demand)), lengths[0]).only(reached[0])
    routes, amounts, met = direct, demand[direct.clients], demand * reached[-1]
    if problem.capacities is not None:
        routes, amounts = _flow(problem, picks, problem.routes(picks, problem.needy, radius))
        met = np.bincount(routes.clients, amounts, len(demand))
        met = np.where(met >= (1 - TOLERANCE) * demand, demand, met)
        idle = direct.only(demand[direct.clients] == 0)
        routes, amounts = Routes.joined([routes, idle]), np.pad(amounts, (0, len(idle.sites)))
    return Service(picks, radius, routes, amounts, met, nearest, lengths)


def _flow(problem: Problem, picks: np.ndarray, routes: Routes) -> tuple[Routes, np.ndarray]:
    """Of the flows that serve the most, the shortest."""
    # A route that is longer than any detour is a last resort, and would round the others away.
    lengths = np.unique(routes.lengths[routes.lengths > 0])
    for at in np.flatnonzero(lengths[1:] / (1e3 * (len(picks) + 1)) > lengths[:-1])[-1:]:
        shorter, amounts = _flow(problem, picks, routes.only(routes.lengths <= lengths[at]))
        met = np.bincount(shorter.clients, amounts, len(problem.demand))
        if (met >= (1 - TOLERANCE) * problem.demand).all():
            return shorter, amounts
    # Serving one more unit outweighs any detours that it takes.
    worth = ((len(picks) + 1) * routes.lengths.max(initial=0) or 1) - routes.lengths
    offers = routes.matrix(problem.shape, worth)
    flows = CapacitatedLocation(offers, problem.capacities, problem.demand).flows(np.sort(picks))
    amounts = flows[routes.sites, routes.clients] if len(worth) else worth
    return routes.only(amounts > 0), amounts[amounts > 0]


def check_reach(problem: Problem, lacking: np.ndarray, where: str = "with a route") -> None:
    """Name the clients with demand that a mask marks as having too few sites."""
    if not len(clients := np.flatnonzero(lacking & (problem.demand > 0))):
        return
    sites = "no site" if problem.times == 1 else f"fewer than {problem.times} sites"
    labels = named(problem.clients.at(clients))
    who = f"client {labels} has" if len(clients) == 1 else f"{len(clients):,} clients {labels} have"
    if others := problem.sites.at(np.flatnonzero(~problem.limits.usable)):
        where += f"; a bar, the budget or a quota of 0 rules out {named(others)}"
    raise InfeasibleError(f"the {who} {sites} {where}")


def check_capacity(problem: Problem, near: Any, where: str = "with a route to them") -> None:
    """Name the clients, if any, who need more than the sites in their reach can give (Hall)."""
    demand, capacities = problem.demand, problem.capacities
    if capacities is None:
        return
    flows = CapacitatedLocation(near, capacities, demand).flows(problem.usable)
    short = flows.sum(axis=0) < (1 - TOLERANCE) * demand
    if not short.any():
        return
    while True:
        sites = near @ short > 0
        rivals = short | (sites @ flows > 0)
        if (rivals == short).all():
            break
        short = rivals
    raise InfeasibleError(
        f"the clients {named(problem.clients.at(np.flatnonzero(short)))} have a demand of "
        f"{demand[short].sum():.10g}, but the sites {where}, "
        f"{named(problem.sites.at(np.flatnonzero(sites)))}, have a capacity of only "
        f"{capacities[sites].sum():.10g}"
    )


def left_out(problem: Problem, service: Service, *, proved: bool) -> Exception:
    """The error for limits under which the best plan leaves some clients without service."""
    limits = {
        f"k={problem.k}": problem.k,
        "the budget": problem.budget,
        "the quotas": problem.quotas,
        "the capacities": problem.capacities,
        "the existing sites": len(problem.existing) or None,
    }
    given = " and ".join(name for name, limit in limits.items() if limit is not None)
    clients = named(problem.clients.at(np.flatnonzero(service.met < problem.demand)))
    plan = f"no plan within {given or 'the constraints'}"
    if proved:
        return InfeasibleError(f"{plan} serves everyone; the best leaves out {clients}")
    advice = "A longer time_limit may find one"
    return InfeasibleError(f"{plan} was found that also serves {clients}. {advice}")
