"""The root filter on learned features: its examples, and the model that it makes.

The root is a window and a border of one cell, where it learns that the object ends. It is its own
mirror image, so each example counts for both ways of facing.
"""

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, area, intersection, iou
from dpm.features import Geometry, Pyramid
from dpm.features.learned import Learned
from dpm.features.learned.features import WINDOW
from dpm.model.structure import Component, Model, Part
from dpm.scoring.responses import compute_responses
from dpm.training.cache import Examples
from dpm.training.learned.photos import SPACING, Lesson
from dpm.training.shape import FeatureRows, Shape

SIDE = WINDOW + 2
THRESHOLD = -0.95

_POSITIVES = 6  # for each object
_POSITIVE_OVERLAP, _NEGATIVE_OVERLAP = 0.65, 0.45
_MOST_WINDOWS = 20_000
_TOUCHING = 0.1
_LIKE_REJECTED = 0.7

Places = NDArray[np.intp]
"""Rows of `level, row, column`."""


def root_shape(features: Learned) -> Shape:
    return Shape(SPACING.cell_size, ((SIDE, SIDE),), ((),), features)


def root_model(features: Learned, weights: Floats, label: str) -> Model:
    """The detector for one row of weights."""
    (root,), bias = root_shape(features).filters(weights[0], 0), float(weights[0, -1])
    return Model(
        label=label,
        filters=(root,),
        components=(Component((Part(0, (-1, -1)),), (bias,) * 3, size=(WINDOW, WINDOW)),),
        threshold=THRESHOLD,
        padding=(1, 1),
        features=features,
        **SPACING._asdict(),
    )


def positives(index: int, lesson: Lesson, pyramid: Pyramid, shape: Shape) -> Examples:
    """The windows that fit each object best."""
    places = [_around(box, pyramid.geometry) for box in lesson.objects]
    found = np.vstack([np.empty((0, 3), np.intp), *places])
    return Examples(index, -1 - np.arange(len(found), dtype=np.int64), _rows(found, pyramid, shape))


def negatives(
    index: int, lesson: Lesson, pyramid: Pyramid, shape: Shape, model: Model, limit: int
) -> Examples:
    """Up to `limit` wrong windows that `model` scores within the margin."""
    found = compute_responses(model, pyramid).candidates(-1)
    found = found[:_MOST_WINDOWS]
    windows, image = found.window, lesson.image
    overlap = iou(windows, image.xyxy).max(axis=1, initial=0)
    crowded = intersection(windows, image.xyxy[image.crowd]).sum(axis=1) > area(windows) / 2
    wrong = (overlap < _NEGATIVE_OVERLAP) & ~crowded
    if not lesson.finished:
        # Any other window may be on an object that nobody has marked yet.
        within = intersection(windows, lesson.objects).max(axis=1, initial=0) / area(windows)
        around = (intersection(windows, lesson.objects) / area(lesson.objects)).max(1, initial=0)
        rejected = iou(windows, lesson.rejected).max(axis=1, initial=0) > _LIKE_REJECTED
        wrong &= rejected | ((np.maximum(within, around) > 0.7) & (overlap > _TOUCHING))
    # The worst are neighbours that say much the same, so take some from every rank.
    rows = np.flatnonzero(wrong)
    ranks = np.linspace(0, 1, min(limit, len(rows)), endpoint=False) ** 2 * len(rows)
    rows = rows[np.unique(ranks.astype(int))]
    places = np.column_stack([found.level[rows], found.cell[rows]]).astype(np.intp)
    sites = (places @ [2**40, 2**20, 1]).astype(np.int64)
    return Examples(index, sites, _rows(places, pyramid, shape))


def _around(box: Floats, geometry: Geometry) -> Places:
    middle = (box[:2] + box[2:])[::-1] / 2 / geometry.sides
    last = np.rint(geometry.image_size[::-1] / geometry.sides) - WINDOW
    cells = np.clip(np.rint(middle - WINDOW / 2), 0, last).astype(np.intp)
    levels = np.arange(len(geometry))
    overlap = iou(box[None], geometry.boxes(levels, cells, (WINDOW, WINDOW)))[0]
    best = np.argsort(-overlap, kind="stable")[:_POSITIVES]
    best = best[overlap[best] >= max(min(_POSITIVE_OVERLAP, overlap.max()), _NEGATIVE_OVERLAP)]
    return np.column_stack([best, cells[best]])


def _rows(places: Places, pyramid: Pyramid, shape: Shape) -> FeatureRows:
    patches = [
        pyramid.patch(level, (y - 1, x - 1), (SIDE, SIDE)) for level, y, x in places.tolist()
    ]
    cells = np.array(patches, np.float32).reshape(len(places), SIDE, SIDE, shape.width // SIDE**2)
    both = (cells + shape.features.mirror(cells)).reshape(len(places), shape.width) / 2
    extras = np.tile([0.0, 1.0], (len(places), 1))
    return FeatureRows(np.zeros(len(places), np.int32), shape.as_bytes(both), extras)
