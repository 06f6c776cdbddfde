"""Edmonds's theorem: the least value is the highest sum of the negative entries of a base.

A *base* is a vector x with x(A) <= f(A) - f({}) for every set A, and equality for all the items.
So any base proves a bound, however it was found, and a set that meets the bound is optimal.
"""

from typing import NamedTuple

import numpy as np


class Step(NamedTuple):
    """A solver's best set so far and its best base.

    Attributes:
        picks: The positions of the set.
        value: What it adds to the value of the empty set.
        base: The base.
        magnitude: The size of the numbers that were added up to the base, for judging rounding.
    """

    picks: np.ndarray
    value: float
    base: np.ndarray
    magnitude: float

    @property
    def gap(self) -> float:
        """By how much any set can be lower."""
        return self.value - float(self.base.clip(max=0).sum())
