"""The default method, and the three algorithms that it chooses between."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

import dpm
import submod
from bridge.methods.base import LIKELY, Method
from bridge.methods.coverage.averaging import averaged
from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.evidence import gather
from bridge.methods.coverage.merging import merge, rank_graph
from bridge.methods.coverage.storage import calibration_of
from bridge.methods.coverage.voters import Voters, classes_of, distinct
from dpm.boxes import Floats, Ints


@dataclass(frozen=True)
class _Options(Method):
    overlap: float | None = None
    fuse: bool = True

    def __post_init__(self) -> None:
        overlap = self.overlap
        if overlap is not None and not (isinstance(overlap, Real) and 0 <= overlap < 1):
            raise dpm.InputError(f"overlap must be at least 0 and below 1, not {overlap!r}")


class Coverage(_Options):
    """Picks the candidates that best explain all the votes, by the algorithm that suits the source.

    That is `CalibratedCoverage` if it has a calibration or an SVM's scores, `VoteMatrixCoverage`
    if it has voters of its own, and otherwise `RankCoverage`. Each says what its confidence is.

    Attributes:
        overlap: no two detections have a greater IoU. By default the votes decide.
        fuse: report the weighted mean of an object's boxes instead of one of them.
    """

    def algorithm(self, found: dpm.Candidates) -> "_Algorithm":
        """The method that picks among the candidates `found`, with this one's options."""
        if calibration_of(found):
            return CalibratedCoverage(self.overlap, self.fuse)
        if found.vote_matrix():
            return VoteMatrixCoverage(self.overlap, self.fuse)
        return RankCoverage(self.overlap, self.fuse)

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        """At most `limit` detections in the `scene`, most confident first."""
        return self.algorithm(scene.candidates).select(scene, limit)

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        return self.algorithm(scene.candidates).gives_probabilities(scene)

    def min_confidence(self, scene: dpm.Scene) -> float:
        return self.algorithm(scene.candidates).min_confidence(scene)


class _Algorithm(_Options):
    @abstractmethod
    def picks(self, found: dpm.Candidates, limit: int | None) -> dpm.Detections:
        """The detections among one or more candidates, most confident first."""

    @abstractmethod
    def votes(self, found: dpm.Candidates, picks: Ints) -> tuple[Floats, Floats]:
        """Where the voters lie, and the vote of each for each of `picks`."""

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found = scene.candidates
        picks = self.picks(found, limit) if len(found) else found.detections([])
        if found.second_opinion() is None:
            return picks
        return self._limited(averaged(picks, found), limit)

    def _finished(
        self, found: dpm.Candidates, picks: dpm.Detections, limit: int | None
    ) -> dpm.Detections:
        """The picks with the options applied."""
        if not self.fuse:
            picks = replace(picks, xyxy=found.xyxy[picks.index])
        return self._limited(picks, limit)

    def _limited(self, picks: dpm.Detections, limit: int | None) -> dpm.Detections:
        if self.overlap is not None:
            _, kind = classes_of(picks.label, len(picks))
            picks = picks[distinct(picks.xyxy, kind, self.overlap)]
        return picks if limit is None or limit >= len(picks) else picks[:limit]


class CalibratedCoverage(_Algorithm):
    """Boxes vote for those that they overlap, and a calibration judges and moves each pick.

    A confidence is a probability. The options are those of `Coverage`.
    """

    def picks(self, found: dpm.Candidates, limit: int | None) -> dpm.Detections:
        calibration, everything = _calibration(found), found
        voting = calibration.voting
        if rivals := found.rivals():
            everything = replace(
                found,
                label=np.concatenate([np.full(len(found), found.label), rivals.label]),
                xyxy=np.concatenate([found.xyxy, rivals.xyxy]),
                score=np.concatenate([found.score, rivals.score]),
            )
        if voting.from_probabilities and found.scale != "probability":
            raise dpm.InputError(
                "the calibration was fitted on scores from 0 to 1, and these are not"
            )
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
        picks = found.detections(
            evidence.index[best],
            confidence=probability[best],
            gain=evidence.gain[best],
            xyxy=boxes[best],
        )
        return self._finished(found, picks, limit)

    def votes(self, found: dpm.Candidates, picks: Ints) -> tuple[Floats, Floats]:
        voters = Voters.of(found)
        return voters.xyxy, _calibration(found).voting.graph(voters).votes_for(found.xyxy[picks])

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        return True

    def min_confidence(self, scene: dpm.Scene) -> float:
        return _calibration(scene.candidates).min_confidence


class VoteMatrixCoverage(_Algorithm):
    """Explains the source's own `vote_matrix`, such as the patches of a Hough forest.

    A confidence is a gain: the weight of votes that no better pick explains. The options are
    those of `Coverage`.
    """

    def picks(self, found: dpm.Candidates, limit: int | None) -> dpm.Detections:
        votes = _vote_matrix(found)
        # Picks far below the cost are still wanted, for a precision-recall curve.
        picks = submod.maximize(_function(votes), len(found), min_gain=votes.cost / 100)
        explaining = found.detections(picks.indices, confidence=picks.gains, gain=picks.gains)
        return self._finished(found, explaining, limit)

    def votes(self, found: dpm.Candidates, picks: Ints) -> tuple[Floats, Floats]:
        votes = _vote_matrix(found)
        return votes.xyxy, _function(votes).matrix.to_scipy()[picks].toarray()

    def min_confidence(self, scene: dpm.Scene) -> float:
        return _vote_matrix(scene.candidates).cost


class RankCoverage(_Algorithm):
    """Boxes vote for those that they overlap, with weights from the order of their scores alone.

    A confidence is the score of the object's best box, lowered if a better detection overlaps it
    closely. The options are those of `Coverage`.
    """

    def picks(self, found: dpm.Candidates, limit: int | None) -> dpm.Detections:
        return merge(found, self.overlap, self.fuse, limit)

    def votes(self, found: dpm.Candidates, picks: Ints) -> tuple[Floats, Floats]:
        voters = Voters.of(found)
        return voters.xyxy, rank_graph(voters).votes_for(found.xyxy[picks])

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        return scene.candidates.scale == "probability"

    def min_confidence(self, scene: dpm.Scene) -> float:
        return LIKELY if self.gives_probabilities(scene) else -math.inf


def _calibration(found: dpm.Candidates) -> Calibration:
    if (calibration := calibration_of(found)) is None:
        raise dpm.InputError("CalibratedCoverage needs a calibration or an SVM's scores")
    return calibration


def _vote_matrix(found: dpm.Candidates) -> dpm.VoteMatrix:
    if (votes := found.vote_matrix()) is None:
        raise dpm.InputError("VoteMatrixCoverage needs a source with a vote matrix")
    return votes


def _function(votes: dpm.VoteMatrix) -> submod.FacilityLocation:
    shape = len(votes.indptr) - 1, len(votes.xyxy)
    return submod.FacilityLocation(submod.CSR(votes.indptr, votes.voter, votes.weight, shape))
