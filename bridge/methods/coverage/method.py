"""The default method, and its short form for any detector's boxes."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

import dpm
import submod
from bridge.methods.base import Method
from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.evidence import gather, usual_picks
from bridge.methods.coverage.merging import classes_of, distinct, merge
from dpm.arguments import check_count
from dpm.boxes import as_scored_boxes

_OVERLAP = 0.5


@dataclass(frozen=True)
class Coverage(Method):
    """Picks the candidates that best explain all the votes, and judges each by what it explains.

    With a calibration, or with an SVM's scores, confidences are probabilities. For a source with
    voters of its own they are gains, and for other boxes they are the best box's score.

    Attributes:
        overlap: no two detections have a greater IoU. By default 0.5 for boxes whose scores are
            all that is known of them, and otherwise no limit.
        fuse: report the weighted mean of an object's boxes instead of one of them.
    """

    overlap: float | None = None
    fuse: bool = True

    def __post_init__(self) -> None:
        overlap = self.overlap
        if overlap is not None and not (isinstance(overlap, Real) and 0 <= overlap < 1):
            raise dpm.InputError(f"overlap must be at least 0 and below 1, not {overlap!r}")

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        """At most `limit` detections, most confident first."""
        found = scene.candidates
        if not len(found):
            return found.detections([])
        if calibration := Calibration.of(found):
            picks = self._calibrated(scene, calibration, limit)
        elif votes := found.vote_matrix():
            picks = _explaining(found, votes)
        else:
            return merge(
                found, _OVERLAP if self.overlap is None else self.overlap, self.fuse, limit
            )
        if not self.fuse:
            picks = replace(picks, xyxy=found.xyxy[picks.index])
        if self.overlap is not None:
            picks = picks[distinct(picks.xyxy, classes_of(picks.label), self.overlap)]
        return picks if limit is None or limit >= len(picks) else picks[:limit]

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        found = scene.candidates
        return bool(found.calibration) or found.scale != "order"

    def min_confidence(self, scene: dpm.Scene) -> float:
        found = scene.candidates
        if found.calibration or found.scale == "probability":
            return 0.35
        if found.scale == "margin":
            return 0.2  # the default calibration was fitted on release 3, and underrates others
        votes = found.vote_matrix()
        return votes.cost if votes else -math.inf

    def _calibrated(
        self, scene: dpm.Scene, calibration: Calibration, limit: int | None
    ) -> dpm.Detections:
        found = scene.candidates
        least, crowding = min(limit or 0, len(found)), 1
        while True:
            evidence = gather(found, calibration.floor, least, crowding)
            boxes, probability = calibration.predict(evidence, found.image_size)
            objects = int((probability >= self.min_confidence(scene)).sum())
            # If most picks are objects, there may be more objects than picks.
            if 2 * objects <= crowding * usual_picks(found):
                break
            crowding *= 2
        best = (-probability).argsort(kind="stable")
        return found.detections(
            evidence.index[best],
            confidence=probability[best],
            gain=evidence.gain[best],
            xyxy=boxes[best],
        )


def _explaining(found: dpm.Candidates, votes: dpm.VoteMatrix) -> dpm.Detections:
    """Greedy picks on a source's own votes, down to a hundredth of a detection's cost."""
    shape = len(found), len(votes.xyxy)
    function = submod.FacilityLocation(submod.CSR(votes.indptr, votes.voter, votes.weight, shape))
    picks = submod.maximize(function, len(found), min_gain=votes.cost / 100)
    return found.detections(picks.indices, confidence=picks.gains, gain=picks.gains)


def suppress(
    boxes: ArrayLike,
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    overlap: float | None = None,
    fuse: bool = True,
    max_detections: int | None = None,
) -> dpm.Detections:
    """One box for each object, most confident first: a replacement for non-maximum suppression.

    This is `Coverage` on any detector's boxes. Boxes vote for the boxes that they overlap, and
    greedy facility location picks those that explain the votes. Probabilities and logits both
    work. Among equal scores the earlier box counts as the better. Weaker boxes never displace a
    better one, however many they are.

    Args:
        boxes: `(n, 4)`, as `x1 y1 x2 y2`.
        scores: one for each box; higher is better.
        labels: a class for each box, as numbers or text. Classes do not affect each other.
        overlap: boxes whose IoU is above this are of the same object. By default 0.5.
        fuse: report the weighted mean of an object's boxes instead of the best of them.
        max_detections: the most to return, over all classes.

    Returns:
        Detections whose `index` is the row of each object's best box, and whose `confidence` is
        that box's score. No two of one class have an IoU above `overlap`.

    Raises:
        InputError: if a box is out of order, a number is not finite, or the lengths differ.

    Example:
        >>> boxes = [[0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]]
        >>> suppress(boxes, [0.8, 0.9, 0.3]).index.tolist()
        [1, 2]
    """
    xyxy, values = as_scored_boxes(boxes, scores)
    if max_detections is not None:
        check_count(max_detections, "max_detections", 0)
    names = "" if labels is None else np.asarray(labels)
    if labels is not None and np.shape(names) != values.shape:
        raise dpm.InputError(f"there are {len(xyxy)} boxes, but labels has shape {np.shape(names)}")
    found = dpm.Candidates(label=names, image_size=(0, 0), xyxy=xyxy, score=values)
    return Coverage(overlap, fuse).select(dpm.Scene(found, -math.inf), max_detections)
