import numpy as np

from submod.sketch.coding import Sketch

class Rows:
    count: int
    width: int
    def __init__(
        self,
        data: np.ndarray,
        width: int,
        indptr: np.ndarray | None = None,
        indices: np.ndarray | None = None,
        watch: tuple[np.ndarray, str] | None = None,
    ) -> None: ...
    def scan_sparse(self) -> tuple[np.ndarray, float, bool]: ...
    def scan_dense(self, sketch: Sketch | None = None) -> tuple[np.ndarray, float]: ...
    def column_sums(
        self, picks: np.ndarray, shares: np.ndarray, above: np.ndarray | None = None
    ) -> np.ndarray: ...
