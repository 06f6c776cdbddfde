"""A limit on the total cost."""

from typing import Any

import numpy as np

from submod.constraints.base import Constraint, Inequalities
from submod.functions.base import Function
from submod.inputs.values import as_number


class Budget(Constraint):
    """The picks cost at most `budget`. Prices such as 1.10 and 2.20 fit a budget of 3.30.

    Args:
        budget: The most to spend.
        costs: The cost of each item: a sequence, a mapping from labels, a Series or the name of a
            node attribute. By default 1.
    """

    def __init__(self, budget: float, costs: Any = None) -> None:
        self.budget, self.costs = as_number(budget, "budget"), costs

    def rows(self, function: Function) -> Inequalities:
        costs = function.item_costs(self.costs)
        return Inequalities(0, np.arange(function.size), self.budget, costs)
