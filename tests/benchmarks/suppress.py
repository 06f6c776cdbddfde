"""Time `bridge.suppress` beside `dpm.nms`, on piles of boxes and on scattered ones."""

import numpy as np

import bridge
import dpm
from bridge.cli.terminal import table
from tests.benchmarks.selection_time import timed
from tests.bridge.selection.test_suppress import piles


def cases(count):
    random = np.random.default_rng(0)
    for objects in (1, count // 50, count):
        yield f"{objects:,} x {count // objects:,}", *piles(objects, count // objects, 0.08)[1:]
    corner = random.uniform(0, 1000, (count, 2))
    boxes = np.hstack([corner, corner + random.uniform(20, 150, (count, 2))])
    yield "random", boxes, random.random(count)


def main():
    rows = []
    for count in (1000, 20_000):
        for name, boxes, scores in cases(count):
            kept, ours = timed(lambda b=boxes, s=scores: bridge.suppress(b, s))
            picks, plain = timed(lambda b=boxes, s=scores: dpm.nms(b, s, measure="iou"))
            rows.append([f"{count:,}", name, f"{ours:.2f}", len(kept), f"{plain:.2f}", len(picks)])
    print(table(["Boxes", "Objects x boxes", "suppress, ms", "Kept", "nms, ms", "Kept"], rows))


if __name__ == "__main__":
    main()
