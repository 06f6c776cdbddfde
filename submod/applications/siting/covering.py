"""Covering problems: a client is served by any site within a radius."""

import math
import warnings
from typing import Any

import numpy as np

import submod
from submod import InfeasibleError, InputError, ResultWarning
from submod.applications.siting.distances import Matrix
from submod.applications.siting.pairs import Listed
from submod.applications.siting.plan import CoveringPlan, SitingPlan, plan_of
from submod.applications.siting.problem import MAXIMIZE_OPTIONS, Problem
from submod.applications.siting.reading import named
from submod.applications.siting.service import Service, check_capacity, check_reach, serve
from submod.applications.siting.single_source import Aim, best_whole
from submod.exact import TOLERANCE
from submod.inputs import as_number

SHORT_RADIUS = 1000  # metres; a radius in kilometres is mostly below this


def maximal_covering_location(
    distances: Any,
    k: int | None = None,
    *,
    radius: float,
    weights: Any = None,
    costs: Any = None,
    capacities: Any = None,
    single_source: bool = False,
    times: int = 1,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> SitingPlan:
    """The `k` sites that have the most demand within `radius` (Church and ReVelle, 1974).

    The time and memory follow the number of pairs within the radius. Under `k` alone the plan has
    at least 1 - 1/e of the optimum, however little time it gets.

    Args:
        distances: A networkx graph, a matrix or data frame of sites by clients, `Pairs` or
            `Points`, as for `p_median`.
        k: The number of sites, the existing ones included. With a `budget`, the most.
        radius: The longest distance at which a site covers a client.
        weights: The demand of each client. By default 1.
        costs: The cost of each site, for a `budget`.
        capacities: The most demand that each site can serve. A client may be split between sites.
        single_source: Send each client whole to one site, even if there are capacities.
        times: How many sites a client needs within the radius. One that has only some of them
            counts for that share of its demand.
        existing: The sites that must be in the plan, as for `p_median`.
        barred: Those that must not.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: Those of `p_median`. `method="lazy"` is plain greedy.

    Returns:
        The plan. Its `value` is the demand covered. Unless `single_source`, it is a `CoveringPlan`.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If the limits on the sites contradict each other.

    Example:
        >>> import networkx as nx
        >>> maximal_covering_location(nx.path_graph(5), 1, radius=2).items
        [2]
    """
    problem = Problem("maximal_covering_location", locals(), MAXIMIZE_OPTIONS)
    problem.check_limits(needed=False)
    function = coverage(problem, problem.within(problem.radius), problem.demand)
    result = problem.maximize(function, effort := problem.time_limit())
    service = _checked(problem, serve(problem, result.indices, problem.radius))
    bound = result.bound if effort else result.upper_bound(0)
    if problem.single_source:
        aim = Aim(np.zeros(len(problem.sites)), fraction=None)
        service, least_cost = best_whole(problem, service, aim, -bound)
        return plan_of(problem, service, service.met.sum(), -least_cost)
    return CoveringPlan(
        result.items, result.value, result.indices, problem, service, result, _bound=bound
    )


def set_covering_location(
    distances: Any,
    *,
    radius: float,
    costs: Any = None,
    weights: Any = None,
    capacities: Any = None,
    single_source: bool = False,
    times: int = 1,
    fraction: float = 1.0,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> SitingPlan:
    """The cheapest sites that have every client within `radius` (Toregas and others, 1971).

    The time and memory follow the number of pairs within the radius.

    Args:
        distances: A networkx graph, a matrix or data frame of sites by clients, `Pairs` or
            `Points`, as for `p_median`.
        radius: The longest distance at which a site covers a client.
        costs: The cost of each site. By default 1, for the fewest sites.
        weights: The demand of each client. By default 1. A client without any need not be covered.
        capacities: The most demand that each site can serve. A client may be split between sites.
        single_source: Send each client whole to one site, even if there are capacities.
        times: How many sites each client needs within the radius.
        fraction: The share of all demand that must be covered.
        existing: The sites that must be in the plan, as for `p_median`.
        barred: Those that must not.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: Those of `p_median` but `budget`, and `method` and `improve` as for `cover`.

    Returns:
        The plan. Its `value` is the cost of its sites, the existing ones included.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If there is no such plan. It names the clients or the quotas at fault.

    Example:
        >>> km = [[1, 1, 1], [1, 9, 9], [9, 1, 1]]
        >>> set_covering_location(km, radius=2, costs=[5, 1, 2]).items
        [1, 2]
    """
    problem = Problem("set_covering_location", locals(), {"method", "improve"})
    share = as_number(fraction, "fraction", high=1)
    if share < 1 and times > 1:
        raise InputError("times must be 1 if only a fraction is to be covered")
    near = problem.within(problem.radius)
    where = f"within {problem.radius:g}" + " metres" * problem.distances.degrees
    lacking = near.sum(axis=0) < times
    function = coverage(problem, near, np.where(lacking, 0, problem.demand))
    if share == 1:
        check_reach(problem, lacking, where)
        check_capacity(problem, near, where)
    prices = np.ones(len(problem.sites)) if problem.costs is None else problem.costs
    options = problem.options | {"constraints": problem.constraints}
    options["fraction"] = _of_the_most(problem, function, share, where)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this is not a full cover")  # Only a share need be.
        result = submod.cover(function, prices, time_limit=problem.time_limit(), **options)
    service, bound = _checked(problem, serve(problem, result.indices, problem.radius)), result.bound
    if problem.single_source:
        service, bound = best_whole(problem, service, Aim(prices, fraction=share), bound)
    return plan_of(problem, service, math.fsum(prices[service.picks]), bound)


def _of_the_most(problem: Problem, function: Any, share: float, where: str) -> float:
    """A share of all demand, as a share of what all sites together cover."""
    needed = share * problem.demand.sum()
    most = needed if share == 1 else function.value(problem.usable.tolist())
    if most < (1 - TOLERANCE) * needed:
        short = serve(problem, problem.usable, problem.radius).met < problem.demand
        raise InfeasibleError(
            f"all sites together cover only {most / problem.demand.sum():.2%} of the demand "
            f"{where}; they leave out {named(problem.clients.at(np.flatnonzero(short)))}"
        )
    return min(needed / most, 1.0) if most else share


def coverage(problem: Problem, near: Any, demand: np.ndarray) -> Any:
    """The demand that some sites cover, if `near` says which clients each one reaches."""
    if problem.capacities is not None:
        return problem.function(submod.CapacitatedLocation, near, problem.capacities, demand)
    if problem.times > 1:
        shares = demand / problem.times
        return problem.function(submod.SaturatedCover, near, problem.times, weights=shares)
    return problem.function(submod.SetCover, near, demand)


def _checked(problem: Problem, service: Service) -> Service:
    """Warn if the radius or the distances seem to be of another kind than was meant."""
    distances, radius, used = problem.distances, problem.radius, service.routes.lengths
    if distances.degrees and 0 < radius < SHORT_RADIUS and not used.any():
        message = f"between degrees the radius is in metres, and {radius:g} reach no other place"
        warnings.warn(message, ResultWarning, stacklevel=3)
    elif isinstance(distances, Matrix | Listed) and np.isin(used, (0, 1)).all():
        lengths = problem.routes(problem.usable, problem.needy).lengths
        if np.array_equal(np.unique(lengths), [0, 1]):
            message = "the distances are all 0 or 1; if 1 means covered, give infinity for each 0"
            warnings.warn(message, ResultWarning, stacklevel=3)
    return service
