"""Fitting a model to the annotations, and telling how good it is."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import dpm
from bridge.pipeline import Pipeline
from bridge.review.annotations import SAME_OBJECT, Annotations, corners
from bridge.review.photos import PhotoList
from dpm.boxes import iou
from dpm.training import FEWEST_OBJECTS

_FIRST_BOXES = 3
_MEMORY = 1.2  # gigabytes of kept features
# A refit in the background reads at most this many photos, so that it stays quick.
_MOST_PHOTOS = 120
# Most noes are to badly placed boxes on real objects, and a model that learns many gets worse.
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

    def __init__(self, photos: PhotoList, features: Any, threads: int | None = None) -> None:
        self._photos, self._features, self.threads = photos, features, threads
        self.first_boxes = FEWEST_OBJECTS if features == "hog" else _FIRST_BOXES

    @cached_property
    def backbone(self) -> "dpm.Backbone | None":
        if isinstance(self._features, str):
            return dpm.Dinov2(memory=_MEMORY) if self._features == "dinov2" else None
        return self._features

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
                noes = corners(() if objects else said.rejected, label)
                rejected[image.path] = np.vstack([wrong, noes])
        if not any(len(image.xyxy) for image in (*finished, *partial)):
            raise dpm.InputError(f"there is no box of {label!r} to learn from yet")
        if self.backbone:
            return dpm.fit(finished, label, self.backbone, partial=partial, rejected=rejected)
        return self._fit_hog(finished, partial, label, quick=photos is not None)

    def _fit_hog(
        self,
        finished: list[dpm.AnnotatedImage],
        partial: list[dpm.AnnotatedImage],
        label: str,
        *,
        quick: bool,
    ) -> dpm.Model:
        if not finished or sum(len(each.xyxy) for each in (*finished, *partial)) < FEWEST_OBJECTS:
            raise dpm.InputError(f"HOG needs {FEWEST_OBJECTS} boxes, and a finished photo")
        # Training takes no background from a crowd region.
        covered = [
            dpm.AnnotatedImage.of(i.path, i.id, i.size, [*i.objects, _crowd(label, i.size)])
            for i in partial
            if len(i.xyxy)
        ]
        dataset = dpm.Dataset([*finished, *covered], {label: 1})
        settings = dpm.TrainingSettings(parts=0, rounds=1) if quick else None
        return dpm.train(dataset, label, settings, workers=self.threads).model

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
            having = [i for i in indices if len(corners(annotations[i].boxes, label))][
                -most * 3 // 4 :
            ]
            others = [i for i in indices if not len(corners(annotations[i].boxes, label))]
            indices = having + others[len(having) - most :]
        return [index for index in indices if self._usable(index)]

    def quality(
        self, annotations: Annotations, label: str, most: int | None = None
    ) -> Quality | None:
        """Fit without every fourth photo, and search those. None if there are too few."""
        indices = self.marked(annotations, label, most)
        having = [index for index in indices if len(corners(annotations[index].boxes, label))]
        if len(having) < _FEWEST_TO_TEST:
            return None
        others = sorted(set(indices) - set(having))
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

    def _usable(self, index: int) -> bool:
        try:
            self._photos.check(index)
        except dpm.InputError:
            return False
        return True


def _crowd(label: str, size: tuple[int, int]) -> dpm.Annotation:
    return dpm.Annotation(label, (0, 0, *size), crowd=True)


class _Refit(NamedTuple):
    annotations: Annotations
    model: dpm.Model | None = None
    problem: str | None = None


class TaughtModel:
    """One label's latest model, and whether the annotations have moved on since.

    Attributes:
        quality: That of this model or, while `untested`, of an earlier one.
    """

    def __init__(self, teacher: Teacher, label: str) -> None:
        self.teacher, self.label = teacher, label
        self.quality: Quality | None = None
        self.untested = False
        self.boxes = 0  # that the model knows
        self._latest = _Refit(Annotations())
        self._annotations = Annotations()
        self._news = self._boxes_now = 0

    @property
    def model(self) -> dpm.Model | None:
        return self._latest.model

    @property
    def problem(self) -> str | None:
        """Why the last fit gave no model."""
        return self._latest.problem

    def hear(self, annotations: Annotations) -> None:
        self._annotations, self._boxes_now = annotations, annotations.count(self.label)
        self._compare()

    def behind(self) -> bool:
        return self._news > 0 and bool(self.boxes or self._boxes_now)

    def due(self) -> bool:
        """Whether so much has changed that the next questions should come from a new model."""
        fewer, more = sorted((self.boxes, self._boxes_now))
        if fewer < min(more, self.teacher.first_boxes):
            return True
        enough = max(_FIRST_BOXES, _GROWTH * len(self._latest.annotations.changes))
        return self.behind() and (self._news >= enough or self.problem is not None)

    def fit(self, annotations: Annotations) -> _Refit:
        """The slow half of a refit, which changes nothing."""
        outcome = _Refit(annotations)
        if not annotations.count(self.label):
            return outcome
        try:
            photos = self.teacher.marked(annotations, self.label, _MOST_PHOTOS)
            return outcome._replace(model=self.teacher.fit(annotations, self.label, photos))
        except dpm.InputError as error:
            return outcome._replace(problem=str(error))

    def adopt(self, outcome: _Refit) -> None:
        self._latest, self.untested = outcome, outcome.model is not None
        self.boxes = outcome.annotations.count(self.label)
        self._compare()

    def test(self) -> None:
        with suppress(dpm.InputError):
            self.quality = self.teacher.quality(self._latest.annotations, self.label, _MOST_PHOTOS)
        self.untested = False

    def _compare(self) -> None:
        self._news = sum(
            c.kind != "skip" for c in self._annotations.unshared(self._latest.annotations)
        )
