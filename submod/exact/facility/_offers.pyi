from typing import Any

import numpy as np

class Offers:
    items: int
    elements: int
    entries: int
    constant: float
    most: float
    flat: bool
    whole: bool
    def restricted(self, status: np.ndarray) -> tuple[Offers, np.ndarray, np.ndarray]: ...
    def spans(self) -> np.ndarray: ...

def offers_of(matrix: Any, own: np.ndarray, constant: float) -> Offers: ...
