"""Picks and their boxes from nothing but the order of the scores."""

from typing import Any

import numpy as np

import submod
from bridge.graphs._overlaps import distinct_pairs
from bridge.graphs.overlap import Kernel, OverlapGraph
from dpm import Candidates, Detections, InputError
from dpm.boxes import Floats, Ints, area, as_scored_boxes

_KERNEL = Kernel(inside=0.0, low=0.2, high=0.8, min_iou=0.2, same_iou=0.7)
_CORE_IOU = 0.5  # boxes that overlap less are never averaged
_MAX_COORDINATE = 1e100  # so that no area overflows
_MIN_AREA = 1e-200


def merge(found: Candidates, overlap: float, fuse: bool, limit: int | None) -> Detections:
    """A detection for each object, with its best box's score. The candidates are in any order."""
    xyxy, scores = as_scored_boxes(found.xyxy, found.score)
    if np.abs(xyxy).max() > _MAX_COORDINATE:
        raise InputError(f"boxes holds a coordinate beyond {_MAX_COORDINATE:g}")
    classes = classes_of(found.label, len(found))
    order = np.lexsort((-scores, classes))
    solid = area(xyxy)[order] > _MIN_AREA
    flat, order = order[~solid], order[solid]
    rows, gains, fused = _objects(xyxy[order], scores[order], classes[order], overlap, fuse)

    # A box without area overlaps nothing, so it stands alone.
    index = np.concatenate([order[rows], flat])
    fused, gains = np.concatenate([fused, xyxy[flat]]), np.append(gains, np.zeros(len(flat)))
    ranked = np.lexsort((index, -scores[index]))[:limit]
    return found.detections(index[ranked], gain=gains[ranked], xyxy=fused[ranked])


def classes_of(label: Any, count: int = 0) -> Ints:
    """A number for each row's class, from an array of labels or one label for `count` rows."""
    if isinstance(label, str):
        return np.zeros(count, np.intp)
    try:
        return np.unique(label, return_inverse=True)[1]
    except TypeError as error:
        raise InputError(f"labels must be all numbers or all text: {error}") from error


def distinct(boxes: Floats, classes: Ints, overlap: float) -> Ints:
    """The rows that no earlier one that is kept, of the same class, overlaps by more."""
    order = classes.argsort(kind="stable")
    kept = distinct_pairs(boxes[order], np.bincount(classes).cumsum(), overlap, overlap)[0]
    return np.sort(order[kept])


def _objects(
    boxes: Floats, scores: Floats, classes: Ints, overlap: float, fuse: bool
) -> tuple[Ints, Floats, Floats]:
    """Each object's best row, gain and box, given boxes sorted by class and then best first."""
    sizes = np.bincount(classes)
    kernel = _KERNEL._replace(same_iou=max(_KERNEL.same_iou, overlap))
    graph = OverlapGraph(boxes, _weights(scores, classes, sizes), kernel, sizes.cumsum())
    picks = submod.maximize(graph.function, len(graph.hypotheses)).indices
    standing = _standing(scores, classes, sizes)
    best, gains, fused = graph.edges.merge(picks, max(overlap, _CORE_IOU), standing)
    order = best.argsort()
    best, gains = best[order], gains[order]
    reported = fused[order] if fuse else boxes[best]
    # The boxes reported for two picks can lie closer than the picks, or than `overlap` allows.
    apart = distinct(reported, classes[best], overlap)
    return best[apart], gains[apart], reported[apart]


def _weights(scores: Floats, classes: Ints, sizes: Ints) -> Floats:
    """The cube of what each score's margin would be if scores had an exponential tail."""
    starts = np.ones(len(scores), bool)
    starts[1:] = (scores[1:] != scores[:-1]) | (classes[1:] != classes[:-1])
    first_of_tie = np.flatnonzero(starts)[starts.cumsum() - 1]
    rank = first_of_tie - (sizes.cumsum() - sizes)[classes]
    return np.log((sizes[classes] + 1) / (rank + 1)) ** 3


def _standing(scores: Floats, classes: Ints, sizes: Ints) -> Floats:
    """Where each score lies between its class's worst, at 0, and its best, at 1."""
    ends, halves = sizes.cumsum()[classes], scores / 2  # so that no difference overflows
    best, worst = halves[ends - sizes[classes]], halves[ends - 1]
    return (halves - worst) / np.where(best > worst, best - worst, 1)
