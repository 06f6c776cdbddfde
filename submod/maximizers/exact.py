"""Exact answers to small linear problems, through scipy's `milp`."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from submod.constraints.limits import Limits
from submod.errors import InputError
from submod.functions.base import Function
from submod.functions.relaxations import Program

MAX_ENTRIES = 1_000_000
MAX_SECONDS = 300
# The solver's tolerances are absolute, so the largest coefficient is scaled to this.
OBJECTIVE_SCALE = 1e4

Constraint = tuple[Any, Any, Any]


def exact_maximum(function: Function, limits: Limits) -> list[int]:
    """A set of the highest value within the limits."""
    program, size = _program(function), function.size
    table, most = limits.table()
    unit = np.where((most > 0) & (most < np.inf), most, 1)
    shares = table.multiply(1 / unit[:, None]).minimum(2)
    constraints = [(program.table, -np.inf, program.upper), (shares, 0, most / unit)]
    worth = _attainable_worth(program, limits, size)
    return _solve(-worth, constraints, size, limits.allows)


def _attainable_worth(program: Program, limits: Limits, size: int) -> np.ndarray:
    """Without the worth that only barred items bring, which could dwarf all that is on offer."""
    usable = np.ones(len(program.worth), dtype=bool)
    usable[:size] = limits.usable
    table = program.table.tocsr()
    stuck_rows = (program.upper <= 0) & ~((table < 0) @ usable)
    return np.where(usable & ~(stuck_rows @ (table > 0)), program.worth, 0)


def exact_set_cover(sets: Any, costs: np.ndarray) -> list[int]:
    """The cheapest rows that cover every column."""
    return _solve(costs, [(sets.T, 1, np.inf)], len(costs), lambda _: True)


def exact_cover(function: Function, costs: np.ndarray, target: float) -> list[int]:
    """The cheapest set whose value reaches the target."""
    program = _program(function)
    needed = target - program.offset
    if needed <= 0:
        return []
    constraints = [
        (program.table, -np.inf, program.upper),
        (program.worth[None] / needed, 1, np.inf),
    ]
    objective = np.pad(costs, (0, len(program.worth) - len(costs)))
    return _solve(objective, constraints, len(costs), lambda picks: function.value(picks) >= target)


def _program(function: Function) -> Program:
    relaxation = function.relaxation([])
    program = None if relaxation is None else relaxation.program()
    if program is None:
        raise InputError(
            f"method='exact' needs a linear function such as FacilityLocation or SetCover, "
            f"not this {type(function).__name__}"
        )
    return program


def _solve(
    objective: np.ndarray,
    constraints: list[Constraint],
    size: int,
    holds: Callable[[list[int]], bool],
) -> list[int]:
    """Minimize. An answer that is only feasible within the solver's tolerance is ruled out."""
    from scipy.sparse import csr_array

    if size == 0:
        return []
    while True:
        objective = objective / (np.abs(objective).max() or 1) * OBJECTIVE_SCALE
        tables = [csr_array(table, copy=True) for table, _, _ in constraints]
        if (entries := sum(table.nnz for table in tables)) > MAX_ENTRIES:
            raise InputError(
                f"method='exact' takes up to {MAX_ENTRIES:,} coefficients, not {entries:,}; "
                "use improve=True and a bound"
            )
        for table in tables:
            table.resize(table.shape[0], len(objective))
        rows = [(table, *limit[1:]) for table, limit in zip(tables, constraints, strict=True)]
        chosen = _milp(objective, [row for row in rows if row[0].shape[0]], size)[:size] > 0.5
        picks = np.flatnonzero(chosen).tolist()
        # No better answer pays this much for one item. Costs far above it, as people give to rule
        # an item out, push all the others under the solver's tolerance.
        prohibitive = 2 * (objective[picks].clip(min=0).sum() - objective.clip(max=0).sum())
        if not holds(picks):
            constraints.append((np.where(chosen, 1.0, -1.0)[None], -np.inf, len(picks) - 1))
        elif 0 < prohibitive < objective.max() / 100:
            objective = objective.clip(max=prohibitive)
        else:
            return picks


def _milp(objective: np.ndarray, constraints: list[Constraint], size: int) -> np.ndarray:
    from scipy.optimize import milp

    answers = []
    arguments = {
        "constraints": constraints,
        "integrality": np.arange(len(objective)) < size,
        "bounds": (0, 1),
        "options": {"mip_rel_gap": 0, "time_limit": MAX_SECONDS},
    }
    # The solver does not look for Ctrl-C, so this thread waits for it and does.
    solver = threading.Thread(
        target=lambda: answers.append(milp(objective, **arguments)), daemon=True
    )
    solver.start()
    solver.join()
    if not answers or not answers[0].success:
        reason = answers[0].message if answers else "it failed"
        raise InputError(
            f"the exact solver proved no optimum ({reason}); use improve=True and a bound"
        )
    return answers[0].x
