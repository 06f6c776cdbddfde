import numpy as np

from submod.inputs._rows import Rows
from submod.sketch.coding import Sketch
from submod.state import CompiledState

class FacilityState(CompiledState):
    def __init__(
        self,
        rows: Rows,
        level: np.ndarray,
        weights: np.ndarray | None,
        first_gains: np.ndarray | None,
        sketch: Sketch | None = None,
    ) -> None: ...

def assign(rows: Rows, picks: np.ndarray, level: np.ndarray) -> np.ndarray: ...
