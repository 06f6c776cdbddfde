"""The matrix product for work that is done once for each image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def small_product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """`left @ right` on the calling thread.

    After even a small product, BLAS's threads spin for longer than a detection takes, on the
    cores that the next images need.
    """
    return np.einsum("...j,jk->...k", left, right)
