import numpy as np

from submod.exact.facility._offers import Offers

class Dual:
    bound: float
    step_size: float
    best: np.ndarray
    scores: np.ndarray
    shares: np.ndarray
    if_in: np.ndarray
    if_out: np.ndarray
    def __init__(
        self,
        offers: Offers,
        k: int,
        table: np.ndarray,
        room: np.ndarray,
        scale: np.ndarray,
        start: np.ndarray,
        step_size: float,
    ) -> None: ...
    def descend(self, steps: int, target: float, enough: float) -> float: ...
