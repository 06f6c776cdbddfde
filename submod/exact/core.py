"""Settle most items by their reduced scores, and give HiGHS the rest."""

import math
import time

import numpy as np

from submod.exact.goals import Goal
from submod.exact.highs import solve_program
from submod.exact.incumbent import WORK_A_SECOND, Incumbent
from submod.functions.relaxations import Program

# For each entry of a program, HiGHS needs about this much work to find a good answer, and to have
# a fair chance of a proof.
ANSWER_WORK, PROOF_WORK = 2e4, 2e5
# HiGHS gets all the time that is left once a proof should take at most this many rounds' work.
PATIENCE = 64
# Under a fixed amount of work no clock may stop it, so its root and its nodes are paid for in full.
ROOT_WORK, NODE_WORK = 3e5, 2e4
# An answer that is this much smaller than the largest coefficient is lost in its tolerances.
DWARFED = 1e-4


def settle(goal: Goal, best: Incumbent) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
    """The items still in doubt, those in every better set, and the `reduced` that shows it."""
    height, reduced = goal.reduced(best.effort.seconds)
    best.prove(height)
    best.spend(goal.function.entries)
    doubt = np.abs(reduced) < height - best.cutoff
    ones = ~doubt & (reduced > 0)
    ones[goal.limits.required] = True
    return np.flatnonzero(doubt & ~ones), np.flatnonzero(ones), height, reduced


def try_core(goal: Goal, best: Incumbent, work: float, part_work: float) -> None:
    """Solve all that is in doubt if that seems within reach, or else what `part_work` allows."""
    assert goal.program is not None
    free, ones, height, reduced = settle(goal, best)
    entries = _entries(goal.program.part(goal.limits.size, free, ones))
    proof_work = max(PROOF_WORK, _answer_work(best)) * entries
    if best.value == -math.inf or proof_work <= min(best.effort.left, PATIENCE * work):
        best.prove(solve_core(goal, best, free, ones))
    elif part_work:
        # The items that the bound is least sure of, and those on which the best answer disagrees.
        free = free[np.argsort(np.abs(reduced[free]), kind="stable")]
        kept = np.isin(free, best.picks) != (reduced[free] > 0)
        share = min(part_work, best.effort.left) / (_answer_work(best) * entries)
        kept[: max(0, int(share * len(free)))] = True
        rest = free[~kept]
        inside = solve_core(goal, best, free[kept], np.r_[ones, rest[reduced[rest] > 0]], part_work)
        best.prove(max(inside, height - np.abs(reduced[rest]).min(initial=math.inf)))


def solve_core(
    goal: Goal, best: Incumbent, free: np.ndarray, ones: np.ndarray, work: float = math.inf
) -> float:
    """Offer HiGHS's best set of the `ones` and any `free` items, and return a bound on all such."""
    assert goal.program is not None
    program, effort = goal.program.part(goal.limits.size, free, ones), best.effort
    before, deadline = best.value, time.monotonic() + work / WORK_A_SECOND
    while True:
        seconds = min(effort.seconds, deadline - time.monotonic())
        nodes, entries = None, _entries(program)
        if effort.work < math.inf:
            seconds = effort.seconds
            nodes = int(np.clip((min(effort.work, work) / entries - ROOT_WORK) / NODE_WORK, 1, 1e9))
        found = solve_program(
            program,
            len(free),
            seconds=0.95 * seconds,
            nodes=nodes,
            on_wait=lambda: best.report(best),
        )
        effort.work -= entries * (ROOT_WORK + NODE_WORK * found.nodes)
        if found.picks is None:
            return found.bound
        picks = [*ones.tolist(), *free[found.picks].tolist()]
        best.offer(picks)
        if goal.measure(picks) > -math.inf or effort.spent:
            break
        # These picks hold only within the solver's tolerance, so they are ruled out.
        signs = np.where(np.isin(np.arange(len(free)), found.picks), 1.0, -1.0)
        program = program.with_rows(signs[None], [len(found.picks) - 1])
    largest = np.abs(program.worth).max(initial=0)
    if best.value > before and abs(best.value - goal.origin) < DWARFED * largest:
        return math.inf  # The better answer settles the large coefficients, for another try.
    return min(found.bound, best.value) if found.complete and not effort.spent else found.bound


def _answer_work(best: Incumbent) -> float:
    return ANSWER_WORK if best.effort.work == math.inf else ROOT_WORK


def _entries(program: Program) -> int:
    return program.table.nnz + len(program.worth) + 1
