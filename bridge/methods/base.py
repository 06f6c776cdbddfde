"""What a selection method is."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from dpm import Detections, Model, Scene


class Method(ABC):
    """A way to choose detections among one model's candidates in one image.

    Subclasses are frozen dataclasses whose fields are their options.
    """

    needs_responses: ClassVar[bool] = False
    """Whether `select` reads `scene.responses`. Keeping them costs time and memory."""

    @abstractmethod
    def select(self, scene: Scene, limit: int | None) -> Detections:
        """At most `limit` detections, in any order. With None, stop by the method's own rule."""

    def min_confidence(self, model: Model) -> float:
        """The confidence below which detections are dropped, unless the user says otherwise."""
        return -math.inf
