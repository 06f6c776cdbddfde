"""Better sets by swaps: straight uphill, or by annealing."""

import numpy as np

from submod.exact.facility._dual import Dual
from submod.exact.facility._swaps import Swaps
from submod.exact.facility.part import BARRED, FREE, Subproblem
from submod.exact.goals import STEP_WORK
from submod.exact.incumbent import Incumbent

# Annealing draws from this many of the bound's favourites for each pick. From 6 to 24 do as well.
WIDTH = 12
# From hot to cold, as shares of what the leaving pick is worth. Tuned on covers of drawn towns.
TEMPERATURES = np.geomspace(0.05, 0.01, 30)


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
