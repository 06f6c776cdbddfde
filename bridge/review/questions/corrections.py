"""What the recent answers say against a label's proposals, until a refit takes it in."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bridge.review.marks import Change
from dpm.boxes import Floats

_REMEMBERED = 100
# Each surprising answer shifts the log-odds, and old shifts fade as the models change.
_SHIFT, _SHIFT_FADING = 0.25, 0.95
# Each corrected side pulls that side of later proposals along, by shares of a box's size. Pulls
# within the slack are chance. The limit keeps a moved box a near copy, which a "no" rules out.
_PULL, _PULL_FADING, _LONGEST_PULL = 0.2, 0.99, 0.1
_SLACK, _MOST_MOVED = 0.04, 0.07


class Correction(NamedTuple):
    """What to add to a proposal's log-odds, and to its sides in shares of its size."""

    odds: float
    sides: Floats

    @classmethod
    def of(cls, answers: Sequence[Change], label: str) -> "Correction":
        """From the latest of these `answers` about proposals of `label`."""
        odds, pull = 0.0, np.zeros(4)
        for answer in _latest(answers, label):
            right = answer.kind == "yes" and answer.box.label == label
            if answer.probability is not None:
                odds = _SHIFT_FADING * odds + _SHIFT * (right - answer.probability)
            if right:
                pull *= _PULL_FADING
            if right and answer.old:
                moved = np.subtract(answer.box.xyxy, answer.old.xyxy) / _extents(answer.old.xyxy)
                pull += _PULL * moved.clip(-_LONGEST_PULL, _LONGEST_PULL)
        return cls(odds, (pull - pull.clip(-_SLACK, _SLACK)).clip(-_MOST_MOVED, _MOST_MOVED))

    def moved(self, xyxy: Floats) -> Floats:
        return xyxy + self.sides * _extents(xyxy)


def _latest(answers: Sequence[Change], label: str) -> list[Change]:
    own = (a for a in reversed(answers) if a.kind != "skip" and (a.old or a.box).label == label)
    return [*islice(own, _REMEMBERED)][::-1]


def _extents(xyxy: Sequence[float] | Floats) -> Floats:
    x1, y1, x2, y2 = xyxy
    return np.array([x2 - x1, y2 - y1] * 2)
