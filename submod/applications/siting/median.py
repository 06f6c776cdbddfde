"""The p-median problem, as facility location on the distance that each site saves."""

from contextlib import suppress
from typing import Any

import numpy as np

from submod import CapacitatedLocation, FacilityLocation, Fixed, InputError
from submod.applications.siting.distances import Routes
from submod.applications.siting.pairs import Listed
from submod.applications.siting.plan import SitingPlan, plan_of
from submod.applications.siting.problem import MAXIMIZE_OPTIONS, Problem, posed
from submod.applications.siting.relocation import relocated, with_room
from submod.applications.siting.service import Service, check_capacity, check_reach, left_out, serve
from submod.exact import TOLERANCE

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
        existing: The sites that must be in the plan: labels, or a column, mapping or Series that
            marks them with True or 1. They count towards `k`, the quotas and the cost.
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
    problem = posed("p_median", locals(), MAXIMIZE_OPTIONS)
    problem.check_limits(needed=True)
    return TravelSearch(problem).plan()


class TravelSearch:
    """Looks for the sites with the least travel.

    A client that no site serves counts as served from a penalty's distance, and a site saves it the
    difference. With any penalties the most savings give a true bound, and with high ones the plan.

    Attributes:
        service: That of the best sites so far.
        value: Its travel, or infinity if it leaves someone out.
        bound: A value that no plan beats.
        noise: How far rounding may have moved the last bound.
        exhausted: Whether the last search was complete.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.constraints = problem, problem.constraints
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

    def plan(self) -> SitingPlan:
        """Search until the proof, the end of the effort or Ctrl-C."""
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
        return plan_of(problem, self.service, self.value, self.bound)

    def _solve(self, routes: Routes) -> None:
        problem, demand = self.problem, self.problem.demand
        farthest, units = np.zeros(len(demand)), np.where(demand > 0, demand, np.inf)
        np.maximum.at(farthest, routes.clients, routes.lengths)
        # Twice the travel of a plan, so that to serve one more client outweighs it.
        ruinous = 2 * min(np.ceil(demand @ farthest or 1), self.value) / units
        ruinous = np.where(ruinous > 1, np.ceil(ruinous), ruinous)  # Whole numbers prove sooner.
        everywhere = np.bincount(routes.clients, minlength=len(demand)) == len(problem.usable)
        penalties = np.where(
            everywhere, 2 * farthest + (farthest == 0) * ruinous.clip(max=1), ruinous
        )
        penalties = np.where(self.beyond < np.inf, self.beyond, penalties)
        # Without the capacities it is far quicker, and often they do not bind.
        self._maximize(FacilityLocation, routes, penalties)
        if problem.capacities is None or self.proved:
            return
        self._relocate(routes)
        if self.value == np.inf:
            check_capacity(problem, routes.matrix(problem.shape))
        # A unit of demand displaces at most one other from each site.
        detour = (min(len(problem.usable), len(problem.needy)) + 1) * (farthest.max() or 1)
        for penalty in detour, 1e3 * max(detour, ruinous.max()):
            if self.proved or self._maximize(
                CapacitatedLocation, routes, np.full(len(demand), penalty)
            ):
                return

    def _maximize(self, kind: Any, routes: Routes, penalties: np.ndarray) -> bool:
        """Offer the sites that save the most. False if those leave someone out."""
        problem, options = self.problem, {}
        effort = problem.time_limit(
            1 / 3 if problem.capacities is not None and kind is FacilityLocation else 1
        )
        if kind is CapacitatedLocation:
            options["capacities"] = problem.capacities
            work = len(routes.sites) * len(problem.needy)
            if self.value < np.inf and effort is not None and effort.left < work:
                return True
        savings = routes.matrix(problem.shape, penalties[routes.clients] - routes.lengths)
        function = problem.function(kind, savings, weights=problem.demand, **options)
        function.empty_value = -float(problem.demand @ penalties)
        result = problem.maximize(function, effort, constraints=self.constraints)
        serves_all = self._offer(result.indices)
        if self.constraints is problem.constraints:
            self.noise, bound = -NOISE * function.empty_value, result.upper_bound(0)
            self.bound, self.exhausted = max(self.bound, -bound - self.noise), bound == result.value
        return serves_all

    def _offer(self, picks: np.ndarray) -> bool:
        """Keep these sites if they are no worse, and say whether they serve everyone."""
        service = serve(self.problem, picks)
        value = service.travel if (service.met == self.problem.demand).all() else np.inf
        if value <= self.value:
            self.service, self.value = service, value
        return value < np.inf

    def _relocate(self, routes: Routes) -> None:
        """Send the clients to the sites and move the sites to their clients, while that helps."""
        assert self.service is not None
        problem, effort, before = self.problem, self.problem.effort(), np.inf
        if self.value == np.inf:
            self._offer(with_room(problem, self.service.picks))
        lengths = routes.matrix(problem.shape, routes.lengths).tocsc()
        while self.value < before and not effort.spent:
            before, best = self.value, self.service
            used = best.amounts > 0
            self._offer(
                relocated(problem, best.picks, best.routes.only(used), lengths, best.amounts[used])
            )
            effort.work -= RELOCATION_WORK * len(routes.sites)

    def _routes(self) -> tuple[Routes, np.ndarray]:
        """The routes to choose from, and a length that each client's others exceed."""
        problem = self.problem
        sites, (_, width) = problem.usable, problem.shape
        if len(sites) * len(problem.needy) <= ALL_PAIRS or isinstance(problem.distances, Listed):
            return problem.routes(sites, problem.needy), np.full(width, np.inf)
        count = max(KEPT_PAIRS // width, 2 * PICKS_IN_REACH)
        room = max(count, count * (problem.k or 1) // PICKS_IN_REACH)
        if problem.capacities is not None or (not problem.only_counted and room < len(sites)):
            raise InputError(
                f"with capacities, a budget or quotas, it takes up to {ALL_PAIRS:,} pairs of a "
                "site and a client; merge nearby clients or give fewer candidates"
            )
        if room < len(sites):  # Only a sample is searched, which gives no bound.
            sites = np.union1d(_spread_like_demand(problem, room), problem.existing)
            barred = ~np.isin(np.arange(len(problem.sites)), sites)
            self.constraints = [*problem.constraints, Fixed(barred=barred)]
        nearest, lengths = problem.nearest(sites, count + 1)
        ranks, clients = np.nonzero((nearest[:count] >= 0) & (problem.demand > 0))
        return Routes(nearest[ranks, clients], clients, lengths[ranks, clients]), lengths[-1]


def _spread_like_demand(problem: Problem, count: int) -> np.ndarray:
    """A sample of the sites, in which those that are the nearest to much demand are likelier."""
    usable, nearest = problem.usable, problem.nearest(problem.usable)[0][0]
    pull = np.bincount(nearest + 1, problem.demand, len(problem.sites) + 1)[1:][usable]
    waits = np.random.default_rng(0).exponential(size=len(usable)) / (pull + pull.mean() / 10)
    return usable[waits.argsort()[:count]]
