import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints

MAX_BOXES: int
MAX_PAIRS: int

def distinct_pairs(
    boxes: Floats, ends: Ints, min_iou: float, same_iou: float
) -> tuple[Ints, Ints, NDArray[np.intc], Floats]: ...
