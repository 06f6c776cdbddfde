"""The default policy: ask what is most likely to find a new object, given every answer so far."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import submod
from bridge.network import sigmoid
from bridge.review.policies.base import BoxAnswer, Policy, PolicyState, ScoredImage
from bridge.review.policies.learning import looks
from bridge.review.policies.learning.cues import (
    PLACEMENTS,
    SUPPORTERS,
    CueShortlist,
    answer_cues,
    logit,
    open_rows,
    place_boxes,
)
from bridge.review.policies.learning.experience import (
    Experience,
    bundled_experience,
    experience_file,
    log_odds,
)
from bridge.review.policies.learning.regression import Likelihood, OnlineLogistic
from dpm.boxes import Floats, Ints

LEAST_CHANCE = 0.01
"""The review ends when no question is this likely to get a "yes"."""

# How far the folder may differ from the networks: overall, in slope and by placement; and by
# looks, if nothing is known of the class's, or if they have been fitted.
_DEVIATIONS = np.repeat([0.5, 0.15, 0.3], [1, 1, len(PLACEMENTS)])
_UNKNOWN_LOOKS, _FITTED_LOOKS = 0.6, 0.25
# The squared distance at which looks stop being alike, and the variance that look-alikes share.
_ALIKE, _SHARED_VARIANCE = 0.5, 6.0
_LESSONS_AT_ONCE = 64


@dataclass(frozen=True)
class Learning(Policy):
    """Maximize the objects found, with chances that follow the answers in three ways.

    Within an image, a fitted network knows what a "yes" or a "no" says about the other boxes,
    including other placements on the same spot. Across images, a regression on colour and shape
    learns this folder's objects, and an answer passes directly to boxes that look nearly the same.
    """

    def shortlist(self, scored: ScoredImage) -> CueShortlist:
        found, boxes = scored.scene.candidates, scored.picks.xyxy
        margins = found.score[:SUPPORTERS] - scored.scene.threshold
        described = looks.describe_boxes(scored.pixels, boxes)
        shortlist = place_boxes(
            found.image_size, boxes, scored.chance, found.xyxy[:SUPPORTERS], margins, described
        )
        return replace(shortlist, experience=experience_file(found))

    def start(self, quota: float | None, lazy: bool) -> "LearningState":
        return LearningState(None, quota, lazy)


class _HeardAnswer(NamedTuple):
    item: int
    surprise: float
    weight: float
    likelihood: Likelihood


def _before_any_answer(looks_weights: NDArray[np.floating]) -> OnlineLogistic:
    deviation = _FITTED_LOOKS if looks_weights.any() else _UNKNOWN_LOOKS
    regression = OnlineLogistic(np.r_[_DEVIATIONS, np.full(looks.LENGTH, deviation)])
    regression.weights[len(_DEVIATIONS) :] = looks_weights
    return regression


class LearningState(PolicyState[CueShortlist]):
    """Arrays run over all items, except `_looks`, `_norms` and `_ever`, which run over picks."""

    def __init__(self, experience: Experience | None, quota: float | None, lazy: bool) -> None:
        super().__init__(quota, lazy)
        self._experience = experience
        self._regression = _before_any_answer(np.zeros(looks.LENGTH))
        self._heard: dict[int, list[BoxAnswer]] = defaultdict(list)
        self._lessons: dict[int, _HeardAnswer] = {}
        self._looks = np.empty((0, looks.LENGTH), np.float32)
        self._norms = np.empty(0, np.float32)
        self._pick = self._placement = np.empty(0, np.intp)
        self._local, self._ever, self._surprise, self._weight = np.empty((4, 0))
        self._chances: Floats | None = None

    def add(self, shortlists: Mapping[int, CueShortlist]) -> None:
        first, new = len(self._pick), list(shortlists.values())
        if new and not self.shortlists:
            self._regression = _before_any_answer(self._known(new[0]).looks_weights)
        super().add(shortlists)
        offsets = np.cumsum([len(self._looks), *(len(shortlist.looks) for shortlist in new)])
        picks = (each.pick + offset for each, offset in zip(new, offsets, strict=False))
        self._pick = np.concatenate([self._pick, *picks])
        self._placement = np.concatenate([self._placement, *(each.placement for each in new)])
        unusual = (each.looks - self._known(each).typical_looks for each in new)
        self._looks = np.concatenate([self._looks, *unusual])
        self._norms = np.r_[self._norms, np.square(self._looks[offsets[0] :]).sum(axis=1)]
        self._ever = np.pad(self._ever, (0, len(self._looks) - offsets[0]))
        self._local, self._surprise, self._weight = (
            np.pad(each, (0, len(self._pick) - first))
            for each in (self._local, self._surprise, self._weight)
        )
        for image in shortlists:
            self._refresh(image)
        self._spread(list(self._lessons.values()), first=first)
        steps = [step for step, answer in enumerate(self.answers) if answer.image in shortlists]
        self._spread([lesson for step in steps if (lesson := self._hear(step))])
        self._chances = None

    def tell(self, answer: BoxAnswer) -> None:
        super().tell(answer)
        if answer.image in self.shortlists and (lesson := self._hear(len(self.answers) - 1)):
            self._spread([lesson])

    def withdraw(self) -> BoxAnswer:
        answer = super().withdraw()
        if lesson := self._lessons.pop(len(self.answers), None):
            self._regression.forget(lesson.likelihood)
            self._spread([lesson._replace(surprise=-lesson.surprise, weight=-lesson.weight)])
        if answer.image in self.shortlists:
            self._heard[answer.image].pop()
            self._refresh(answer.image)
        return answer

    def spots(self) -> Ints:
        return self._pick

    def revise(self, greedy: submod.AdaptiveGreedy) -> None:
        greedy.set_probabilities(self.chances())

    def chances(self) -> Floats:
        if self._chances is None:
            adapted = self._adapted(self._local, slice(None))
            likely = np.flatnonzero(adapted >= logit(np.array(LEAST_CHANCE)))
            self._chances = np.zeros(len(adapted))
            self._chances[likely] = sigmoid(adapted[likely])
        return self._chances

    def left(self) -> Floats:
        picks = np.flatnonzero(self._placement == 0)
        alive = np.bincount(self._pick, self.open_chances(), len(picks)) > 0
        return self.by_image(sigmoid(self._adapted(self._ever, picks)) * alive, picks)

    def _known(self, shortlist: CueShortlist) -> Experience:
        return self._experience or bundled_experience(shortlist.experience)

    def _adapted(self, local: Floats, items: slice | Ints) -> Floats:
        """The networks' log-odds for these items, after what other images' answers have taught."""
        (shift, slope), by_placement, by_looks = np.split(
            self._regression.weights, [2, 2 + len(PLACEMENTS)]
        )
        seen = (self._looks @ by_looks.astype(np.float32))[self._pick[items]]
        alike = self._surprise[items] / (1 / _SHARED_VARIANCE + self._weight[items])
        offset = shift + by_placement[self._placement[items]] + seen + alike
        return local * max(1 + slope, 0.1) + offset

    def _hear(self, step: int) -> _HeardAnswer | None:
        answer, item = self.answers[step], self.items[step]
        if item is not None and answer.accepted is not None and np.isfinite(self._local[item]):
            local, placement = self._local[item], np.eye(len(PLACEMENTS))[self._placement[item]]
            features = np.r_[1, local, placement, self._looks[self._pick[item]]]
            likelihood = self._regression.learn(features, local, answer.accepted)
            chance = float(sigmoid(local))
            self._lessons[step] = _HeardAnswer(
                item, answer.accepted - chance, chance * (1 - chance), likelihood
            )
        self._heard[answer.image].append(answer)
        self._refresh(answer.image)
        return self._lessons.get(step)

    def _refresh(self, image: int) -> None:
        shortlist, answers = self.shortlists[image], self._heard[image]
        rows, cues = self.rows[image], answer_cues(shortlist, answers)
        now = log_odds(self._known(shortlist).now, cues)
        self._local[rows] = np.where(open_rows(shortlist, answers), now, -np.inf)
        picks = len(shortlist.looks)
        self._ever[self._pick[rows][:picks]] = log_odds(self._known(shortlist).ever, cues[:picks])
        self._chances = None

    def _spread(self, lessons: Sequence[_HeardAnswer], first: int = 0) -> None:
        """Pass surprises to look-alikes placed the same way in other images, from item `first`."""
        if first == len(self._pick):
            return
        lowest = self._pick[first]
        for start in range(0, len(lessons), _LESSONS_AT_ONCE):
            batch = lessons[start : start + _LESSONS_AT_ONCE]
            picks = self._pick[[lesson.item for lesson in batch]]
            distances = self._looks[picks] @ self._looks[lowest:].T * -2
            distances += self._norms[picks, None] + self._norms[lowest:]
            for row in np.flatnonzero((distances < _ALIKE).any(axis=1)).tolist():
                lesson, likeness = batch[row], 1 - distances[row] / _ALIKE
                items = first + np.flatnonzero((likeness > 0)[self._pick[first:] - lowest])
                items = items[
                    (self._placement[items] == self._placement[lesson.item])
                    & (self.image_of[items] != self.image_of[lesson.item])
                ]
                self._surprise[items] += lesson.surprise * likeness[self._pick[items] - lowest]
                self._weight[items] += lesson.weight * likeness[self._pick[items] - lowest]
