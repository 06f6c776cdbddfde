"""The one search behind `improve=True`, `time_limit` and `method="exact"`."""

import math
from collections.abc import Iterator

import numpy as np

from submod.exact.goals import STEP_WORK, Goal
from submod.exact.highs import root_work, solve_program
from submod.exact.incumbent import Incumbent

# A round gives each piece this share of all the work so far, so that few rounds are needed.
ROUND_SHARE = 0.25
# The tree's work, beside that of the local search: if it gets nowhere, and as it closes the gap.
STUCK_TREE, CLOSING_TREE = 0.3, 8
# HiGHS waits until our own pieces have had this share of the work of its root. They finish most
# problems sooner, and leave it a smaller core of the others.
HEAD_START = 1 / 30
# Up to this many items, the tree can try every set in a second, so HiGHS is never needed.
FEW_ITEMS = 12


def search(goal: Goal, best: Incumbent, swaps: Iterator[None]) -> None:
    """Work on the bound, the answer and the proof in turn, until `Finished` is raised.

    Args:
        goal: What to solve.
        best: The best answer and bound so far.
        swaps: The steps of a local search, for a goal that has none of its own.
    """
    bounding, exploring = goal.bounding(best), goal.exploring(best, swaps)
    solved_at = math.nan
    while True:
        best.spend(STEP_WORK)
        work = max(ROUND_SHARE * best.spent, 10 * STEP_WORK)
        advance(bounding, best, work)
        work = max(work, advance(exploring, best, work))
        if (tree := goal.tree(best)) is not None:
            tree.grow((STUCK_TREE + CLOSING_TREE * tree.headway**2) * work)
            best.spend()
        # What HiGHS has once failed to prove, it can only prove with a better answer in hand.
        if best.value != solved_at and solve_core(goal, best):
            solved_at = best.value


def advance(steps: Iterator[None], best: Incumbent, work: float) -> float:
    """Take steps until this much work is done, or one does none. Returns the work done."""
    before = last = best.spent
    for _ in steps:
        if not last < best.spent < before + work:
            break
        last = best.spent
    return best.spent - before


def solve_core(goal: Goal, best: Incumbent) -> bool:
    """Give HiGHS the items that the bound leaves in doubt, if it is time to. Says if it was."""
    if goal.limits.size <= FEW_ITEMS:
        return False
    needed = best.value == -math.inf  # Without any answer, there is nothing else to wait for.
    if not (needed or goal.has_earned_program(best)):
        return False
    if (core := goal.core(best)) is None or goal.program is None:
        return False
    free, ones = core
    program = goal.program.part(goal.limits.size, free, ones)
    work = root_work(program)
    if not needed and (best.spent < HEAD_START * work or work > best.effort.left):
        return False

    def allows(places: np.ndarray) -> bool:
        picks = [*ones.tolist(), *free[places].tolist()]
        return best.offer(picks) or goal.measure(picks) > -math.inf

    found = solve_program(
        program, len(free), best.effort, above=best.cutoff, allows=allows, on_wait=best.show
    )
    best.prove(found.bound)
    return True
