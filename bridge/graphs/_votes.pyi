import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints

class OverlapVotes:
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
    def spreads(self, groups: Ints, count: int) -> Floats: ...
    def merge(
        self, picks: Ints, overlap: float, groups: Ints, reach: Floats, ranking: Floats
    ) -> tuple[Ints, Floats, Floats, Floats]: ...
    def explain(self, picks: Ints) -> tuple[Floats, Floats, tuple[Ints, Ints, Floats]]: ...

def rank(score: Floats, sizes: Ints) -> Floats: ...
def pool(
    shares: tuple[Ints, Ints, Floats], keys: NDArray[np.int32], values: Floats, out: Floats
) -> None: ...
