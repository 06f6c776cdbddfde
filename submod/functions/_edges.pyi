import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

def covered_by(starts: np.ndarray, ascending: np.ndarray) -> np.ndarray: ...

class EdgeSumState(CompiledState):
    def __init__(
        self,
        rows: Rows,
        weights: np.ndarray,
        starts: np.ndarray,
        ascending: np.ndarray,
        covered: np.ndarray,
        ceilings: np.ndarray,
    ) -> None: ...

class ScaledEdgeState(CompiledState):
    def __init__(
        self,
        rows: Rows,
        weights: np.ndarray,
        starts: np.ndarray,
        ascending: np.ndarray,
        sigma: np.ndarray,
        ceilings: np.ndarray,
    ) -> None: ...
