"""The one loop behind `time_limit` and `method="exact"`."""

from collections.abc import Callable, Iterator

from submod.exact.branching import branch
from submod.exact.core import try_core
from submod.exact.goals import Goal
from submod.exact.incumbent import Incumbent

FIRST_WORK = 2e6
# Writing a program down takes about this much work for each entry of the function.
PROGRAM_WORK = 100
# A path in the tree holds up to this many items in all its nodes.
MAX_PATH = 1e7


def close_gap(goal: Goal, best: Incumbent, search_locally: Callable[[float], None]) -> None:
    """Work on the bound, the answer and the proof in turn, twice as long in each round.

    It ends only by raising `Finished`. The proof comes from HiGHS if the goal is linear, and from a
    tree search otherwise.
    """
    function, limits = goal.function, goal.limits
    dual, tree = goal.dual(best), branch(goal, best)
    work = max(FIRST_WORK, 10 * function.entries)
    share = 1.0  # of a round's work, for HiGHS on a part of the core
    while True:
        before = best.value
        advance(dual, best, work)
        search_locally(work)
        if work >= PROGRAM_WORK * function.entries or not best.picks:
            if goal.program is not None:
                stalled = best.value == before
                try_core(goal, best, work, share * work * stalled)
                if stalled:
                    share = 1.0 if best.value > before else max(0.8 * share, 0.2)
            else:
                if goal.plane is not None and limits.blocks:  # Price all the limits together.
                    best.prove(goal.reduced(best.effort.seconds)[0])
                if limits.size * limits.k <= MAX_PATH:
                    advance(tree, best, 2 * work)
        best.spend(FIRST_WORK / 10)
        work = min(2 * work, max(best.effort.left, FIRST_WORK))


def advance(steps: Iterator[float], best: Incumbent, work: float) -> None:
    """Take steps, each of which yields its work, until that adds up to `work`."""
    for done in steps:
        best.spend(done)
        if (work := work - done) <= 0:
            return
