"""Mixed-integer programs, through scipy's HiGHS."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from submod.functions.relaxations import Program

# The solver's tolerances are absolute, so the largest coefficient is scaled to this.
OBJECTIVE_SCALE = 1e4
# Some of its stages do not look at the clock. It is left behind if it is this many seconds late.
GRACE = 0.25
INFEASIBLE = 2
# Its presolve takes quadratic time on this many columns for each row.
WIDE = 1000


class ProgramResult(NamedTuple):
    """The best picks found, if any, a bound on the program, and whether the search is complete."""

    picks: np.ndarray | None
    bound: float
    complete: bool
    nodes: int = 0


def solve_program(
    program: Program,
    size: int,
    *,
    seconds: float = math.inf,
    nodes: int | None = None,
    gap: float = 0.0,
    on_wait: Callable[[], None] = lambda: None,
) -> ProgramResult:
    """Maximize a program whose first `size` variables are 0 or 1."""
    from scipy.optimize import milp

    if not len(program.worth):
        feasible = (program.upper >= 0).all()
        return ProgramResult(np.arange(0), program.offset, True) if feasible else _infeasible()
    scale = OBJECTIVE_SCALE / (np.abs(program.worth).max() or 1)
    presolve = len(program.worth) < WIDE * max(len(program.upper), 3)
    options = {"mip_rel_gap": gap, "time_limit": max(seconds, 0), "node_limit": nodes}
    answer = _in_background(
        lambda: milp(
            -scale * program.worth,
            constraints=[(table, -np.inf, upper) for table, upper in _scaled_rows(program)],
            integrality=np.arange(len(program.worth)) < size,
            bounds=(0, 1),
            options=options | {"presolve": presolve},
        ),
        seconds + GRACE,
        on_wait,
    )
    if answer is not None and answer.status == INFEASIBLE:
        return _infeasible()
    if answer is None or answer.x is None:
        return ProgramResult(None, math.inf, False)
    lowest = answer.fun if size == 0 else answer.mip_dual_bound
    picks = np.flatnonzero(answer.x[:size] > 0.5)
    return ProgramResult(
        picks, program.offset - lowest / scale, answer.success, answer.mip_node_count or 0
    )


def row_prices(program: Program, seconds: float) -> np.ndarray:
    """A price of 0 or more for each row: the duals of the linear relaxation, or else zeros."""
    from scipy.optimize import linprog

    # Any prices give a true bound, so an outlier may be cut down to keep the others in view.
    scale = np.median(np.abs(program.worth[program.worth != 0])) if program.worth.any() else 1.0
    units = _row_units(program)
    objective = -(program.worth / scale).clip(-1e6, 1e6)
    options = {"presolve": False, "time_limit": max(seconds, 0)}
    (rows,) = _scaled_rows(program)
    answer = _in_background(
        lambda: linprog(objective, *rows, bounds=(0, 1), method="highs-ipm", options=options),
        seconds + GRACE,
    )
    if answer is None or not answer.success:
        return 0 * units
    return (-answer.ineqlin.marginals).clip(min=0) * scale / units


def _infeasible() -> ProgramResult:
    return ProgramResult(None, -math.inf, True)


def _row_units(program: Program) -> np.ndarray:
    entries, units = program.table.tocoo(), np.zeros(len(program.upper))
    np.maximum.at(units, entries.row, np.abs(entries.data))
    return np.where(units > 0, units, np.where(program.upper == 0, 1, np.abs(program.upper)))


def _scaled_rows(program: Program) -> list[tuple[Any, np.ndarray]]:
    units = _row_units(program)
    return (
        [(program.table.multiply(1 / units[:, None]), program.upper / units)] if len(units) else []
    )


def _in_background(
    solve: Callable[[], Any], seconds: float, on_wait: Callable[[], None] = lambda: None
) -> Any:
    """The solver does not look for Ctrl-C, so this thread waits for it and does."""
    from concurrent.futures import Future, wait

    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(solve())
        except Exception as error:
            future.set_exception(error)

    # An executor's thread would keep the process alive after Ctrl-C.
    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + seconds
    while not wait([future], 0.05).done:
        on_wait()
        if time.monotonic() > deadline:
            return None
    return future.result()
