"""Covering clients within a radius: as many as possible, or all at the least cost."""

import warnings
from typing import Any

import numpy as np

from submod.applications.siting.plan import CoveringPlan, SitingPlan
from submod.applications.siting.question import SitingQuestion, effort_for, named
from submod.applications.siting.service import (
    Service,
    check_capacity,
    checked_times,
    serve,
    unreachable,
)
from submod.constraints.limits import Limits
from submod.constraints.quotas import Quotas
from submod.errors import InfeasibleError, InputError, ResultWarning
from submod.functions.base import Function
from submod.functions.bipartite import BipartiteFunction
from submod.functions.covers import SaturatedCover, SetCover
from submod.functions.flow import ROUNDING, CapacitatedLocation
from submod.inputs.values import as_number
from submod.maximizers.cover import cover
from submod.maximizers.maximize import maximize

SHORT_RADIUS = 1000  # metres


def maximal_covering_location(
    distances: Any,
    k: int | None = None,
    *,
    radius: float,
    weights: Any = None,
    costs: Any = None,
    capacities: Any = None,
    times: int = 1,
    time_limit: float | None = None,
    **options: Any,
) -> CoveringPlan:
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
        times: How many sites a client needs within the radius. One that has only some of them
            counts for that share of its demand.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: `existing`, `barred`, `budget`, `groups`, `quotas`, `candidates`, `clients` and
            `distance`, as for `p_median`, and those of `maximize`. `method="lazy"` is plain greedy.

    Returns:
        The plan. Its `value` is the demand covered.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If the limits on the sites contradict each other.

    Example:
        >>> import networkx as nx
        >>> maximal_covering_location(nx.path_graph(5), 1, radius=2).items
        [2]
    """
    effort = effort_for(time_limit, options)
    question = SitingQuestion(distances, weights, costs, capacities, **options)
    question.check_count(k, needed=False)
    radius, times = as_number(radius, "radius"), checked_times(question, times)
    function = coverage(question, question.within(radius), question.demand, times)
    result = maximize(function, k, time_limit=effort, **question.spending())
    bound = result.upper_bound(0) if result._bound is None else result.bound
    service = serve(question, result.indices, radius, times)
    _warn_of_units(question, service, radius)
    return CoveringPlan(
        result.items,
        result.value,
        bound,
        bound == result.value,
        result.indices,
        radius,
        question,
        service,
        result,
    )


def set_covering_location(
    distances: Any,
    *,
    radius: float,
    costs: Any = None,
    weights: Any = None,
    capacities: Any = None,
    times: int = 1,
    fraction: float = 1.0,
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
        times: How many sites each client needs within the radius.
        fraction: The share of all demand that must be covered.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: `existing`, `barred`, `groups`, `quotas`, `candidates`, `clients` and `distance`,
            as for `p_median`, and those of `cover`.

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
    effort = effort_for(time_limit, options)
    question = SitingQuestion(distances, weights, costs, capacities, **options)
    radius, times = as_number(radius, "radius"), checked_times(question, times)
    fraction, options = as_number(fraction, "fraction", high=1), dict(question.options)
    if fraction < 1 and times > 1:
        raise InputError("times must be 1 if only a fraction is to be covered")
    if ("groups" in options) != (options.get("quotas") is not None):
        raise InputError("groups and quotas go together")
    if (quotas := options.pop("quotas", None)) is not None:
        options["constraints"] = [*options["constraints"], Quotas(options.pop("groups"), quotas)]
    # A quota of 0 bars sites too.
    limits = Limits(question.with_data(Function(question.sites.labels)), options["constraints"])
    question.usable = np.flatnonzero(limits.usable)
    unit = " metres" * getattr(question.distances, "degrees", False)
    near, where = question.within(radius), f"within {radius:g}{unit}"
    lacking = (near.sum(axis=0) < times) & (question.demand > 0)
    function = coverage(question, near, np.where(lacking, 0, question.demand), times)
    if fraction < 1:
        fraction = _of_the_most(question, function, fraction, where)
    elif lacking.any():
        raise unreachable(question, np.flatnonzero(lacking), where, times)
    elif question.capacities is not None:
        check_capacity(question, near, where)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this is not a full cover")  # Only a fraction need be.
        result = cover(function, question.costs, fraction=fraction, time_limit=effort, **options)
    bound = result.bound
    service = serve(question, result.indices, radius, times)
    _warn_of_units(question, service, radius)
    optimal = bound == result.cost
    return SitingPlan(
        result.items, result.cost, bound, optimal, result.indices, radius, question, service
    )


def _warn_of_units(question: SitingQuestion, service: Service, radius: float) -> None:
    """Kilometres that are read as metres reach nobody who is not at a site."""
    in_metres = getattr(question.distances, "degrees", False)
    if in_metres and 0 < radius < SHORT_RADIUS and not service.routes.lengths.any():
        message = f"between degrees the radius is in metres, and {radius:g} reach no other place"
        warnings.warn(message, ResultWarning, stacklevel=3)


def coverage(
    question: SitingQuestion, near: Any, demand: np.ndarray, times: int
) -> BipartiteFunction:
    """The demand that some sites cover, if `near` says which clients each one reaches."""
    function: BipartiteFunction
    if question.capacities is not None:
        function = CapacitatedLocation(near, question.capacities, demand, **question.labelled)
    elif times > 1:
        function = SaturatedCover(near, times, weights=demand / times, **question.labelled)
    else:
        function = SetCover(near, demand, **question.labelled)
    return question.with_data(function)


def _of_the_most(
    question: SitingQuestion, function: BipartiteFunction, fraction: float, where: str
) -> float:
    """A fraction of all demand, as a fraction of what all the sites together cover."""
    usable, whole = question.usable, question.demand.sum()
    most = function.value(usable.tolist())
    if most < fraction * whole * (1 - ROUNDING):
        short = (question.demand > 0) & (
            function.matrix.spread(function.satisfied(usable.tolist()), 0) == 0
        )
        raise InfeasibleError(
            f"all sites together cover only {most / whole:.2%} of the demand {where}; "
            f"they leave out {named(question.clients.at(np.flatnonzero(short)))}"
        )
    return min(fraction * whole / most, 1.0) if most else 0.0
