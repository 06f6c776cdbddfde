"""Branch and bound on the Lagrangian bound, with items fixed by their reduced costs."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from submod.exact.facility.local import climb
from submod.exact.facility.part import BARRED, FREE, GIVEN, Subproblem, settled
from submod.exact.incumbent import Incumbent

STEPS = 30
ROUNDS = 8
PACE = 0.3
# Another round at a node must promise to close this share of what is left of its gap.
PROGRESS = 0.25
NODE_WORK = 1e5
# Past this many stored multipliers the search goes depth first, which needs no more room.
MAX_STORED = 30_000_000


class Node(NamedTuple):
    """The sets with this status of each item. The lowest `rank` is searched first."""

    rank: tuple[float, int]
    bound: float
    status: np.ndarray
    multipliers: np.ndarray


class Tree:
    """A search of `root` that can be taken up again.

    Attributes:
        work: How much it has done.
    """

    def __init__(
        self, root: Subproblem, multipliers: np.ndarray, bound: float, best: Incumbent
    ) -> None:
        self.root, self.best, self.work = root, best, 0.0
        self.serial = count(0, -1)
        status = np.zeros(len(root.items), dtype=np.int8)
        self.open = [Node((-bound, 0), bound, status, multipliers)]

    @property
    def bound(self) -> float:
        """What no set of the root exceeds, unless it is no better than the best known."""
        return max([self.best.value, *(node.bound for node in self.open)])

    def grow(self, work: float) -> None:
        """Search until about this much more work is done, or no node is left."""
        until = self.work + work
        while self.open and self.work < until:
            node = self.open[0]
            children = self._split(node) if node.bound > self.root.cutoff(self.best) else []
            heapq.heappop(self.open)
            crowded = len(self.open) * len(node.multipliers) > MAX_STORED
            for bound, status, multipliers in children:
                rank = -np.inf if crowded else -bound, next(self.serial)
                heapq.heappush(self.open, Node(rank, bound, status, multipliers))

    def _split(self, node: Node) -> list[tuple[float, np.ndarray, np.ndarray]]:
        best, bound = self.best, node.bound
        part, multipliers = self.root.restricted(node.status, node.multipliers)
        self._spend(NODE_WORK + 2 * self.root.offers.entries)
        if part.decided(best):
            return []
        dual = part.dual(multipliers, PACE)
        for _ in range(ROUNDS):
            before = dual.bound
            self._spend(dual.descend(STEPS, best.value, part.cutoff(best)))
            if before - dual.bound < PROGRESS * (dual.bound - part.cutoff(best)):
                break
            if dual.bound <= part.cutoff(best):
                return []
        shares = np.asarray(dual.shares)
        rounded = part.swaps(part.rounded(dual))
        if rounded.best_value > best.value + part.noise:
            climb(part, rounded.best, best)
        if (found := settled(dual, part.cutoff(best))) is None:
            return []
        status, places = node.status.copy(), np.flatnonzero(node.status == FREE)
        status[places] = found
        multipliers = part.lifted(dual.best, node.multipliers)
        if found.all():
            return [(min(bound, dual.bound), status, multipliers)]
        item = int(np.where(found == FREE, np.abs(shares - 0.5), 1).argmin())
        children = []
        for side, cap in (BARRED, dual.if_out[item]), (GIVEN, dual.if_in[item]):
            status = status.copy()
            status[places[item]] = side
            children.append((min(bound, dual.bound, cap), status, multipliers))
        return children

    def _spend(self, work: float) -> None:
        self.work += work
        self.best.spend(work)
