"""A limit on the total cost."""

from typing import Any

import numpy as np

from submod.constraints.base import Constraint, Inequalities
from submod.functions.base import Function
from submod.inputs.values import as_number


class Budget(Constraint):
    """The picks cost at most `budget`. Prices such as 1.10 and 2.20 fit a budget of 3.30.

    Under one budget alone, greedy reaches 1/2 of the optimum of a monotone submodular function.
    With several budgets, or a budget and another limit, it has no guarantee.

    Args:
        budget: The most to spend.
        costs: The cost of each item: a sequence, a mapping from labels, a Series or the name of a
            node attribute. By default 1.

    Example:
        >>> money, staff = Budget(10, [6, 5, 4]), Budget(3, [3, 1, 2])
        >>> maximize(Modular([5, 4, 3]), constraints=[money, staff]).items
        [1, 2]
    """

    def __init__(self, budget: float, costs: Any = None) -> None:
        self.budget, self.costs = as_number(budget, "budget"), costs

    def rows(self, function: Function) -> Inequalities:
        costs = function.item_costs(self.costs)
        return Inequalities(0, np.arange(function.size), self.budget, costs, names=["the cost"])
