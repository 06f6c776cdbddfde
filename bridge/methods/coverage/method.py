"""The default method, and the algorithms that it chooses between."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

import dpm
import submod
from bridge.methods.base import Method
from bridge.methods.coverage.averaging import averaged
from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.evidence import gather
from bridge.methods.coverage.ranks import RankCoverage
from bridge.methods.coverage.storage import calibration_of
from bridge.methods.coverage.voters import Voters, classes_of, distinct
from dpm.arguments import Checked
from dpm.boxes import Floats, Ints


class CalibratedCoverage:
    """Boxes vote for those that they overlap, and a calibration judges and moves each pick.

    A confidence is a probability.
    """

    gives_probabilities = True

    def __init__(self, found: dpm.Candidates, calibration: Calibration) -> None:
        self.found, self.calibration = found, calibration
        self.min_confidence = calibration.min_confidence

    def picks(self, limit: int | None) -> dpm.Detections:
        """The detections, most confident first. There are at least `limit`, while any gains."""
        everything = found = self.found
        voting = self.calibration.voting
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
            boxes, probability = self.calibration.predict(evidence, found.image_size)
            # If most picks are objects, there may be more objects than picks.
            objects = np.count_nonzero(probability >= self.min_confidence)
            if 2 * objects <= crowding * voting.usual_picks(found):
                break
            crowding *= 2
        best = (-probability).argsort(kind="stable")
        best = best[evidence.index[best] < len(found)]
        rows, gain = evidence.index[best], evidence.gain[best]
        return found.detections(rows, confidence=probability[best], gain=gain, xyxy=boxes[best])

    def votes(self, picks: Ints) -> tuple[Floats, Floats]:
        """Where the voters lie, and the vote of each for each of the candidates `picks`."""
        voters = Voters.of(self.found)
        return voters.xyxy, self.calibration.voting.graph(voters).votes_for(self.found.xyxy[picks])


class VoteMatrixCoverage:
    """Explains the source's own `vote_matrix`, such as the patches of a Hough forest.

    A confidence is a gain: the weight of votes that no better pick explains.
    """

    gives_probabilities = False

    def __init__(self, found: dpm.Candidates, votes: dpm.VoteMatrix) -> None:
        self.found, self.voters, self.min_confidence = found, votes.xyxy, votes.cost
        shape = len(votes.indptr) - 1, len(votes.xyxy)
        matrix = submod.CSR(votes.indptr, votes.voter, votes.weight, shape)
        self.function = submod.FacilityLocation(matrix)

    def picks(self, limit: int | None) -> dpm.Detections:
        """The detections, most confident first."""
        # Picks far below the cost are still wanted, for a precision-recall curve.
        picks = submod.maximize(self.function, len(self.found), min_gain=self.min_confidence / 100)
        return self.found.detections(picks.indices, confidence=picks.gains, gain=picks.gains)

    def votes(self, picks: Ints) -> tuple[Floats, Floats]:
        """Where the voters lie, and the vote of each for each of the candidates `picks`."""
        return self.voters, self.function.matrix.to_scipy()[picks].toarray()


Algorithm = CalibratedCoverage | VoteMatrixCoverage | RankCoverage


@dataclass(frozen=True)
class Coverage(Method, Checked):
    """Picks the candidates that best explain all the votes, by the algorithm that suits the source.

    That is `CalibratedCoverage` if it has a calibration or an SVM's scores, `VoteMatrixCoverage`
    if it has voters of its own, and otherwise `RankCoverage`. Each says what its confidence is.

    Attributes:
        overlap: no two detections have a greater IoU. By default the votes decide.
        fuse: report the weighted mean of an object's boxes instead of one of them.
    """

    overlap: Annotated[float, 0, 0.9999] | None = None
    fuse: bool = True

    def algorithm(self, found: dpm.Candidates) -> Algorithm:
        """What picks among the candidates `found`."""
        if calibration := calibration_of(found):
            return CalibratedCoverage(found, calibration)
        if votes := found.vote_matrix():
            return VoteMatrixCoverage(found, votes)
        return RankCoverage(found, self.overlap, self.fuse)

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        """At most `limit` detections in the `scene`, most confident first."""
        found = scene.candidates
        picks = self.algorithm(found).picks(limit) if len(found) else found.detections([])
        if not self.fuse:
            picks = replace(picks, xyxy=found.xyxy[picks.index])
        if opinion := found.second_opinion():
            picks = averaged(self._limited(picks, limit), *opinion)
        return self._limited(picks, limit)

    def gives_probabilities(self, scene: dpm.Scene) -> bool:
        return self.algorithm(scene.candidates).gives_probabilities

    def min_confidence(self, scene: dpm.Scene) -> float:
        return self.algorithm(scene.candidates).min_confidence

    def _limited(self, picks: dpm.Detections, limit: int | None) -> dpm.Detections:
        if self.overlap is not None:
            _, kind = classes_of(picks.label, len(picks))
            picks = picks[distinct(picks.xyxy, kind, self.overlap)]
        return picks if limit is None or limit >= len(picks) else picks[:limit]
