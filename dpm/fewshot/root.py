"""The root filter on a class's features: its examples, and the SVM that fits it.

The root is a window and a border of one cell, where it learns that the object ends. It is its own
mirror image, so each example counts for both ways of facing.
"""

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, area, intersection, iou
from dpm.features import CHANNELS, Geometry, Pyramid
from dpm.fewshot.channels import SPACING, WINDOW, ClassFeatures
from dpm.fewshot.model import FewShotModel
from dpm.fewshot.patches import Matrix
from dpm.fewshot.photos import TrainingImage
from dpm.model.structure import Component, Part
from dpm.scoring.responses import compute_responses

SIDE = WINDOW + 2
THRESHOLD = -0.95
"""Candidates score above this. The shipped calibration was fitted to it."""

_POSITIVES = 6  # for each object
_POSITIVE_OVERLAP, _NEGATIVE_OVERLAP = 0.65, 0.45
_MOST_WINDOWS = 20_000
_TOUCHING = 0.1
_LIKE_REJECTED = 0.7
_MOST_NEGATIVES = 20_000  # 90 MB of them; the hardest are kept
_NEGATIVE_COST = 0.5  # of a positive's, which stands for its mirror image too
_SMOOTHING = 2.5  # the hinge is squared over this much, so that each of few examples has a say

Places = NDArray[np.intp]
"""Rows of `level, row, column`."""

Examples = dict[tuple[int, ...], Matrix]
"""For a photo's number and a place in it, the features under the root and then a 1."""


def root_model(features: ClassFeatures, weights: Floats, label: str) -> FewShotModel:
    """The detector whose `weights` are its filter's and then its bias."""
    bias = float(weights[-1])
    return FewShotModel(
        label=label,
        filters=(weights[:-1].reshape(SIDE, SIDE, CHANNELS).astype(np.float32),),
        components=(Component((Part(0, (-1, -1)),), (bias,) * 3, size=(WINDOW, WINDOW)),),
        threshold=THRESHOLD,
        padding=(1, 1),
        features=features,
        **SPACING._asdict(),
    )


class RootSvm:
    """A linear SVM whose regularizer draws the weights towards the `usual` ones."""

    def __init__(self, usual: Floats, cost: float) -> None:
        self.usual, self.cost, self.weights = usual, cost, usual
        self.positives: Examples = {}
        self.negatives: Examples = {}

    def solve(self) -> None:
        """Fit `weights` to the examples, and forget the easiest negatives if they are too many."""
        from scipy.optimize import minimize

        rows = np.array([*self.positives.values(), *self.negatives.values()], np.float32)
        if not len(rows):
            return
        sign = np.where(np.arange(len(rows)) < len(self.positives), 1.0, -1.0)
        cost = self.cost * np.where(sign > 0, 1, _NEGATIVE_COST)

        def objective(weights: Floats) -> tuple[float, Floats]:
            shortfall, pull = 1 - sign * (rows @ weights.astype(np.float32)), weights - self.usual
            slope = np.clip(shortfall / _SMOOTHING, 0, 1)
            loss = cost @ (slope * (shortfall - slope * _SMOOTHING / 2))
            return loss + pull @ pull / 2, pull - (cost * sign * slope).astype(np.float32) @ rows

        self.weights = minimize(objective, self.weights, jac=True, method="L-BFGS-B", tol=1e-5).x
        scores, places = rows[sign < 0] @ self.weights.astype(np.float32), list(self.negatives)
        for easy in np.argsort(-scores, kind="stable")[_MOST_NEGATIVES:]:
            del self.negatives[places[easy]]


def positives(number: int, photo: TrainingImage, pyramid: Pyramid) -> Examples:
    """The windows that fit each object best."""
    places = [_around(box, pyramid.geometry) for box in photo.objects]
    return _examples(number, np.vstack([np.empty((0, 3), np.intp), *places]), pyramid)


def negatives(
    number: int, photo: TrainingImage, pyramid: Pyramid, model: FewShotModel, limit: int
) -> Examples:
    """Up to `limit` wrong windows that `model` scores within the margin."""
    found = compute_responses(model, pyramid).candidates(-1)
    found = found[:_MOST_WINDOWS]
    windows, image = found.window, photo.image
    overlap = iou(windows, image.xyxy).max(axis=1, initial=0)
    crowded = intersection(windows, image.xyxy[image.crowd]).sum(axis=1) > area(windows) / 2
    wrong = (overlap < _NEGATIVE_OVERLAP) & ~crowded
    if not photo.finished:
        # Any other window may be on an object that nobody has marked yet.
        shared = intersection(windows, photo.objects)
        within = shared.max(axis=1, initial=0) / area(windows)
        around = (shared / area(photo.objects)).max(axis=1, initial=0)
        rejected = iou(windows, photo.rejected).max(axis=1, initial=0) > _LIKE_REJECTED
        wrong &= rejected | ((np.maximum(within, around) > 0.7) & (overlap > _TOUCHING))
    # The worst are neighbours that say much the same, so take some from every rank.
    rows = np.flatnonzero(wrong)
    ranks = np.linspace(0, 1, min(limit, len(rows)), endpoint=False) ** 2 * len(rows)
    rows = rows[np.unique(ranks.astype(int))]
    return _examples(number, np.column_stack([found.level[rows], found.cell[rows]]), pyramid)


def _around(box: Floats, geometry: Geometry) -> Places:
    middle = (box[:2] + box[2:])[::-1] / 2 / geometry.sides
    last = np.rint(geometry.image_size[::-1] / geometry.sides) - WINDOW
    cells = np.clip(np.rint(middle - WINDOW / 2), 0, last).astype(np.intp)
    levels = np.arange(len(geometry))
    overlap = iou(box[None], geometry.boxes(levels, cells, (WINDOW, WINDOW)))[0]
    best = np.argsort(-overlap, kind="stable")[:_POSITIVES]
    best = best[overlap[best] >= max(min(_POSITIVE_OVERLAP, overlap.max()), _NEGATIVE_OVERLAP)]
    return np.column_stack([best, cells[best]])


def _examples(number: int, places: Places, pyramid: Pyramid) -> Examples:
    examples: Examples = {}
    for level, y, x in places.tolist():
        cells = pyramid.patch(level, (y - 1, x - 1), (SIDE, SIDE))
        both_ways = (cells + pyramid.features.mirror(cells)) / 2
        examples[number, level, y, x] = np.append(both_ways, np.float32(1))
    return examples
