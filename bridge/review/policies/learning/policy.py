"""The default policy: ask what is most likely to find a new object, given every answer so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bridge.network import sigmoid
from bridge.review import appearance
from bridge.review.policies.base import BoxAnswer, Policy, PolicyState, ScoredImage, logit
from bridge.review.policies.learning.features import (
    PLACEMENTS,
    PlacedShortlist,
    answer_features,
    open_rows,
    place_boxes,
)
from bridge.review.policies.learning.regression import Likelihood, OnlineLogistic
from bridge.review.policies.learning.weights import log_odds
from dpm.boxes import Floats, Ints

LEAST_PROBABILITY = 0.01
"""The review ends when no question is this likely to get a "yes"."""

# How far the folder may differ from the networks: overall, in slope and by placement; and by
# appearance, if nothing is known of the class's, or if they have been fitted.
_DEVIATIONS = np.repeat([0.5, 0.15, 0.3], [1, 1, len(PLACEMENTS)])
_UNKNOWN_APPEARANCE, _FITTED_APPEARANCE = 0.6, 0.25
# The squared distance at which boxes stop looking alike, and the variance that look-alikes share.
_ALIKE, _SHARED_VARIANCE = 0.5, 6.0
_ANSWERS_AT_ONCE = 64


@dataclass(frozen=True)
class Learning(Policy):
    """Maximize the objects found, with probabilities that follow the answers in three ways.

    Within an image, a fitted network knows what a "yes" or a "no" says about the other boxes,
    including other placements on the same spot. Across images, a regression on colour and shape
    learns this folder's objects, and an answer passes directly to boxes that look nearly the same.
    """

    def shortlist(self, scored: ScoredImage) -> PlacedShortlist:
        return place_boxes(scored)

    def start(self, quota: float | None, lazy: bool) -> "LearningState":
        return LearningState()


class _Learned(NamedTuple):
    """What one answer taught. It outlasts its item, which a refit may replace."""

    image: int
    placement: int
    appearance: NDArray[np.float32]
    evidence: Floats  # the surprise, and its weight
    likelihood: Likelihood


def _before_any_answer(appearance_weights: NDArray[np.floating]) -> OnlineLogistic:
    deviation = _FITTED_APPEARANCE if appearance_weights.any() else _UNKNOWN_APPEARANCE
    regression = OnlineLogistic(np.r_[_DEVIATIONS, np.full(appearance.LENGTH, deviation)])
    regression.weights[len(_DEVIATIONS) :] = appearance_weights
    return regression


class LearningState(PolicyState[PlacedShortlist]):
    """`_pick`, `_placement` and `_local` run over all items, and the other arrays over picks."""

    def __init__(self) -> None:
        super().__init__()
        self._regression = _before_any_answer(np.zeros(appearance.LENGTH))
        self._heard: dict[int, list[BoxAnswer]] = {}  # for each image that was ever in play
        self._learned: dict[int, _Learned] = {}
        self._out_of_order = False
        self._appearance = np.empty((0, appearance.LENGTH), np.float32)
        self._evidence = np.empty((0, len(PLACEMENTS), 2))  # from answers about look-alikes
        self._pick = self._placement = np.empty(0, np.intp)
        self._local, self._ever = np.empty((2, 0))
        self._adapted: tuple[Floats, Floats] | None = None

    def add(self, shortlists: Mapping[int, PlacedShortlist]) -> None:
        new = list(shortlists.values())
        if new and not self._heard:
            self._regression = _before_any_answer(new[0].pretrained.appearance_weights)
        super().add(shortlists)
        offsets = np.cumsum([len(self._appearance), *(len(each.appearance) for each in new)])
        picks = (each.pick + offset for each, offset in zip(new, offsets, strict=False))
        self._pick = np.concatenate([self._pick, *picks])
        self._placement = np.concatenate([self._placement, *(each.placement for each in new)])
        unusual = (each.appearance - each.pretrained.mean_appearance for each in new)
        self._appearance = np.concatenate([self._appearance, *unusual])
        added = offsets[-1] - offsets[0]
        self._ever = np.pad(self._ever, (0, added))
        self._evidence = np.pad(self._evidence, [(0, added), (0, 0), (0, 0)])
        self._local = np.pad(self._local, (0, len(self._pick) - len(self._local)))
        arrivals: dict[int, list[BoxAnswer]] = {
            image: [] for image in shortlists if image not in self._heard
        }
        steps = [step for step, answer in enumerate(self.answers) if answer.image in arrivals]
        self._out_of_order |= bool(steps and self._learned)
        self._heard |= arrivals
        for image in shortlists:
            self._refresh(image)
        self._spread(list(self._learned.values()), first=offsets[0])
        self._spread([learned for step in steps if (learned := self._learn(step))])

    def keep(self, items: NDArray[np.bool_]) -> None:
        super().keep(items)
        picks = items[self._placement == 0]
        self._pick = (picks.cumsum() - 1)[self._pick[items]]
        self._placement, self._local = self._placement[items], self._local[items]
        self._appearance, self._evidence = self._appearance[picks], self._evidence[picks]
        self._ever, self._adapted = self._ever[picks], None

    def tell(self, answer: BoxAnswer) -> None:
        super().tell(answer)
        if answer.image in self._heard and (learned := self._learn(len(self.answers) - 1)):
            self._spread([learned])

    def withdraw(self) -> BoxAnswer:
        answer = super().withdraw()
        if learned := self._learned.pop(len(self.answers), None):
            self._regression.forget(learned.likelihood)
            self._spread([learned._replace(evidence=-learned.evidence)])
        if answer.image in self._heard:
            self._heard[answer.image].pop()
            self._refresh(answer.image)
        return answer

    def complete(self) -> None:
        if self._out_of_order:  # so that a resumed review ends up where the first one was
            for answer in reversed([self.withdraw() for _ in range(len(self.answers))]):
                self.tell(answer)

    def spots(self, items: Ints) -> Ints:
        return self._pick[items]

    def probabilities(self) -> Floats:
        return self._adapt()[0]

    def left(self, images: int) -> Floats:
        alive = np.bincount(self._pick, self.open_probabilities(), len(self._ever)) > 0
        image_of = self.image_of[self._placement == 0]
        return np.bincount(image_of, self._adapt()[1] * alive, images).astype(np.float64)

    def _adapt(self) -> tuple[Floats, Floats]:
        """The networks' probabilities, `now` and `ever`, after what other images have taught."""
        if self._adapted is None:
            (shift, slope), by_placement, by_appearance = np.split(
                self._regression.weights, [2, 2 + len(PLACEMENTS)]
            )
            seen = (self._appearance @ by_appearance.astype(np.float32))[self._pick]
            surprise, weight = self._evidence[self._pick, self._placement].T
            alike = surprise / (1 / _SHARED_VARIANCE + weight)
            offset = shift + by_placement[self._placement] + seen + alike
            scale = max(1 + slope, 0.1)
            odds, now = scale * self._local + offset, np.zeros(len(offset))
            likely = np.flatnonzero(odds >= logit(LEAST_PROBABILITY))
            now[likely] = sigmoid(odds[likely])
            self._adapted = now, sigmoid(scale * self._ever + offset[self._placement == 0])
        return self._adapted

    def _learn(self, step: int) -> _Learned | None:
        answer = self.answers[step]
        item = self.item_of(answer)
        if item is not None and answer.accepted is not None and np.isfinite(self._local[item]):
            local, placement = self._local[item], int(self._placement[item])
            unusual = self._appearance[self._pick[item]].copy()
            features = np.r_[1, local, np.eye(len(PLACEMENTS))[placement], unusual]
            likelihood = self._regression.learn(features, local, answer.accepted)
            expected = float(sigmoid(local))
            evidence = np.array([answer.accepted - expected, expected * (1 - expected)])
            self._learned[step] = _Learned(answer.image, placement, unusual, evidence, likelihood)
        self._heard[answer.image].append(answer)
        self._refresh(answer.image)
        return self._learned.get(step)

    def _refresh(self, image: int) -> None:
        self._adapted = None
        if shortlist := self.shortlists.get(image):
            rows, answers, known = self.rows[image], self._heard[image], shortlist.pretrained
            features, picks = answer_features(shortlist, answers), len(shortlist.appearance)
            now = log_odds(known.now, features)
            self._local[rows] = np.where(open_rows(shortlist, answers), now, -np.inf)
            self._ever[self._pick[rows][:picks]] = log_odds(known.ever, features[:picks])

    def _spread(self, answers: Sequence[_Learned], first: int = 0) -> None:
        """Pass surprises to look-alikes placed the same way in other images, from pick `first`."""
        picks, images = self._appearance[first:], self.image_of[self._placement == 0][first:]
        norms = np.einsum("ij,ij->i", picks, picks)
        for start in range(0, len(answers), _ANSWERS_AT_ONCE):
            batch = answers[start : start + _ANSWERS_AT_ONCE]
            asked = np.array([learned.appearance for learned in batch])
            distances = np.square(asked).sum(axis=1)[:, None] + norms - 2 * asked @ picks.T
            for row in np.flatnonzero((distances < _ALIKE).any(axis=1)).tolist():
                learned, likeness = batch[row], 1 - distances[row] / _ALIKE
                alike = np.flatnonzero((likeness > 0) & (images != learned.image))
                shares = np.outer(likeness[alike], learned.evidence)
                self._evidence[first + alike, learned.placement] += shares
