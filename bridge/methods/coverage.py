"""The default method: facility location on overlap votes, then a learned box and probability."""

from dataclasses import dataclass

import dpm
from bridge.calibration.calibration import Calibration
from bridge.calibration.evidence import gather, usual_picks
from bridge.methods.base import Method


@dataclass(frozen=True)
class Coverage(Method):
    """Picks the candidates that best explain all the others, and judges each by what it explains.

    Confidences are probabilities: fitted ones if the model is calibrated, and rough ones if not.
    """

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found = scene.candidates
        calibration = Calibration.of(found.model)
        if not len(found):
            return found.detections([])
        least, crowding = min(limit or 0, len(found)), 1
        while True:
            evidence = gather(found, calibration.floor, least, crowding)
            boxes, probability = calibration.predict(evidence, found.image_size)
            objects = int((probability >= self.min_confidence(found.model)).sum())
            # If most picks are objects, there may be more objects than picks.
            if 2 * objects <= crowding * usual_picks(found):
                break
            crowding *= 2
        best = (-probability).argsort(kind="stable")[:limit]
        return found.detections(
            evidence.index[best],
            confidence=probability[best],
            gain=evidence.gain[best],
            xyxy=boxes[best],
        )

    def min_confidence(self, model: dpm.Model) -> float:
        # The default calibration was fitted on release 3, and underrates better models.
        return 0.35 if model.calibration else 0.2
