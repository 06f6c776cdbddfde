"""Choosing how the entries of a matrix become codes."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

# A sketch does not pay for narrow rows, or for a matrix that stays in the second cache.
LEAST_WIDTH = 128
LEAST_ENTRIES = 250_000
# Up to this many entries stay in the last cache, where a quick bound beats a tight one. So they get
# even steps, which are 256 over one octave of floats.
EVEN_UP_TO = 5_000_000
EVEN_SHIFT = 15
# Even steps are too coarse if the mean entry lies within this share of the range from the top.
CROWDED = 1 / 5
# The steps are fitted to 1,024 entries, at these shares of the shape. The golden ratio spreads the
# columns evenly, and in step with no pattern of the matrix.
SAMPLED_ROWS = np.arange(1024) / 1024
SAMPLED_COLUMNS = np.arange(1024) * 0.6180339887498949 % 1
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
    rows, columns = (SAMPLED_ROWS * count).astype(int), (SAMPLED_COLUMNS * width).astype(int)
    sample = data[rows, columns].astype(np.float64)
    lines = data.T if data.flags.f_contiguous and count > 1 else data
    lines = lines[:: -(-len(lines) // LINES)]
    low, high = float(sample.min()), float(np.partition(lines, -2)[:, -2].max())
    low = low if low < high else 0.0
    if not (low >= 0 and 1e-30 < high - low <= high < 1e30):
        return None  # Images are float32.
    shifts, masks, tops = _ladders()
    even = data.size <= EVEN_UP_TO and high - sample.mean() > CROWDED * (high - low)
    best = 0 if even else _finest_ladder(sample, count, low, high)
    first, second, last = tops[best, [0, 1, -1]].tolist()
    scale = (last - first) / (high - low)
    coding = {
        "anchor": float(data.dtype.type(high - last / scale)),
        "scale": float(np.float32(scale)),
        "low": second,
        "high": last,
        "mask": int(masks[best]),
        "shift": int(shifts[best]),
    }
    return Sketch(coding, blank_words(count, width, 1), np.zeros(count))


def blank_words(count: int, width: int, column_bytes: int) -> np.ndarray:
    """An unfilled table whose rows are padded to whole groups, and start on cache lines."""
    size = -(-width // GROUP) * GROUP * column_bytes
    memory = np.empty(count * size + 64, dtype=np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + count * size].view(np.uint32).reshape(count, -1)


def _finest_ladder(sample: np.ndarray, count: int, low: float, high: float) -> int:
    """The uneven ladder with the finest steps at the levels that greedy passes through.

    After t picks, about one entry in t is above its level. The choice affects only the speed.
    """
    shares = 0.5 * min(4 / count, 1) ** np.linspace(0, 1, 12)
    levels = np.sort(sample)[((1 - shares) * len(sample)).astype(int)].clip(max=high)
    shifts, _, tops = (table[1:] for table in _ladders())
    scales = (tops[:, -1:] - tops[:, :1]) / (high - low)
    images = tops[:, -1:] + (levels[levels > 0] - high) * scales
    steps = np.abs(images) * 2.0 ** shifts[:, None] / scales
    return 1 + int(np.log(steps).sum(axis=1).argmin())


@cache
def _ladders() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way to lay 256 codes over 1 to 16 octaves of floats: shift, mask and highest images.

    Positive images have their finest steps at the bottom, and negative ones at the top.
    """
    shifts = np.array([EVEN_SHIFT, 16, 17, 18, 19, 16, 17, 18, 19], dtype=np.uint32)
    two, minus_two = np.array([2, -2], dtype=np.float32).view(np.uint32)
    masks = np.r_[two | (1 << shifts[:5]) - 1, minus_two | 255 << shifts[5:]]
    bits = masks[:, None] ^ np.arange(256, dtype=np.uint32) << shifts[:, None]
    return shifts, masks, bits.view(np.float32).astype(np.float64)
