"""Picks and their boxes from nothing but the boxes and the order of their scores."""

import numpy as np

import submod
from bridge.graphs.overlap import Kernel, OverlapGraph
from bridge.methods.coverage.voters import Voters, distinct
from dpm import Candidates, Detections
from dpm.boxes import Floats

_KERNEL = Kernel(inside=0.0, low=0.2, high=0.8, min_iou=0.2, same_iou=0.75)
_FEW, _FINE_IOU = 300, 0.8  # a class with few boxes can afford more hypotheses
_POWER = 5
_OVERLAP = 0.5  # boxes that overlap less are never averaged

# A detector that regresses its boxes piles them more tightly than this, and a sliding window less.
# Two tight piles that overlap by up to `_TIGHT_REACH` may well be two objects.
TIGHT = 0.26
_TIGHT_REACH = 0.7


def merge(found: Candidates, overlap: float | None, fuse: bool, limit: int | None) -> Detections:
    """A detection for each object, most confident first."""
    voters = Voters.of(found)
    kind, limited = voters.kind, _OVERLAP if overlap is None else overlap
    core, margin = max(limited, _OVERLAP), _margins(voters)
    graph = rank_graph(voters, margin, core)
    tight = (graph.edges.spreads(kind, len(voters.sizes)) < TIGHT)[kind] & (overlap is None)
    picks = submod.maximize(graph.function, len(graph.hypotheses), progress=False).indices

    halves = voters.score / 2  # so that no difference overflows
    worst = halves[voters.sizes.cumsum()[kind] - 1]
    span = halves[voters.first] - worst
    # Rank alone would let a crowd of near-zero scores drag a sure box.
    say = ((halves - worst) / np.where(span > 0, span, 1) + 1e-3) * margin ** np.where(tight, 0, 3)
    reach = np.where(tight, _TIGHT_REACH, core)
    best, gains, boxes, shared = graph.edges.merge(picks, core, reach, say)
    order = best.argsort()
    best, gains, boxes, shared = best[order], gains[order], boxes[order], shared[order]
    boxes = boxes if fuse else voters.xyxy[best]
    # The more of a pick an earlier one shares, the nearer its score falls to its class's worst.
    doubt = 1 - np.minimum((1 - shared) / (1 - core), 1) ** 3
    confidence = voters.score[best] - 2 * (doubt * (halves[best] - worst[best]))

    kept = shared < 1
    if not tight.all():
        # The boxes reported for two picks can lie closer than the picks did.
        kept &= tight[best]
        loose = np.flatnonzero(~tight[best])
        kept[loose[distinct(boxes[loose], kind[best[loose]], limited)]] = True
    index = np.concatenate([voters.rows[best[kept]], voters.flat])
    boxes = np.concatenate([boxes[kept], found.xyxy[voters.flat]])
    confidence = np.concatenate([confidence[kept], found.score[voters.flat]])
    gains = np.concatenate([gains[kept], np.zeros(len(voters.flat))])
    rows = np.lexsort((index, -confidence))[:limit]
    return found.detections(
        index[rows], confidence=confidence[rows], gain=gains[rows], xyxy=boxes[rows]
    )


def spread(found: Candidates) -> float:
    """How loosely the boxes of an object pile up: see `TIGHT`. It is 0 if none overlap."""
    voters = Voters.of(found)
    return rank_graph(voters).edges.spreads(0 * voters.kind, 1)[0]


def rank_graph(voters: Voters, margin: Floats | None = None, overlap: float = 0) -> OverlapGraph:
    """The graph whose weights follow from the ranks. Boxes within `overlap` stay hypotheses."""
    margin = _margins(voters) if margin is None else margin
    same_iou = np.where(voters.sizes <= _FEW, _FINE_IOU, _KERNEL.same_iou)
    kernel = _KERNEL._replace(same_iou=np.maximum(same_iou, overlap))
    return OverlapGraph(voters.xyxy, margin**_POWER, kernel, voters.sizes.cumsum())


def _margins(voters: Voters) -> Floats:
    """What each score's margin would be if the scores of its class had an exponential tail."""
    score, kind = voters.score, voters.kind
    starts = np.ones(len(score), bool)
    starts[1:] = (score[1:] != score[:-1]) | (kind[1:] != kind[:-1])
    rank = np.flatnonzero(starts)[starts.cumsum() - 1] - voters.first
    return np.log((voters.sizes[kind] + 1) / (rank + 1))
