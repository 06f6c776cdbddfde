"""Which sets of items are allowed: the kinds of constraint, and `Limits` for all together."""

from submod.constraints.kinds import Count, as_constraints
from submod.constraints.limits import Limits

__all__ = ["Count", "Limits", "as_constraints"]
