"""What a selection method is."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from bridge.network import sigmoid
from dpm import Detections, Scene
from dpm.boxes import Floats

# A rough reading of an SVM's score as log-odds.
_SLOPE, _INTERCEPT = 2.5, -1.0


class Method(ABC):
    """A way to choose detections among the candidates of one class in one image.

    To write one, subclass this and define `select`. If its confidences are probabilities, say so
    in `gives_probabilities`, and a review will use them. Ours are frozen dataclasses whose fields
    are their options.
    """

    needs_responses: ClassVar[bool] = False
    """Whether `select` reads `scene.responses`. Keeping them costs time and memory."""

    @abstractmethod
    def select(self, scene: Scene, limit: int | None) -> Detections:
        """At most `limit` detections, in any order. With None, stop by the method's own rule."""

    def min_confidence(self, scene: Scene) -> float:
        """The confidence below which detections are dropped, unless the user says otherwise."""
        return -math.inf

    def gives_probabilities(self, scene: Scene) -> bool:
        """Whether each confidence that `select` gives for this scene is a chance of being right."""
        return False

    def probabilities(self, scene: Scene, picks: Detections) -> Floats:
        """The chance of each of `picks`, which are ranked: its confidence, or a guess by score."""
        if self.gives_probabilities(scene):
            return picks.confidence
        scores = np.minimum.accumulate(picks.score)
        if scene.candidates.scale == "probability":
            return scores
        return sigmoid(_SLOPE * scores + _INTERCEPT)
