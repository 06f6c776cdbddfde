"""Ask about the likeliest box, with probabilities and sides corrected by the latest answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from bridge.network import sigmoid
from bridge.review.annotations import Annotations, Change, corners
from bridge.review.policies.base import (
    BoxQuestion,
    Origin,
    Policy,
    PolicyState,
    ScoredImage,
    Shortlist,
    logit,
)
from dpm.boxes import Floats, area, clip, intersection

LEAST_PROBABILITY = 0.02
"""The questions end when none is this likely to get a "yes"."""

# The settings below were chosen in simulated reviews of VOC2007 trainval.
_REMEMBERED = 100  # answers
# Each surprising answer shifts the log-odds, and old shifts fade as the models change.
_SHIFT, _SHIFT_FADING = 0.25, 0.95
# Each corrected side pulls that side of later proposals along, by shares of a box's size. Pulls
# within the slack are noise. The limit keeps a moved box a near copy, which a "no" rules out.
_PULL, _PULL_FADING, _LONGEST_PULL = 0.2, 0.99, 0.1
_SLACK, _MOST_MOVED = 0.04, 0.07
# A taught model's box inside an accepted one is mostly a part of that object. It loses up to so
# many log-odds. A neural detector's is about as often right as any other.
_NESTED = 2.0


@dataclass(frozen=True, eq=False)
class PickShortlist(Shortlist):
    origin: Origin
    appearance: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Likeliest(Policy):
    """A ranking by probability, which the latest answers correct.

    Surprising answers shift all probabilities, and a side that is always corrected the same way
    is moved in later proposals.
    """

    def shortlist(self, scored: ScoredImage) -> PickShortlist:
        picks = scored.picks[scored.picks.confidence >= LEAST_PROBABILITY / 4]
        size = scored.scene.candidates.image_size
        return PickShortlist(size, picks.xyxy, picks.confidence, scored.origin)

    def start(self, quota: float | None, lazy: bool) -> "LikeliestState":
        return LikeliestState()


class LikeliestState(PolicyState[PickShortlist]):
    def __init__(self) -> None:
        super().__init__()
        self._shift, self._sides = _corrections((), "")

    def hear(self, annotations: Annotations, label: str) -> None:
        super().hear(annotations, label)
        self._shift, self._sides = _corrections(annotations.answers, label)

    def reconsider(self, image: int) -> None:
        super().reconsider(image)
        shortlist, accepted = self.shortlists[image], self.annotations[image].boxes
        if shortlist.origin == "taught":
            shared = intersection(shortlist.xyxy, corners(accepted, self.label))
            inside = shared.max(axis=1, initial=0) / area(shortlist.xyxy)
            self.prior[self.rows[image]] = sigmoid(logit(shortlist.probability) - _NESTED * inside)

    def probabilities(self) -> Floats:
        marked = self.annotations.photos.keys() & self.shortlists.keys()
        # A count has learned from the answers already.
        counted = [i for i in marked if self.shortlists[i].origin == "counted"]
        odds = np.where(np.isin(self.image_of, counted), 1, np.exp(self._shift)) * self.prior
        probabilities = odds / (odds + 1 - self.prior)
        return probabilities * (probabilities >= LEAST_PROBABILITY)

    def question(self, item: int, probabilities: Floats) -> BoxQuestion:
        question = super().question(item, probabilities)
        if not self._sides.any():
            return question
        moved = question.xyxy + self._sides * _extents(question.xyxy)
        return question._replace(xyxy=clip(moved, self.shortlists[question.image].size))


def _corrections(answers: Sequence[Change], label: str) -> tuple[float, Floats]:
    """What to add to a proposal's log-odds, and to its sides in shares of its size."""
    own = (a for a in reversed(answers) if a.kind != "skip" and (a.old or a.box).label == label)
    shift, pull = 0.0, np.zeros(4)
    for answer in reversed([*islice(own, _REMEMBERED)]):
        right = answer.kind == "yes" and answer.box.label == label
        if answer.probability is not None:
            shift = _SHIFT_FADING * shift + _SHIFT * (right - answer.probability)
        if right:
            pull *= _PULL_FADING
        if right and answer.old:
            moved = np.subtract(answer.box.xyxy, answer.old.xyxy) / _extents(answer.old.xyxy)
            pull += _PULL * moved.clip(-_LONGEST_PULL, _LONGEST_PULL)
    return shift, (pull - pull.clip(-_SLACK, _SLACK)).clip(-_MOST_MOVED, _MOST_MOVED)


def _extents(xyxy: Sequence[float] | Floats) -> Floats:
    x1, y1, x2, y2 = xyxy
    return np.array([x2 - x1, y2 - y1] * 2)
