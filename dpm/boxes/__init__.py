"""Boxes: arithmetic, a spatial index, detections and non-maximum suppression."""

from dpm.boxes.arithmetic import (
    Floats,
    Ints,
    area,
    as_boxes,
    as_floats,
    as_scored_boxes,
    clip,
    intersection,
    iou,
)
from dpm.boxes.index import BoxIndex
from dpm.boxes.nms import Measure

__all__ = [
    "BoxIndex",
    "Floats",
    "Ints",
    "Measure",
    "area",
    "as_boxes",
    "as_floats",
    "as_scored_boxes",
    "clip",
    "intersection",
    "iou",
]
