import numpy as np

from submod.exact.facility._offers import Offers

class Swaps:
    value: float
    best_value: float
    best: np.ndarray
    moves: int
    def __init__(
        self,
        offers: Offers,
        k: int,
        table: np.ndarray,
        room: np.ndarray,
        start: np.ndarray,
        noise: float,
    ) -> None: ...
    def levels(self) -> tuple[np.ndarray, np.ndarray]: ...
    def sweep(self, items: np.ndarray, slack: np.ndarray, prices: np.ndarray) -> float: ...
