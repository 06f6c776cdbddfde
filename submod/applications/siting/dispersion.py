"""The p-dispersion problem, as a search for the most distance at which no two sites conflict."""

from contextlib import suppress
from typing import Any

import numpy as np

from submod import Exactly, InfeasibleError, InputError, SetCover
from submod.applications.siting.distances import Routes
from submod.applications.siting.plan import SitingPlan, plan_of
from submod.applications.siting.points import Points
from submod.applications.siting.problem import Problem
from submod.applications.siting.reading import as_distances, labels_of
from submod.applications.siting.service import serve
from submod.exact import Program, solve_program

MAX_SITES = 5000  # Their distances take 200 MB.
# The swaps begin from this many sites in turn.
STARTS = 30
# Without a time limit, HiGHS gets this much work for a distance, and no more conflicts than this.
WORK, MAX_CONFLICTS = 2e10, 20_000


def p_dispersion(
    distances: Any,
    k: int,
    *,
    costs: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    time_limit: float | None = None,
    **options: Any,
) -> SitingPlan:
    """The `k` sites whose nearest two are as far apart as possible (Kuby, 1987).

    Args:
        distances: Between the sites, of which there may be 5,000: a networkx graph, a square
            matrix or data frame, `Pairs` or `Points`. Of two directions, the shorter counts.
        k: The number of sites, the existing ones included. At least 2.
        costs: The cost of each site, for a `budget`.
        existing: The sites that must be in the plan, as for `p_median`.
        barred: Those that must not.
        constraints: Any further limits on the sites, as for `maximize`.
        time_limit: The most seconds to spend. By default it does a few seconds' worth of work,
            the same on every run.
        **options: `budget`, `groups`, `quotas`, `candidates`, `distance` and `coordinates`, as for
            `p_median`.

    Returns:
        The plan. Its `value` is the least distance between two sites. Its clients are the
        candidates, each assigned to its nearest site.

    Raises:
        InputError: If an argument cannot be used.
        InfeasibleError: If the limits allow no `k` sites.

    Example:
        >>> plan = p_dispersion([[0, 4, 9], [4, 0, 5], [9, 5, 0]], 2)
        >>> sorted(plan.items), plan.value, plan.optimal
        ([0, 2], 9.0, True)
    """
    problem = _among_sites(locals())
    if problem.k is None or problem.k < 2:
        raise InputError("p_dispersion needs a k of 2 or more")
    if problem.k > len(problem.usable):
        raise InfeasibleError(f"k is {k}, but only {len(problem.usable)} sites can be chosen")
    problem.check_limits(needed=True)
    if len(problem.sites) > MAX_SITES:
        raise InputError(f"p_dispersion takes up to {MAX_SITES:,} sites; see farthest_points")
    search = DispersionSearch(problem, k)
    with suppress(KeyboardInterrupt):
        search.run()
    return plan_of(problem, serve(problem, np.sort(search.picks)), search.value, search.bound)


def _among_sites(arguments: dict[str, Any]) -> Problem:
    """The problem whose clients are its sites, in the same order."""
    options = dict(arguments["options"])
    for name in sorted(options.keys() & {"clients", "same_places"}):
        raise InputError(f"p_dispersion does not take {name}")
    how = options.get("distance", ...), options.get("coordinates")
    distances = as_distances(arguments["distances"], *how, None, None)
    two_tables = isinstance(distances, Points) and not distances.is_one_table
    starts, ends = set(distances.sites), set(distances.clients)
    # A table that lists each pair once lacks one site in each of its columns.
    if two_tables or max(len(starts - ends), len(ends - starts)) > distances.open_ended:
        raise InputError("p_dispersion needs the distances from the sites to the same sites")
    if (sites := options.get("candidates")) is None:
        sites = list(dict.fromkeys([*distances.sites, *distances.clients]))
    sites = sites if hasattr(sites, "iloc") else labels_of(sites, "candidates")
    options |= {"candidates": sites, "clients": sites, "same_places": True}
    arguments = arguments | {"weights": 1, "capacities": None, "options": options}
    return Problem("p_dispersion", arguments, {"budget"})


class DispersionSearch:
    """Swaps find good sites, and HiGHS decides whether any are farther apart than a distance.

    Attributes:
        picks: The best sites so far, and `value` the least distance between them.
        bound: A distance that no plan exceeds.
    """

    def __init__(self, problem: Problem, k: int) -> None:
        self.problem, self.k, everyone = problem, k, np.arange(len(problem.sites))
        self.lengths = problem.between(everyone, everyone)
        np.minimum(self.lengths, self.lengths.T, out=self.lengths)
        np.fill_diagonal(self.lengths, np.inf)
        alike = problem.function(SetCover, Routes.joined([]).matrix(problem.shape))
        exactly = [*problem.constraints, Exactly(k)]
        self.picks = problem.maximize(alike, None, constraints=exactly).indices
        self.value, self.bound, self.effort = self._least(self.picks), np.inf, problem.effort(1 / 2)

    def run(self) -> None:
        """Search until the proof or the end of the effort."""
        problem = self.problem
        for first in np.random.default_rng(0).permutation(problem.usable)[:STARTS].tolist():
            start = list(dict.fromkeys([*problem.existing.tolist(), first]))
            self._improve(start if problem.limits.admits(start) else start[:-1])
            if self.effort.spent:
                break
        # Of any `k` sites, two lie in the same of `k - 1` groups.
        groups = self.lengths[self.picks[1:]].argmin(axis=0)
        groups[self.picks[1:]] = np.arange(self.k - 1)
        together = (groups[:, None] == groups) & ~np.eye(len(groups), dtype=bool)
        self.bound = self.lengths.max(where=together, initial=self.value)
        lengths = np.unique(self.lengths[self.lengths > self.value])
        lengths = np.r_[self.value, lengths[lengths <= self.bound]]
        # The swaps' plan is often the best, so the first try is to beat it at all.
        low, high, at = 1, len(lengths), 1
        while low < high and not (effort := problem.effort()).spent:
            self.effort = effort
            picks, is_impossible = self._apart(lengths[at])
            if picks is not None:
                self._improve(picks.tolist())
            if is_impossible:
                high, self.bound = at, lengths[at - 1]
            else:
                low = max(at + 1, int(lengths.searchsorted(self.value, "right")))
            at = (low + high) // 2

    def _least(self, picks: Any) -> float:
        return float(self.lengths[np.ix_(picks, picks)].min())

    def _farthest(self, picks: list[int], beyond: float = -1) -> int | None:
        """The site that the limits admit and that is the farthest from these, if `beyond` this."""
        nearest = self.lengths[picks].min(axis=0, initial=np.inf)
        nearest[picks] = -1
        self.effort.work -= len(picks) * len(nearest)
        far = np.flatnonzero((nearest > beyond) & self.problem.limits.usable)
        order = far[np.argsort(-nearest[far], kind="stable")].tolist()
        return next((site for site in order if self.problem.limits.admits([*picks, site])), None)

    def _improve(self, picks: list[int]) -> None:
        """Add the farthest sites (Ravi and others, 1994), and move each while that helps it."""
        while len(picks) < self.k and (site := self._farthest(picks)) is not None:
            picks.append(site)
        moved = True
        while moved and not self.effort.spent:
            moved = False
            for site in [site for site in picks if site not in self.problem.existing]:
                others = [other for other in picks if other != site]
                better = self._farthest(others, self.lengths[site, others].min(initial=np.inf))
                if better is not None:
                    picks, moved = [*others, better], True
        allowed = len(picks) == self.k and self.problem.limits.allows(picks)
        if allowed and (value := self._least(picks)) > self.value:
            self.picks, self.value = np.array(picks), value

    def _apart(self, distance: float) -> tuple[np.ndarray | None, bool]:
        """Sites that are all this far apart, if any are found, and whether there can be none."""
        from scipy.sparse import csr_array

        problem, sites = self.problem, self.problem.usable
        pairs = sites[np.argwhere(np.triu(self.lengths[np.ix_(sites, sites)] < distance))]
        size = len(problem.sites)
        if len(pairs) > MAX_CONFLICTS:
            return None, False
        conflicts = np.ones(pairs.size), pairs.ravel(), np.arange(0, pairs.size + 1, 2)
        table = csr_array(conflicts, (len(pairs), size))
        program = Program(0.0, np.ones(size), table, np.ones(len(pairs)))
        program = program.with_rows(*problem.limits.table).part(size, sites, [])
        self.effort.work = max(self.effort.work, WORK)
        ones, most = solve_program(
            program,
            len(sites),
            self.effort,
            above=self.k - 0.5,
            allows=lambda ones: len(ones) < self.k or problem.limits.allows(sites[ones].tolist()),
        )
        return sites[ones] if ones is not None and len(ones) == self.k else None, most < self.k
