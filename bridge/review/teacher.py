"""Fitting a model to the annotations, and telling how good it is."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

import dpm
from bridge.counting import Counter
from bridge.pipeline import Pipeline
from bridge.review.annotations import SAME_OBJECT, Annotations, PhotoAnnotations, corners
from bridge.review.photos import PhotoList
from dpm.boxes import iou
from dpm.fewshot import Device
from dpm.training import FEWEST_OBJECTS

FIRST_BOXES = 3
"""The boxes of a label from which DINOv2 proposes well enough."""

_MEMORY = 1.2  # gigabytes of kept features
# A refit in the background reads at most this many photos, so that it stays quick.
_MOST_PHOTOS = 120
# A photo with only noes mostly holds an object that was boxed badly, so few such are learned from.
_REFUSED_PHOTOS = 4
# A refit is due once the changes since the last one are this share of those that it knew.
_GROWTH = 0.35
_FEWEST_TO_TEST, _LEFT_OUT = 8, 4


class Quality(NamedTuple):
    """How a model does, at its default threshold, in marked photos that it was fitted without.

    Attributes:
        found: How many of the `objects` that are marked there it finds.
        false_alarms: Its other detections, if they were rejected or lie in finished photos.
    """

    found: int
    objects: int
    false_alarms: int


class Teacher:
    """Fits models on one kind of features, which it keeps from one fit to the next.

    Attributes:
        first_boxes: How many boxes to ask for before the questions begin.
    """

    def __init__(
        self, photos: PhotoList, features: Any, threads: int | None = None, device: Device = "auto"
    ) -> None:
        self._photos, self._features, self.threads = photos, features, threads
        self._device = device
        self._counter: tuple[int, Counter] | None = None
        self.first_boxes = FEWEST_OBJECTS if features == "hog" else FIRST_BOXES

    @cached_property
    def backbone(self) -> "dpm.Backbone | None":
        if self._features == "dinov2":
            return dpm.Dinov2(memory=_MEMORY, device=self._device)
        return None if self._features == "hog" else self._features

    def fit(
        self, annotations: Annotations, label: str, photos: list[int] | None = None
    ) -> dpm.Model:
        """A model from these photos, or from all. Only finished ones give background."""
        finished: list[dpm.AnnotatedImage] = []
        partial: list[dpm.AnnotatedImage] = []
        rejected: dict[Any, Any] = {}
        for index in self.marked(annotations, label) if photos is None else photos:
            said, path = annotations[index], self._photos.file(index)
            objects = [dpm.Annotation(*box) for box in said.boxes if box.label == label]
            image = dpm.AnnotatedImage.of(path, index, self._photos.size(index), objects)
            if label in said.finished:
                finished.append(image)
            else:
                partial.append(image)
                wrong = corners(box for box in said.boxes if box.label != label)
                rejected[image.path] = np.vstack([wrong, corners(said.rejected, label)])
        if not any(len(image.xyxy) for image in (*finished, *partial)):
            raise dpm.InputError(f"there is no box of {label!r} to learn from yet")
        if self.backbone:
            return dpm.fit(finished, label, self.backbone, partial=partial, rejected=rejected)
        if not finished or sum(len(each.xyxy) for each in (*finished, *partial)) < FEWEST_OBJECTS:
            raise dpm.InputError(f"HOG needs {FEWEST_OBJECTS} boxes, and a finished photo")
        covered = [_in_a_crowd(image, label) for image in partial if len(image.xyxy)]
        dataset = dpm.Dataset([*finished, *covered], {label: 1})
        settings = None if photos is None else dpm.TrainingSettings(parts=0, rounds=1)
        return dpm.train(dataset, label, settings, workers=self.threads).model

    def counted(self, said: PhotoAnnotations) -> list[str]:
        """The labels of which a photo has so many drawn boxes that those make its proposals."""
        drawn = [box.label for box in said.drawn if box.label not in said.finished]
        enough = [label for label in dict.fromkeys(drawn) if drawn.count(label) >= FIRST_BOXES]
        return enough if isinstance(self.backbone, dpm.Dinov2) else []

    def count(self, index: int, pixels: Any, said: PhotoAnnotations, label: str) -> dpm.Detections:
        """The objects in a photo that are like its boxes. The photo's features are kept."""
        if not self._counter or self._counter[0] != index:
            self._counter = index, Counter(pixels, cast(dpm.Dinov2, self.backbone))
        others = corners(box for box in said.boxes if box.label != label)
        rejected = np.vstack([others, corners(said.rejected, label)])
        return self._counter[1].proposals(corners(said.boxes, label), rejected)

    def warm(self, index: int) -> None:
        """Pass a photo through the network, so that its search is quick when a model is there."""
        if self.backbone:
            with suppress(dpm.InputError):  # its search will report it
                self.backbone.describe(self._photos.load(index))

    def fit_all(self, annotations: Annotations, labels: Sequence[str]) -> list[dpm.Model]:
        """A model for each label that has boxes; an error if none has."""
        taught = [label for label in labels if annotations.count(label)] or labels[:1]
        return [self.fit(annotations, label) for label in taught]

    def marked(self, annotations: Annotations, label: str, most: int | None = None) -> list[int]:
        """The usable photos that tell of a label: all, or the newest `most`."""
        indices, refused = [], []
        for index, said in annotations.photos.items():
            if said.boxes or label in said.finished:
                indices.append(index)
            elif len(corners(said.rejected, label)):
                refused.append(index)
        indices += refused[-_REFUSED_PHOTOS:]
        if most and len(indices) > most:
            having, others = _split(indices, annotations, label)
            having = having[-most * 3 // 4 :]
            indices = having + others[len(having) - most :]
        return [index for index in indices if not self._photos.problem(index)]

    def quality(
        self, annotations: Annotations, label: str, most: int | None = None
    ) -> Quality | None:
        """Fit without every fourth photo, and search those. None if there are too few."""
        indices = self.marked(annotations, label, most)
        having, others = _split(indices, annotations, label)
        if len(having) < _FEWEST_TO_TEST:
            return None
        left_out = {*having[_LEFT_OUT - 1 :: _LEFT_OUT], *others[_LEFT_OUT - 1 :: _LEFT_OUT]}
        model = self.fit(annotations, label, [index for index in indices if index not in left_out])
        detector, counts = Pipeline(model, threads=self.threads), np.zeros(3, int)
        for index in left_out:
            said, found = annotations[index], detector.detect(self._photos.load(index)).xyxy
            hits = iou(found, corners(said.boxes, label)) >= SAME_OBJECT
            refused = (iou(found, corners(said.rejected, label)) >= SAME_OBJECT).any(axis=1)
            wrong = ~hits.any(axis=1) & (refused | (label in said.finished))
            counts += hits.any(axis=0).sum(), hits.shape[1], wrong.sum()
        return Quality(*counts.tolist())


def _split(indices: list[int], annotations: Annotations, label: str) -> tuple[list[int], list[int]]:
    """The photos that have a box of the label, and the others."""
    has = {index: len(corners(annotations[index].boxes, label)) > 0 for index in indices}
    return [index for index in indices if has[index]], [i for i in indices if not has[i]]


def _in_a_crowd(image: dpm.AnnotatedImage, label: str) -> dpm.AnnotatedImage:
    """The image under a crowd region, from which training takes no background."""
    crowd = dpm.Annotation(label, (0, 0, *image.size), crowd=True)
    return dpm.AnnotatedImage.of(image.path, image.id, image.size, [*image.objects, crowd])


@dataclass
class TaughtModel:
    """One label's model, and the annotations that it was fitted to.

    Attributes:
        problem: Why there is no model, although there are boxes.
        quality: That of this model or, while `untested`, of an earlier one.
    """

    label: str
    annotations: Annotations = field(default_factory=Annotations)
    model: dpm.Model | None = None
    problem: str | None = None
    quality: Quality | None = None
    untested: bool = False

    def urgency(self, now: Annotations, first_boxes: int) -> int:
        """2 if the next questions should come from a new model, 1 if it is behind, and else 0."""
        fewer, more = sorted(each.count(self.label) for each in (self.annotations, now))
        if not more or now is self.annotations:
            return 0
        news = abs(len(now.changes) - len(self.annotations.changes))
        enough = max(FIRST_BOXES, _GROWTH * len(self.annotations.changes))
        return 2 if fewer < min(more, first_boxes) or news >= enough or self.problem else 1

    def refitted(self, teacher: Teacher, now: Annotations) -> "TaughtModel":
        fresh = TaughtModel(self.label, now, quality=self.quality)
        if now.count(self.label):
            try:
                photos = teacher.marked(now, self.label, _MOST_PHOTOS)
                fresh.model, fresh.untested = teacher.fit(now, self.label, photos), True
            except dpm.InputError as error:
                fresh.problem = str(error)
        return fresh

    def test(self, teacher: Teacher) -> None:
        with suppress(dpm.InputError):
            self.quality = teacher.quality(self.annotations, self.label, _MOST_PHOTOS)
        self.untested = False
