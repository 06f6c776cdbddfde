"""Branch and bound on the sites of a single-source p-median (Klincewicz and Luss, 1986).

Each client pays a price up front, and each site fills a knapsack with the clients that it serves
for less. Whatever the prices are, their sum less the `k` best knapsacks is a bound.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from submod.applications.siting._knapsack import knapsacks
from submod.applications.siting.distances import Routes
from submod.applications.siting.problem import Problem
from submod.exact import TOLERANCE, Effort

# Subgradient steps at the root and at another node, and those without a gain that halve their size.
ROOT_STEPS, STEPS, PATIENCE = 150, 25, 6
# The work of a step and of each route in it, timed against the work that HiGHS is charged.
STEP_WORK, ROUTE_WORK = 2e6, 200


class Node(NamedTuple):
    """The plans that hold the `given` sites and use only these `routes`.

    None of them beats the `bound`, which comes from the `prices` of a unit of each client's demand.
    """

    bound: float
    given: np.ndarray
    routes: Routes
    prices: np.ndarray


class SiteTree:
    """The nodes that may hold a plan below `cost`, which the caller lowers as it finds plans."""

    def __init__(
        self, problem: Problem, capacities: np.ndarray, routes: Routes, best: Routes
    ) -> None:
        self.problem, self.capacities = problem, capacities
        self.cost = float(problem.demand[best.clients] @ best.lengths)
        prices = np.bincount(best.clients, best.lengths, len(problem.demand))
        given = np.isin(np.arange(len(capacities)), problem.existing)
        self.nodes = [Node(0.0, given, routes, prices)]

    @property
    def bound(self) -> float:
        """A cost that no plan in the nodes that are left beats."""
        return min((node.bound for node in self.nodes), default=np.inf)

    def leaves(self, effort: Effort) -> Iterator[tuple[Routes, float]]:
        """Yield the routes of each node whose sites are settled, and a bound for all such plans.

        The root's best sites come first, for a good plan. They stay in the tree, so their bound
        is infinite.
        """
        is_root = True
        while self.nodes and not effort.spent:
            self.nodes.sort(key=lambda node: node.bound)
            steps = ROOT_STEPS if is_root else STEPS
            node, chosen, opened = self._tightened(self.nodes.pop(0), steps, effort)
            routes, given = node.routes, node.given
            if len(np.unique(routes.clients)) < len(self.problem.needy):
                continue
            free = np.setdiff1d(routes.sites, np.flatnonzero(given))
            if given.sum() + len(free) <= self.problem.limits.k:
                yield routes, node.bound
                continue
            site = free[np.abs(opened[free] - 0.6).argmin()]  # in doubt, but likelier in than out
            self.nodes.append(node._replace(given=given | (np.arange(len(given)) == site)))
            self.nodes.append(node._replace(routes=routes.only(routes.sites != site)))
            if is_root:
                is_root = False
                yield routes.only(chosen[routes.sites]), np.inf

    def _tightened(self, node: Node, steps: int, effort: Effort) -> tuple[Node, Any, np.ndarray]:
        """Raise the bound by subgradient steps, and drop what no better plan uses.

        Also returns the best knapsacks' sites, and how often each site was among them.
        """
        demand, k = self.problem.demand, self.problem.limits.k
        routes, prices, cutoff = node.routes, node.prices, self.cost * (1 - TOLERANCE / 2)
        bound, direction, opened, size, waited = -np.inf, 0 * prices, 0.0 * node.given, 1.5, 0
        for _ in range(steps):
            values, used = self._knapsacks(routes, prices)
            chosen = np.zeros(len(values), dtype=bool)
            chosen[np.argsort(np.where(node.given, -np.inf, -values), kind="stable")[:k]] = True
            opened += chosen / steps
            height, waited = demand @ prices - values @ chosen, waited + 1
            if height > bound:
                bound, best, waited = height, (prices, values, chosen), 0
            elif waited % PATIENCE == 0:
                size /= 2
            slope = (demand > 0) - np.bincount(used.clients, chosen[used.sites], len(demand))
            effort.work -= STEP_WORK + ROUTE_WORK * len(routes.sites)
            if bound >= cutoff or not slope.any() or effort.spent:
                break
            direction = 0.3 * slope + 0.7 * direction  # This damps the zigzag of plain steps.
            prices = prices + size * (cutoff - height) * direction / (demand @ np.abs(slope))
        prices, values, chosen = best
        bound -= 1e-14 * demand @ np.abs(prices)  # for rounding
        # A site that comes in displaces the weakest chosen one, and one that goes admits the next.
        weakest = values[chosen & ~node.given].min(initial=np.inf)
        following = values[~chosen].max(initial=0)
        losses = np.where(chosen, 0, weakest - values)[routes.sites]
        losses += demand[routes.clients] * (routes.lengths - prices[routes.clients]).clip(min=0)
        given = node.given | (chosen & (bound + values - following >= cutoff))
        kept = routes.only(bound + losses < cutoff)
        return Node(max(bound, node.bound), given, kept, prices), chosen, opened

    def _knapsacks(self, routes: Routes, prices: np.ndarray) -> tuple[np.ndarray, Routes]:
        """The most that each site earns at these prices, and the routes by which it does."""
        margins = prices[routes.clients] - routes.lengths
        paying = np.flatnonzero(margins > 0)
        paying = paying[np.lexsort((-margins[paying], routes.sites[paying]))]
        offers = routes.only(paying)
        first = offers.sites.searchsorted(np.arange(len(self.capacities) + 1))
        weights = self.problem.demand[offers.clients]
        values, taken = knapsacks(first, margins[paying] * weights, weights, self.capacities)
        return values, offers.only(taken)
