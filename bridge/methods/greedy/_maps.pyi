import numpy as np
from numpy.typing import NDArray

from dpm import Placements, Responses
from dpm.boxes import Floats, Ints

class DiscountedMaps:
    def __init__(
        self,
        responses: Responses,
        found: Placements,
        is_part: NDArray[np.bool_],
        deformation: Floats,
        stencils: NDArray[np.float32],
        level_reach: Floats,
    ) -> None: ...
    def fall(self, candidate: int, margin: float) -> float: ...
    def placed(self, vote: int) -> tuple[tuple[float, float, float, float], int, float]: ...
    def discount_around(self, vote: int, amount: float) -> None: ...
    def discount_cells(self, votes: Ints, amount: float) -> None: ...
    def values(self, is_part: bool, filter: int, level: int) -> NDArray[np.float32]: ...
