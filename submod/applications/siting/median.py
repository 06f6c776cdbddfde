"""The p-median problem, as facility location."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from submod.applications.siting.distances import Routes
from submod.applications.siting.plan import SitingPlan
from submod.applications.siting.question import SitingQuestion, effort_for
from submod.applications.siting.service import Service, check_capacity, left_out, serve, unreachable
from submod.applications.siting.tables import Listed
from submod.constraints.fixed import Fixed
from submod.errors import InputError
from submod.functions.facility import FacilityLocation
from submod.functions.flow import ROUNDING, CapacitatedLocation
from submod.maximizers.maximize import maximize
from submod.result import Selection

# With more pairs than the first, each client keeps only its nearest sites, to make the second.
ALL_PAIRS, KEPT_PAIRS = 25_000_000, 6_000_000
# A client then keeps so many that about this many of them are picks.
PICKS_IN_REACH = 4
# The rounding of the savings, as a share of their sum, and the share of the value that it may be.
NOISE, COARSE = 2e-14, 1e-6
DWARFED = 1e3


def p_median(
    distances: Any,
    k: int | None = None,
    *,
    weights: Any = None,
    costs: Any = None,
    capacities: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> SitingPlan:
    """The `k` sites with the least sum of demand times distance to the nearest (Hakimi, 1964).

    `weights`, `costs`, `capacities` and `groups` are each a sequence, a mapping or Series by label,
    or the name of a column or node attribute. A client without demand need not be served.

    Args:
        distances: One of: a networkx graph, whose paths lead from sites to clients; an array or a
            data frame with a row for each site and a column for each client; `Pairs`, for a long
            table; `Points` or GeoPandas points. A missing or infinite distance is no route.
        k: The number of sites, the existing ones included. With a `budget`, the most.
        weights: The demand of each client. By default 1.
        costs: The cost of each site, for a `budget`.
        capacities: The most demand that each site can serve. A client may be split between sites.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run. Ctrl-C keeps the best plan so far.
        **options: `existing` and `barred` list sites that must and must not be in the plan.
            `budget` is the most that the sites may cost. `groups` gives each site's district, and
            `quotas` the most sites for each, or pairs of the least and the most. `candidates` and
            `clients` list those that count, or are data frames that are indexed by them.
            `distance` names the edge attribute that holds lengths, or is None to count hops.
            `coordinates` says that `distances` holds points, and is as for `Points`.
            Any others, such as `constraints` and `progress`, are for `maximize`.

    Returns:
        The plan. Its `value` is the sum of demand times distance.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If no plan serves everyone. It names the clients or the quotas at fault.

    Example:
        >>> plan = p_median([[0, 4, 9], [4, 0, 5], [9, 5, 0]], 1, weights=[1, 1, 3])
        >>> plan.items, plan.value, plan.optimal
        ([2], 14.0, True)
    """
    effort = effort_for(time_limit, options)
    question = SitingQuestion(distances, weights, costs, capacities, **options)
    question.check_count(k)
    options, demand = question.spending(), question.demand
    routes, beyond, shortlist = _routes(question, k)
    lacking = (np.bincount(routes.clients, minlength=len(demand)) == 0) & (demand > 0)
    if lacking.any() and shortlist is None:
        raise unreachable(question, np.flatnonzero(lacking), "with a route")
    if question.capacities is not None:
        check_capacity(question, routes.matrix(question.shape), "with a route to them")
    if shortlist is not None:
        others = question.sites.at(np.setdiff1d(question.usable, shortlist))
        options["constraints"] = [*options["constraints"], Fixed(barred=others)]

    def solve(routes: Routes) -> Found:
        nonlocal effort
        found, bound = [], 0.0
        for function in _relaxations(question, routes, beyond):
            result = maximize(function, k, time_limit=effort, **options)
            effort = effort_for(None, options) if time_limit is None else effort
            found.append(last := _measured(question, result))
            bound = max(bound, last.bound * (shortlist is None))
            if last.value <= bound or (last.value < np.inf and len(found) > 1):
                break
        best = min(reversed(found), key=lambda each: each.value)
        if best.value == np.inf:
            raise left_out(question, best.service, k, proved=result.optimal and shortlist is None)
        return best._replace(bound=bound)

    best = solve(routes)
    # Distances such as 1e18, written for "no route", round all the others away.
    travel = demand[routes.clients] * routes.lengths
    if best.value > 0 and travel.max() > DWARFED * best.value:
        share = 1 if question.capacities is None else ROUNDING
        best = min(
            solve(routes.only(share * travel <= best.value)),
            best._replace(bound=0.0),
            key=lambda each: each.value,
        )
    bound = best.bound
    if not bound:
        bound = float(demand @ np.where(demand > 0, question.nearest(question.usable)[1][0], 0))
    picks, bound = best.picks, min(bound, best.value)
    items = question.sites.at(picks)
    return SitingPlan(
        items, best.value, bound, bound == best.value, picks, np.inf, question, best.service
    )


class Found(NamedTuple):
    """Sites, their sum of demand times distance (infinite unless they serve all), and a bound."""

    picks: np.ndarray
    service: Service
    value: float
    bound: float


def _measured(question: SitingQuestion, result: Selection) -> Found:
    service, value = serve(question, result.indices), math.inf
    if (service.met == question.demand).all():
        value = math.fsum(service.amounts * service.routes.lengths)
    bound = -(result.upper_bound(0) if result._bound is None else result.bound)
    # The function's rounding opens no gap, unless it is too coarse to prove anything.
    noise = NOISE * -result.function.empty_value
    if noise > value * COARSE:
        bound -= noise
    elif result.optimal and math.isclose(-result.value, value, rel_tol=1e-9, abs_tol=noise):
        bound = value
    return Found(result.indices, service, value, bound)


def _routes(
    question: SitingQuestion, k: int | None
) -> tuple[Routes, np.ndarray, np.ndarray | None]:
    """The routes to choose from, a length that each client's others exceed, and any shortlist."""
    sites, needy = question.usable, question.needy
    beyond = np.full(len(question.clients), np.inf)
    if len(sites) * len(needy) <= ALL_PAIRS or isinstance(question.distances, Listed):
        return question.routes(sites, needy), beyond, None
    count, shortlist = max(KEPT_PAIRS // len(question.clients), 2 * PICKS_IN_REACH), None
    room = max(count, count * (k or 1) // PICKS_IN_REACH)
    limited = {"budget", "groups"} & question.options.keys()
    if question.capacities is not None or (limited and room < len(sites)):
        raise InputError(
            f"with capacities, a budget or quotas, p_median takes up to {ALL_PAIRS:,} pairs of a "
            "site and a client; merge nearby clients or give fewer candidates"
        )
    if room < len(sites):
        sites = shortlist = np.union1d(_spread_like_demand(question, room), question.existing)
    nearest, lengths = question.nearest(sites, count + 1)
    clients = np.broadcast_to(np.arange(len(beyond), dtype=np.intc), nearest[:count].shape)
    kept = (nearest[:count] >= 0) & (question.demand > 0)
    return (
        Routes(nearest[:count][kept], clients[kept], lengths[:count][kept]),
        lengths[-1],
        shortlist,
    )


def _spread_like_demand(question: SitingQuestion, count: int) -> np.ndarray:
    """A sample of the sites, in which those that are the nearest to much demand are likelier."""
    usable, nearest = question.usable, question.nearest(question.usable)[0][0]
    pull = np.bincount(nearest + 1, question.demand, len(question.sites) + 1)[1:][usable]
    waits = np.random.default_rng(0).exponential(size=len(usable)) / (pull + pull.mean() / 10)
    return usable[waits.argsort()[:count]]


def _relaxations(
    question: SitingQuestion, routes: Routes, beyond: np.ndarray
) -> Iterator[FacilityLocation | CapacitatedLocation]:
    """Functions whose value is the sum of demand times distance, negated, or more than that.

    Demand that is not served counts as if from a penalty's distance. Any penalties give a true
    bound. The last ones are so high that all who can be served are.
    """
    demand, labelled, farthest = question.demand, question.labelled, np.zeros(len(beyond))
    np.maximum.at(farthest, routes.clients, routes.lengths)

    def savings(kind: Any, penalties: np.ndarray, **more: Any) -> Any:
        saved = routes.matrix(question.shape, penalties[routes.clients] - routes.lengths)
        function = kind(saved, weights=demand, **more, **labelled)
        function.empty_value = -float(demand @ penalties)
        return question.with_data(function)

    # Twice the whole of any plan's distance, so that to serve one more client outweighs it.
    ruinous = np.ceil(2 * (demand @ farthest or 1) / np.where(demand > 0, demand, np.inf))
    everywhere = np.bincount(routes.clients, minlength=len(demand)) == len(question.usable)
    ample = np.where(everywhere, 2 * farthest + (farthest == 0), ruinous)
    # Without the capacities it is far quicker, and often they do not bind.
    yield savings(FacilityLocation, np.where(beyond < np.inf, beyond, ample))
    if question.capacities is not None:
        detour = (min(len(question.usable), len(question.needy)) + 1) * (
            farthest.max(initial=0) or 1
        )
        for each in detour, 1e3 * max(detour, ruinous.max(initial=0)):
            yield savings(
                CapacitatedLocation, np.full(len(demand), each), capacities=question.capacities
            )
