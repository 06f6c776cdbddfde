"""Better sets from the items that the bound favours: annealed, and then crossed with the best."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from submod.exact.facility._dual import Dual
from submod.exact.facility.local import anneal, climb
from submod.exact.facility.part import BARRED, FREE, GIVEN, Subproblem
from submod.exact.facility.tree import Tree
from submod.exact.incumbent import Incumbent

# Short runs draw in turn from this many of the most promising items for each pick, or (None) from
# the items of the best sets so far.
WIDTHS, LONG_WIDTH = (6, 12, None, 24, None), 24
ELITE = 16
# Tries for each pick. Many short runs do best on some problems, and a few long ones on others.
SHORT, LONG, LONGEST = 200, 5000, 500_000
# The kind of run that found the best set gets this many times the work of the other.
FAVOUR = 3
# Crossing two sets of few items ends by itself, and that of many hardly ever does.
MAX_CROSSING_WORK = 5e7
RUN_WORK = 3e5
IN_USE = 0.01


class Explorer:
    """Searches without proving anything. Its random numbers are the same on every run."""

    def __init__(self, best: Incumbent) -> None:
        self.best, self.random, self.widths = best, np.random.default_rng(0), cycle(WIDTHS)
        self.long_tries, self.long_won, self.long_lead = LONG, False, 0.0
        self.elite: dict[float, np.ndarray] = {}

    def aim(self, part: Subproblem, dual: Dual) -> None:
        """From now on search this part, led by this bound of it."""
        shares, scores = np.asarray(dual.shares), np.asarray(dual.scores)
        self.part, self.multipliers, self.bound = part, np.asarray(dual.best), dual.bound
        self.order = np.lexsort((-scores, -np.where(shares > IN_USE, shares, 0)))
        self.start = part.items[part.rounded(dual)]
        self.count = max(len(self.start), 1)
        self.cores: dict[int, Subproblem] = {}

    def explore(self) -> None:
        """Make one run, short or long."""
        best, long = self.best, self.long_lead < 0
        before, value = best.spent, best.value
        if long:
            self._run(self._core(LONG_WIDTH), self.long_tries)
            self.long_tries = min(2 * self.long_tries, LONGEST)
        else:
            self._run(self._core(next(self.widths)), SHORT)
        if best.value > value:
            self.long_won = long
        share = (best.spent - before) / (FAVOUR if long == self.long_won else 1)
        self.long_lead += share if long else -share

    def _run(self, core: Subproblem, tries: int) -> None:
        """Anneal, and take from the outcome what improves the best set."""
        part, best = self.part, self.best
        before, known = best.spent, part.places(best.picks)
        best.spend(RUN_WORK)
        if not len(core.items):
            return
        prices = part.prices(self.multipliers)[part.places(core.items)]
        start = core.places(self.start)
        annealed = anneal(core, start, prices, tries * self.count, self.random, best)
        found = climb(part, part.places(core.items[annealed.best]), best)
        self.elite[found.best_value] = part.items[found.best]
        if len(self.elite) > ELITE:
            del self.elite[min(self.elite)]
        # Two good sets differ in several regions, and each is the better one in some.
        status = self._only(np.concatenate([known, found.best]))
        status[np.intersect1d(known, found.best)] = GIVEN
        crossed, multipliers = part.restricted(status, self.multipliers)
        allowed = min(best.spent - before, MAX_CROSSING_WORK)
        Tree(crossed, multipliers, self.bound, best).grow(allowed)
        best.spend(2 * part.offers.entries)

    def _core(self, width: int | None) -> Subproblem:
        if width in self.cores:
            return self.cores[width]
        part, known = self.part, self.part.places(self.best.picks)
        if width is None:
            places = part.places(np.concatenate([part.items[known], *self.elite.values()]))
        else:
            # With the best set's items among them, the rows can be met.
            places = np.r_[self.order[: width * self.count], known if len(part.room) else known[:0]]
        core = part.restricted(self._only(places), self.multipliers)[0]
        core = replace(core, offers=core.offers.merged())
        self.best.spend(4 * part.offers.entries)
        if width is not None:
            self.cores[width] = core
        return core

    def _only(self, places: np.ndarray) -> np.ndarray:
        status = np.full(len(self.part.items), BARRED, dtype=np.int8)
        status[places] = FREE
        return status
