"""Telling a violation from a rounding error, at any scale of weights."""

import numpy as np

# Errors allowed, in units of the last place: sums of many terms, and one added constant.
FLOAT64_STEPS, FLOAT32_STEPS, CONSTANT_STEPS = 512, 16, 8


class Rounding:
    """The error to allow in a gain, judged from some of the function's values.

    Args:
        empty_value: The value of no items.
        values: Values of small and of large sets.
        tolerance: The error as a share of the values involved, if the user has stated it.
    """

    def __init__(self, empty_value: float, values: np.ndarray, tolerance: float | None) -> None:
        if tolerance is not None:
            self.share, self.constant, self.step = tolerance, tolerance * abs(empty_value), 0.0
            return
        single = _computed_in_float32(values)
        precision = np.float32 if single else np.float64
        epsilon = float(np.finfo(precision).eps)
        self.share = epsilon * (FLOAT32_STEPS if single else FLOAT64_STEPS)
        self.constant = epsilon * CONSTANT_STEPS * abs(empty_value)
        self.step = float(np.spacing(precision(abs(values).max())))

    def exceeds(self, high: np.ndarray, low: np.ndarray, magnitude: np.ndarray) -> np.ndarray:
        """Where `high` is really above `low`, if they come from numbers of that magnitude."""
        excess = high - low
        real = excess > self.constant + self.share * (magnitude + abs(high) + abs(low))
        if real.any() and self.step / 4:
            # "Total less what is left" rounds even small values as coarsely as the total.
            coarse = (high % (self.step / 4) == 0) & (low % (self.step / 4) == 0)
            real &= ~coarse | (excess > CONSTANT_STEPS * self.step)
        return real


def _computed_in_float32(values: np.ndarray) -> bool:
    """Whether all values fit a float32 and some fill it, without just being exact integers."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    fills = narrow.view(np.uint32) & 0b11 != 0
    counted = (values == np.round(values)) & (abs(values) <= 2**24)
    return bool((narrow == values).all() and (fills & ~counted).any())
