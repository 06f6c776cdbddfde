"""Noticing results whose numbers stand in another order than their format's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from dpm.boxes import Floats, iou
from dpm.boxes.detections import Detections
from dpm.datasets import Dataset

_IMAGES, _BOXES = 50, 300
# Near the origin, a wrong order still overlaps by a half.
_OVERLAPS = np.array([[0.5], [0.7]])


def likelier_order(dataset: Dataset, results: Sequence[Detections], is_yolo: bool) -> str | None:
    """Another order of the fields, if it finds far more objects than the format's own."""
    pairs = ((i, f[:_BOXES]) for i, f in zip(dataset, results, strict=True) if f and len(i.xyxy))
    hits: dict[str, Any] = defaultdict(int)
    for image, found in islice(pairs, _IMAGES):
        for order, boxes in _readings(found, image.size, is_yolo):
            hits[order] += (iou(boxes, image.xyxy).max(axis=0) >= _OVERLAPS).sum(axis=1)
    best = max(hits, key=lambda order: hits[order].sum(), default="")
    return best if np.any(hits[best] > 3 * hits[""]) else None


def _readings(
    found: Detections, size: tuple[int, int], is_yolo: bool
) -> Iterator[tuple[str, Floats]]:
    start, extent = found.xyxy[:, :2], found.xyxy[:, 2:] - found.xyxy[:, :2]
    yield "", found.xyxy
    if is_yolo:
        fields = np.column_stack([(start + extent / 2) / size, extent / size, found.confidence])
        centre, sides = fields[:, 1:3] * size, fields[:, 3:] * size
        yield "the confidence came first", np.hstack([centre - sides / 2, centre + sides / 2])
        yield "x and y were the corner", found.xyxy + np.tile(extent / 2, 2)
    else:
        yield "width and height were the far corner", np.hstack([start, extent])
        yield "the far corner were a size", np.hstack([start, start + found.xyxy[:, 2:]])
        yield "x and y were the centre", found.xyxy - np.tile(extent / 2, 2)
        yield "y came before x", found.xyxy[:, [1, 0, 3, 2]]
        yield "both x came before both y", found.xyxy[:, [0, 2, 1, 3]]
