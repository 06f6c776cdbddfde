"""Time `dpm.nms`, `dpm.soft_nms` and `bridge.suppress` beside OpenCV's NMS, on boxes of any source.

It needs opencv-python-headless. OpenCV is quadratic, so it sits out the largest inputs.
"""

from functools import partial

import cv2
import numpy as np

import bridge
import dpm
from benchmarks.selection_time import timed
from bridge.cli.terminal import table
from tests.bridge.methods.test_suppress import piles
from tests.measuring import peak_bytes

COUNTS = 200, 2000, 20_000, 200_000
MOST_FOR_OPENCV = 20_000
OVERLAP = 0.5


def on_objects(each, count):
    """Piles of `each` boxes, or one pile of them all."""
    each = each or count
    return piles(count // each, each, 0.08)[1:]


def strewn(count, extent=None):
    """Sides from 8 to 512 pixels, the small ones commoner. By default, as dense at any count."""
    random = np.random.default_rng(0)
    corner = random.uniform(0, extent or 20 * count**0.5, (count, 2))
    size = 8 / random.uniform(1 / 32, 1, (count, 1)) * random.uniform(1, 2, (count, 2))
    return np.hstack([corner, corner + size]), random.random(count)


LAYOUTS = {
    "One pile": partial(on_objects, None),
    "Piles of 50": partial(on_objects, 50),
    "All apart": partial(on_objects, 1),
    "Mixed sizes": strewn,
    "Mixed sizes, one image": partial(strewn, extent=1000),
}


def row(boxes, scores):
    scores = scores - scores.min() + 1  # OpenCV and Soft-NMS take no negative ones
    picks, ours = timed(partial(dpm.nms, boxes, scores, OVERLAP, measure="iou"))
    cells = [f"{len(picks):,}", f"{ours:.3f}", ""]
    if len(boxes) <= MOST_FOR_OPENCV:
        xywh = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        kept, theirs = timed(partial(cv2.dnn.NMSBoxes, xywh, scores.astype(np.float32), 0, OVERLAP))
        same = "" if len(kept) == len(picks) else f", keeps {len(kept):,}"
        cells[-1] = f"{theirs:.3f} ({theirs / ours:.1f}x{same})"
    soft = timed(partial(dpm.soft_nms, boxes, scores))[1]
    suppress = partial(bridge.suppress, boxes, scores)
    kept, ours = timed(suppress)
    return [
        *cells,
        f"{soft:.2f}",
        f"{ours:.2f}",
        f"{peak_bytes(suppress) / 1e6:.2f}",
        f"{len(kept):,}",
    ]


def main():
    rows = [
        [name, f"{count:,}", *row(*make(count))]
        for name, make in LAYOUTS.items()
        for count in COUNTS
    ]
    header = ["Layout", "Boxes", "Kept", "nms, ms", "OpenCV, ms", "soft_nms, ms"]
    print(table([*header, "suppress, ms", "Peak MB", "Kept"], rows))


if __name__ == "__main__":
    main()
