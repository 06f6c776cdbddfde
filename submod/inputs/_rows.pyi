import numpy as np

class Rows:
    count: int
    width: int
    def __init__(
        self,
        data: np.ndarray,
        width: int,
        indptr: np.ndarray | None = None,
        indices: np.ndarray | None = None,
    ) -> None: ...
    def scan(
        self, codes: np.ndarray | None = None, scale: float = 0
    ) -> tuple[np.ndarray, float, bool]: ...
    def column_sums(
        self, picks: np.ndarray, shares: np.ndarray, above: np.ndarray | None = None
    ) -> np.ndarray: ...
