"""Meeting lower limits where greedy fails to, or naming those that cannot be met."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from submod.constraints.limits import Limits
from submod.errors import InfeasibleError, InputError
from submod.exact.highs import solve_program
from submod.exact.incumbent import Effort
from submod.functions.relaxations import Program

# A user's test may refuse this many sets, or fewer if the items of all tries would add up to more.
MAX_CUTS, MAX_CUT_ITEMS = 300, 100_000
# Without an allowed set there is no answer at all, so the search for one gets at least this long.
LEAST_SECONDS = 10.0
# An error names up to this many limits, and takes up to this long to narrow them down.
NAMED_ROWS, SECONDS_TO_NAME = 8, 2.0


def allowed_set(limits: Limits, scores: np.ndarray, seconds: float) -> list[int]:
    """An allowed set whose scores add up to nearly the most, where greedy has found none.

    Raises:
        InfeasibleError: If there is none.
        InputError: If none was found in time.
    """
    table, room = limits.table
    one_matroid = not limits.blocks and [each.matroids for each in limits.others] == [1]
    if one_matroid or (table.minimum(0).sum(axis=1) > room).any():
        raise infeasible(limits)  # In a matroid, no set is larger than greedy's.
    usable = np.flatnonzero(limits.usable)
    program = Program(0.0, scores, table, room).part(limits.size, usable, [])
    effort = Effort(max(seconds, LEAST_SECONDS))
    tries = min(MAX_CUTS, 3 + MAX_CUT_ITEMS // (limits.size or 1))
    for _ in range(tries):
        # The scores count at the root alone. After it, any allowed set will do.
        found = solve_program(program, len(usable), root := Effort(effort.seconds / 2, work=0))
        if root.interrupted or effort.interrupted:
            raise KeyboardInterrupt
        if found.picks is None and found.bound > -math.inf:
            found = solve_program(replace(program, worth=0 * program.worth), len(usable), effort)
        if found.bound == -math.inf:
            raise infeasible(limits)
        if found.picks is None:
            raise InputError("no set within the constraints was found; give a longer time_limit")
        if limits.allows(picks := usable[found.picks].tolist()):
            return picks
        # The solver sees rounded rows, and knows nothing of a user's own test.
        refused = np.isin(usable, _least_conflict(picks, lambda part: not limits.admits(part)))
        program = program.with_rows(1.0 * refused[None], [refused.sum() - 1])
    raise InputError(
        f"none of {tries} sets that meet the lower limits passed the other constraints; "
        "there may be no such set"
    )


def infeasible(limits: Limits, goal: Program | None = None, aim: str = "") -> InfeasibleError:
    """An error that names few limits which cannot hold together, and with the `goal` if given."""
    table, room = limits.table
    base = goal or Program(0.0, np.zeros(limits.size), table[:0], room[:0])
    base = Program(0.0, 0 * base.worth, base.table, base.upper)
    effort = Effort(SECONDS_TO_NAME)

    def clash(rows: list[int]) -> bool:
        program = base.with_rows(table[rows], room[rows])
        return not effort.spent and solve_program(program, limits.size, effort).bound == -math.inf

    rows = list(range(len(room)))
    alone = np.flatnonzero(table.minimum(0).sum(axis=1) > room)
    names = limits.row_names()
    if len(alone):
        short = [f"{names[row]} (there are {table[[row]].nnz})" for row in alone[:NAMED_ROWS]]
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
