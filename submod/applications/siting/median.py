"""The p-median and fixed-charge problems, as facility location on the distance saved."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from submod import CapacitatedLocation, FacilityLocation, Fixed, InputError, Penalized
from submod.applications.siting.distances import Routes
from submod.applications.siting.pairs import Listed
from submod.applications.siting.plan import SitingPlan, plan_of
from submod.applications.siting.problem import MAXIMIZE_OPTIONS, Problem
from submod.applications.siting.relocation import relocated, with_room
from submod.applications.siting.service import Service, check_capacity, check_reach, left_out, serve
from submod.applications.siting.single_source import Aim, best_whole
from submod.exact import TOLERANCE, Effort
from submod.inputs import as_number

# With more pairs than the first, each client keeps only its nearest sites, to make the second.
ALL_PAIRS, KEPT_PAIRS = 25_000_000, 6_000_000
# A client then keeps so many that about this many of them are picks.
PICKS_IN_REACH = 4
# The rounding of the savings, as a share of their sum: about a hundred units in the last place.
NOISE = 2e-14
# To serve the clients and move the sites once takes about as long as to read every route so often.
RELOCATION_WORK = 40


def p_median(
    distances: Any,
    k: int | None = None,
    *,
    weights: Any = None,
    costs: Any = None,
    capacities: Any = None,
    single_source: bool = False,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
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
        single_source: Send each client whole to one site, even if there are capacities.
        existing: The sites that must be in the plan: labels, or a column, mask, mapping or Series
            that marks them. They count towards `k`, the quotas and the cost.
        barred: Those that must not, given in the same ways.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run. Ctrl-C keeps the best plan so far.
        **options: `budget` is the most that the sites may cost. `groups` gives each site's
            district, and `quotas` the most sites for each, or pairs of the least and the most.
            `candidates` and `clients` list those that count, or are data frames indexed by them.
            `distance` names the edge attribute that holds lengths, or is None to count hops.
            `coordinates` says that `distances` holds points, and is as for `Points`.
            `same_places` says whether a site and a client of one label are one place, so that a
            blank between them is 0. By default names are, and for numbers it asks.
            Any others, such as `method` and `progress`, are for `maximize`.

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
    problem = Problem("p_median", locals(), MAXIMIZE_OPTIONS)
    problem.check_limits(needed=True)
    return TravelSearch(problem, np.zeros(len(problem.sites))).plan()


def fixed_charge_location(
    distances: Any,
    k: int | None = None,
    *,
    costs: Any,
    rate: float = 1.0,
    weights: Any = None,
    capacities: Any = None,
    single_source: bool = False,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> SitingPlan:
    """The sites with the least opening cost plus cost of travel (Balinski, 1965).

    Args:
        distances: A networkx graph, a matrix or data frame of sites by clients, `Pairs` or
            `Points`, as for `p_median`.
        k: The most sites. By default there are as many as pay.
        costs: What it costs to open each site. Existing sites pay it too.
        rate: What it costs to carry one unit of demand over one unit of distance.
        weights: The demand of each client. By default 1.
        capacities: The most demand that each site can serve. A client may be split between sites.
        single_source: Send each client whole to one site, even if there are capacities.
        existing: The sites that must be in the plan, as for `p_median`.
        barred: Those that must not.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does a few seconds' worth of work,
            the same on every run.
        **options: Those of `p_median`. A `budget` limits the opening costs.

    Returns:
        The plan. Its `value` and `bound` are opening plus travel, and its `cost` the opening alone.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If no plan serves everyone. It names the clients or the quotas at fault.

    Example:
        >>> plan = fixed_charge_location([[0, 4, 9], [4, 0, 5], [9, 5, 0]], costs=[3, 8, 2])
        >>> sorted(plan.items), plan.value, plan.cost, plan.optimal
        ([0, 2], 9.0, 5.0, True)
    """
    problem = Problem("fixed_charge_location", locals(), MAXIMIZE_OPTIONS)
    if problem.costs is None:
        raise InputError("fixed_charge_location needs the costs of the sites")
    rate = as_number(rate, "rate", 1e-100, 1e100)
    return TravelSearch(problem, problem.costs / rate).plan(rate)


class TravelSearch:
    """Looks for the sites with the least travel plus `opening` costs.

    A client that no site serves counts as served from a penalty's distance, and a site saves it the
    difference. With any penalties the most savings give a true bound, and with high ones the plan.

    Attributes:
        service: That of the best sites so far.
        value: Its travel and opening costs, or infinity if it leaves someone out.
        bound: A value that no plan beats.
        noise: How far rounding may have moved the last bound.
        exhausted: Whether the last search was complete.
    """

    def __init__(self, problem: Problem, opening: np.ndarray) -> None:
        self.problem, self.opening, self.constraints = problem, opening, problem.constraints
        self.routes, self.beyond = self._routes()
        self.service: Service | None = None
        self.value, self.noise, self.exhausted = np.inf, 0.0, False
        shortest = problem.nearest(problem.usable)[1][0]
        check_reach(problem, shortest == np.inf)
        self.bound = float(problem.demand[problem.needy] @ shortest[problem.needy])

    @property
    def proved(self) -> bool:
        """Whether no plan is better."""
        return self.bound >= (1 - TOLERANCE) * self.value

    def plan(self, rate: float = 1.0) -> SitingPlan:
        """Search until the proof, the end of the effort or Ctrl-C. `rate` prices the value."""
        problem, routes = self.problem, self.routes
        with suppress(KeyboardInterrupt):
            self._solve(routes)
            if not self.proved and self.noise > TOLERANCE * self.value:
                # Numbers that dwarf the answer, such as 1e18 for "no route", round the others away.
                least_share = 1 if problem.capacities is None else TOLERANCE
                travel = problem.demand[routes.clients] * routes.lengths
                self._solve(routes.only(least_share * travel <= self.value))
        if self.service is None:
            raise KeyboardInterrupt
        if self.value == np.inf:
            raise left_out(problem, self.service, proved=self.exhausted)
        if problem.single_source:
            aim = Aim(self.opening, travel=True)
            self.service, self.bound = best_whole(problem, self.service, aim, self.bound)
        value = self._value(self.service)
        return plan_of(problem, self.service, rate * value, rate * min(self.bound, value))

    def _solve(self, routes: Routes) -> None:
        problem = self.problem
        penalties, ruinous = self._penalties(routes)
        # Without the capacities it is far quicker, and often they do not bind.
        share = 1 if problem.capacities is None else 1 / 3
        self._maximize(routes, penalties, problem.time_limit(share), None)
        if problem.capacities is None or self.proved:
            return
        self._relocate(routes)
        if self.value == np.inf:
            check_capacity(problem, routes.matrix(problem.shape))
        # A unit of demand displaces at most one other from each site.
        detour = (min(len(problem.usable), len(problem.needy)) + 1) * (routes.lengths.max() or 1)
        detour += self.opening.max() / problem.demand[problem.needy].min()
        for penalty in detour, 1e3 * max(detour, ruinous):
            effort, penalties = problem.time_limit(), np.full(len(penalties), penalty)
            too_slow = effort and (effort.spent or effort.left < len(routes.sites) * len(penalties))
            if self.value < np.inf and (self.proved or too_slow or problem.single_source):
                return
            if self._maximize(routes, penalties, effort, problem.capacities):
                return

    def _penalties(self, routes: Routes) -> tuple[np.ndarray, float]:
        """Low penalties under which the best sites still serve everyone, and the highest needed."""
        problem, demand = self.problem, self.problem.demand
        farthest = np.zeros(len(demand))
        np.maximum.at(farthest, routes.clients, routes.lengths)
        # Twice the value of a plan, so that to serve one more client outweighs it.
        ceiling = min(demand @ farthest + self.opening.sum() or 1, self.value)
        ruinous = _rounded_up(2 * ceiling / np.where(demand > 0, demand, np.inf))
        # A client that every site reaches needs only to make the first site worth opening.
        first = min(self.opening.max(initial=0), ceiling) or ceiling / max(len(demand), 1)
        ample = 2 * farthest + _rounded_up(2 * first / (demand.sum() or 1))
        if self.opening.any() and problem.k is None and problem.only_counted:
            # Nobody travels farther than it costs to open a site for them alone.
            alone = np.full(len(demand), np.inf)
            costs = routes.lengths + self.opening[routes.sites] / demand[routes.clients]
            np.minimum.at(alone, routes.clients, costs)
            ample = np.where(alone > 0, np.minimum(ample, _rounded_up(1.001 * alone)), ample)
        everywhere = np.bincount(routes.clients, minlength=len(demand)) == len(problem.usable)
        penalties = np.where(everywhere, ample, ruinous)
        return np.where(self.beyond < np.inf, self.beyond, penalties), ruinous.max(initial=0)

    def _maximize(
        self, routes: Routes, penalties: np.ndarray, effort: Effort | None, capacities: Any
    ) -> bool:
        """Offer the sites that save the most. False if those leave someone out."""
        problem = self.problem
        saved = (penalties[routes.clients] - routes.lengths).clip(min=0)
        savings = routes.matrix(problem.shape, saved)
        if capacities is None:
            function = problem.function(FacilityLocation, savings, weights=problem.demand)
        else:
            function = problem.function(CapacitatedLocation, savings, capacities, problem.demand)
        function.empty_value = -float(problem.demand @ penalties)
        if self.opening.any():
            function = Penalized(function, self.opening.clip(max=2 * self.value))
        options: dict[str, Any] = {"constraints": self.constraints}
        if capacities is not None and self.service and "method" not in problem.options:
            options["start"] = problem.sites.at(self.service.picks)
        result = problem.maximize(function, effort, **options)
        serves_all = self._offer(result.indices)
        if self.constraints is problem.constraints:
            self.noise = -NOISE * function.empty_value
            bound = result.bound if effort else result.upper_bound(0)
            self.bound, self.exhausted = max(self.bound, -bound - self.noise), bound == result.value
        return serves_all

    def _offer(self, picks: np.ndarray) -> bool:
        """Keep these sites if they are no worse, and say whether they serve everyone."""
        service = serve(self.problem, picks)
        serves_all = bool((service.met == self.problem.demand).all())
        value = self._value(service) if serves_all else np.inf
        if value <= self.value:
            self.service, self.value = service, value
        return serves_all

    def _value(self, service: Service) -> float:
        return service.travel + math.fsum(self.opening[service.picks])

    def _relocate(self, routes: Routes) -> None:
        """Send the clients to the sites and move the sites to their clients, while that helps."""
        assert self.service is not None
        problem, effort, before = self.problem, self.problem.effort(), np.inf
        if self.value == np.inf:
            self._offer(with_room(problem, self.service.picks))
        lengths = routes.matrix(problem.shape, routes.lengths).tocsc()
        while self.value < before and not effort.spent:
            before, best = self.value, self.service
            used, amounts = best.routes.only(best.amounts > 0), best.amounts[best.amounts > 0]
            self._offer(relocated(problem, best.picks, used, lengths, amounts, self.opening))
            effort.work -= RELOCATION_WORK * len(routes.sites)

    def _routes(self) -> tuple[Routes, np.ndarray]:
        """The routes to choose from, and a length that each client's others exceed."""
        problem = self.problem
        sites, (_, width) = problem.usable, problem.shape
        if len(sites) * len(problem.needy) <= ALL_PAIRS or isinstance(problem.distances, Listed):
            return problem.routes(sites, problem.needy), np.full(width, np.inf)
        count = max(KEPT_PAIRS // width, 2 * PICKS_IN_REACH)
        room = max(count, count * (problem.k or 1) // PICKS_IN_REACH)
        limited = not problem.only_counted and room < len(sites)
        if problem.capacities is not None or self.opening.any() or limited:
            raise InputError(
                f"with capacities, costs or quotas, the limit is {ALL_PAIRS:,} pairs of a site "
                "and a client; merge nearby clients or give fewer candidates"
            )
        if room < len(sites):  # Only a sample is searched, which gives no bound.
            sites = np.union1d(_spread_like_demand(problem, room), problem.existing)
            barred = ~np.isin(np.arange(len(problem.sites)), sites)
            self.constraints = [*problem.constraints, Fixed(barred=barred)]
        nearest, lengths = problem.nearest(sites, count + 1)
        ranks, clients = np.nonzero((nearest[:count] >= 0) & (problem.demand > 0))
        return Routes(nearest[ranks, clients], clients, lengths[ranks, clients]), lengths[-1]


def _rounded_up(lengths: Any) -> np.ndarray:
    """Among whole numbers a gap under 1 is no gap, so proofs come sooner."""
    return np.where(lengths > 1e-3, np.ceil(lengths), lengths)


def _spread_like_demand(problem: Problem, count: int) -> np.ndarray:
    """A sample of the sites, in which those that are the nearest to much demand are likelier."""
    usable, nearest = problem.usable, problem.nearest(problem.usable)[0][0]
    pull = np.bincount(nearest + 1, problem.demand, len(problem.sites) + 1)[1:][usable]
    waits = np.random.default_rng(0).exponential(size=len(usable)) / (pull + pull.mean() / 10)
    return usable[waits.argsort()[:count]]
