"""What a maximizer returns."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Result:
    """The chosen items in the order picked, and what each one added."""

    items: list[Hashable]
    indices: np.ndarray
    gains: np.ndarray
    value: float
    cost: float
    evaluations: int
