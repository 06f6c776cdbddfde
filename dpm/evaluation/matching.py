"""Which detections of one image are right, by the rule of the PASCAL VOC challenge."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import area, as_boxes, intersection, iou
from dpm.datasets import AnnotatedImage


class Outcome(IntEnum):
    """What a detection counts as."""

    IGNORED = -1
    FALSE = 0
    TRUE = 1


class Matches(NamedTuple):
    """For each detection, its `Outcome` and the row of the object that it lies on, or -1.

    A duplicate is `FALSE` but has an object.
    """

    outcome: NDArray[np.int8]
    object: NDArray[np.intp]


def match_boxes(xyxy: ArrayLike, truth: AnnotatedImage, min_iou: float = 0.5) -> Matches:
    """Match boxes, most confident first, to all objects of `truth`; pass `image.only(label)`.

    A box lies on the object that it overlaps most, if their IoU is at least `min_iou`. The first
    box on an object is true, and any box on a difficult one is ignored. Of the rest, those with at
    least `min_iou` of their area in a crowd region are ignored, and the others are false.
    """
    boxes = as_boxes(xyxy)
    overlaps = np.where(truth.crowd, -1, iou(boxes, truth.xyxy))
    outcome = np.full(len(overlaps), Outcome.FALSE, np.int8)
    if overlaps.size == 0:
        return Matches(outcome, np.full(len(overlaps), -1))
    nearest = np.where(overlaps.max(axis=1) >= min_iou, overlaps.argmax(axis=1), -1)
    if truth.crowd.any():
        inside = intersection(boxes, truth.xyxy[truth.crowd]).max(axis=1)
        outcome[(inside > 0) & (inside >= min_iou * area(boxes))] = Outcome.IGNORED
    objects, first = np.unique(nearest, return_index=True)
    outcome[first[objects >= 0]] = Outcome.TRUE
    outcome[(nearest >= 0) & truth.difficult[nearest]] = Outcome.IGNORED
    return Matches(outcome, nearest)
