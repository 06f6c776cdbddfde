"""What turns a pick's evidence into a box and a probability."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from bridge.methods.base import LIKELY
from bridge.methods.coverage._context import describe_context
from bridge.methods.coverage.evidence import Evidence, Voting
from bridge.network import Matrix, Perceptron, sigmoid
from dpm import InputError
from dpm.boxes import Floats, clip

_MAX_SHIFT = 0.45  # of a box's side, so that its corners stay in order

# The log-odds for an SVM without a calibration, by `support` feature. They are printed by
# recipes/default_calibration.py.
DEFAULT_WEIGHTS = {
    "mass_all": 0.092, "mass_new": 0.255, "mass_core": 0.704, "mass_own": -0.169,
    "mass_same": -0.013, "mass_around": 0.044, "mass_within": 0.108, "mass_beside": -0.102,
    "peak_own": -2.82, "peak_same": -1.135, "peak_around": -0.454, "peak_within": -0.555,
    "peak_beside": 0.19, "earlier_iou": -0.235, "earlier_inside": 0.271, "earlier_around": -1.025,
    "score": 0.951, "own_score": 3.545, "top_score": 0.32, "new_share": -1.174,
    "lead_of_first": 0.033, "lead_of_nearest": -0.004, "repeats": -0.631,
}  # fmt: skip
DEFAULT_BIAS = 3.438


class Scaling(NamedTuple):
    """Standardizes features, and holds them to the range that was seen in fitting."""

    low: Matrix
    high: Matrix
    mean: Matrix
    scale: Matrix

    def __call__(self, features: Matrix) -> Matrix:
        return (np.minimum(np.maximum(features, self.low), self.high) - self.mean) * self.scale


class Context(NamedTuple):
    """A second judgement of each pick, which knows the first one of all the others."""

    scaling: Scaling
    log_odds: Perceptron


@dataclass(frozen=True, eq=False)
class Calibration:
    """Everything that is fitted for one source. `calibrate_boxes` makes one for `suppress`.

    Attributes:
        voting: how its candidates vote.
        names: the features that it reads. None is all of them, in their order.
        scaling: makes the perceptrons' input from those features.
        shift: moves each side of the fused box, in units of the box's size.
        log_odds: that the detection is right.
        context: revises those by the rest of the image.
        classes: the labels that it tells apart, if it was fitted on several.
        min_confidence: by default, less probable detections are dropped.
    """

    voting: Voting
    names: tuple[str, ...] | None
    scaling: Scaling
    shift: Perceptron
    log_odds: Perceptron
    context: Context | None = None
    classes: tuple[str, ...] = ()
    min_confidence: float = LIKELY

    def predict(self, evidence: Evidence, image_size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Each pick's box, and the probability that it is the first on an object."""
        x = evidence.columns(self.names or evidence.names)
        if x.shape[1] != len(self.scaling.mean) or (self.context and x is not evidence.features):
            raise InputError("the calibration does not fit this model; calibrate it again")
        flags = class_flags(evidence, self.classes)
        x = np.concatenate([self.scaling(x), flags], axis=1)
        boxes, odds = shifted(evidence.xyxy, self.shift(x), image_size), self.log_odds(x)
        if self.context:
            x = self.context.scaling(describe_context(boxes, odds[:, 0], evidence.kind))
            odds = self.context.log_odds(np.concatenate([x, flags], axis=1))
        return boxes, sigmoid(odds[:, 0].astype(np.float64))


def class_flags(evidence: Evidence, classes: tuple[str, ...]) -> Matrix:
    """For each pick, a column for each of `classes`: 1 for its own, and otherwise 0."""
    labels = map(str, evidence.labels.tolist())
    places = np.array([classes.index(label) if label in classes else -1 for label in labels], int)
    return (places[evidence.kind, None] == np.arange(len(classes))).astype(np.float32)


@cache
def default_calibration(floor: float) -> Calibration:
    """Leaves the fused boxes alone, and judges picks by what holds for most SVMs."""
    width = len(DEFAULT_WEIGHTS)
    return Calibration(
        Voting(floor),
        tuple(f"support.{name}" for name in DEFAULT_WEIGHTS),
        Scaling(*(np.full(width, each, np.float32) for each in (-1e6, 1e6, 0, 1))),
        Perceptron.linear(np.zeros((width, 4)), np.zeros(4)),
        Perceptron.linear([[weight] for weight in DEFAULT_WEIGHTS.values()], [DEFAULT_BIAS]),
        min_confidence=0.2,  # it was fitted on release 3, and underrates better models
    )


def shifted(boxes: Floats, shift: Matrix, image_size: tuple[int, int]) -> Floats:
    """The boxes with each side moved by a share of their size, inside the image."""
    size = (boxes[:, 2:] - boxes[:, :2])[:, None]
    moves = np.minimum(np.maximum(shift, -_MAX_SHIFT), _MAX_SHIFT).reshape(-1, 2, 2) * size
    return clip(boxes + moves.reshape(-1, 4), image_size)
