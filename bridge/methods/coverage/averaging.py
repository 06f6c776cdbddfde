"""One set of detections from those of two detectors of the same class."""

from dataclasses import replace

import numpy as np

from dpm import Candidates, Detections
from dpm.boxes import BoxIndex, Floats, iou

_SAME_IOU = 0.45  # the least at which two detectors' boxes are of one object


def averaged(picks: Detections, others: Candidates, weight: float) -> Detections:
    """The `picks` averaged with a second opinion of this `weight`. A missed object counts as 0."""
    partner = _partners(others.xyxy, picks)
    paired, rows = partner >= 0, partner[partner >= 0]
    theirs, confidence = weight * others.score, (1 - weight) * picks.confidence
    confidence[rows] += theirs[paired]
    boxes, share = picks.xyxy.copy(), theirs[paired] / confidence[rows]
    boxes[rows] += share[:, None] * (others.xyxy[paired] - boxes[rows])
    alone = others[~paired]
    added = Detections(alone.xyxy, theirs[~paired], others.label, index=np.full(len(alone), -1))
    return Detections.merge([replace(picks, xyxy=boxes, confidence=confidence), added])


def _partners(boxes: Floats, picks: Detections) -> np.ndarray:
    """For each of the `boxes` in turn, the best free pick on the same object, or -1."""
    partner, free = np.full(len(boxes), -1), np.ones(len(picks), bool)
    index = BoxIndex(picks.xyxy)
    for row, box in enumerate(boxes):
        near = index.overlapping(box)
        overlap = iou(box[None], picks.xyxy[near])[0]
        merit = overlap * picks.confidence[near] * (free[near] & (overlap > _SAME_IOU))
        if merit.any():
            partner[row] = near[merit.argmax()]
            free[partner[row]] = False
    return partner
