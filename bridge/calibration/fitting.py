"""Fitting a calibration to picks whose images are annotated."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

import dpm
from bridge.methods.coverage._context import describe_context
from bridge.methods.coverage.calibration import (
    Calibration,
    Context,
    Scaling,
    class_flags,
    default_calibration,
    shifted,
)
from bridge.methods.coverage.evidence import Evidence, Voting, gather
from bridge.network import Matrix, Perceptron, sigmoid
from dpm.boxes import Floats, Ints, iou
from dpm.evaluation import Outcome, match_boxes

MIN_FOUND = 10
"""The fewest objects that must be found for a calibration to say anything."""

_NEAR = 0.3  # a pick learns to move towards an object with more IoU than this
_TAKEN = 0.55  # unless an earlier pick has this much
_REACH = 0.3  # the squared shift at which an example's weight falls to 1/e
_CLOSE = 0.004  # and under which a tight box counts as placed exactly

_RUNS = 4  # of neighbouring images in each fold, so that each spans the whole dataset
_STRICTER_IOUS = np.linspace(0.5, 0.95, 10)


class Example(NamedTuple):
    """An image's picks, and its objects."""

    evidence: Evidence
    truth: dpm.AnnotatedImage


def training_evidence(found: dpm.Candidates, voting: Voting, objects: int) -> Evidence:
    """With more picks than `objects`: the wrong ones have to be seen too."""
    return gather(found, voting, crowding=1 + 2 * (objects // voting.usual_picks(found)))


def fit(
    voting: Voting,
    examples: Sequence[Example],
    labels: Mapping[str, str],
    *,
    start: Calibration | None = None,
    move_boxes: bool = True,
) -> tuple[Calibration, list[dpm.Detections]]:
    """A calibration, and each image's detections by perceptrons that were fitted without it.

    `labels` gives the dataset's name for each class of pick that is annotated. `start` is an
    earlier calibration of the same source, which is kept as far as the examples bear it out.
    """
    from threadpoolctl import threadpool_limits

    from bridge.calibration.learning import FOLDS, fit_log_odds, fit_shift, mix

    evidence, judge = [example.evidence for example in examples], _Judge(examples, labels)
    boxes = np.concatenate([each.xyxy for each in evidence])
    in_order = -np.arange(len(boxes))
    if (found := int(np.nansum(judge.right(boxes, in_order, [0.5])))) < MIN_FOUND:
        raise dpm.InputError(
            f"too few examples to calibrate: the detector finds {found} of the objects, "
            f"and it takes at least {MIN_FOUND}"
        )
    counts = np.array([len(each.index) for each in evidence])
    cuts = counts.cumsum()[:-1]
    # Frames that follow each other are much alike, so the folds are dealt in runs.
    run = (counts.cumsum() - counts) * _RUNS * FOLDS // counts.sum()
    fold = np.repeat(run % FOLDS, counts)
    classes = tuple(labels) if len(labels) > 1 else ()
    flags = np.concatenate([class_flags(each, classes) for each in evidence])
    scaling, x = _standardized([each.features for each in evidence], flags, start)
    prior = start.log_odds if start else _prior(voting, evidence[0].names, scaling, x.shape[1])
    # Tight boxes are ranked by how well they fit, since most are right at an IoU of 0.5.
    ious = _STRICTER_IOUS if voting.tight else [0.5]

    # One thread gives the same sums on any machine's core count, and the matrices are small.
    with threadpool_limits(1):
        target, weight = judge.aims(boxes)
        if voting.tight:
            # Most gain comes from the last few pixels of the boxes that are likely to be right.
            weight *= np.sqrt(sigmoid(prior(x)[:, 0])) / ((target**2).sum(axis=1) + _CLOSE)
        shift = fit_shift(x, fold, target, weight * move_boxes, start.shift if start else None)
        moved = [
            shifted(each.xyxy, move, truth.size)
            for (each, truth), move in zip(examples, np.split(shift.held_out, cuts), strict=True)
        ]
        boxes = np.concatenate(moved)
        first = fit_log_odds(x, fold, judge.right(boxes, in_order, ious), prior)

        odds = first.held_out[:, 0]
        seen = map(describe_context, moved, np.split(odds, cuts), (each.kind for each in evidence))
        earlier = start.context if start else None
        context_scaling, x = _standardized(list(seen), flags, earlier)
        prior = earlier.log_odds if earlier else _linear({0: 1}, 0, context_scaling, x.shape[1])
        second = fit_log_odds(x, fold, judge.right(boxes, odds, ious), prior)

        odds = second.held_out[:, 0]
        right = judge.right(boxes, odds, [0.5])
        (slope,), bias = mix(second.held_out[~np.isnan(right)], right[~np.isnan(right)])
    context = Context(context_scaling, Perceptron.blend([second.network], [slope], bias))
    names, probabilities = evidence[0].names, np.split(sigmoid(slope * odds + bias), cuts)
    held_out = map(dpm.Detections, moved, probabilities, (e.labels[e.kind] for e in evidence))
    fitted = Calibration(voting, names, scaling, shift.network, first.network, context, classes)
    return fitted, list(held_out)


class _Judge:
    """Compares the picks of all the examples, end to end, with the objects of their class."""

    def __init__(self, examples: Sequence[Example], labels: Mapping[str, str]) -> None:
        self._groups: list[tuple[Ints, dpm.AnnotatedImage]] = []
        annotated, start = [], 0
        for evidence, image in examples:
            names = [labels.get(str(label)) for label in evidence.labels.tolist()]
            annotated.append(np.array([name is not None for name in names], bool)[evidence.kind])
            for kind, name in compress(enumerate(names), names):
                rows = start + np.flatnonzero(evidence.kind == kind)
                if len(rows) and len((truth := image.only(name or "")).xyxy):
                    self._groups.append((rows, truth))
            start += len(evidence.kind)
        self._annotated = np.concatenate(annotated)

    def right(self, boxes: Floats, rank: np.ndarray, ious: Sequence[float] | Floats) -> Floats:
        """The share of `ious` at which each box is true; NaN where it is neither true nor false."""
        right = np.where(self._annotated, 0.0, np.nan)
        for rows, truth in self._groups:
            rows = rows[np.argsort(-rank[rows], kind="stable")]
            outcomes = np.array([match_boxes(boxes[rows], truth, each).outcome for each in ious])
            share = (outcomes == Outcome.TRUE).mean(axis=0)
            right[rows] = np.where(outcomes[0] == Outcome.IGNORED, np.nan, share)
        return right

    def aims(self, boxes: Floats) -> tuple[Floats, Floats]:
        """The shift from each box to the nearest object that is still free, and its weight.

        Far objects weigh less: a box halfway between two plausible answers would miss both.
        """
        shift, near = np.zeros_like(boxes), np.zeros(len(boxes), bool)
        for rows, truth in self._groups:
            if len(objects := truth.xyxy[~truth.crowd]):
                overlap = iou(boxes[rows], objects)
                overlap[1:] *= ~np.logical_or.accumulate(overlap >= _TAKEN)[:-1]
                shift[rows] = objects[overlap.argmax(axis=1)] - boxes[rows]
                near[rows] = overlap.max(axis=1) > _NEAR
        shift /= np.tile(np.maximum(boxes[:, 2:] - boxes[:, :2], 1), 2)
        return shift, np.exp(-(shift**2).sum(axis=1) / _REACH) * near


def _standardized(
    features: Sequence[Matrix], flags: Matrix, earlier: Calibration | Context | None
) -> tuple[Scaling, Matrix]:
    """The scaling of these features, and the perceptrons' input: them, scaled, and the flags."""
    x = np.concatenate(features)
    spread = x.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-4, spread, 1)
    arrays = x.min(axis=0), x.max(axis=0), x.mean(axis=0, dtype=np.float64), scale
    scaling = (
        earlier.scaling if earlier else Scaling(*(array.astype(np.float32) for array in arrays))
    )
    return scaling, np.hstack([scaling(x), flags])


def _prior(voting: Voting, names: tuple[str, ...], scaling: Scaling, width: int) -> Perceptron:
    """Rough log-odds: the score if that is one, or else the default calibration's."""
    if voting.from_probabilities or voting.tight:
        return _linear({names.index("support.own_score"): 1}, 0, scaling, width)
    default = default_calibration(voting.floor)
    direct, bias, *_ = default.log_odds.arrays()
    weights = dict(zip(map(names.index, default.names or ()), direct[:, 0], strict=True))
    return _linear(weights, bias.item(), scaling, width)


def _linear(weights: Mapping[int, float], bias: float, scaling: Scaling, width: int) -> Perceptron:
    """A weighted sum of features as they were before `scaling`."""
    columns, values = list(weights), np.array(list(weights.values()))
    direct = np.zeros((width, 1))
    direct[columns, 0] = values / scaling.scale[columns]
    return Perceptron.linear(direct, [bias + values @ scaling.mean[columns]])
