"""Local search for any function and any limits: take picks out, and let greedy fill the room."""

import math
from collections.abc import Iterator

import numpy as np

from submod.constraints.kinds import Budget
from submod.constraints.limits import Limits
from submod.exact.goals import STEP_WORK, LeastCost, gain_work
from submod.exact.incumbent import TOLERANCE, Incumbent
from submod.maximizers._search import Search
from submod.maximizers.greedy import GreedyRuns


def more_value(greedy: GreedyRuns, best: Incumbent) -> Iterator[None]:
    """The steps of a local search for `maximize`."""
    for trial in _trials(greedy, best, best.picks):
        if trial.value > best.value:
            best.offer(trial.picks)
        yield


def less_cost(
    greedy: GreedyRuns, best: Incumbent, goal: LeastCost, picks: list[int]
) -> Iterator[None]:
    """The steps of a local search for `cover`: for more value, among the cheaper sets.

    `picks` are where to start while there is no cover.
    """
    function, limits = goal.function, goal.limits
    while True:
        # Later picks often make an earlier one needless, which takes no sweep to find.
        for pick in sorted(best.picks, key=lambda pick: -goal.costs[pick]):
            best.offer([other for other in best.picks if other != pick])
            best.spend(STEP_WORK / 10 + len(best.picks) * gain_work(function))
        if best.value > -math.inf:
            cheaper = Budget(-best.value * (1 - 2 * TOLERANCE), goal.costs)
            limits = Limits(function, [*goal.limits.constraints, cheaper])
            spare = [
                pick for pick in best.picks if goal.costs[pick] and pick not in limits.required
            ]
            picks = [pick for pick in best.picks if pick not in spare[-1:]]
        runs = GreedyRuns(function, limits, greedy.least_gain, greedy.lazy, watch=best.spend)
        for trial in _trials(runs, best, picks):
            if trial.value >= goal.target and best.offer(trial.picks):
                break
            yield
        else:
            return


def _trials(greedy: GreedyRuns, best: Incumbent, picks: list[int]) -> Iterator[Search]:
    """Swap one pick at a time. When none helps, start again from the best set less a few picks."""
    random, function = np.random.default_rng(0), greedy.function

    def refilled(picks: list[int], out: list[int]) -> Search:
        before = greedy.evaluations
        trial = greedy.run([pick for pick in picks if pick not in out], out)
        gains = greedy.evaluations - before + 2 * len(picks)
        best.spend(STEP_WORK + 5 * function.size + gains * gain_work(function))
        return trial

    top = current = refilled(picks, [])
    while top.picks:
        yield current
        before = current
        for leaving in before.picks[::-1]:
            trial = refilled(current.picks, [leaving])
            current = greedy.best(current, trial)
            yield trial
        top = greedy.best(top, current)
        if current is before:
            out = random.permutation(top.picks)[: random.integers(2, 5)]
            current = refilled(top.picks, out.tolist())
