"""Better sets by swaps: straight uphill, or by annealing."""

import numpy as np

from submod.exact.facility._swaps import Swaps
from submod.exact.facility.part import Subproblem
from submod.exact.incumbent import Incumbent

# Temperatures, as shares of what the leaving pick is worth.
HOT, COLD = 0.05, 0.01
# An item that is this many temperatures from any move is tried less often.
FAR = 3
STAGES = 30
BATCH_WORK = 1e7


def climb(part: Subproblem, start: np.ndarray, best: Incumbent) -> Swaps:
    """Swap until no swap helps."""
    swaps = part.swaps(start)
    count = len(part.items)
    items, free, moves = np.arange(count), np.zeros(count), -1
    while swaps.moves > moves:
        moves = swaps.moves
        _sweep(part, swaps, items, free, free, np.inf, best)
    return swaps


def anneal(
    part: Subproblem,
    start: np.ndarray,
    prices: np.ndarray,
    tries: float,
    random: np.random.Generator,
    best: Incumbent,
) -> Swaps:
    """Try this many random items, accepting ever smaller losses, and then climb.

    Under a budget, the `prices` make it cheap to drop an item, and so to trade one for several.
    """
    swaps = part.swaps(start)
    tries = int(tries / STAGES) + 1
    for heat in np.geomspace(HOT, COLD, STAGES):
        items = random.integers(len(part.items), size=tries)
        _sweep(part, swaps, items, random.exponential(heat, tries), prices, FAR * heat, best)
    return climb(part, swaps.best, best)


def _sweep(
    part: Subproblem,
    swaps: Swaps,
    items: np.ndarray,
    slack: np.ndarray,
    prices: np.ndarray,
    far: float,
    best: Incumbent,
) -> None:
    batch = int(BATCH_WORK / (20 + 5 * part.offers.entries / max(len(part.items), 1))) + 1
    for at in range(0, len(items), batch):
        work = swaps.sweep(items[at : at + batch], slack[at : at + batch], prices, far)
        if swaps.best_value > best.value + part.noise:
            best.offer(part.picks(swaps.best))
        best.spend(work)
