"""A large dense float64 matrix in one byte an entry, whose codes ``scan.h`` defines."""

from typing import NamedTuple

import numpy as np

# Sketches and shortlists do not pay for narrow rows, or for a matrix that stays in the cache.
LEAST_WIDTH = 256
LEAST_ENTRIES = 1_000_000
# About one row in this many has an entry above all of theirs, and so gets no bound.
SAMPLED_ROWS = 32
STEPS = 253


class Sketch(NamedTuple):
    """The code of each entry, and the number of steps in one unit of the entries."""

    codes: np.ndarray
    scale: float


def is_large(count: int, width: int) -> bool:
    """Whether it pays to avoid reading the rows of a dense matrix of this shape."""
    return width >= LEAST_WIDTH and count * width >= LEAST_ENTRIES


def blank_sketch(data: np.ndarray) -> Sketch | None:
    """A sketch for the scan of this array to fill in, if it is worth having."""
    # Beside float32 it would take a quarter of the memory, and save little.
    if data.ndim != 2 or data.dtype != np.float64 or not is_large(*data.shape):
        return None
    top = float(data[:: 1 + len(data) // SAMPLED_ROWS].max())
    if not 1e-30 < top < 1e30:  # Codes are found in float32.
        return None
    return Sketch(np.empty(data.shape, dtype=np.uint8), STEPS / top)
