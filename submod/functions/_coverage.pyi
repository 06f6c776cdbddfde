import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

class ProbabilisticState(CompiledState):
    def __init__(
        self, rows: Rows, left: np.ndarray, first_gains: np.ndarray | None = None
    ) -> None: ...

class SetCoverState(ProbabilisticState):
    def __init__(
        self, rows: Rows, left: np.ndarray, has_zeros: bool, first_gains: np.ndarray | None = None
    ) -> None: ...

class ConcaveState(CompiledState):
    def __init__(
        self, rows: Rows, weights: np.ndarray, power: float = 0, caps: np.ndarray | None = None
    ) -> None: ...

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
