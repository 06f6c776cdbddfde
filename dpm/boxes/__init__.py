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

__all__ = [
    "Floats",
    "Ints",
    "area",
    "as_boxes",
    "as_floats",
    "as_scored_boxes",
    "clip",
    "intersection",
    "iou",
]
