from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

def positions(labels: Iterable[Hashable], position: dict[Any, int]) -> np.ndarray: ...
