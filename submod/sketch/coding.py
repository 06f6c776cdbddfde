"""Choosing how the entries of a matrix become codes."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

# A sketch does not pay for narrow rows, or for a matrix that stays in the cache.
LEAST_WIDTH = 128
LEAST_ENTRIES = 1_000_000
# The steps of the codes are fitted to this many entries.
SAMPLES = 1 << 11
# The codes end at the top of this many rows or columns. The highest entry of each is left out, as
# the diagonal of a kernel often lies far above the rest.
LINES = 8
GROUP = 64  # as in codes.h


class Sketch(NamedTuple):
    """How entries become codes, the codes, and how far each row's images exceed the last one."""

    coding: dict[str, Any]
    words: np.ndarray
    beyond: np.ndarray


def blank_sketch(data: np.ndarray) -> Sketch | None:
    """A sketch for the scan of this array to fill in, if it is worth having."""
    if data.ndim != 2 or data.shape[1] < LEAST_WIDTH or data.size < LEAST_ENTRIES:
        return None
    count, width = data.shape
    steps = np.arange(SAMPLES)
    # The golden ratio spreads the columns evenly, and in step with no pattern of the matrix.
    columns = (steps * 0.6180339887498949 % 1 * width).astype(np.intp)
    sample = data[steps * count // SAMPLES, columns].astype(np.float64)
    lines = data.T if data.flags.f_contiguous and count > 1 else data
    lines = lines[:: -(-len(lines) // LINES)]
    high = float(np.partition(lines, -2)[:, -2].max())
    coding = _best_coding(np.sort(sample), high, count, data.dtype.type)
    if coding is None:
        return None
    return Sketch(coding, blank_words(count, width, 1), np.zeros(count))


def blank_words(count: int, width: int, column_bytes: int) -> np.ndarray:
    """A table of zeros whose rows are padded to whole groups, and start on cache lines."""
    size = -(-width // GROUP) * GROUP * column_bytes
    memory = np.zeros(count * size + 64, dtype=np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + count * size].view(np.uint32).reshape(count, -1)


def _best_coding(sample: np.ndarray, high: float, count: int, real: Any) -> dict[str, Any] | None:
    """The coding with the finest steps at the levels that greedy passes through.

    After t picks, about one entry in t is above its level. The choice affects only the speed.
    """
    shares = 0.5 * min(4 / count, 1) ** np.linspace(0, 1, 12)
    levels = sample[((1 - shares) * len(sample)).astype(np.intp)].clip(max=high)
    low = float(sample[0]) if sample[0] < high else 0.0
    if not (low >= 0 and 1e-30 < high - low <= high < 1e30):
        return None  # Images are float32.
    shifts, masks, tops = _ladders()
    scales = (tops[:, -1] - tops[:, 0]) / (high - low)
    anchors = high - tops[:, -1] / scales
    images = tops[:, -1:] + (levels[levels > 0] - high) * scales[:, None]
    steps = np.abs(images) * 2.0 ** shifts[:, None] / scales[:, None]
    best = np.log(steps).sum(axis=1).argmin()
    return {
        "anchor": float(real(anchors[best])),
        "scale": float(np.float32(scales[best])),
        "low": float(tops[best, 1]),
        "high": float(tops[best, -1]),
        "mask": int(masks[best]),
        "shift": int(shifts[best]),
    }


@cache
def _ladders() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way to lay 256 codes over 2 to 16 octaves of floats: shift, mask and highest images.

    Positive images have their finest steps at the bottom, and negative ones at the top.
    """
    shifts = np.tile(np.arange(16, 20, dtype=np.uint32), 2)
    two, minus_two = np.array([2, -2], dtype=np.float32).view(np.uint32)
    masks = np.r_[two | (1 << shifts[:4]) - 1, minus_two | 255 << shifts[4:]]
    bits = masks[:, None] ^ np.arange(256, dtype=np.uint32) << shifts[:, None]
    return shifts, masks, bits.view(np.float32).astype(np.float64)
