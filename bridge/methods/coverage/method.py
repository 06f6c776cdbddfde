"""The default method."""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

import dpm
import submod
from bridge.methods.base import Method
from bridge.methods.coverage.calibration import LIKELY, Calibration
from bridge.methods.coverage.evidence import gather
from bridge.methods.coverage.merging import merge, rank_graph
from bridge.methods.coverage.storage import calibration_of
from bridge.methods.coverage.voters import Voters, classes_of, distinct
from dpm.boxes import Floats, Ints, iou


@dataclass(frozen=True)
class Coverage(Method):
    """Picks the candidates that best explain all the votes, and judges each by what it explains.

    With a calibration, or with an SVM's scores, confidences are probabilities. For a source with
    voters of its own they are gains, and for other boxes they are the best box's score.

    Attributes:
        overlap: no two detections have a greater IoU. By default the votes decide.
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
        if calibration := calibration_of(found):
            picks = _calibrated(found, calibration, limit)
        elif votes := found.vote_matrix():
            picks = _explaining(found, votes)
        else:
            return merge(found, self.overlap, self.fuse, limit)
        if not self.fuse:
            picks = replace(picks, xyxy=found.xyxy[picks.index])
        if self.overlap is not None:
            picks = picks[
                distinct(picks.xyxy, classes_of(picks.label, len(picks))[1], self.overlap)
            ]
        return picks if limit is None or limit >= len(picks) else picks[:limit]

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        found = scene.candidates
        return bool(found.calibration) or found.scale != "order"

    def min_confidence(self, scene: dpm.Scene) -> float:
        found = scene.candidates
        if calibration := calibration_of(found):
            return calibration.min_confidence
        if found.scale == "probability":
            return LIKELY
        votes = found.vote_matrix()
        return votes.cost if votes else -math.inf


def _calibrated(
    found: dpm.Candidates, calibration: Calibration, limit: int | None
) -> dpm.Detections:
    """Greedy picks on overlap votes, each with its learned box and probability."""
    everything, voting = found, calibration.voting
    if rivals := found.rivals():
        everything = replace(
            found,
            label=np.concatenate([np.full(len(found), found.label), rivals.label]),
            xyxy=np.concatenate([found.xyxy, rivals.xyxy]),
            score=np.concatenate([found.score, rivals.score]),
        )
    if voting.from_probabilities and found.scale != "probability":
        raise dpm.InputError("the calibration was fitted on scores from 0 to 1, and these are not")
    least, crowding = min(limit or 0, len(found)), 1
    while True:
        evidence = gather(everything, voting, least, crowding)
        boxes, probability = calibration.predict(evidence, found.image_size)
        # If most picks are objects, there may be more objects than picks.
        twice = 2 * np.count_nonzero(probability >= calibration.min_confidence)
        if twice <= voting.style.picks or twice <= crowding * voting.usual_picks(found):
            break
        crowding *= 2
    best = (-probability).argsort(kind="stable")
    best = best[evidence.index[best] < len(found)]
    return found.detections(
        evidence.index[best],
        confidence=probability[best],
        gain=evidence.gain[best],
        xyxy=boxes[best],
    )


def _function(votes: dpm.VoteMatrix) -> submod.FacilityLocation:
    shape = len(votes.indptr) - 1, len(votes.xyxy)
    return submod.FacilityLocation(submod.CSR(votes.indptr, votes.voter, votes.weight, shape))


def _explaining(found: dpm.Candidates, votes: dpm.VoteMatrix) -> dpm.Detections:
    """Greedy picks on a source's own votes, down to a hundredth of a detection's cost."""
    picks = submod.maximize(_function(votes), len(found), min_gain=votes.cost / 100)
    return found.detections(picks.indices, confidence=picks.gains, gain=picks.gains)


def explained_votes(found: dpm.Candidates, picks: Ints) -> tuple[Floats, Floats]:
    """Where the voters lie, and for each pick the votes of those that prefer it to the others."""
    calibration = calibration_of(found)
    if calibration or not (matrix := found.vote_matrix()):
        voters = Voters.of(found)
        graph = calibration.voting.graph(voters) if calibration else rank_graph(voters)
        # A merged detection is named after its best box, which need not be a hypothesis.
        rows = iou(found.xyxy[picks], voters.xyxy[graph.hypotheses]).argmax(axis=1)
        xyxy, function = voters.xyxy, graph.function
    else:
        xyxy, rows, function = matrix.xyxy, picks, _function(matrix)
    votes = function.matrix.to_scipy()[rows].toarray()
    return xyxy, votes * (votes == votes.max(axis=0, initial=0))
