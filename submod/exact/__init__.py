"""Better answers with time: what closes the gap between the best answer and the best bound."""

from submod.exact.highs import solve_program
from submod.exact.incumbent import TOLERANCE, Effort
from submod.functions.relaxations import Program

__all__ = ["TOLERANCE", "Effort", "Program", "solve_program"]
