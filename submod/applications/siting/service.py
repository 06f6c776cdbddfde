"""Who serves whom once the sites are chosen, and why some clients cannot be served."""

from typing import Any, NamedTuple

import numpy as np

from submod.applications.siting.distances import Routes
from submod.applications.siting.question import SitingQuestion, named
from submod.errors import InfeasibleError, InputError
from submod.functions.flow import ROUNDING, CapacitatedLocation
from submod.inputs.values import as_count

# Past this many routes times clients, the shortest of the largest flows takes too long to find.
MAX_SHORTEST_FLOW = 2e9


class Service(NamedTuple):
    """What the chosen sites do.

    Attributes:
        routes: The pairs in use, which carry `amounts` of demand.
        met: For each client, how much of its demand gets all that was asked for.
        nearest: Each client's nearest chosen sites, in order, and `lengths` how far they are.
    """

    routes: Routes
    amounts: np.ndarray
    met: np.ndarray
    nearest: np.ndarray
    lengths: np.ndarray


def serve(
    question: SitingQuestion, picks: np.ndarray, radius: float = np.inf, times: int = 1
) -> Service:
    """Send each client to its nearest site within the radius, or as near as capacities allow."""
    demand, (nearest, lengths) = question.demand, question.nearest(picks, times)
    reached = (lengths <= radius * (1 + question.distances.rounding)) & (nearest >= 0)
    direct = Routes(nearest[0], np.arange(len(demand)), lengths[0])
    if question.capacities is None:
        return Service(
            direct.only(reached[0]), demand[reached[0]], demand * reached[-1], nearest, lengths
        )
    routes, amounts = _flow(question, picks, radius)
    met = np.bincount(routes.clients, amounts, len(demand))
    idle = direct.only(reached[0] & (demand == 0))
    amounts = np.concatenate([amounts, np.zeros(len(idle.sites))])
    met = np.where(met >= (1 - ROUNDING) * demand, demand, met)
    return Service(Routes.joined([routes, idle]), amounts, met, nearest, lengths)


def _flow(question: SitingQuestion, picks: np.ndarray, radius: float) -> tuple[Routes, np.ndarray]:
    routes = question.routes(picks, question.needy, radius)
    # A route that is longer than any detour is a last resort, and would round the others away.
    lengths = np.unique(routes.lengths[routes.lengths > 0])
    for at in np.flatnonzero(lengths[1:] / (1e3 * (len(picks) + 1)) > lengths[:-1])[-1:]:
        shorter, amounts = _flow(question, picks, lengths[at])
        if amounts.sum() >= (1 - ROUNDING) * question.demand.sum():
            return shorter, amounts
    worth = np.ones(len(routes.sites))
    if radius == np.inf or len(worth) * len(question.needy) <= MAX_SHORTEST_FLOW:
        # Serving one more unit outweighs any detours that it takes.
        worth = ((len(picks) + 1) * routes.lengths.max(initial=0) or 1) - routes.lengths
    function = CapacitatedLocation(
        routes.matrix(question.shape, worth), question.capacities, question.demand
    )
    flows = function.flows(np.sort(picks))
    amounts = flows[routes.sites, routes.clients] if len(worth) else worth
    return routes.only(amounts > 0), amounts[amounts > 0]


def checked_times(question: SitingQuestion, times: Any) -> int:
    """How many sites each client needs."""
    if as_count(times, "times") < 1:
        raise InputError("times must be 1 or more")
    if times > 1 and question.capacities is not None:
        raise InputError("times must be 1 if there are capacities")
    return int(times)


def unreachable(
    question: SitingQuestion, clients: np.ndarray, where: str, times: int = 1
) -> Exception:
    """The error for clients that too few sites reach. `where` is "within 5" or "with a route"."""
    sites = "no site" if times == 1 else f"fewer than {times} sites"
    labels = named(question.clients.at(clients))
    who = f"client {labels} has" if len(clients) == 1 else f"{len(clients):,} clients {labels} have"
    others = np.setdiff1d(np.arange(len(question.sites)), question.usable)
    if len(others):
        where += f"; a bar or a quota of 0 rules out {named(question.sites.at(others))}"
    return InfeasibleError(f"the {who} {sites} {where}")


def check_capacity(question: SitingQuestion, near: Any, where: str) -> None:
    """Name the clients, if any, who need more than the sites in their reach can give (Hall)."""
    assert question.capacities is not None
    demand = question.demand
    flows = CapacitatedLocation(near, question.capacities, demand).flows(question.usable)
    short = flows.sum(axis=0) < (1 - ROUNDING) * demand
    if not short.any():
        return
    while True:
        sites = near @ short > 0
        rivals = short | (sites @ flows > 0)
        if (rivals == short).all():
            break
        short = rivals
    raise InfeasibleError(
        f"the clients {named(question.clients.at(np.flatnonzero(short)))} have a demand of "
        f"{demand[short].sum():.10g}, but the sites {where}, "
        f"{named(question.sites.at(np.flatnonzero(sites)))}, have a capacity of only "
        f"{question.capacities[sites].sum():.10g}"
    )


def left_out(question: SitingQuestion, service: Service, k: int | None, proved: bool) -> Exception:
    """The error for limits under which the best plan leaves some clients without service."""
    limits = [f"k={k}"] * (k is not None)
    limits += [f"the {name}" for name in ("budget", "quotas") if name in question.options]
    limits += ["the capacities"] * (question.capacities is not None)
    limits += ["the existing sites"] * bool(len(question.existing))
    within = f" within {' and '.join(limits) or 'the constraints'}"
    clients = named(question.clients.at(np.flatnonzero(service.met < question.demand)))
    if proved:
        return InfeasibleError(f"no plan{within} serves everyone; the best leaves out {clients}")
    return InfeasibleError(
        f"no plan{within} was found that serves everyone; the best leaves out {clients}. "
        "A longer time_limit may find one"
    )
