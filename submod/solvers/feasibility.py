"""Meeting lower limits where greedy fails to, or naming those that cannot be met."""

import math
import time
from collections.abc import Callable

import numpy as np

from submod.constraints.limits import Limits
from submod.errors import InfeasibleError, InputError
from submod.functions.relaxations import Program
from submod.solvers.highs import solve_program

MAX_CUTS = 300
NAMED_ROWS = 8
SECONDS_TO_NAME = 2.0


def allowed_set(limits: Limits, scores: np.ndarray) -> list[int]:
    """An allowed set whose scores add up to nearly the most.

    Raises:
        InfeasibleError: If there is none.
    """
    table, room = limits.table()
    usable = np.flatnonzero(limits.usable)
    program = Program(0.0, scores, table, room).part(limits.size, usable, [])
    for _ in range(MAX_CUTS):
        found = solve_program(program, len(usable), gap=0.01)
        if found.picks is None:
            raise infeasible(limits)
        if limits.allows(picks := usable[found.picks].tolist()):
            return picks
        # The solver has a tolerance, and knows nothing of a user's own test.
        refused = np.isin(usable, _refused_part(limits, picks))
        program = program.with_rows(1.0 * refused[None], [refused.sum() - 1])
    raise InputError(
        f"none of {MAX_CUTS} sets that meet the lower limits passed the other constraints; "
        "there may be no such set"
    )


def _refused_part(limits: Limits, picks: list[int]) -> list[int]:
    return _least_conflict(picks, lambda part: not limits.admits(part))


def infeasible(limits: Limits, goal: Program | None = None, aim: str = "") -> InfeasibleError:
    """An error that names few limits which cannot hold together, and with the `goal` if given."""
    table, room = limits.table()
    base = goal or Program(0.0, np.zeros(limits.size), table[:0], room[:0])
    base = Program(0.0, 0 * base.worth, base.table, base.upper)
    deadline = time.monotonic() + SECONDS_TO_NAME

    def clash(rows: list[int]) -> bool:
        if (seconds := deadline - time.monotonic()) <= 0:
            return False
        program = base.with_rows(table[rows], room[rows])
        return solve_program(program, limits.size, seconds=seconds).bound == -math.inf

    rows = list(range(len(room)))
    alone = np.flatnonzero(table.minimum(0).sum(axis=1) > room)
    names = limits.row_names()
    if len(alone):
        short = [f"{names[row]} (there are {-table[[row]].sum():g})" for row in alone[:NAMED_ROWS]]
        return InfeasibleError(f"there are too few items for: {'; '.join(short)}")
    if not limits.others or clash(rows):
        names = [names[row] for row in _least_conflict(rows, clash)]
    else:
        names = [*(type(constraint).__name__ for constraint in limits.others), *names]
    if len(names) > NAMED_ROWS:
        names[NAMED_ROWS - 2 : -2] = [f"{len(names) - NAMED_ROWS} more"]
    return InfeasibleError(f"no set of items {aim}meets all of these limits: {'; '.join(names)}")


def _least_conflict(members: list[int], clash: Callable[[list[int]], bool]) -> list[int]:
    """Of members that clash, a part that still does. Ever smaller runs of them are left out."""
    step = len(members)
    while step := step // 2 + (step > 1 and step % 2):
        for start in reversed(range(0, len(members), step)):
            if clash(rest := members[:start] + members[start + step :]):
                members = rest
    return members
