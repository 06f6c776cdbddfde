import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints

def match(
    boxes: Floats,
    image: Ints,
    objects: Floats,
    starts: Ints,
    difficult: NDArray[np.uint8],
    crowd: NDArray[np.uint8],
    min_iou: float,
) -> tuple[NDArray[np.int8], Ints]: ...
def match_coco(
    boxes: NDArray[np.float64],
    image: NDArray[np.intp],
    objects: NDArray[np.float64],
    starts: NDArray[np.intp],
    difficult: NDArray[np.uint8],
    crowd: NDArray[np.uint8],
    min_ious: NDArray[np.float64],
) -> NDArray[np.int8]: ...
