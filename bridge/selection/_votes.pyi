import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints

class Edges:
    votes: Floats
    def __init__(
        self,
        boxes: Floats,
        weights: Floats,
        pairs: tuple[Ints, Ints, NDArray[np.intc], Floats],
        inside: float,
        low: float,
        high: float,
    ) -> None: ...
    def merge(self, picks: Ints, overlap: float) -> tuple[Ints, Floats, Floats]: ...
