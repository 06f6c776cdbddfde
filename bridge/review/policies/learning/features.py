"""The boxes that are worth a question in one image, and what speaks for or against each.

No feature names a class or depends on the scale of a model's scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bridge.review.appearance import describe_boxes
from bridge.review.policies.base import SAME_BOX, BoxAnswer, ScoredImage, Shortlist, logit
from bridge.review.policies.learning.weights import PretrainedWeights, weights_for
from dpm.boxes import Floats, Ints, area, clip, intersection, iou

PLACEMENTS = np.array(
    [
        [0.0, 0.0, 1.0, 1.0],
        [0.0, 0.0, 1.0, 1.7],
        [-0.3, -0.05, 1.3, 1.9],
        [-0.4, 0.0, 0.9, 1.5],
        [0.1, 0.0, 1.4, 1.5],
        [0.18, 0.0, 0.82, 0.6],
        [-0.08, 0.0, 0.58, 0.9],
        [0.42, 0.0, 1.08, 0.9],
        [-0.5, -0.2, 1.5, 1.15],
        [0.18, 0.12, 0.82, 0.95],
        [0.2, 0.0, 0.8, 0.4],
        [0.05, 0.0, 0.95, 0.62],
    ]
)
"""Where an object tends to be when a pick is on it but fits badly, as shares of the pick's box."""

LEAST_PROBABILITY_TO_MOVE = 0.03
_SUPPORTERS = 600  # the best candidates, which speak for the boxes that they overlap
_DISTINCT = 0.8


@dataclass(frozen=True, eq=False)
class PlacedShortlist(Shortlist):
    """Row `i` is a placement of pick `pick[i]`. The first rows are the picks themselves."""

    pick: Ints
    placement: Ints
    features: NDArray[np.float32]
    appearance: NDArray[np.float32]
    pretrained: PretrainedWeights


def place_boxes(scored: ScoredImage) -> PlacedShortlist:
    """Each pick, and other placements of the likely ones, with their features before any answer."""
    found, picks, probability = scored.scene.candidates, scored.picks.xyxy, scored.picks.confidence
    size, supporters = found.image_size, found.xyxy[:_SUPPORTERS]
    margins = found.score[:_SUPPORTERS] - scored.scene.threshold
    sides = picks[:, 2:] - picks[:, :2]
    whole = np.tile(picks[:, :2], 2) + PLACEMENTS[:, None] * np.tile(sides, 2)
    whole[0] = picks
    placement, pick = np.indices(whole.shape[:2])
    wanted = (placement == 0) | (probability >= LEAST_PROBABILITY_TO_MOVE)
    placement, pick, whole = placement[wanted], pick[wanted], whole[wanted]
    xyxy = clip(whole, size)
    to_picks = iou(xyxy, picks)
    keep = (placement == 0) | (to_picks[np.arange(len(pick)), pick] < _DISTINCT)
    placement, pick, whole, xyxy = placement[keep], pick[keep], whole[keep], xyxy[keep]
    to_picks, own = to_picks[keep], pick[:, None] == np.arange(len(picks))

    relative = margins / _most(margins[None], 1e-9)
    overlap = iou(xyxy, supporters)
    support = np.log(1e-3 + _ramp(overlap, 0.4, 0.7) @ relative**3)
    best = _most((overlap > 0.65) * relative)
    shared, areas = intersection(xyxy, picks), np.maximum(area(xyxy), 1e-9)
    others = np.where(own, 0, probability)
    width, height = np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3).T
    shape = np.log(height / width)
    features = [
        logit(probability)[pick] / 3,
        probability[pick],
        _most(others),
        np.log1p(others.sum(axis=1)),
        _most(others * _ramp(to_picks, 0.2, 0.7)),
        _most(others * shared / areas[:, None]),
        _most(others * shared / np.maximum(area(picks), 1e-9)),
        _most(others * _peers(xyxy, picks, to_picks)),
        to_picks[own],
        areas / np.maximum(area(whole), 1e-9),
        support / 3,
        (support - support[pick]) / 2,
        best,
        best - best[pick],
        shape,
        shape[pick],
        np.log(height / size[1]),
        xyxy[:, 1] / size[1],
        xyxy[:, 3] / size[1],
        xyxy[pick, 3] / size[1],
        abs(xyxy[:, 0] + xyxy[:, 2] - size[0]) / size[0],
    ]
    table = np.column_stack([*features, np.eye(len(PLACEMENTS))[placement]]).astype(np.float32)
    appearance, known = describe_boxes(scored.pixels, picks), weights_for(found)
    return PlacedShortlist(size, xyxy, probability[pick], pick, placement, table, appearance, known)


def open_rows(shortlist: PlacedShortlist, answers: Sequence[BoxAnswer]) -> NDArray[np.bool_]:
    """Which rows can still be asked about. A "yes" or a skip closes every placement of its pick."""
    if not (answers and len(shortlist.xyxy)):
        return np.ones(len(shortlist.xyxy), bool)
    overlaps = iou(shortlist.xyxy, np.array([answer.xyxy for answer in answers]))
    settled = (overlaps.max(axis=0) > SAME_BOX) & [each.accepted is not False for each in answers]
    done = shortlist.pick[:, None] == shortlist.pick[overlaps.argmax(axis=0)[settled]]
    return ~(done.any(axis=1) | (overlaps > SAME_BOX).any(axis=1))


def answer_features(
    shortlist: PlacedShortlist, answers: Sequence[BoxAnswer]
) -> NDArray[np.float32]:
    """The shortlist's features, followed by what the image's answers so far say about each row."""
    xyxy, boxes = shortlist.xyxy, np.reshape([answer.xyxy for answer in answers], (-1, 4))
    yes, no = (np.array([answer.accepted is a for answer in answers], bool) for a in (True, False))
    shared, overlap = intersection(xyxy, boxes), iou(xyxy, boxes)
    inside = shared / np.maximum(area(xyxy), 1e-9)[:, None]
    around = shared / np.maximum(area(boxes), 1e-9)
    peers, spot = _peers(xyxy, boxes, overlap), overlap[shortlist.pick]
    # A "no" to a likely pick says more about the image than one to a long shot.
    expected = _most((overlap.T > SAME_BOX) * (shortlist.placement == 0) * shortlist.probability)
    on_yes = [overlap, inside, around, spot, inside[shortlist.pick], peers, _same_top(xyxy, boxes)]
    on_no = [overlap, inside, around, spot, peers]
    counts = [yes.any(), yes.sum(), no.sum(), expected[no].sum(), (1 - expected[yes]).sum()]
    features = [
        *(_most(feature[:, yes]) for feature in on_yes),
        *(_most(feature[:, no]) for feature in on_no),
        np.log1p(_ramp(overlap[:, no], 0.3, 0.8).sum(axis=1)),
        np.log1p(_ramp(spot[:, no], 0.2, 0.5).sum(axis=1)),
        np.log1p(peers[:, yes].sum(axis=1)),
        np.tile(np.log1p(np.array(counts, float)), (len(xyxy), 1)),
    ]
    return np.column_stack([shortlist.features, *features]).astype(np.float32)


def _peers(first: Floats, second: Floats, overlap: Floats) -> Floats:
    """How much two boxes look like separate objects of one size, at one height."""
    a, b = (np.maximum(boxes[:, 3] - boxes[:, 1], 1e-3) for boxes in (first, second))
    scale = np.log(a[:, None] / b)
    drop = (first[:, 1, None] - second[:, 1]) / np.sqrt(a[:, None] * b)
    return np.exp(-4 * scale**2 - 6 * drop**2) * (1 - _ramp(overlap, 0.2, 0.5))


def _same_top(first: Floats, second: Floats) -> Floats:
    """How close the middles of two boxes' top edges are: one object, boxed to two lengths."""
    a, b = first.T[:, :, None], second.T[:, None]
    width = np.maximum(np.minimum(a[2] - a[0], b[2] - b[0]), 1e-3)
    across, down = (a[0] + a[2] - b[0] - b[2]) / 2, a[1] - b[1]
    return np.exp(-4 * (across**2 + down**2) / width**2)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


def _most(table: Floats, least: float = 0) -> Floats:
    return table.max(axis=1, initial=least)
