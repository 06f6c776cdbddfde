import numpy as np
from numpy.typing import ArrayLike

from submod.state import State

class Traversal:
    def __init__(
        self, size: int, tails: ArrayLike, heads: ArrayLike, lengths: ArrayLike
    ) -> None: ...
    def balls(
        self, starts: ArrayLike, radius: float, most: int
    ) -> tuple[np.ndarray, np.ndarray]: ...

class ClosenessState(State):
    def __init__(self, graph: Traversal, candidates: ArrayLike, own: float) -> None: ...
