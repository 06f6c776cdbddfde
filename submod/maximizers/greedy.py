"""Greedy under any limits: naive or lazy, and Greedy+Max under a budget."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from submod.constraints._allowance import Ledger
from submod.constraints.limits import Limits
from submod.exact.feasibility import allowed_set
from submod.exact.incumbent import Effort, Finished
from submod.functions.base import Function
from submod.functions.combinators import Penalized
from submod.functions.features import Modular
from submod.maximizers._search import Queue, Search
from submod.state import all_gains

SMALLEST_GAIN = math.ulp(0.0)
# The prices on a budget that are tried, as multiples of the value that a unit of it has bought.
PRICES = 2.0 ** np.arange(-5, 5, 0.5)


def new_search(function: Function, lazy: bool = True) -> Search:
    """A search from the empty set, which is lazy only if the function is known to be submodular."""
    return Search(function.fresh_state(), function.empty_value, lazy and bool(function.submodular))


def in_greedy_order(function: Function, picks: Sequence[int]) -> Search:
    """The same picks, ordered so that each gains the most that any of those left would."""
    search = new_search(function)
    search.open[:] = False
    search.open[list(picks)] = True
    for _ in Queue(search).steps(len(picks), -math.inf):
        pass
    return search


def cheaply_made_up(limits: Limits, costs: np.ndarray, picks: Sequence[int]) -> list[int]:
    """The picks, and the cheapest items that bring them up to the lower limits."""
    return GreedyRuns(Modular(-costs), limits, math.inf).make_up(picks).picks


@dataclass
class GreedyRuns:
    """Greedy on one problem.

    Attributes:
        least_gain: No item is picked that gains less than this.
        on_pick: Called after each pick.
        watch: Reads the clock for each `Search`.
        evaluations: The gains found so far, in all runs.
        first: The first run, which holds some picks even if it is cut short.
    """

    function: Function
    limits: Limits
    least_gain: float
    lazy: bool = True
    on_pick: Callable[[], None] = field(default=lambda: None)
    watch: Callable[[], None] | None = None
    evaluations: int = 0
    first: Search | None = None

    def begin(
        self, start: Sequence[int] = (), barred: Sequence[int] = ()
    ) -> tuple[Search, Ledger | None]:
        """A search that holds `start` and will not pick `barred`, and its ledger."""
        search, ledger = new_search(self.function, self.lazy), self.limits.start()
        self.first = self.first or search
        required = self.limits.required if self.limits.has_least else []
        for index in dict.fromkeys([*required, *start]):
            search.add(index)
            if ledger is not None:
                ledger.add(index)
        for index in barred:
            search.open[index] = False
        search.watch = self.watch
        return search, ledger

    def steps(self, search: Search, ledger: Ledger | None, per_cost: bool = True) -> Iterator[int]:
        """Yield each pick just before adding it: the best gain, or gain per cost, that fits."""
        queue = Queue(search, self.limits.costs if per_cost else None, ledger)
        return queue.steps(self.limits.k, self.least_gain, self.on_pick)

    def run(self, start: Sequence[int] = (), barred: Sequence[int] = ()) -> Search:
        """Complete `start` without the `barred` items, though maybe not to the lower limits."""
        search = self._grow(start, barred)
        return search if self.meets_least(search) else self.make_up(search.picks, barred)

    def cover(self, costs: np.ndarray, enough: float) -> Search:
        """Wolsey (1982): pick the most gain for its cost, counting no gain beyond `enough`."""
        search, ledger = self.begin()
        queue = Queue(search, costs, ledger)
        while search.value < enough and len(search.picks) < self.limits.k:
            if (index := queue.next(self.least_gain, enough - search.value)) < 0:
                break
            queue.add(index)
            self.on_pick()
        return search

    def meets_least(self, search: Search) -> bool:
        """Whether a run meets the lower limits. It keeps to the upper ones by itself."""
        return not self.limits.has_least or self.limits.allows(search.picks)

    def best(self, *runs: Search) -> Search:
        """The first run of the highest value, among those that meet the lower limits if any do."""
        return max(runs, key=lambda run: (self.meets_least(run), run.value))

    def make_up(self, picks: Sequence[int], barred: Sequence[int] = ()) -> Search:
        """Add the best of the items that the lower limits need, even at a loss."""
        search, ledger = self.begin(picks, barred)
        if ledger is not None and self.limits.has_lower_rows:
            ledger.only_needed = True
            list(Queue(search, None, ledger).steps(self.limits.k, -math.inf, self.on_pick))
            search, ledger = self.begin(search.picks, barred)
        list(Queue(search, None, ledger).steps(self.limits.least, -math.inf, self.on_pick))
        self.evaluations += search.evaluations
        return search

    def repaired(self, picks: list[int], effort: Effort) -> Search:
        """An allowed set, where these picks may fall short of lower limits or waste a budget."""
        function, limits, costs = self.function, self.limits, self.limits.costs
        runs = [self.begin(picks)[0]]
        if costs is not None:
            # A price on the budget leaves some of it for the items that have to come later.
            rate = abs(runs[0].value - function.empty_value) / (costs[picks].sum() or 1)
            for price in rate * PRICES:
                if not effort.overdue:
                    priced = replace(self, function=Penalized(function, price * costs))
                    runs.append(self.run(priced.make_up([]).picks))
            runs.append(self.run(cheaply_made_up(limits, costs, [])))
        if allowed := [run for run in runs if limits.allows(run.picks)]:
            return self.best(*allowed)
        search = in_greedy_order(function, picks)
        scores = all_gains(function.state_of(picks), picks)
        scores[search.picks] = search.gains
        return self.run(allowed_set(limits, scores, effort.seconds))

    def _grow(self, start: Sequence[int], barred: Sequence[int]) -> Search:
        search, ledger = self.begin(start, barred)
        if self.limits.costs is None:
            return self._finish(search, ledger)
        # Greedy+Max (Yaroslavtsev, Zhou and Avdiukhin, 2020): also try every prefix of the picks
        # with the one item that gains most and still fits.
        by_gain = Queue(search, None, ledger)
        best_value, best_picks = -math.inf, list(start)
        for _ in self.steps(search, ledger):
            index = by_gain.next(self.least_gain)
            if (value := search.value + search.gain(index)) > best_value:
                best_value, best_picks = value, [*search.picks, index]
        self.evaluations += search.evaluations
        runs = [search]
        if best_value > search.value:
            runs.append(self._finish(*self.begin(best_picks, barred)))
        if self.limits.greedy_share() is None:
            # If another limit is what binds, cheap items waste it.
            runs.append(self._finish(*self.begin(start, barred), per_cost=False))
        return self.best(*runs) if len(runs) > 1 else search

    def shortcut(self, improve: bool) -> list[int] | None:
        """The function's own picks, if it has a quicker way to them."""
        k = self.limits.k if self.limits.only_count else None
        return self.function.shortcut(k, lambda f: replace(self, function=f).run().picks, improve)

    def in_time(self, run: Callable[[Self], Search], effort: Effort) -> Search:
        """A method's picks. If Ctrl-C or the deadline cuts it short, those of its first run."""

        def watch() -> None:
            if effort.overdue:
                raise Finished

        self.watch = watch
        try:
            return run(self)
        except (Finished, KeyboardInterrupt):
            if self.first is None:
                raise
            effort.interrupted = True
            return self.first
        finally:
            self.watch = None

    def _finish(self, search: Search, ledger: Ledger | None, per_cost: bool = True) -> Search:
        for _ in self.steps(search, ledger, per_cost):
            pass
        self.evaluations += search.evaluations
        return search
