"""Picks and their boxes from nothing but the boxes and the order of their scores."""

import math

import numpy as np

import submod
from bridge.graphs._votes import rank
from bridge.graphs.overlap import Kernel, OverlapGraph
from bridge.methods.base import LIKELY
from bridge.methods.coverage.voters import Voters, distinct
from dpm import Candidates, Detections
from dpm.boxes import Floats, Ints

_KERNEL = Kernel(inside=0.0, low=0.2, high=0.8, min_iou=0.2, same_iou=0.7)
_POWER = 5  # of a box's margin: so high that weak boxes never displace a better one
_OVERLAP = 0.5  # boxes that overlap less are never averaged

# A detector that regresses its boxes piles them more tightly than this, and a sliding window less.
# Two tight piles that overlap by up to `_TIGHT_REACH` may well be two objects.
TIGHT = 0.26
_TIGHT_REACH = 0.7
_SAME = 0.8  # two results that overlap more are one object, whatever their piles


class RankCoverage:
    """Boxes vote for those that they overlap, with weights from the order of their scores alone.

    A confidence is the score of the object's best box, lowered if a better detection overlaps it
    closely. The options are those of `Coverage`.
    """

    def __init__(self, found: Candidates, overlap: float | None, fuse: bool) -> None:
        self.found, self.overlap, self.fuse = found, overlap, fuse
        self.gives_probabilities = found.scale == "probability"
        self.min_confidence = LIKELY if self.gives_probabilities else -math.inf

    def picks(self, limit: int | None) -> Detections:
        """A detection for each object, most confident first."""
        found, overlap, voters = self.found, self.overlap, Voters.of(self.found)
        kind, limited = voters.kind, _OVERLAP if overlap is None else overlap
        core, ranking = max(limited, _OVERLAP), rank(voters.score, voters.sizes)
        graph = rank_graph(voters, ranking, core)
        tight = graph.edges.spreads(kind, len(voters.sizes)) < (TIGHT if overlap is None else 0)
        picks = submod.maximize(graph.function, len(graph.hypotheses), progress=False).indices
        reach = np.where(tight, _TIGHT_REACH, core)
        best, gains, boxes, shared = graph.edges.merge(picks, core, kind, reach, ranking)
        boxes = boxes if self.fuse else voters.xyxy[best]
        # The more of a pick an earlier one shares, the nearer its score falls to its class's worst.
        shared_away = 1 - np.minimum((1 - shared) / (1 - core), 1) ** 3
        _, _, half_lead = ranking
        confidence = voters.score[best] - 2 * (shared_away * half_lead[best])

        # The boxes reported for two picks can lie closer than the picks did.
        order = best.argsort()
        piled, rows = tight[kind[best[order]]], order[:0]
        for some, most in (order[piled & (shared[order] < 1)], _SAME), (order[~piled], limited):
            if len(some):
                rows = np.concatenate([rows, some[distinct(boxes[some], kind[best[some]], most)]])
        index = voters.rows[best]
        if len(flat := voters.flat):
            rows = np.r_[rows, len(best) + np.arange(len(flat))]
            index, confidence = np.r_[index, flat], np.r_[confidence, found.score[flat]]
            boxes, gains = np.r_[boxes, found.xyxy[flat]], np.r_[gains, np.zeros(len(flat))]
        rows = rows[np.lexsort((index[rows], -confidence[rows]))[:limit]]
        return found.detections(
            index[rows], confidence=confidence[rows], gain=gains[rows], xyxy=boxes.take(rows, 0)
        )

    def votes(self, picks: Ints) -> tuple[Floats, Floats]:
        """Where the voters lie, and the vote of each for each of the candidates `picks`."""
        voters = Voters.of(self.found)
        return voters.xyxy, rank_graph(voters).votes_for(self.found.xyxy[picks])


def spread(found: Candidates) -> float:
    """How loosely the boxes of an object pile up: see `TIGHT`. It is 0 if none overlap."""
    voters = Voters.of(found)
    return rank_graph(voters).edges.spreads(0 * voters.kind, 1)[0]


def rank_graph(voters: Voters, ranking: Floats | None = None, overlap: float = 0) -> OverlapGraph:
    """The graph whose weights follow from the ranks. Boxes within `overlap` stay hypotheses."""
    margin = (rank(voters.score, voters.sizes) if ranking is None else ranking)[0]
    kernel = _KERNEL._replace(same_iou=max(_KERNEL.same_iou, overlap))
    return OverlapGraph(voters.xyxy, margin**_POWER, kernel, voters.sizes.cumsum())
