"""Items whose fate is settled beforehand."""

import math
from collections.abc import Hashable, Iterable

from submod.constraints.base import Constraint, Inequalities
from submod.functions.base import Function


class Fixed(Constraint):
    """Some items must be picked, and others must not. It costs greedy none of its guarantee.

    Args:
        chosen: The labels of the items that every answer holds. They count towards other limits.
        barred: The labels of the items that no answer holds.

    Example:
        >>> maximize(Modular([1, 5, 9]), 2, constraints=[Fixed(chosen=[0], barred=[2])]).items
        [0, 1]
    """

    matroids = 0

    def __init__(self, chosen: Iterable[Hashable] = (), barred: Iterable[Hashable] = ()) -> None:
        self.chosen, self.barred = list(chosen), list(barred)

    def rows(self, function: Function) -> Inequalities:
        chosen, barred = function.positions(self.chosen), function.positions(self.barred)
        return Inequalities(
            [0] * len(chosen) + [1] * len(barred),
            chosen + barred,
            [math.inf, 0],
            least=[len(chosen), 0],
            names=["the chosen items", "the barred items"],
        )
