"""Covering problems: a client is served by any site within a radius."""

import math
import warnings
from typing import Any

import numpy as np

from submod import (
    CapacitatedLocation,
    InfeasibleError,
    InputError,
    ResultWarning,
    SaturatedCover,
    SetCover,
    cover,
)
from submod.applications.siting.distances import Matrix
from submod.applications.siting.pairs import Listed
from submod.applications.siting.plan import CoveringPlan, SitingPlan, plan_of
from submod.applications.siting.problem import MAXIMIZE_OPTIONS, Problem, posed
from submod.applications.siting.relocation import filled
from submod.applications.siting.service import Service, check_capacity, check_reach, serve
from submod.applications.siting.sides import named
from submod.applications.siting.single_source import Aim, best_whole
from submod.exact import TOLERANCE, Effort
from submod.inputs import as_number

SHORT_RADIUS = 1000  # metres; a radius in kilometres is mostly below this
# Greedy on a flow finds every gain about this often. It always gets a tenth of a second's work.
GREEDY_PASSES, LEAST_WORK = 10, 1e8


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
    problem = posed("maximal_covering_location", locals(), MAXIMIZE_OPTIONS)
    problem.check_limits(needed=False)
    near, effort = problem.within(problem.radius), problem.time_limit()
    function = coverage(problem, near, problem.demand)
    if _is_too_slow(problem, function, effort):
        plain = problem.maximize(problem.function(SetCover, near, problem.demand), effort)
        starts, whole = (plain.indices, problem.existing), problem.demand.sum()
        tries = [filled(problem, near, start, whole) for start in starts]
        best = max(tries, key=lambda service: service.met.sum())
        result = problem.maximize(function, None, start=problem.sites.at(best.picks))
        bound = min(plain.bound, problem.limits.best_fractional(function.capacities)[0])
    else:
        result = problem.maximize(function, effort)
        bound = result.bound if effort else result.upper_bound(0)
    service = _checked(problem, serve(problem, result.indices, problem.radius))
    bound = min(bound, problem.demand.sum())
    bound = result.value if bound <= (1 + TOLERANCE) * result.value else bound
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
    problem = posed("set_covering_location", locals(), {"method", "improve"})
    share = as_number(problem.options.pop("fraction"), "fraction", high=1)
    if share < 1 and times > 1:
        raise InputError("times must be 1 if only a fraction is to be covered")
    near = problem.within(problem.radius)
    where = f"within {problem.radius:g}" + " metres" * problem.distances.degrees
    lacking = near.sum(axis=0) < times
    function = coverage(problem, near, np.where(lacking, 0, problem.demand))
    if share == 1:
        check_reach(problem, lacking, where)
    prices = np.ones(len(problem.sites)) if problem.costs is None else problem.costs
    picks, bound = _cheapest(problem, near, function, prices, share, where)
    service = _checked(problem, serve(problem, picks, problem.radius))
    if problem.single_source:
        service, bound = best_whole(problem, service, Aim(prices, fraction=share), bound)
    return plan_of(problem, service, math.fsum(prices[service.picks]), bound)


def _cheapest(
    problem: Problem, near: Any, function: Any, prices: np.ndarray, share: float, where: str
) -> tuple[np.ndarray, float]:
    """Cheap sites that cover this share of all demand, and a cost that no such sites beat."""
    effort, needed = problem.time_limit(), share * problem.demand.sum()
    if _is_too_slow(problem, function, effort):
        plain = problem.without_capacities()
        reach = coverage(plain, near, problem.demand)
        start, bound = _cheapest(plain, near, reach, prices, share, where)
        service = filled(problem, near, start, needed)
        if service.met.sum() >= (1 - TOLERANCE) * needed:
            useful = function.capacities > 0
            cheapest = (prices[useful] / function.capacities[useful]).min()
            return service.picks, max(bound, (1 - TOLERANCE) * needed * cheapest)
    if share == 1:
        check_capacity(problem, near, where)
    elif (most := function.value(problem.usable.tolist())) >= (1 - TOLERANCE) * needed:
        share = min(needed / most, 1.0) if most else 0.0
    else:
        short = serve(problem, problem.usable, problem.radius).met < problem.demand
        raise InfeasibleError(
            f"all sites together cover only {most / problem.demand.sum():.2%} of the demand "
            f"{where}; they leave out {named(problem.clients.at(np.flatnonzero(short)))}"
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this is not a full cover")  # Only a share need be.
        options = problem.options | {"constraints": problem.constraints, "fraction": share}
        result = cover(function, prices, time_limit=effort, **options)
    return result.indices, result.bound


def _is_too_slow(problem: Problem, function: Any, effort: Effort | None) -> bool:
    """Whether even greedy on the flow that capacities make would outlast the effort."""
    if problem.capacities is None or effort is None or "method" in problem.options:
        return False
    return GREEDY_PASSES * function.entries > max(effort.left, LEAST_WORK)


def coverage(problem: Problem, near: Any, demand: np.ndarray) -> Any:
    """The demand that some sites cover, if `near` says which clients each one reaches."""
    if problem.capacities is not None:
        return problem.function(CapacitatedLocation, near, problem.capacities, demand)
    if problem.times > 1:
        return problem.function(SaturatedCover, near, problem.times, weights=demand / problem.times)
    return problem.function(SetCover, near, demand)


def _checked(problem: Problem, service: Service) -> Service:
    """Warn if the radius reaches nobody who is not at a site, as it may be of another kind."""
    distances, radius = problem.distances, problem.radius
    if service.routes.lengths.any():
        return service
    if distances.degrees and 0 < radius < SHORT_RADIUS:
        message = f"between degrees the radius is in metres, and {radius:g} reach no other place"
        warnings.warn(message, ResultWarning, stacklevel=3)
    elif isinstance(distances, Matrix | Listed) and radius < 1:
        lengths = problem.routes(problem.usable, problem.needy).lengths
        if lengths.any() and np.isin(lengths, (0, 1)).all():
            message = (
                "the distances are all 0 or 1, and 1 is out of reach; if 1 means covered, swap them"
            )
            warnings.warn(message, ResultWarning, stacklevel=3)
    return service
