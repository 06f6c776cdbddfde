from typing import Any

import numpy as np

def nested(rows: Any, costs: np.ndarray, work: float) -> tuple[np.ndarray, np.ndarray, float]: ...
