"""Better sets from the items that the bound favours: annealed, and then crossed with the best."""

from dataclasses import replace

import numpy as np

from submod.solvers.facility._dual import Dual
from submod.solvers.facility.local import anneal, climb
from submod.solvers.facility.part import BARRED, FREE, GIVEN, Part
from submod.solvers.facility.tree import Tree
from submod.solvers.incumbent import Incumbent

# Annealing draws from this many of the most promising items for each pick, in turn.
WIDTHS = (6, 12, 24)
# Tries for each pick. Many short runs do best on some problems, and a few long ones on others.
SHORT, LONG, LONGEST = 200, 1500, 200_000
# The kind of run that found the best set gets this many times the work of the other.
FAVOUR = 3
# Crossing two sets of few items ends by itself, and that of many hardly ever does.
MAX_CROSSING_WORK = 5e7
IN_USE = 0.01


class Explorer:
    """Searches without proving anything. Its random numbers are the same on every run."""

    def __init__(self, best: Incumbent) -> None:
        self.best, self.random = best, np.random.default_rng(0)
        self.turn, self.long_tries, self.long_won = 0, LONG, False
        self.long_lead = 0.0

    def aim(self, part: Part, dual: Dual) -> None:
        """From now on search this part, led by this bound of it."""
        shares, scores = np.asarray(dual.shares), np.asarray(dual.scores)
        self.part, self.multipliers, self.bound = part, np.asarray(dual.best), dual.bound
        self.order = np.lexsort((-scores, -np.where(shares > IN_USE, shares, 0)))
        self.start = part.items[part.rounded(dual)]
        self.count = max(len(self.start), 1)
        self.cores: dict[int, Part] = {}

    def explore(self) -> None:
        """Anneal once, and take from the outcome what improves the best set."""
        part, best = self.part, self.best
        before, value, known = best.spent, best.value, part.places(best.picks)
        long = self.long_lead < 0
        core = self._core(WIDTHS[-1 if long else self.turn % len(WIDTHS)])
        tries = (self.long_tries if long else SHORT) * self.count
        start = core.places(self.start)
        prices = part.prices(self.multipliers)[part.places(core.items)]
        annealed = anneal(core, start, prices, tries, self.random, best)
        found = climb(part, part.places(core.items[annealed.best]), best).best
        # Two good sets differ in several regions, and each is the better one in some.
        status = self._only(np.concatenate([known, found]))
        status[np.intersect1d(known, found)] = GIVEN
        crossed, multipliers = part.restricted(status, self.multipliers)
        allowed = min(best.spent - before, MAX_CROSSING_WORK)
        Tree(crossed, multipliers, self.bound, best).grow(allowed)
        best.spend(2 * part.offers.entries)
        if best.value > value:
            self.long_won = long
        share = (best.spent - before) / (FAVOUR if long == self.long_won else 1)
        self.long_lead += share if long else -share
        if long:
            self.long_tries = min(2 * self.long_tries, LONGEST)
        else:
            self.turn += 1

    def _core(self, width: int) -> Part:
        if width not in self.cores:
            # The best set's items are among them, so that the limits can be met.
            known = self.part.places(self.best.picks) if len(self.part.room) else self.order[:0]
            status = self._only(np.concatenate([self.order[: width * self.count], known]))
            core = self.part.restricted(status, self.multipliers)[0]
            self.cores[width] = replace(core, offers=core.offers.merged())
            self.best.spend(4 * self.part.offers.entries)
        return self.cores[width]

    def _only(self, places: np.ndarray) -> np.ndarray:
        status = np.full(len(self.part.items), BARRED, dtype=np.int8)
        status[places] = FREE
        return status
