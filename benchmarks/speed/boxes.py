"""Boxes from any detector.

OpenCV's `NMSBoxes` is the peer of `dpm.nms`. `bridge.suppress` also fuses and rescores. The boxes
are generated: in piles of 50, or strewn over one image.
"""

from functools import partial

import cv2
import numpy as np

import bridge
import dpm
from benchmarks import inputs
from benchmarks.measuring import best_time, duration, row, table

OVERLAP = 0.5
LAYOUTS = {"piled": partial(inputs.piles, each=50), "strewn": inputs.strewn}


def main(_):
    table("Boxes", "OpenCV", "`nms`", "`soft_nms`", "`suppress`")
    for count in (200, 20_000):
        for name, make in LAYOUTS.items():
            boxes, scores = make(count)
            xywh = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
            calls = [
                partial(cv2.dnn.NMSBoxes, xywh, scores.astype(np.float32), 0, OVERLAP),
                partial(dpm.nms, boxes, scores, OVERLAP, measure="iou"),
                partial(dpm.soft_nms, boxes, scores),
                partial(bridge.suppress, boxes, scores),
            ]
            row(f"{count:,} {name}", *(duration(best_time(call)[0]) for call in calls))
