"""The baselines: greedy suppression, hard and soft."""

from dataclasses import dataclass

import dpm
from bridge.methods.base import Method
from dpm.boxes.nms import Measure


@dataclass(frozen=True)
class NMS(Method):
    """Non-maximum suppression. The defaults are the procedure of the model's own release.

    Confidences are raw scores. See `dpm.nms` for the options.
    """

    overlap: float = 0.5
    measure: Measure = "covered"

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found = scene.candidates
        boxes = found.nms_boxes
        picks = dpm.nms(boxes, found.score, self.overlap, measure=self.measure, limit=limit)
        return found.detections(picks)


@dataclass(frozen=True)
class SoftNMS(Method):
    """Gaussian Soft-NMS (Bodla et al. 2017) on each score's margin over the threshold.

    Confidences are the decayed margins. See `dpm.soft_nms` for the options.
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
