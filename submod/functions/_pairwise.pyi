import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

SINGULAR: float

class CutState(CompiledState):
    def __init__(self, rows: Rows, alone: np.ndarray, penalty: float) -> None: ...

class LogDeterminantState(CompiledState):
    def __init__(self, rows: Rows, diagonal: np.ndarray, ridge: float) -> None: ...
