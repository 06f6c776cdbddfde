"""A facility location problem in which some items are settled, and the swaps that search it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from submod.exact.facility._dual import Dual
from submod.exact.facility._offers import Offers
from submod.exact.facility._swaps import Swaps
from submod.exact.goals import STEP_WORK
from submod.exact.incumbent import Incumbent

FREE, GIVEN, BARRED = 0, 1, -1
# Annealing draws from this many of the bound's favourites for each pick. From 6 to 24 do as well.
WIDTH = 12
# From hot to cold, as shares of what the leaving pick is worth. Tuned on covers of drawn towns.
TEMPERATURES = np.geomspace(0.05, 0.01, 30)


@dataclass(frozen=True, eq=False)
class Subproblem:
    """The sets that hold `given` and at most `k` of `items`, with `table @ set <= room`.

    Attributes:
        offers: The function of `items`, which it numbers from 0.
        scale: How far each multiplier moves in a step: those of the elements, then of the rows.
        noise: Differences of value below this are rounding errors.
        origin: Which multipliers of the part that this was cut from are left, and by how much the
            given items have lowered each.
    """

    offers: Offers
    items: np.ndarray
    given: np.ndarray
    k: int
    table: np.ndarray
    room: np.ndarray
    scale: np.ndarray
    noise: float
    origin: tuple[np.ndarray, np.ndarray] | None = None

    def restricted(self, status: np.ndarray, multipliers: np.ndarray) -> tuple[Self, np.ndarray]:
        """The part in which the items are settled as `status` says, and its multipliers."""
        offers, kept, floors = self.offers.restricted(status)
        free, given = status == FREE, status == GIVEN
        kept = np.concatenate([kept, np.arange(self.offers.elements, len(multipliers))])
        floors = np.concatenate([floors, np.zeros(len(self.room))])
        part = type(self)(
            offers,
            self.items[free],
            np.concatenate([self.given, self.items[given]]),
            self.k - int(given.sum()),
            np.ascontiguousarray(self.table[:, free]),
            self.room - self.table @ given,
            self.scale[kept],
            self.noise,
            (kept, floors),
        )
        return part, multipliers[kept] - floors

    def lifted(self, multipliers: np.ndarray, outer: np.ndarray) -> np.ndarray:
        """The `outer` multipliers, of the part that this was cut from, updated with its own."""
        assert self.origin is not None
        kept, floors = self.origin
        outer = outer.copy()
        outer[kept] = floors + multipliers
        return outer

    def decided(self, best: Incumbent) -> bool:
        """Whether no choice is left. If there is one set, it is offered."""
        if self.k < 0 or (self.table.clip(max=0).sum(axis=1) > self.room).any():
            return True
        if self.k and len(self.items):
            return False
        best.offer(self.given.tolist())
        return True

    def dual(self, multipliers: np.ndarray, step_size: float) -> Dual:
        """The Lagrangian bound, to be lowered from these multipliers."""
        return Dual(self.offers, self.k, self.table, self.room, self.scale, multipliers, step_size)

    def swaps(self, start: np.ndarray) -> Swaps:
        """A local search from these places in `items`."""
        return Swaps(self.offers, self.k, self.table, self.room, start[: self.k], self.noise)

    def rounded(self, dual: Dual) -> np.ndarray:
        """The places of the items with the largest shares, as many as those add up to."""
        shares = np.asarray(dual.shares)
        return np.argsort(-shares, kind="stable")[: round(shares.sum())]

    def places(self, picks: list[int] | np.ndarray) -> np.ndarray:
        """Where in `items` those of the picks are that are still free."""
        return np.flatnonzero(np.isin(self.items, picks))

    def picks(self, places: np.ndarray) -> list[int]:
        """The whole set that these places in `items` stand for."""
        return [*self.given.tolist(), *self.items[places].tolist()]


def settled(dual: Dual, cutoff: float) -> np.ndarray | None:
    """The status of each item in all sets worth more than `cutoff`, or None if there are none."""
    barred, given = np.asarray(dual.if_in) <= cutoff, np.asarray(dual.if_out) <= cutoff
    if dual.bound <= cutoff or (barred & given).any():
        return None
    return given.astype(np.int8) - barred


def climb(part: Subproblem, start: np.ndarray, best: Incumbent) -> Swaps:
    """Swap until no swap helps."""
    swaps, count, moves = part.swaps(start), len(part.items), -1
    while swaps.moves > moves:
        moves = swaps.moves
        _sweep(part, swaps, np.arange(count), np.zeros(count), np.zeros(count), best)
    return swaps


def anneal(
    part: Subproblem, dual: Dual, tries: float, random: np.random.Generator, best: Incumbent
) -> None:
    """From the bound's own picks, try random items and accept ever smaller losses. Then climb.

    Args:
        part: What to search.
        dual: Its bound.
        tries: How many items to try for each pick.
        random: Draws them.
        best: Is offered each better set.
    """
    start = part.rounded(dual)
    count = max(len(start), 1)
    in_use = np.asarray(dual.shares).round(2)
    status = np.full(len(part.items), BARRED, dtype=np.int8)
    status[np.lexsort((-np.asarray(dual.scores), -in_use))[: WIDTH * count]] = FREE
    status[part.places(best.picks)] = FREE  # With these, the rows can be met.
    favoured, multipliers = part.restricted(status, np.asarray(dual.best))
    best.spend(4 * part.offers.entries + 3 * STEP_WORK)
    # Under a budget, the tolls make it cheap to drop an item, and so to trade one for several.
    tolls = multipliers[favoured.offers.elements :] @ favoured.table
    swaps = favoured.swaps(favoured.places(part.items[start]))
    each = int(tries * count / len(TEMPERATURES)) + 1
    for heat in TEMPERATURES:
        items = random.integers(len(favoured.items), size=each)
        _sweep(favoured, swaps, items, random.exponential(heat, each), tolls, best)
    climb(part, part.places(favoured.items[swaps.best]), best)


def _sweep(
    part: Subproblem,
    swaps: Swaps,
    items: np.ndarray,
    slack: np.ndarray,
    tolls: np.ndarray,
    best: Incumbent,
) -> None:
    """`Swaps.sweep`, in batches of a hundredth of a second."""
    batch = int(100 * STEP_WORK / (20 + 5 * part.offers.entries / len(part.items))) + 1
    for at in range(0, len(items), batch):
        work = swaps.sweep(items[at : at + batch], slack[at : at + batch], tolls)
        if swaps.best_value > best.value + part.noise:
            best.offer(part.picks(swaps.best))
        best.spend(work)
