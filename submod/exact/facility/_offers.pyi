from typing import Any

import numpy as np

class Offers:
    items: int
    elements: int
    entries: int
    def __init__(
        self, first: Any, item: Any, worth: Any, top: Any, own: Any, constant: float
    ) -> None: ...
    def restricted(self, status: np.ndarray) -> tuple[Offers, np.ndarray, np.ndarray]: ...
