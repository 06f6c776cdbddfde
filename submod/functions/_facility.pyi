import numpy as np

from submod.inputs._rows import Rows
from submod.state import CompiledState

SHORTLIST_ENTRIES: int
VECTOR_BITS: int

class FacilityState(CompiledState):
    def __init__(
        self,
        rows: Rows,
        level: np.ndarray,
        weights: np.ndarray | None,
        first_gains: np.ndarray | None,
    ) -> None: ...

def assign(rows: Rows, picks: np.ndarray, level: np.ndarray) -> np.ndarray: ...
