"""A cut-off for the methods whose confidences have no scale of their own."""

from dataclasses import dataclass

import dpm
from bridge.methods.base import Method
from bridge.methods.coverage import Coverage


@dataclass(frozen=True)
class Counted(Method):
    """Another method, stopped after as many detections as the default one finds in the scene.

    No fixed threshold would do: the best one on raw scores is -0.7 for one model and 0.3 for
    another, and gains differ twentyfold.

    Attributes:
        method: what picks.
    """

    method: Method

    @property
    def needs_responses(self) -> bool:  # type: ignore[override]
        return self.method.needs_responses

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        default = Coverage()
        likely = default.select(scene, limit).confidence >= default.min_confidence(scene)
        return self.method.select(scene, int(likely.sum()))
