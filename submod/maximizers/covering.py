"""Greedy covers, and cheaper ones by local search."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from submod.constraints.limits import Limits
from submod.functions.base import Function
from submod.functions.features import Modular
from submod.maximizers._search import Queue, Search
from submod.maximizers.greedy import SMALLEST_GAIN, GreedyRuns

REPLAYED_PICKS = 5_000_000
MOST_KICKED = 4


@dataclass
class CoverRuns:
    """Greedy covers of one problem, which end at the value `enough`."""

    greedy: GreedyRuns
    costs: np.ndarray
    enough: float

    @classmethod
    def of(
        cls, function: Function, limits: Limits, costs: np.ndarray, enough: float, *, lazy: bool
    ) -> "CoverRuns":
        """Without submodularity, an item that gains nothing may yet lead to the target."""
        least = SMALLEST_GAIN if function.submodular else -math.inf
        return cls(GreedyRuns(function, limits, least, lazy), costs, enough)

    def run(
        self,
        start: Sequence[int] = (),
        barred: Sequence[int] = (),
        on_pick: Callable[[], None] = lambda: None,
    ) -> Search:
        """Wolsey (1982): pick the most gain for its cost, counting no gain beyond the target."""
        search, ledger = self.greedy.begin(start, barred)
        queue, least, most = (
            Queue(search, self.costs, ledger),
            self.greedy.least_gain,
            self.greedy.limits.k,
        )
        while search.value < self.enough and len(search.picks) < most:
            if (index := queue.next(least, self.enough - search.value)) < 0:
                break
            queue.add(index)
            on_pick()
        self.greedy.evaluations += search.evaluations
        return search

    def made_up(self, picks: list[int]) -> list[int]:
        """The picks, and the cheapest items that bring them up to the lower limits."""
        limits = self.greedy.limits
        if not limits.has_least:
            return picks
        return GreedyRuns(Modular(-self.costs), limits, math.inf).make_up(picks).picks

    def trimmed(self, picks: Sequence[int]) -> list[int]:
        """Drop, dearest first, each pick that adds nothing or without which there is enough."""
        function, limits, kept = self.greedy.function, self.greedy.limits, list(picks)
        # Each trial replays all picks, so of a long list only the last, which add least, are tried.
        tried = kept[-max(1, REPLAYED_PICKS // max(len(kept), 1)) :]
        for pick in sorted(tried, key=lambda index: -self.costs[index]):
            others = [index for index in kept if index != pick]
            *gains, own = function.gains_along([*others, pick])
            self.greedy.evaluations += len(kept)
            spare = own <= 0 or function.empty_value + math.fsum(gains) >= self.enough
            if spare and (not limits.has_least or limits.allows(others)):
                kept = others
        return kept

    def kicks(self, picks: list[int], measure: Callable[[list[int]], float]) -> Iterator[list[int]]:
        """Yield covers without end, each from the last that was no dearer, less a few picks."""
        random, picks = np.random.default_rng(0), self.trimmed(picks)
        value = measure(picks)
        yield picks
        while picks:
            shuffled, out = random.permutation(picks).tolist(), random.integers(MOST_KICKED) + 1
            trial = self.trimmed(self.made_up(self.run(shuffled[out:], shuffled[:out]).picks))
            if (new := measure(trial)) >= value:
                picks, value = trial, new
            yield picks
