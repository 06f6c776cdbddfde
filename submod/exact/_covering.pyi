from typing import Any

import numpy as np

class RowWeighting:
    work: int
    def __init__(
        self,
        table: Any,
        needs: np.ndarray,
        costs: np.ndarray,
        uses: Any,
        room: np.ndarray,
        start: np.ndarray,
        seed: int,
    ) -> None: ...
    def search(self, limit: float, margin: float, work: int) -> np.ndarray | None: ...

def nested(rows: Any, costs: np.ndarray, work: float) -> tuple[np.ndarray, np.ndarray, float]: ...
