"""Limits on the number of items."""

from submod.constraints.base import Constraint
from submod.inputs.values import as_count


class Count(Constraint):
    """At most `k` items."""

    def __init__(self, k: int) -> None:
        self.most_items = as_count(k, "k")


class Exactly(Count):
    """Exactly `k` items, even if the last of them lower the value.

    Greedy keeps its 1 - 1/e on a monotone submodular function, and has no guarantee on others.

    Example:
        >>> maximize(Modular([2, -5, -1]), constraints=[Exactly(2)]).items
        [0, 2]
    """

    def __init__(self, k: int) -> None:
        self.least_items = self.most_items = as_count(k, "k")
