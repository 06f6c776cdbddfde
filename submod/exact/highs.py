"""The one door to HiGHS.

HiGHS takes numbers within its tolerances for equal, and may then discard the best answer. So it
gets a coarser program, in which no two sums nearly tie and every true answer is still allowed. Its
picks are checked exactly, and its bound is widened by what its tolerances could have hidden.
"""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from submod.exact.incumbent import Effort
from submod.functions.relaxations import Program

# How far HiGHS may miss a row, and misjudge the worth of a variable. It fails more often below.
ROW_TOLERANCE, WORTH_TOLERANCE = 1e-8, 1e-7
# A row is rounded to this many steps of its largest entry, so a step is 100 tolerances. Whole
# numbers up to a million stay as they are.
ROW_STEPS = 2.0**20
# The largest worth is scaled to this, just under what HiGHS calls excessive.
LARGEST_WORTH = 2.0**18
# After this many sets have met the rounded rows and failed the true ones, HiGHS is of no use.
MAX_REFUSED = 20
# The work of the root and of a further node, for each entry: timed on covers and flows.
ROOT_WORK, NODE_WORK = 3e5, 2e4
# Presolve takes quadratic time on this many variables for each row.
WIDE = 1000
# Some of its stages do not look up. It is left behind if it takes this many seconds to stop.
GRACE = 0.25


class Solved(NamedTuple):
    """The 0/1 variables that are 1 in the best answer found, if any, and a bound on all answers."""

    picks: np.ndarray | None
    bound: float


def solve_program(
    program: Program,
    size: int,
    effort: Effort,
    *,
    start: Sequence[int] | np.ndarray | None = None,
    above: float = -math.inf,
    allows: Callable[[np.ndarray], bool] = lambda picks: True,
    on_wait: Callable[[], None] = lambda: None,
) -> Solved:
    """Maximize a program whose first `size` variables are 0 or 1.

    Args:
        program: What to maximize.
        size: How many of its variables are whole.
        effort: When to stop. Ctrl-C marks it as interrupted, and keeps the best so far.
        start: The picks of a known answer.
        above: Answers that are worth no more than this are of no interest.
        allows: Checks picks against the true rows. Those that it refuses are ruled out.
        on_wait: Called twenty times a second.

    Returns:
        The picks, and a bound that is at least `above`: minus infinity if there is no answer. It
        lies a little above the optimum, by 4e-13 of the largest worth for each variable.
    """
    if not len(program.worth):
        picks = np.arange(0)
        is_answer = (program.upper >= 0).all() and allows(picks)
        return Solved(picks, max(program.offset, above)) if is_answer else Solved(None, above)
    program, bound = _coarsened(program, size), math.inf
    for _ in range(MAX_REFUSED):
        found = _solve(program, size, effort, start, above, on_wait)
        bound = min(bound, found.bound)
        if found.picks is None or allows(found.picks):
            return Solved(found.picks, bound)
        if effort.spent:
            break
        signs = np.where(np.isin(np.arange(size), found.picks), 1.0, -1.0)
        program = program.with_rows(signs[None], [len(found.picks) - 1])
    return Solved(None, bound)


def root_work(program: Program) -> float:
    """The least work that `solve_program` takes."""
    return ROOT_WORK * (program.table.nnz + len(program.worth))


def row_prices(program: Program, effort: Effort) -> np.ndarray:
    """A price of 0 or more for each row: the duals of the linear relaxation, or else zeros.

    Any such prices give a true bound, so HiGHS's tolerances cannot make one false.
    """
    if not (len(program.upper) and program.worth.any()):
        return np.zeros(len(program.upper))
    units, typical = _row_units(program), np.median(np.abs(program.worth[program.worth != 0]))
    # An outlier is cut down, to keep the others in view.
    worth = (program.worth / typical).clip(-LARGEST_WORTH, LARGEST_WORTH)
    table = program.table.multiply(1 / units[:, None])
    highs = _loaded(Program(0.0, worth, table, program.upper / units), 0)
    if not _run(highs, effort, lambda: None, solver="ipm", presolve="off"):
        return 0 * units
    duals = highs.getSolution()
    return (
        np.maximum(np.negative(duals.row_dual), 0) * typical / units
        if duals.dual_valid
        else 0 * units
    )


def _coarsened(program: Program, size: int) -> Program:
    """The program with its rows scaled, and rounded so that they allow a little more."""
    units, table = _row_units(program), program.table.tocoo().astype(float)
    table.data, upper = table.data / units[table.row], program.upper / units
    rounded = np.ones(len(upper), dtype=bool)
    if program.worth[size:].any():
        # These rows set an amount that is paid for. A near tie in them changes it by as little.
        rounded[table.row[table.col >= size]] = False
    entries = rounded[table.row]
    table.data[entries] = np.floor(table.data[entries] * ROW_STEPS) / ROW_STEPS
    upper[rounded] = np.ceil(upper[rounded] * ROW_STEPS) / ROW_STEPS
    return Program(program.offset, program.worth, table, upper)


def _row_units(program: Program) -> np.ndarray:
    """For each row, the power of two at or above its largest entry. Dividing by it is exact."""
    entries, largest = program.table.tocoo(), np.zeros(len(program.upper))
    np.maximum.at(largest, entries.row, np.abs(entries.data))
    return 2.0 ** np.ceil(np.log2(np.where(largest > 0, largest, 1)))


def _solve(
    program: Program,
    size: int,
    effort: Effort,
    start: Sequence[int] | np.ndarray | None,
    above: float,
    on_wait: Callable[[], None],
) -> Solved:
    from highspy import HighsModelStatus as Status

    unit = 2.0 ** np.ceil(np.log2(np.abs(program.worth).max() or 1)) / LARGEST_WORTH
    hidden = WORTH_TOLERANCE * (len(program.worth) + 10)
    highs = _loaded(Program(0.0, program.worth / unit, program.table, program.upper), size)
    if start is not None:
        whole = np.arange(size, dtype=np.int32)
        highs.setSolution(size, whole, np.isin(whole, start).astype(float))
    answers = []
    highs.cbMipImprovingSolution += lambda event: answers.append(
        np.array(event.data_out.mip_solution[:size])
    )
    node_work = root_work(program) * NODE_WORK / ROOT_WORK
    ended = _run(
        highs,
        effort,
        on_wait,
        mip_rel_gap=0.0,
        mip_abs_gap=0.0,
        mip_feasibility_tolerance=ROW_TOLERANCE,
        mip_max_nodes=int(np.clip((effort.work - root_work(program)) / node_work, 1, 1e9)),
        objective_bound=hidden - (above - program.offset) / unit,  # It minimizes the negation.
        presolve="on" if len(program.worth) < WIDE * max(len(program.upper), 3) else "off",
    )
    bound = math.inf
    if ended:
        status, info = highs.getModelStatus(), highs.getInfo()
        effort.work -= root_work(program) + node_work * max(info.mip_node_count, 0)
        stopped = Status.kTimeLimit, Status.kSolutionLimit, Status.kInterrupt
        if status == Status.kInfeasible:
            return Solved(None, above)
        if info.valid and (status == Status.kOptimal or (size and status in stopped)):
            lowest = info.mip_dual_bound if size else info.objective_function_value
            bound = max(program.offset + unit * (hidden - lowest), above)
        if highs.getSolution().value_valid:
            answers.append(np.array(highs.getSolution().col_value[:size]))
    return Solved(np.flatnonzero(answers[-1] > 0.5) if answers else None, bound)


def _loaded(program: Program, size: int) -> Any:
    """A silent solver that minimizes the program's negation."""
    import highspy

    highs, (rows, count) = highspy.Highs(), program.table.shape
    highs.setOptionValue("output_flag", False)
    table = program.table.tocsr()
    highs.addVars(count, np.zeros(count), np.ones(count))
    highs.changeColsCost(count, np.arange(count), -program.worth)
    highs.changeColsIntegrality(size, np.arange(size), np.ones(size, np.uint8))
    entries = table.nnz, table.indptr, table.indices, table.data
    highs.addRows(rows, np.full(rows, -np.inf), program.upper, *entries)
    return highs


def _run(highs: Any, effort: Effort, on_wait: Callable[[], None], **options: Any) -> bool:
    """Solve in another thread, so that this one sees Ctrl-C. Says whether the solver has ended."""
    for name, value in (options | {"threads": 1, "time_limit": max(effort.seconds, 0.0)}).items():
        highs.setOptionValue(name, value)
    highs.HandleUserInterrupt = True
    ended = threading.Event()

    def solve() -> None:
        try:
            highs.run()
        finally:
            ended.set()

    threading.Thread(target=solve, daemon=True).start()
    try:
        while not ended.wait(0.05) and effort.seconds > 0:
            on_wait()
    except KeyboardInterrupt:
        effort.interrupted = True
    finally:
        highs.cancelSolve()
    with suppress(KeyboardInterrupt):
        ended.wait(GRACE)
    return ended.is_set()
