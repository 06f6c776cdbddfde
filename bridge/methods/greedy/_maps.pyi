from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm import Placements, ScoreMap
from dpm.boxes import Floats

class DiscountedMap:
    values: NDArray[np.float32]
    def __init__(self, responses: ScoreMap, side: float, filter_size: Any) -> None: ...
    def discount(self, y: int, x: int, amount: float) -> None: ...

class MovingVotes:
    cell: NDArray[np.intc]
    response: Floats
    def __init__(self, found: Placements, maps: list[list[Any]], costs: Floats) -> None: ...
    def fall(self, i: int, margin: float) -> float: ...

def discount_around(maps: list[Any], y: float, x: float, amount: float, stencil: Any) -> None: ...
