"""Branch and bound. A goal says what a node is, and how to split one."""

import heapq
import math
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from submod.exact.incumbent import Incumbent

# Past this many stored numbers (240 MB) the search goes depth first, which needs no more room.
MAX_STORED = 30_000_000

Split = Callable[[Any], Iterable[tuple[float, Any]]]


class Tree:
    """A search that splits the node of the highest bound first, and can be taken up again.

    Args:
        root: The node that holds every set which may beat the best.
        bound: What none of those sets exceeds.
        split: Gives a node's children, each after its bound. It offers good sets to `best`.
        width: About how many numbers a node stores.
        best: The best answer so far.

    Attributes:
        work: How much it has done.
    """

    def __init__(self, root: Any, bound: float, split: Split, width: int, best: Incumbent) -> None:
        self.split, self.width, self.best = split, width, best
        self.first_bound, self.bound, self.work = bound, bound, 0.0
        self.serial = count(0, -1)  # Of equal bounds, the newest comes first.
        self.open = [(-bound, next(self.serial), bound, root)]

    @property
    def headway(self) -> float:
        """The share of the root's gap that it has closed. A half if that gap is not finite."""
        gap = self.first_bound - self.best.value
        return (self.first_bound - self.bound) / gap if 0 < gap < math.inf else 0.5

    def grow(self, work: float) -> None:
        """Search until about this much more work is done, and tell `best` what is proved."""
        best, before = self.best, self.best.spent
        while self.open and best.spent < before + work:
            *_, bound, node = heapq.heappop(self.open)
            if bound <= best.cutoff:
                continue
            crowded = len(self.open) * self.width > MAX_STORED
            for own_bound, child in self.split(node):
                own_bound = min(own_bound, bound)
                rank = -math.inf if crowded else -own_bound
                heapq.heappush(self.open, (rank, next(self.serial), own_bound, child))
        self.work += best.spent - before
        self.bound = max([best.value, *(bound for *_, bound, _ in self.open)])
        best.prove(self.bound)
