"""From an image to the boxes that are worth a question."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import dpm
from bridge.methods import Method
from bridge.pipeline import Pipeline
from bridge.review.annotations import SAME_OBJECT
from bridge.review.photos import PhotoList
from bridge.review.policies.base import Policy, ScoredImage, Shortlist
from bridge.review.teacher import Teacher
from dpm.boxes import area, clip

# Unless the detector has a limit of its own, an image offers its best picks, and more if likely.
_PICKS, _MOST_PICKS, _LIKELY = 16, 1000, 0.02

Found = Mapping[str, Shortlist] | str
"""An image's shortlist for each label, or why it cannot be read."""


def best_picks(detector: Pipeline, scene: dpm.Scene, method: Method) -> dpm.Detections:
    """A scene's detections, down to well below the usual threshold, with their probabilities."""
    most, least = detector.max_detections, detector.min_confidence
    picks = method.select(scene, most).ranked()
    picks = replace(picks, xyxy=clip(picks.xyxy, scene.candidates.image_size))
    picks = picks[area(picks.xyxy) > 0]
    if least is not None:
        picks = picks[picks.confidence >= least]
    probability = method.probabilities(scene, picks)
    if most is None:
        most = min(max(_PICKS, int((probability >= _LIKELY).sum())), _MOST_PICKS)
    return replace(picks, confidence=probability)[:most]


class Proposer:
    """Searches images with a given detector, with the taught models, or with both.

    Args:
        names: The review's label for each of the `given` detector's that is of interest.
    """

    def __init__(
        self,
        photos: PhotoList,
        policy: Policy,
        given: Pipeline | None,
        names: Mapping[str, str],
        teacher: Teacher | None,
    ) -> None:
        self._photos, self._policy, self._teacher = photos, policy, teacher
        self._given, self._names = given, names
        self._given_picks: dict[int, dict[str, list[dpm.Detections]]] = {}

    def __call__(self, index: int, taught: Pipeline | None) -> Found:
        """It raises the errors of a detector, and returns those of the image."""
        try:
            pixels = self._photos.load(index)
        except dpm.InputError as error:
            return str(error)
        scored: dict[str, ScoredImage] = {}
        picks: dict[str, list[dpm.Detections]] = defaultdict(list)
        if self._given:
            picks |= self._search_given(index, pixels, taught, scored)
        if taught and self._teacher:
            for each in self._score(taught, index, pixels):
                label = each.scene.candidates.label
                scored[label] = each._replace(
                    taught=not self._given, backbone=self._teacher.backbone
                )
                picks[label] = [*picks[label], each.picks]
        return {
            label: self._policy.shortlist(each._replace(picks=_merged(picks[label])))
            for label, each in scored.items()
        }

    def _search_given(
        self, index: int, pixels: Any, taught: Pipeline | None, scored: dict[str, ScoredImage]
    ) -> dict[str, list[dpm.Detections]]:
        assert self._given
        if index in self._given_picks and taught and {*taught.labels} >= {*self._names.values()}:
            return self._given_picks[index]
        picks = defaultdict(list)
        for each in self._score(self._given, index, pixels):
            if (label := self._names.get(each.scene.candidates.label)) is not None:
                scored[label] = each
                picks[label].append(each.picks)
        if self._teacher:
            self._given_picks[index] = picks
        return picks

    def _score(self, detector: Pipeline, index: int, pixels: Any) -> list[ScoredImage]:
        keep = self._policy.needs_responses
        scenes = detector.score(self._photos.source(index), keep_responses=keep, pixels=pixels)
        return [ScoredImage(pixels, s, best_picks(detector, s, detector.method)) for s in scenes]


def _merged(picks: list[dpm.Detections]) -> dpm.Detections:
    """The picks of several models, with one box for each object."""
    if len(picks) == 1:
        return picks[0]
    both = dpm.Detections.merge(picks)
    return both[dpm.nms(both.xyxy, both.confidence, SAME_OBJECT, measure="iou")]
