import numpy as np
from numpy.typing import ArrayLike

class Traversal:
    def __init__(
        self, size: int, tails: ArrayLike, heads: ArrayLike, values: ArrayLike
    ) -> None: ...
    def balls(
        self, starts: ArrayLike, radius: float, limit: int
    ) -> tuple[np.ndarray, np.ndarray]: ...
