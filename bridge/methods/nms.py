"""The baselines: greedy suppression, hard and soft."""

from dataclasses import dataclass

import dpm
from bridge.methods.base import LEAST_MARGIN, Method, likely_score
from dpm.boxes import Measure


@dataclass(frozen=True)
class NMS(Method):
    """Non-maximum suppression. The defaults are the procedure of the model's own release.

    Confidences are raw scores.

    Attributes:
        overlap: a box is dropped if a better one that is kept overlaps it by more.
        measure: the shared area is divided by the worse box's (`"covered"`) or the union (`"iou"`).
    """

    overlap: float = 0.5
    measure: Measure = "covered"

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found = scene.candidates
        boxes = found.nms_boxes
        picks = dpm.nms(boxes, found.score, self.overlap, measure=self.measure, limit=limit)
        return found.detections(picks)

    def cutoff(self, scene: dpm.Scene) -> float:
        return likely_score(scene.candidates)


@dataclass(frozen=True)
class SoftNMS(Method):
    """Gaussian Soft-NMS (Bodla et al. 2017) on each score's margin over the threshold.

    Confidences are the decayed margins.

    Attributes:
        sigma: each pick multiplies the other margins by `exp(-overlap**2 / sigma)`.
        measure: the shared area is divided by the worse box's (`"covered"`) or the union (`"iou"`).
    """

    sigma: float = 0.1
    measure: Measure = "iou"

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found = scene.candidates
        margin = found.score - scene.threshold
        picks, decayed = dpm.soft_nms(
            found.xyxy, margin, self.sigma, measure=self.measure, limit=limit
        )
        return found.detections(picks, confidence=decayed)

    def cutoff(self, scene: dpm.Scene) -> float:
        return max(likely_score(scene.candidates) - scene.threshold, LEAST_MARGIN)
