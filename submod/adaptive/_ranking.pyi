import numpy as np

from submod.adaptive.base import AdaptiveFunction, AdaptiveState

ROUNDING: float

class Ranking:
    open: np.ndarray
    probabilities: np.ndarray
    evaluations: int
    def __init__(
        self, function: AdaptiveFunction, state: AdaptiveState, costs: np.ndarray
    ) -> None: ...
    def move_to(self, state: AdaptiveState, answers: int) -> None: ...
    def reorder(self) -> None: ...
    def expected_gain(self, index: int, room: float) -> float: ...
    def best(self, lazy: bool, value: float, room: float, money: float) -> int: ...
