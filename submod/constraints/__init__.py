"""Which sets of items are allowed: one module for each kind, and `Limits` for all together."""

from submod.constraints.count import Count
from submod.constraints.fixed import as_constraints
from submod.constraints.limits import Limits

__all__ = ["Count", "Limits", "as_constraints"]
