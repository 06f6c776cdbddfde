"""Greedy covers, and cheaper ones by local search."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from submod.constraints.budget import Budget
from submod.constraints.limits import Limits
from submod.exact.goals import LeastCost
from submod.exact.incumbent import TOLERANCE
from submod.functions.base import Function
from submod.maximizers._search import Queue, Search
from submod.maximizers.greedy import SMALLEST_GAIN, GreedyRuns
from submod.maximizers.swaps import swaps

REPLAYED_PICKS = 5_000_000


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

    def run(self, on_pick: Callable[[], None]) -> Search:
        """Wolsey (1982): pick the most gain for its cost, counting no gain beyond the target."""
        search, ledger = self.greedy.begin()
        queue = Queue(search, self.costs, ledger)
        least, most = self.greedy.least_gain, self.greedy.limits.k
        while search.value < self.enough and len(search.picks) < most:
            if (index := queue.next(least, self.enough - search.value)) < 0:
                break
            queue.add(index)
            on_pick()
        self.greedy.evaluations += search.evaluations
        return search

    def trimmings(self, picks: Sequence[int]) -> Iterator[list[int]]:
        """Drop, dearest first, each pick that adds nothing or without which there is enough.

        Yields what is left, at the start and after each trial.
        """
        function, limits = self.greedy.function, self.greedy.limits
        yield (kept := list(picks))
        # Each trial replays all picks, so of a long list only the last, which add least, are tried.
        tried = kept[-max(1, REPLAYED_PICKS // max(len(kept), 1)) :]
        for pick in sorted(tried, key=lambda index: -self.costs[index]):
            others = [index for index in kept if index != pick]
            *gains, own = function.gains_along([*others, pick])
            self.greedy.evaluations += len(kept)
            spare = own <= 0 or function.empty_value + math.fsum(gains) >= self.enough
            if spare and (not limits.has_least or limits.allows(others)):
                kept = others
            yield kept

    def cheaper(self, picks: list[int], goal: LeastCost) -> Iterator[list[int] | None]:
        """Yield each trial's picks if they are a cover, and otherwise None.

        The trials swap for more value among the sets that cost less than the last cover.
        """
        function, constraints, budget = goal.function, goal.limits.constraints, []
        least, required = -math.inf, set(goal.limits.required)
        while True:
            if goal.measure(picks) > -math.inf:
                for kept in self.trimmings(picks):
                    yield None if kept is picks else (picks := kept)
                least = goal.measure(picks)
                budget = [Budget(-least * (1 - 2 * TOLERANCE), self.costs)]
                spare = [pick for pick in picks if self.costs[pick] and pick not in required]
                if not spare:
                    return
                picks = [pick for pick in picks if pick != spare[-1]]
            greedy = replace(
                self.greedy, limits=Limits(function, [*constraints, *budget]), evaluations=0
            )
            for trial in swaps(greedy, picks, itertools.count()):
                self.greedy.evaluations += greedy.evaluations
                greedy.evaluations = 0
                if trial.value >= goal.target and goal.measure(trial.picks) > least:
                    picks = trial.picks
                    break
                yield None
            else:
                return
