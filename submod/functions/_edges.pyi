import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

PANEL_EDGES: int

def cover_edges(
    column: np.ndarray,
    weight: np.ndarray,
    width: int,
    ascending: np.ndarray | None = None,
    covered: np.ndarray | None = None,
) -> np.ndarray: ...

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
