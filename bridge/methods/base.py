"""What a selection method is."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bridge.network import sigmoid
from dpm import Candidates, Detections, Placements, Scene
from dpm.boxes import Floats

#: The probability from which a detection counts as an object. F1 peaks near it on VOC2007 trainval.
LIKELY = 0.35

# The scores near which F1 after NMS peaks on VOC2007 trainval: for the models that `dpm.train`
# makes, and for the published ones, whose scores spread wider.
_LIKELY_SCORE, _LIKELY_PUBLISHED_SCORE = -0.65, -0.3

# A forest's peaks are lower than its gains: on blood cells F1 peaks at this share of its cost.
_SCORE_PER_COST = 0.23

#: Repeats of an object keep less of their margin than this, even if all candidates are likely.
LEAST_MARGIN = 0.05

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

    def cutoff(self, scene: Scene) -> float:
        """The confidence from which a pick in the `scene` counts as an object: see `Counted`."""
        return self.min_confidence(scene)

    def gives_probabilities(self, scene: Scene) -> bool:
        """Whether each confidence that `select` gives for this scene is a probability."""
        return False

    def probabilities(self, scene: Scene, picks: Detections) -> Floats:
        """For each of the ranked `picks`, its confidence if it is one, or else a guess by score."""
        if self.gives_probabilities(scene):
            return picks.confidence
        scores = np.minimum.accumulate(picks.score)
        if scene.candidates.scale == "probability":
            return scores
        return sigmoid(_SLOPE * scores + _INTERCEPT)


def likely_score(found: Candidates) -> float:
    """The raw score from which a candidate counts as an object; -inf if scores have no scale."""
    if found.scale == "probability":
        return LIKELY
    if found.scale == "margin":
        is_published = isinstance(found, Placements) and "source" in found.model.provenance
        return _LIKELY_PUBLISHED_SCORE if is_published else _LIKELY_SCORE
    votes = found.vote_matrix()
    return _SCORE_PER_COST * votes.cost if votes else -math.inf


@dataclass(frozen=True)
class Counted(Method):
    """Another method, cut off at its own threshold, as `dpm detect` runs it.

    Attributes:
        method: what picks. Its `cutoff` says which picks count as objects.
    """

    method: Method

    @property
    def needs_responses(self) -> bool:  # type: ignore[override]
        return self.method.needs_responses

    def select(self, scene: Scene, limit: int | None) -> Detections:
        picks = self.method.select(scene, limit)
        return picks[picks.confidence >= self.method.cutoff(scene)]
