"""A limit on the number of items."""

from submod.constraints.base import Constraint
from submod.inputs.values import as_count


class Count(Constraint):
    """At most `k` items."""

    def __init__(self, k: int) -> None:
        self.most_items = as_count(k, "k")
