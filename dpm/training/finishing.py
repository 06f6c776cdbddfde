"""What is fitted once the weights are final: the box predictors and the threshold."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints, iou
from dpm.scoring.candidates import centre_inputs
from dpm.scoring.scanner import Scanner
from dpm.training.mining import Sample, SampleScores

# Looser than a positive's, since the predictor has to repair the windows that detection finds.
SIGHTING_OVERLAP = 0.55
RIDGE = 0.3
_SIGHTINGS_OF_AN_OBJECT = 10

RECALL = 0.95
"""The threshold keeps this share of the training objects, within the limits that follow."""

_HIGHEST_THRESHOLD = -1.15  # new images may be harder than these
_MOST_WINDOWS = 0.005  # the share that may pass in a typical image, unless they are in the margin


class Sightings(NamedTuple):
    """Each object's best score, and the terms of the box regression for its best windows.

    `crowding` holds one number for each image: the score that `_MOST_WINDOWS` exceed.
    """

    score: Floats
    component: NDArray[np.int32]
    inputs: Floats
    targets: Floats
    crowding: Floats


def sight(fold_models: Sequence[Scanner], folds: Ints, sample: Sample) -> Sightings:
    """Search a sample with the fold model that has not seen it.

    The model itself would find the very windows that it was trained on, which need no repair.
    """
    search = SampleScores(fold_models[folds[sample.index]], sample)
    scores = np.concatenate([np.ravel(each.values) for each in search.maps] or [np.full(1, -1.0)])
    crowding = np.quantile(scores, [1 - _MOST_WINDOWS], method="higher")
    found = search.responses.candidates(_HIGHEST_THRESHOLD)
    inputs, origin, unit = centre_inputs(found.window, found.votes.xyxy, found.image_size)
    near = iou(sample.objects, origin) >= SIGHTING_OVERLAP
    objects, rows = np.nonzero(near & (near.cumsum(axis=1) <= _SIGHTINGS_OF_AN_OBJECT))
    targets = (sample.objects[objects] - origin[rows]) / unit[rows]
    best = search.objects(SIGHTING_OVERLAP)[1][:, 0]
    return Sightings(best, found.component[rows], inputs[rows], targets, crowding)


def fit_boxes_and_threshold(images: Iterable[Sightings], pairs: int) -> tuple[Floats, float]:
    """Each component's box predictor by ridge regression, and a threshold for high recall."""
    score, component, inputs, targets, crowding = map(np.concatenate, zip(*images, strict=True))
    # In a mirror, horizontal offsets change sign, and the left and right edges change places.
    flip_inputs = np.r_[np.tile([-1.0, 1.0], inputs.shape[1] // 2), 1.0]
    flip_targets = np.diag([-1.0, 1.0, -1.0, 1.0])[[2, 1, 0, 3]]
    mirrored = component % 2 == 1
    inputs[mirrored] *= flip_inputs
    targets[mirrored] = targets[mirrored] @ flip_targets
    predictors = []
    for pair in range(pairs):
        x, y = inputs[component // 2 == pair], targets[component // 2 == pair]
        weights = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)
        predictors += [weights, flip_inputs[:, None] * weights @ flip_targets]
    wanted = min(float(np.quantile(score, 1 - RECALL)), _HIGHEST_THRESHOLD)
    return np.array(predictors), max(wanted, min(float(np.median(crowding)), -1.0))
