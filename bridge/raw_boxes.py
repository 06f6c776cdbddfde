"""Selection by coverage for the boxes of any detector."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import submod
from bridge.graphs._overlaps import distinct_pairs
from bridge.graphs.overlap import Kernel, OverlapGraph
from dpm.arguments import check_count
from dpm.boxes import Floats, Ints, area, as_scored_boxes
from dpm.boxes.detections import Detections
from dpm.errors import InputError

_KERNEL = Kernel(inside=0.0, low=0.2, high=0.8, min_iou=0.2, same_iou=0.7)
_CORE_IOU = 0.5  # boxes that overlap less are never averaged
_MAX_COORDINATE = 1e100  # so that no area overflows
_MIN_AREA = 1e-200


def suppress(
    boxes: ArrayLike,
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    overlap: float = 0.5,
    fuse: bool = True,
    max_detections: int | None = None,
) -> Detections:
    """One box for each object, most confident first: a replacement for non-maximum suppression.

    Boxes vote for the boxes that they overlap, and greedy facility location picks those that
    explain the votes. Votes weigh by the order of the scores, so probabilities and logits both
    work. Among equal scores the earlier box counts as the better. A box is only ever dropped in
    favour of a better one, however many weaker ones lie beside it.

    Args:
        boxes: `(n, 4)`, as `x1 y1 x2 y2`.
        scores: one for each box; higher is better.
        labels: a class for each box, as numbers or text. Classes do not affect each other.
        overlap: boxes whose IoU is above this are of the same object.
        fuse: report the weighted mean of an object's boxes instead of the best of them.
        max_detections: the most to return, over all classes.

    Returns:
        Detections whose `index` is the row of each object's best box, and whose `confidence` is
        that box's score. No two of one class have an IoU above `overlap`.

    >>> suppress([[0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]], [0.8, 0.9, 0.3]).index.tolist()
    [1, 2]
    """
    xyxy, values = as_scored_boxes(boxes, scores)
    if not isinstance(overlap, Real) or not 0 <= overlap < 1:
        raise InputError(f"overlap must be at least 0 and below 1, not {overlap!r}")
    if max_detections is not None:
        check_count(max_detections, "max_detections", 0)
    if np.abs(xyxy).max(initial=0) > _MAX_COORDINATE:
        raise InputError(f"boxes holds a coordinate beyond {_MAX_COORDINATE:g}")
    names, classes = _classes(labels, len(xyxy))

    order = np.lexsort((-values, classes))
    solid = area(xyxy)[order] > _MIN_AREA
    flat, order = order[~solid], order[solid]
    rows, gains, fused = _objects(xyxy[order], values[order], classes[order], overlap, fuse)

    # A box without area overlaps nothing, so it stands alone.
    index = np.concatenate([order[rows], flat])
    fused, gains = np.concatenate([fused, xyxy[flat]]), np.append(gains, np.zeros(len(flat)))
    ranked = np.lexsort((index, -values[index]))[:max_detections]
    index = index[ranked]
    label = "" if names is None else names[index]
    return Detections(fused[ranked], values[index], label, gain=gains[ranked], index=index)


def _classes(labels: ArrayLike | None, count: int) -> tuple[NDArray[Any] | None, Ints]:
    """The labels as an array, and a number for each."""
    if labels is None:
        return None, np.zeros(count, np.intp)
    try:
        names = np.asarray(labels)
        classes = np.unique(names, return_inverse=True)[1]
    except (TypeError, ValueError) as error:
        raise InputError(f"labels must be all numbers or all text: {error}") from error
    if names.shape != (count,):
        raise InputError(f"there are {count} boxes, but labels has shape {names.shape}")
    return names, classes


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
    apart = distinct_pairs(reported, np.bincount(classes[best]).cumsum(), overlap, overlap)[0]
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
