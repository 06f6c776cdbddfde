from typing import Any

import numpy as np
from numpy.typing import ArrayLike

class Cascades:
    def __init__(
        self,
        size: int,
        tails: ArrayLike,
        heads: ArrayLike,
        probabilities: Any,
        lows: ArrayLike | None,
        backwards: bool,
        seed: int,
    ) -> None: ...
    def reach(
        self, starts: ArrayLike, horizon: float = ..., together: int = ...
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
