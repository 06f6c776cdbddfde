"""The graph in which boxes vote for the boxes that they overlap."""

from typing import NamedTuple

import numpy as np

import submod
from bridge.graphs._overlaps import distinct_pairs
from bridge.graphs._votes import OverlapVotes
from dpm.boxes import Floats, Ints, iou


class Kernel(NamedTuple):
    """How overlap becomes a vote.

    Attributes:
        inside: overlap is this much of the voter's share inside the hypothesis; the rest is IoU.
        low: the overlap up to which there is no vote.
        high: the overlap from which the vote is full.
        min_iou: a pair with no more IoU than this has no edge.
        same_iou: a box with more IoU than this with a better hypothesis only votes.
    """

    inside: float
    low: float
    high: float
    min_iou: float
    same_iou: float


class OverlapGraph:
    """Box `v` gives hypothesis `h` the vote `min(weights[v], weights[h]) * kernel(v, h)`.

    Args:
        boxes: best first within each group.
        weights: positive, one for each box.
        kernel: how overlap becomes a vote.
        ends: where each group of boxes ends. Groups share no edges. By default there is one.

    Attributes:
        hypotheses: for each row of `function`, its box.
        function: facility location, with a column for each box.
    """

    def __init__(
        self, boxes: Floats, weights: Floats, kernel: Kernel, ends: Ints | None = None
    ) -> None:
        ends = np.array([len(boxes)], np.intp) if ends is None else ends
        pairs = distinct_pairs(boxes, ends, kernel.min_iou, kernel.same_iou)
        self.hypotheses, indptr, columns, _ = pairs
        self._boxes = boxes
        self.edges = OverlapVotes(boxes, weights, pairs, kernel.inside, kernel.low, kernel.high)
        shape = len(self.hypotheses), len(boxes)
        self.function = submod.FacilityLocation(
            submod.CSR(indptr, columns, self.edges.votes, shape)
        )

    def votes_for(self, boxes: Floats) -> Floats:
        """For each of `boxes`, all votes for the hypothesis that overlaps it most."""
        rows = iou(boxes, self._boxes[self.hypotheses]).argmax(axis=1)
        return self.function.matrix.to_scipy()[rows].toarray()
