"""From an image to the boxes that are worth a question."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import dpm
from bridge.methods import Method
from bridge.pipeline import Pipeline
from bridge.review.annotations import SAME_OBJECT, PhotoAnnotations
from bridge.review.photos import PhotoList
from bridge.review.policies.base import Origin, Policy, ScoredImage, Shortlist
from bridge.review.teacher import Teacher
from dpm.boxes import area, clip

# Unless the detector has a limit of its own, an image offers its best picks, and more if likely.
_PICKS, _MOST_PICKS, _LIKELY = 16, 200, 0.02
_KEPT_CANDIDATES = 100  # of a given detector, for the searches after a refit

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


class _Picked(NamedTuple):
    label: str
    scene: dpm.Scene
    picks: dpm.Detections

    def trimmed(self) -> "_Picked":
        best = self.scene.candidates[np.arange(len(self.scene.candidates)) < _KEPT_CANDIDATES]
        return self._replace(scene=replace(self.scene, candidates=best))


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
        self._from_given: dict[int, list[_Picked]] = {}

    def __call__(self, index: int, taught: Pipeline | None, said: PhotoAnnotations) -> Found:
        """It raises the errors of a detector, and returns those of the image."""
        try:
            pixels = self._photos.load(index)
        except dpm.InputError as error:
            return str(error)
        found = self._from_given.get(index) or [*self._search(self._given, index, pixels)]
        scored, backbone = {}, None
        if self._teacher:
            self._from_given[index] = [each.trimmed() for each in found]
            backbone = self._teacher.backbone
            for label in self._teacher.counted(said):
                picks = self._teacher.count(index, pixels, said, label)
                scored[label] = ScoredImage(pixels, _scene(picks, pixels), picks, "counted")
            if taught and not scored.keys() >= {*taught.labels}:
                found = [*found, *self._search(taught, index, pixels)]
        for label in {each.label for each in found} - scored.keys():
            own = [each for each in found if each.label == label]
            origin: Origin = "given" if self._given else "taught"
            scored[label] = ScoredImage(pixels, own[-1].scene, _merged(own), origin)
        return {
            label: self._policy.shortlist(each._replace(backbone=backbone))
            for label, each in scored.items()
        }

    def _search(self, detector: Pipeline | None, index: int, pixels: Any) -> Iterator[_Picked]:
        if detector is None:
            return
        keep = self._policy.needs_responses
        for scene in detector.score(self._photos.source(index), keep_responses=keep, pixels=pixels):
            label = scene.candidates.label
            if (ours := self._names.get(label) if detector is self._given else label) is not None:
                yield _Picked(ours, scene, best_picks(detector, scene, detector.method))


def _merged(found: list[_Picked]) -> dpm.Detections:
    """The picks of several models, with one box for each object."""
    if len(found) == 1:
        return found[0].picks
    picks = dpm.Detections.merge([each.picks for each in found])
    return picks[dpm.nms(picks.xyxy, picks.confidence, SAME_OBJECT, measure="iou")]


def _scene(picks: dpm.Detections, pixels: Any) -> dpm.Scene:
    size = pixels.shape[1::-1]
    found = dpm.Candidates(label="", image_size=size, xyxy=picks.xyxy, score=picks.confidence)
    return dpm.Scene(found, threshold=0)
