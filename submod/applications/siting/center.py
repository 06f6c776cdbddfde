"""The p-center problem, as a search for the least radius within which all can be covered."""

from bisect import bisect_left
from typing import Any

import numpy as np

from submod.applications.siting.covering import coverage
from submod.applications.siting.distances import Routes
from submod.applications.siting.plan import SitingPlan
from submod.applications.siting.question import SitingQuestion, effort_for
from submod.applications.siting.service import (
    check_capacity,
    checked_times,
    left_out,
    serve,
    unreachable,
)
from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.exact.incumbent import TOLERANCE, Effort
from submod.maximizers.cover import cover
from submod.maximizers.maximize import maximize
from submod.maximizers.progress import ProgressBar

# The work for one radius at first, and how it grows once all but a narrow share are undecided.
FIRST_WORK, GROWTH, NARROW = 2e7, 4, 0.1
# What it takes to pose one radius: this much, and this much more for each route and each client.
OVERHEAD, WORK_AN_ENTRY = 1e6, 40
# At least this many clients, and this share more, join those that are looked at.
NEW_CLIENTS, NEW_SHARE = 10, 0.15


def p_center(
    distances: Any,
    k: int | None = None,
    *,
    weights: Any = None,
    costs: Any = None,
    capacities: Any = None,
    times: int = 1,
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
        times: How many sites each client needs. The distance to the farthest of them counts.
        time_limit: The most seconds to spend. By default it does about a second's worth of work,
            the same on every run.
        **options: `existing`, `barred`, `budget`, `groups`, `quotas`, `candidates`, `clients`,
            `distance`, `constraints` and `progress`, as for `p_median`.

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
    for name in options.keys() & {"method", "improve", "min_gain", "epsilon", "seed"}:
        raise InputError(f"p_center does not take {name}; give a time_limit")
    effort, progress = effort_for(time_limit, options), options.pop("progress", None)
    assert effort is not None
    question = SitingQuestion(distances, weights, costs, capacities, **options)
    question.check_count(k)
    search = RadiusSearch(question, k, checked_times(question, times))
    with ProgressBar(progress, unit=None) as bar:
        try:
            # Until there is a plan, there is nothing to stop with.
            while search.is_open and (search.picks is None or not effort.spent):
                search.step(effort)
                bar.show_gap(search.radius, search.lower)
        except KeyboardInterrupt:
            if search.picks is None:
                raise
    return search.plan()


class RadiusSearch:
    """Bisects the radius on some of the clients, and adds those that an answer leaves too far.

    What is impossible for some clients is impossible for all (Chen and Chen, 2009).

    Attributes:
        picks: The best plan's sites, and `radius` its longest distance.
        lower: A radius below which there is no plan.
        undecided: The radii that the present `work` for each was not enough for.
        moving: Sites that are being moved to the middles of their clients.
    """

    def __init__(self, question: SitingQuestion, k: int | None, times: int) -> None:
        self.question, self.k, self.times = question, k, times
        self.options: dict[str, Any] = {**question.spending(), "progress": False}
        limited = question.constrained or {"budget", "groups"} & self.options.keys()
        self.is_set_cover = question.capacities is None and not limited
        self.watched = np.zeros(len(question.clients), dtype=bool)
        self.routes, self.work = Routes.joined([]), FIRST_WORK
        self._best: tuple[np.ndarray | None, float] = None, np.inf
        lengths = self._lengths(question.usable)
        if len(lacking := np.flatnonzero(lengths == np.inf)):
            raise unreachable(question, lacking, "with a route", times)
        self.undecided: list[float] = []
        self.moving: np.ndarray | None = None
        self.tried: set[tuple[int, ...]] = set()
        self.lower = float(lengths.max(initial=0))
        nothing = coverage(question, self.routes.matrix(question.shape), question.demand, times)
        allowed = maximize(nothing, k, **self.options)
        self.limits: Limits = allowed._limits
        self.last = allowed.indices
        if not len(question.needy):
            self._offer(allowed.indices)
        elif question.capacities is not None:
            self._watch(question.needy)
            check_capacity(question, self.routes.matrix(question.shape), "with a route to them")
        else:
            picks, farthest = self._topped_up(question.existing)
            self._offer(picks if self.limits.allows(picks.tolist()) else allowed.indices)
            self._watch(np.array([*farthest, *np.argsort(-lengths)[:1]], dtype=np.intp))

    @property
    def picks(self) -> np.ndarray | None:
        return self._best[0]

    @property
    def radius(self) -> float:
        return self._best[1]

    @property
    def is_open(self) -> bool:
        """Whether a smaller radius may be possible."""
        return self.lower < self.radius * (1 - TOLERANCE)

    def step(self, effort: Effort) -> None:
        """Try a radius above or below those that were undecided, wherever more is left."""
        if self.moving is not None:
            effort.work -= OVERHEAD + WORK_AN_ENTRY * (len(self.routes.sites) + len(self.watched))
            self.moving = self._recentred(self.moving)
            return
        lengths = self.routes.lengths
        lengths = lengths[(lengths >= self.lower) & (lengths < self.radius * (1 - TOLERANCE))]
        if not len(lengths):
            self.lower = self.radius
            return
        undecided = [each for each in self.undecided if self.lower <= each < self.radius]
        radii = lengths
        if undecided:
            sides = lengths[lengths > max(undecided)], lengths[lengths < min(undecided)]
            radii = max(sides, key=len) if self.picks is not None else sides[0]
        if len(radii) <= NARROW * len(lengths):
            if self.picks is None and effort.spent:
                raise left_out(self.question, self._serve(self.last), self.k, proved=False)
            self.undecided, self.work = [], GROWTH * self.work
            return
        middle = len(radii) - 1 if self.picks is None else len(radii) // 2
        radius = float(np.partition(radii, middle)[middle])
        near = self.routes.only(self.routes.lengths <= radius)
        share = Effort(effort.seconds if self.picks is not None else None, self.work)
        self.last, possible = self._decide(near, share)
        posing = OVERHEAD + WORK_AN_ENTRY * (len(near.sites) + len(self.watched))
        effort.work -= self.work - share.work + posing
        if possible:
            self._accept(self.last, radius)
        elif possible is None:
            self.undecided.append(radius)
        else:
            self.lower = float(lengths[lengths > radius].min(initial=self.radius))
        if share.interrupted:
            raise KeyboardInterrupt

    def _decide(self, near: Routes, effort: Effort) -> tuple[np.ndarray, bool | None]:
        """Sites that serve the watched clients over these routes, or many; and whether any can."""
        question, k = self.question, self.limits.k
        # Clients count alike unless they fill capacities, so that values are whole numbers.
        demand = question.demand if question.capacities is not None else self.times * self.watched
        function = coverage(question, near.matrix(question.shape), demand, self.times)
        effort.work -= 0 if question.capacities is None else 3 * function.entries  # for greedy
        if self.is_set_cover and self.picks is not None:
            effort.target = k
            fixed = self.options["constraints"]
            found = cover(function, constraints=fixed, time_limit=effort, progress=False)
            return found.indices, found.cost <= k or (False if (found.bound or 0) > k else None)
        effort.target = whole = demand.sum() * (1 - 1e-12)
        best = maximize(function, self.k, time_limit=effort, **self.options)
        short = best.bound is not None and best.bound < whole
        return best.indices, best.value >= whole or (False if short else None)

    def _accept(self, picks: np.ndarray, radius: float) -> None:
        """Take picks that serve the watched clients within the radius."""
        if self.question.capacities is not None:
            self._best = picks, self._tightest(picks, radius)
            return
        picks = self._topped_up(picks)[0]
        nearest, lengths = self.question.nearest(picks, self.times)
        lengths = np.where(self.question.demand > 0, lengths[-1], 0)
        self._offer(picks, lengths)
        # The farthest client of each site comes first, then the second farthest of each.
        far = np.flatnonzero((lengths > radius) & ~self.watched)
        ranks = Routes(far, nearest[-1, far], -lengths[far]).ranks()
        count = max(NEW_CLIENTS, int(NEW_SHARE * self.watched.sum()))
        self._watch(far[np.lexsort((-lengths[far], ranks))[:count]])

    def _recentred(self, picks: np.ndarray) -> np.ndarray | None:
        """Move each site to the middle of its watched clients. None if that leads nowhere new."""
        question, size = self.question, len(self.question.sites)
        (owners,), (lengths,) = question.nearest(picks)
        self._offer(picks, lengths := np.where(question.demand > 0, lengths, 0))
        farthest = np.flatnonzero(Routes(owners, owners, -lengths).ranks() == 0)
        self._watch(farthest[~self.watched[farthest]])
        routes, moved = self.routes, picks.copy()
        served_by = owners[routes.clients]
        order = served_by.argsort(kind="stable")
        firsts, ends = (served_by[order].searchsorted(picks, side) for side in ("left", "right"))
        needed = np.bincount(owners[self.watched], minlength=size)
        for at in np.flatnonzero(~np.isin(picks, question.existing)):
            own, longest = routes.only(order[firsts[at] : ends[at]]), np.zeros(size)
            np.maximum.at(longest, own.sites, own.lengths)
            longest[np.bincount(own.sites, minlength=size) < max(needed[picks[at]], 1)] = np.inf
            longest[np.delete(moved, at)] = np.inf
            moved[at] = longest.argmin() if longest.min() < np.inf else picks[at]
        if (key := tuple(moved.tolist())) in self.tried or not self.limits.allows(key):
            return None
        self.tried.add(key)
        return moved

    def _tightest(self, picks: np.ndarray, radius: float) -> float:
        """The least radius, up to this one, within which the picks' capacities serve everyone."""
        question = self.question
        own = self.routes.only(np.isin(self.routes.sites, picks) & (self.routes.lengths <= radius))

        def serves(radius: float) -> bool:
            near = own.only(own.lengths <= radius).matrix(question.shape)
            return not coverage(question, near, question.demand, 1).missed(picks.tolist())[0]

        radii = np.unique(own.lengths).tolist()
        return radii[bisect_left(radii, True, hi=len(radii) - 1, key=serves)]

    def _offer(self, picks: np.ndarray, lengths: np.ndarray | None = None) -> None:
        radius = float((self._lengths(picks) if lengths is None else lengths).max(initial=0))
        if radius < self.radius:
            self._best = picks, radius
            self.moving = picks if self.times == 1 and len(picks) else None
            self.routes = self.routes.only(self.routes.lengths < radius)

    def _watch(self, clients: np.ndarray) -> None:
        clients = np.intersect1d(clients, self.question.needy)
        self.watched[clients] = True
        more = self.question.routes(self.question.usable, clients, self.radius)
        self.routes = Routes.joined([self.routes, more])

    def _lengths(self, picks: np.ndarray) -> np.ndarray:
        """How far each client that has demand is from the last of the sites that it needs."""
        return np.where(
            self.question.demand > 0, self.question.nearest(picks, self.times)[1][-1], 0
        )

    def _topped_up(self, start: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """Add the site nearest to the farthest client while the limits allow (Gonzalez, 1985).

        Returns the sites, and the clients that were the farthest.
        """
        question, picks, farthest = self.question, start.tolist(), list[int]()
        free, needy = np.setdiff1d(question.usable, start), question.needy
        lengths = question.nearest(start, self.times)[1][:, needy]
        while len(needy) and len(free) and len(picks) < (self.limits.k if self.k else 0):
            farthest.append(client := int(needy[lengths[-1].argmax()]))
            order = question.between(free, np.array([client]))[:, 0].argsort(kind="stable")
            fits = (
                at for at, place in enumerate(order) if self.limits.admits([*picks, free[place]])
            )
            if (found := next(fits, None)) is None:
                break
            picks.append(int(free[order[found]]))
            free = np.delete(free, order[: found + 1])
            added = question.between(np.array(picks[-1:]), needy)
            lengths = np.sort(np.concatenate([lengths, added]), axis=0)[:-1]
        return np.array(picks, dtype=np.intp), farthest

    def _serve(self, picks: np.ndarray) -> Any:
        return serve(self.question, picks, self.radius, self.times)

    def plan(self) -> SitingPlan:
        """The best plan so far."""
        question, picks = self.question, self.picks
        if picks is None:
            raise left_out(question, self._serve(self.last), self.k, proved=True)
        if not self.limits.budgets:
            picks = self._topped_up(picks)[0]
        service = self._serve(picks)
        used = service.routes.lengths[service.amounts > 0]
        value = float((used if self.times == 1 else self._lengths(picks)).max(initial=0))
        optimal = self.lower >= value * (1 - TOLERANCE)
        bound, items = value if optimal else self.lower, question.sites.at(picks)
        return SitingPlan(items, value, bound, optimal, picks, self.radius, question, service)
