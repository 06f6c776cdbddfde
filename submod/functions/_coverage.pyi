import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

class SetCoverState(CompiledState):
    def __init__(self, rows: Rows, left: np.ndarray, has_zeros: bool) -> None: ...

class ProbabilisticState(CompiledState):
    def __init__(self, rows: Rows, left: np.ndarray) -> None: ...

class ConcaveState(CompiledState):
    def __init__(self, rows: Rows, weights: np.ndarray) -> None: ...

class PowerState(ConcaveState):
    def __init__(self, rows: Rows, weights: np.ndarray, power: float) -> None: ...

class SaturatedState(ConcaveState):
    def __init__(self, rows: Rows, weights: np.ndarray, caps: np.ndarray) -> None: ...

class EdgeColumns:
    def __init__(self, starts: np.ndarray, place: np.ndarray, weight: np.ndarray) -> None: ...
    def covered_by_edge(self) -> np.ndarray: ...

class EdgeSumState(ConcaveState):
    def __init__(self, rows: Rows, weights: np.ndarray, edges: EdgeColumns) -> None: ...

class ScaledEdgeState(CompiledState):
    def __init__(
        self, rows: Rows, weights: np.ndarray, edges: EdgeColumns, sigma: np.ndarray
    ) -> None: ...
