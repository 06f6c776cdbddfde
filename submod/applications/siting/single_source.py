"""Plans in which each client goes whole to one site. The search starts from the split plan."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from submod import InfeasibleError
from submod.applications.siting.distances import Routes
from submod.applications.siting.problem import Problem
from submod.applications.siting.service import Service, check_reach, serve
from submod.applications.siting.site_tree import SiteTree
from submod.exact import TOLERANCE, Effort, Program, solve_program

# Without a time limit, a search gets this much of the work that HiGHS is charged: about 10 s.
WORK = 2e11
# On more routes than this, HiGHS takes minutes before it improves on the first plan.
MAX_ROUTES = 20_000
# HiGHS first moves only this many clients, and then this many times more if that gives no plan.
FIRST_MOVED, GROWTH = 100, 4
FIRST_SECONDS = 0.5  # that it gets for that even if the time is up
ROUNDING = 1e-12  # of a sum of demands, as a share of it


class Aim(NamedTuple):
    """What to make the least: the `opening` costs, and any `travel`.

    A `fraction` of the demand must be served. If it is None, demand served counts as negative cost.
    """

    opening: np.ndarray
    travel: bool = False
    fraction: float | None = 1.0


def best_whole(problem: Problem, split: Service, aim: Aim, bound: float) -> tuple[Service, float]:
    """The best whole service within the radius of a `split` one, and a bound no less than this."""
    search = WholeSearch(problem, split, aim, bound)
    with suppress(KeyboardInterrupt):
        search.run(needed=True)
    if search.used is not None:
        return search.service(), search.bound
    if search.bound == np.inf:
        raise InfeasibleError("no plan within the limits sends every client whole to one site")
    raise InfeasibleError("no plan with whole clients was found. A longer time_limit may find one")


def nearest_whole(problem: Problem, split: Service, lower: float) -> tuple[Service, float]:
    """The same for the least radius, by bisection. `lower` is a radius that no plan beats."""
    aim = Aim(np.zeros(len(problem.sites)))
    best = best_whole(problem, serve(problem, split.picks), aim, 0.0)[0]
    radii = np.unique(problem.routes(problem.usable, problem.needy, best.longest).lengths)
    low, high = radii.searchsorted([lower * (1 - TOLERANCE), best.longest])
    at = min(radii.searchsorted(split.longest), high - 1)  # Often that radius will do.
    with suppress(KeyboardInterrupt):
        while low < high:
            search = WholeSearch(problem, serve(problem, best.picks, radii[at]), aim, 0.0)
            search.run(needed=False)
            if search.used is not None:
                best = search.service()
                high = radii.searchsorted(best.longest)
            else:
                low = at + 1
                lower = radii[low] if search.bound == np.inf else lower
            at = (low + high) // 2
            if problem.effort().spent:
                break
    kept = best.routes.lengths <= best.longest  # A client without demand may be farther.
    routes, amounts = best.routes.only(kept), best.amounts[kept]
    return best._replace(radius=best.longest, routes=routes, amounts=amounts), lower


class Packing:
    """Each client's site or -1, how far that is, and the room that each site has to `spare`."""

    def __init__(self, demand: np.ndarray, capacities: np.ndarray) -> None:
        self.demand, self.spare = demand, capacities.copy()
        self.sites, self.lengths = np.full(len(demand), -1), np.full(len(demand), np.inf)

    @property
    def routes(self) -> Routes:
        return Routes(self.sites, np.arange(len(self.sites)), self.lengths).only(self.sites >= 0)

    def fill(self, offers: Routes) -> None:
        """Send each client over the shortest of these that has room, the largest client first."""
        offers = offers.only(offers.lengths < self.lengths[offers.clients])
        order = np.lexsort((offers.lengths, -self.demand[offers.clients]))
        for site, client, length in zip(*offers.only(order), strict=True):
            if length < self.lengths[client] and self.demand[client] <= self.spare[site]:
                if self.sites[client] >= 0:
                    self.spare[self.sites[client]] += self.demand[client]
                self.spare[site] -= self.demand[client]
                self.sites[client], self.lengths[client] = site, length


class WholeSearch:
    """The program has a 0/1 variable for each site, and then one for each route.

    Attributes:
        picks: The best plan's sites, `used` its routes if there is a plan, and `cost` its cost.
        bound: A cost that no plan beats. It is infinite if there is no plan.
    """

    def __init__(self, problem: Problem, split: Service, aim: Aim, bound: float) -> None:
        assert problem.capacities is not None
        self.problem, self.split, self.aim, self.bound = problem, split, aim, bound
        self.capacities = problem.capacities * (1 + ROUNDING)
        self.picks, self.cost = split.picks, np.inf
        self.used: Routes | None = None
        routes = problem.routes(problem.usable, problem.needy, split.radius)
        self.routes = routes.only(problem.demand[routes.clients] <= self.capacities[routes.sites])

    def run(self, *, needed: bool) -> None:
        """Search until the proof or the end of the effort, or until there is a `needed` plan."""
        problem, split = self.problem, self.split
        if needed and self.aim.fraction == 1:
            lacking = np.bincount(self.routes.clients, minlength=len(problem.demand)) == 0
            check_reach(problem, lacking, "in reach with the capacity for all of its demand")
        used = split.routes.only(split.amounts > 0)
        self._round(used)
        moved, serves_all = FIRST_MOVED, (split.met == problem.demand).all()
        while self._is_open and (serves_all or self.aim.fraction != 1):
            root = Effort(max(problem.effort().seconds, FIRST_SECONDS), work=1)  # No branching.
            self._solve(self._near(used, moved), root)
            if root.interrupted:
                raise KeyboardInterrupt
            is_last = moved >= len(problem.needy) or root.seconds < 0 or not needed
            if is_last or self.used is not None:
                break
            moved *= GROWTH
        effort = problem.effort()
        effort.work = max(effort.work, WORK)
        if not self._is_open or effort.spent:
            return
        is_median = self.aim.travel and not self.aim.opening.any()
        if is_median and problem.only_counted and self.used is not None:
            self._branch(SiteTree(problem, self.capacities, self.routes, self.used), effort)
        elif len(self.routes.sites) <= MAX_ROUTES or (needed and self.used is None):
            self._prove(self._solve(self.routes, effort))

    def _round(self, used: Routes) -> None:
        """Offer the split plan with its clients made whole, and more sites if some do not fit."""
        problem, picks = self.problem, self.split.picks.tolist()
        packing = Packing(problem.demand, self.capacities)
        packing.fill(used)
        while True:
            waiting = self.routes.only(packing.sites[self.routes.clients] < 0)
            packing.fill(waiting.only(np.isin(waiting.sites, picks)))
            if self._offer(np.array(picks, np.intp), packing.routes):
                return
            left = waiting.only(packing.sites[waiting.clients] < 0)
            left = left.only(~np.isin(left.sites, picks))
            sites, at = np.unique(left.sites, return_inverse=True)
            costs = self.aim.opening[sites] + np.bincount(at, self._route_costs(left))
            cheapest = sites[np.argsort(costs / np.bincount(at, problem.demand[left.clients]))]
            site = next((each for each in cheapest if problem.limits.admits([*picks, each])), None)
            if site is None:
                return
            picks.append(site)

    def _branch(self, tree: SiteTree, effort: Effort) -> None:
        """Settle the sites by a bound that is tighter than HiGHS's, and leave it the clients."""
        lowest = np.inf
        for routes, bound in tree.leaves(effort):
            if len(routes.sites) <= MAX_ROUTES:
                bound = max(bound, self._solve(routes, effort))
            tree.cost, lowest = self.cost, min(lowest, bound)
        self._prove(min(lowest, tree.bound))

    @property
    def _is_open(self) -> bool:
        return self.bound < self.cost and not np.isclose(self.bound, self.cost, TOLERANCE, 0)

    def _near(self, used: Routes, moved: int) -> Routes:
        """The split plan's routes, and all from its sites to the clients nearest to a tie."""
        count = len(self.problem.demand)
        own = self.routes.only(np.isin(self.routes.sites, self.split.picks))
        site, length, regret = np.full(count, -1), np.zeros(count), np.full(count, np.inf)
        site[used.clients], length[used.clients] = used.sites, used.lengths
        others = own.only(own.sites != site[own.clients])
        np.minimum.at(regret, others.clients, np.abs(others.lengths - length[others.clients]))
        free = np.bincount(used.clients, minlength=count) > 1
        free[regret.argsort(kind="stable")[:moved]] = True
        return own.only(free[own.clients] | (own.sites == site[own.clients]))

    def _solve(self, routes: Routes, effort: Effort) -> float:
        """Offer the best plan over these routes, and return a cost that no such plan beats."""
        program, size, limits = self._program(routes), len(self.problem.sites), self.problem.limits

        def allows(ones: np.ndarray) -> bool:
            picks, used = ones[ones < size], routes.only(ones[ones >= size] - size)
            return self._offer(picks, used) or not limits.admits(picks.tolist())

        while True:
            ones, bound = solve_program(
                program, len(program.worth), effort, above=-self.cost, allows=allows
            )
            picks = [] if ones is None else ones[ones < size].tolist()
            if ones is None or limits.admits(picks) or effort.spent:
                return -bound
            # The program knows nothing of a user's own test, so the sites that fail it are cut off.
            program = program.with_rows(np.isin(np.arange(size), picks)[None], [len(picks) - 1])

    def _program(self, routes: Routes) -> Program:
        from scipy.sparse import block_array, csr_array, diags_array, eye_array

        problem, (size, width), count = self.problem, self.problem.shape, len(routes.sites)
        demand, ones, each = problem.demand[routes.clients], np.ones(count), np.arange(count)
        of_site = csr_array((ones, (routes.sites, each)), (size, count))
        of_client = csr_array((ones, (routes.clients, each)), (width, count))
        room = np.minimum(np.asarray(problem.capacities), of_site @ demand)
        is_partial = self.aim.fraction != 1
        # Each block of rows has its terms for the sites and for the routes, and its upper limits.
        rows = [
            (None, of_client, np.ones(width)),  # A client has at most one site,
            (None, -of_client, -np.sign(problem.demand) * (not is_partial)),  # and may need one.
            (-diags_array(room), of_site * demand, np.zeros(size)),  # A load fits its capacity.
            (-of_site.T, eye_array(count), np.zeros(count)),  # A route needs an open site.
        ]
        if is_partial and self.aim.fraction:
            rows.append((None, csr_array(-demand[None]), np.array([-self._least_served])))
        table = block_array([row[:2] for row in rows], format="csr")
        upper = np.concatenate([row[2] for row in rows])
        # A cost that dwarfs the best plan's would drown the others.
        costs = np.r_[self.aim.opening, self._route_costs(routes)].clip(max=2 * abs(self.cost))
        return Program(0.0, -costs, table, upper).with_rows(*problem.limits.table)

    @property
    def _least_served(self) -> float:
        return (self.aim.fraction or 0) * self.problem.demand.sum() * (1 - ROUNDING)

    def _route_costs(self, routes: Routes) -> np.ndarray:
        each = (routes.lengths if self.aim.travel else 0) - (self.aim.fraction is None)
        return self.problem.demand[routes.clients] * each

    def _offer(self, picks: np.ndarray, used: Routes) -> bool:
        """Keep these sites and routes if they are better, and say whether they are a plan."""
        problem, demand = self.problem, self.problem.demand[used.clients]
        loads = np.bincount(used.sites, demand, len(problem.sites))
        fits = (loads <= self.capacities * np.isin(np.arange(len(loads)), picks)).all()
        whole = len(np.unique(used.clients)) == len(demand)
        enough = len(demand) == len(problem.needy) or (
            self.aim.fraction != 1 and demand.sum() >= self._least_served
        )
        if not (fits and whole and enough and problem.limits.allows(picks.tolist())):
            return False
        if (cost := self.aim.opening[picks].sum() + self._route_costs(used).sum()) < self.cost:
            self.picks, self.used, self.cost = picks, used, cost
        return True

    def _prove(self, bound: float) -> None:
        self.bound = max(self.bound, min(bound, self.cost))

    def service(self) -> Service:
        """The best plan, with each client moved to a nearer site if that has room."""
        assert self.used is not None
        problem, demand, picks = self.problem, self.problem.demand, self.picks
        for site in np.setdiff1d(self.split.picks, picks) if not self.aim.opening.any() else ():
            # A site that costs nothing makes up `k`, even if the plan can do without it.
            picks = np.append(picks, site) if problem.limits.allows([*picks, site]) else picks
        packing = Packing(demand, self.capacities * (1 + ROUNDING))  # It sums in another order.
        packing.fill(self.used)
        own = self.routes.only(np.isin(self.routes.sites, picks))
        packing.fill(own.only(packing.sites[own.clients] >= 0))
        split = serve(problem, picks, self.split.radius)
        idle = split.routes.only(demand[split.routes.clients] == 0)
        routes, met = Routes.joined([packing.routes, idle]), demand * (packing.sites >= 0)
        return split._replace(routes=routes, amounts=demand[routes.clients], met=met)
