from numpy.typing import NDArray

from dpm.features import Geometry
from dpm.scoring.responses import ScoreMap

def dot_rows(
    cells: NDArray, pair: NDArray, rows: NDArray, weights: NDArray, out: NDArray
) -> None: ...
def add_rows(
    cells: NDArray, pair: NDArray, rows: NDArray, factors: NDArray, totals: NDArray
) -> None: ...

class MapSearch:
    values: memoryview
    component: int
    level: int
    def __init__(
        self,
        scores: ScoreMap,
        component: int,
        level: int,
        size: tuple[int, int],
        geometry: Geometry,
    ) -> None: ...
    def objects(
        self, boxes: NDArray, least: float, least_visible: float, best: NDArray
    ) -> None: ...
    def background(
        self,
        boxes: NDArray,
        crowd: NDArray,
        most: float,
        floor: float,
        site_side: float,
        best: NDArray,
    ) -> None: ...
