"""The p-center problem, as a search for the least radius within which all can be covered."""

from bisect import bisect_left
from copy import copy
from typing import Any

import numpy as np

from submod import cover
from submod.applications.siting.covering import coverage
from submod.applications.siting.distances import Routes
from submod.applications.siting.plan import SitingPlan, plan_of
from submod.applications.siting.problem import Problem
from submod.applications.siting.relocation import relocated, with_room
from submod.applications.siting.service import check_capacity, check_reach, left_out, serve
from submod.applications.siting.single_source import nearest_whole
from submod.exact import TOLERANCE, Effort
from submod.maximizers import ProgressBar

# The work for one radius at first, and how it grows once all but a narrow share are undecided.
FIRST_WORK, GROWTH, NARROW = 2e7, 4, 0.1
# What it takes to pose one radius: this much, and this much more for each route and each client.
OVERHEAD, WORK_AN_ENTRY = 1e6, 40
GREEDY_PASSES = 3  # over a flow, to complete a start
# At least this many clients, and this share more, join those that are looked at.
NEW_CLIENTS, NEW_SHARE = 10, 0.15


def p_center(
    distances: Any,
    k: int | None = None,
    *,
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
    """The `k` sites that make the longest distance to a client the least (Hakimi, 1964).

    Without capacities it works out the distances of only the few clients that decide the radius.

    Args:
        distances: A networkx graph, a matrix or data frame of sites by clients, `Pairs` or
            `Points`, as for `p_median`.
        k: The number of sites, the existing ones included. With a `budget`, the most.
        weights: The demand of each client. By default 1. It does not scale the distances, but a
            client without any need not be served.
        costs: The cost of each site, for a `budget`.
        capacities: The most demand that each site can serve. A client may be split between sites.
        single_source: Send each client whole to one site, even if there are capacities.
        times: How many sites each client needs. The distance to the farthest of them counts.
        existing: The sites that must be in the plan, as for `p_median`.
        barred: Those that must not.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: `budget`, `groups`, `quotas`, `candidates`, `clients`, `distance`,
            `coordinates`, `same_places` and `progress`, as for `p_median`.

    Returns:
        The plan. Its `value` is the longest distance.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If no plan serves everyone. It names the clients or the quotas at fault.

    Example:
        >>> plan = p_center([[0, 4, 9], [4, 0, 5], [9, 5, 0]], 1)
        >>> plan.items, plan.value, plan.optimal
        ([1], 5.0, True)
    """
    problem = Problem("p_center", locals(), {"budget"})
    problem.check_limits(needed=True)
    unlimited = copy(problem)
    unlimited.capacities = None
    search = RadiusSearch(unlimited)
    search.run(problem.effort(1 if problem.capacities is None else 1 / 3))
    if problem.capacities is not None:
        search = CapacitatedSearch(problem, search)
        search.run(problem.effort(1 / 3 if problem.single_source else 1))
    picks = search.picks if problem.limits.budgets else search.topped_up(search.picks)[0]
    service = serve(problem, picks, search.radius)
    if problem.single_source:
        service, search.lower = nearest_whole(problem, service, search.lower)
    longest = service.longest if times == 1 else service.lengths[-1, problem.needy].max(initial=0)
    return plan_of(problem, service, longest, search.lower)


class RadiusSearch:
    """Bisects the radius on some of the clients, and adds those that an answer leaves too far.

    What is impossible for some clients is impossible for all (Chen and Chen, 2009).

    Attributes:
        picks: The best plan's sites, and `radius` its longest distance: infinite if there is none.
        lower: A radius below which there is no plan.
        watched: Which clients are looked at, and `routes` those of theirs that may be of use.
        undecided: The radii that the present `work` for each was not enough for.
        moving: Sites that are being moved to the middles of their clients.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.radius, self.work = problem, np.inf, FIRST_WORK
        self.watched, self.routes = np.zeros(len(problem.clients), dtype=bool), Routes.joined([])
        self.undecided: list[float] = []
        self.moving: np.ndarray | None = None
        self.tried: set[tuple[int, ...]] = set()
        self._begin()

    def _begin(self) -> None:
        problem = self.problem
        lengths = self._lengths(problem.usable)
        check_reach(problem, lengths == np.inf)
        self.lower = float(lengths.max(initial=0))
        nothing = coverage(problem, self.routes.matrix(problem.shape), problem.demand)
        self.picks = problem.maximize(nothing, None, progress=False).indices
        self._offer(self.picks)
        picks, farthest = self.topped_up(problem.existing)
        if problem.limits.allows(picks.tolist()):
            self._offer(picks)
        self._watch(np.array([*farthest, *np.argsort(-lengths)[:1]], dtype=np.intp))

    def run(self, effort: Effort) -> None:
        """Search until the proof, the end of the effort or Ctrl-C."""
        with ProgressBar(self.problem.options.get("progress"), unit=None) as bar:
            try:
                # Until there is a plan, there is nothing to stop with.
                while self.lower < self.radius * (1 - TOLERANCE) and (
                    self.radius == np.inf or not effort.spent
                ):
                    self.step(effort)
                    bar.show_gap(self.radius, self.lower)
            except KeyboardInterrupt:
                effort.interrupted = True
                if self.radius == np.inf:
                    raise
        if self.radius == np.inf:
            raise left_out(self.problem, serve(self.problem, self.picks), proved=True)

    def step(self, effort: Effort) -> None:
        """Try a radius above or below those that were undecided, wherever more is left."""
        effort.work -= OVERHEAD + WORK_AN_ENTRY * (len(self.routes.sites) + len(self.watched))
        if self.moving is not None:
            self._move(self.moving)
            return
        lengths, has_plan = self.routes.lengths, self.radius < np.inf
        is_open = (lengths >= self.lower) & (lengths < self.radius * (1 - TOLERANCE))
        radii = lengths = lengths[is_open]
        if not len(lengths):
            self.lower = self.radius
            return
        if undecided := [each for each in self.undecided if self.lower <= each < self.radius]:
            above, below = lengths[lengths > max(undecided)], lengths[lengths < min(undecided)]
            radii = max(above, below, key=len) if has_plan else above
        if len(radii) <= NARROW * len(lengths):
            if not has_plan and effort.spent:
                raise left_out(self.problem, serve(self.problem, self.picks), proved=False)
            self.undecided, self.work = [], GROWTH * self.work
            return
        middle = len(radii) // 2 if has_plan else len(radii) - 1
        radius = float(np.partition(radii, middle)[middle])
        share = Effort(effort.seconds if has_plan else None, self.work)
        near = self.routes.only(self.routes.lengths <= radius).matrix(self.problem.shape)
        picks, possible = self._decide(near, share)
        effort.work -= self.work - share.work
        self.picks = self.picks if has_plan else picks
        if possible:
            self._accept(picks, radius)
        elif possible is None:
            self.undecided.append(radius)
        else:
            self.lower = float(lengths[lengths > radius].min(initial=self.radius))
        if share.interrupted:
            raise KeyboardInterrupt

    def _decide(self, near: Any, effort: Effort) -> tuple[np.ndarray, bool | None]:
        """Sites that serve the watched clients over these routes, or many; and whether any can."""
        problem, k = self.problem, self.problem.limits.k
        # Clients count alike if they can, so that values are whole numbers.
        is_flow = problem.capacities is not None
        demand = problem.demand if is_flow else problem.times * self.watched
        function = coverage(problem, near, demand)
        if problem.only_counted and self.radius < np.inf and not is_flow:
            effort.target, limits = k, problem.constraints
            found = cover(function, constraints=limits, time_limit=effort, progress=False)
            return found.indices, found.cost <= k or (False if found.bound > k else None)
        effort.work -= (greedy := GREEDY_PASSES * function.entries * is_flow)
        if self.radius < np.inf and not effort.has_time_for(greedy):
            return self.picks, None
        effort.target = target = demand.sum() * (1 - 1e-12)
        start = problem.sites.at(self.picks) if is_flow else None
        best = problem.maximize(function, effort, start=start, progress=False)
        return best.indices, best.value >= target or (False if best.bound < target else None)

    def _accept(self, picks: np.ndarray, radius: float) -> None:
        """Take picks that serve the watched clients within the radius."""
        picks = self.topped_up(picks)[0]
        self._offer(picks)
        nearest, lengths = (each[-1] for each in self.problem.nearest(picks, self.problem.times))
        # The farthest client of each site comes first, then the second farthest of each.
        far = np.flatnonzero((lengths > radius) & ~self.watched & (self.problem.demand > 0))
        ranks = Routes(far, nearest[far], -lengths[far]).ranks()
        count = max(NEW_CLIENTS, int(NEW_SHARE * self.watched.sum()))
        self._watch(far[np.lexsort((-lengths[far], ranks))[:count]])

    def _move(self, picks: np.ndarray) -> None:
        """Move each site to the middle of its watched clients, unless that leads nowhere new."""
        problem, used = self.problem, self._used(picks)
        lengths = self.routes.matrix(problem.shape, self.routes.lengths).tocsc()
        moved = relocated(problem, picks, used, lengths)
        self._offer(moved)
        self.moving = None if tuple(moved) in self.tried else moved
        self.tried.add(tuple(moved))

    def _used(self, picks: np.ndarray) -> Routes:
        """The watched clients' routes from these sites. Each site's farthest is watched first."""
        used = serve(self.problem, picks).routes
        used = used.only(self.problem.demand[used.clients] > 0)
        farthest = Routes(used.clients, used.sites, -used.lengths).ranks() == 0
        self._watch(used.clients[farthest & ~self.watched[used.clients]])
        return used.only(self.watched[used.clients])

    def _offer(self, picks: np.ndarray) -> None:
        self._keep(picks, float(self._lengths(picks).max(initial=0)))

    def _keep(self, picks: np.ndarray, radius: float) -> None:
        if radius < self.radius:
            self.picks, self.radius = picks, radius
            self.moving = picks if self.problem.times == 1 else None
            self.routes = self.routes.only(self.routes.lengths < radius)

    def _watch(self, clients: np.ndarray) -> None:
        clients = np.intersect1d(clients, self.problem.needy)
        self.watched[clients] = True
        more = self.problem.routes(self.problem.usable, clients, self.radius)
        self.routes = Routes.joined([self.routes, more])

    def _lengths(self, picks: np.ndarray) -> np.ndarray:
        """How far each client that has demand is from the last of the sites that it needs."""
        lengths = self.problem.nearest(picks, self.problem.times)[1][-1]
        return np.where(self.problem.demand > 0, lengths, 0)

    def topped_up(self, start: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """Add the site nearest to the farthest client while the limits allow (Gonzalez, 1985).

        Returns the sites, and the clients that were the farthest.
        """
        problem, picks, farthest = self.problem, start.tolist(), list[int]()
        free, needy = np.setdiff1d(problem.usable, start), problem.needy
        lengths = problem.nearest(start, problem.times)[1][:, needy]
        while len(needy) and len(free) and len(picks) < (problem.k or 0):
            farthest.append(int(needy[lengths[-1].argmax()]))
            order = problem.between(free, np.array(farthest[-1:]))[:, 0].argsort(kind="stable")
            fitting = (at for at in order if problem.limits.admits([*picks, free[at]]))
            if (found := next(fitting, None)) is None:
                break
            picks.append(int(free[found]))
            free = np.delete(free, found)
            added = problem.between(np.array(picks[-1:]), needy)
            lengths = np.sort(np.concatenate([lengths, added]), axis=0)[:-1]
        return np.array(picks, dtype=np.intp), farthest


class CapacitatedSearch(RadiusSearch):
    """Starts from the answer without capacities, and watches every client, as all fill them."""

    def __init__(self, problem: Problem, unlimited: RadiusSearch) -> None:
        self.picks, self.lower = unlimited.picks, unlimited.lower
        super().__init__(problem)

    def _begin(self) -> None:
        self._offer(with_room(self.problem, self.topped_up(self.picks)[0]))
        self._watch(self.problem.needy)
        if self.radius == np.inf:
            check_capacity(self.problem, self.routes.matrix(self.problem.shape))

    def _accept(self, picks: np.ndarray, radius: float) -> None:
        self._offer(picks)

    def _used(self, picks: np.ndarray) -> Routes:
        service = serve(self.problem, picks, self.radius)
        return service.routes.only(service.amounts > 0)

    def _offer(self, picks: np.ndarray) -> None:
        """Find the least radius within which the picks' capacities serve everyone."""
        problem = self.problem
        own = problem.routes(picks, problem.needy, self.radius)

        def serves(radius: float) -> bool:
            near = own.only(own.lengths <= radius).matrix(problem.shape)
            return not coverage(problem, near, problem.demand).missed(picks.tolist())[0]

        radii = np.unique([0, *own.lengths[own.lengths >= self.lower]]).tolist()
        if serves(radii[-1]):
            self._keep(picks, radii[bisect_left(radii, True, key=serves)])
