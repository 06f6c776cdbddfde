import numpy as np

from submod.inputs.matrix import CSR

def group(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]: ...
def to_csr(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray | None,
    shape: tuple[int, int],
    *,
    add: bool,
) -> CSR: ...
