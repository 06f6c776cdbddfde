"""From an image to the boxes that are worth a question."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import dpm
from bridge.methods import Method
from bridge.pipeline import Pipeline
from bridge.review.annotations import SAME_OBJECT, PhotoAnnotations
from bridge.review.photos import PhotoList
from bridge.review.policies.base import Origin, Policy, ScoredImage, Shortlist
from bridge.review.teacher import Teacher
from dpm.boxes import area, clip
from dpm.errors import warn

# Unless the detector has a limit of its own, an image offers its best picks, and more if likely.
_PICKS, _MOST_PICKS, _LIKELY = 16, 200, 0.02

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


@dataclass
class Proposer:
    """Searches images with a given detector, with the taught models, or with both.

    Attributes:
        names: The review's label for each of the `given` detector's that is of interest.
        teacher: Fits the taught models. With None nothing is ever refitted.
    """

    photos: PhotoList
    policy: Policy
    given: Pipeline | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    teacher: Teacher | None = None
    _given_picks: dict[int, dict[str, dpm.Detections]] = field(default_factory=dict)

    @property
    def first_boxes(self) -> int:
        """How many boxes should be drawn before the questions begin."""
        return self.teacher.first_boxes if self.teacher and not self.given else 0

    def __call__(self, index: int, taught: Pipeline | None, said: PhotoAnnotations) -> Found:
        """What is found in an image, given the `taught` detector and what to count by.

        It raises the errors of a detector, and returns those of the image.
        """
        try:
            pixels = self.photos.load(index)
        except dpm.InputError as error:
            return str(error)
        if not (teacher := self.teacher):
            scored = self._search(self.given, index, pixels)
            return {label: self.policy.shortlist(each) for label, each in scored.items()}
        if index not in self._given_picks:  # which no refit changes
            scored = self._search(self.given, index, pixels)
            self._given_picks[index] = {label: each.picks for label, each in scored.items()}
        scored = self._search(taught, index, pixels)
        for label, picks in self._given_picks[index].items():
            scored[label] = _joined(scored.get(label), _of_picks(pixels, picks, "given"))
        for label in teacher.counted(said):
            try:
                picks = teacher.count(index, pixels, said, label)
                scored[label] = _of_picks(pixels, picks, "counted")
            except dpm.InputError as error:  # the boxes are at fault, so the photo stays
                warn(f"{self.photos.file(index)}: not counted: {error}")
        return {
            label: self.policy.shortlist(each._replace(backbone=teacher.backbone))
            for label, each in scored.items()
        }

    def _search(self, detector: Pipeline | None, index: int, pixels: Any) -> dict[str, ScoredImage]:
        scored: dict[str, ScoredImage] = {}
        if detector is None:
            return scored
        given, keep = detector is self.given, self.policy.needs_responses
        for scene in detector.score(self.photos.sources[index], keep_responses=keep, pixels=pixels):
            if label := self.names.get(scene.candidates.label) if given else scene.candidates.label:
                picks = best_picks(detector, scene, detector.method)
                own = ScoredImage(pixels, scene, picks, "given" if given else "taught")
                scored[label] = _joined(scored.get(label), own)
        return scored


def _joined(first: ScoredImage | None, second: ScoredImage) -> ScoredImage:
    """The picks of two models, with one box for each object."""
    if first is None:
        return second
    picks = dpm.Detections.merge([first.picks, second.picks])
    picks = picks[dpm.nms(picks.xyxy, picks.confidence, SAME_OBJECT, measure="iou")]
    return first._replace(picks=picks, origin=second.origin)


def _of_picks(pixels: Any, picks: dpm.Detections, origin: Origin) -> ScoredImage:
    size = pixels.shape[1::-1]
    found = dpm.Candidates(label="", image_size=size, xyxy=picks.xyxy, score=picks.confidence)
    return ScoredImage(pixels, dpm.Scene(found, threshold=0), picks, origin)
