"""Training photos, the scale to see them at, and a class's features fitted to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dpm.boxes import Floats, area, clip
from dpm.datasets import AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.features import Cells, Pyramid
from dpm.fewshot.backbone import PATCH, Backbone, grid_of, usual_zoom
from dpm.fewshot.channels import DIRECTIONS, SPACING, ClassFeatures
from dpm.fewshot.pooling import PooledScores
from dpm.fewshot.similarity import PatchSample, Similarity, principal_directions
from dpm.fewshot.voting import misses

DETAILS = 1, 1.5, 2, 3, 4, 6, 8, 12
"""They are few, so that classes can share a pass."""

# Accuracy levels off at this many patches along a typical object's side. Time grows by the square
# of the detail, so the detail is only this power of what that would take.
_WANTED_PATCHES, _DETAIL_POWER = 5, 0.7
_MOST_ENLARGED = 4
_FOLDS = 4


@dataclass(frozen=True, eq=False)
class TrainingImage:
    """A photo and what is known of one class in it.

    Attributes:
        image: with the boxes of that class alone.
        finished: whether every object is marked, so that all else is background.
        rejected: boxes that are known to be wrong.
    """

    image: AnnotatedImage
    finished: bool = True
    rejected: Floats = field(default_factory=lambda: np.empty((0, 4)))

    @staticmethod
    def of(image: AnnotatedImage, label: str, **known: Any) -> "TrainingImage":
        own = image.only(label)
        boxes = clip(own.xyxy, own.size)
        return TrainingImage(
            replace(own, xyxy=boxes, difficult=own.difficult | (area(boxes) < 1)), **known
        )

    @property
    def objects(self) -> Floats:
        return self.image.xyxy[self.image.required]

    def grid(self, detail: float) -> tuple[int, int]:
        return grid_of(self.image.size, detail * usual_zoom(self.image.size))

    def in_patches(self, boxes: Floats, detail: float) -> Floats:
        return boxes * np.tile(np.divide(self.grid(detail)[::-1], self.image.size), 2)

    def sample(self, backbone: Backbone, detail: float) -> PatchSample:
        image, boxes = self.image, self.in_patches(self.image.xyxy, detail)
        patches = backbone.file_patches(image.path, self.grid(detail))
        return PatchSample.of(patches, boxes[image.required], boxes[~image.required], self.finished)

    def look(self, features: ClassFeatures) -> tuple[Cells, Floats]:
        """The photo's channels, and by how much its patches miss each object's sides."""
        patches = features.backbone.file_patches(self.image.path, self.grid(features.detail))
        channels, patch_boxes = features.look(patches)
        return channels, misses(self.in_patches(self.objects, features.detail), patch_boxes)

    def pyramid(self, features: ClassFeatures, channels: Cells) -> Pyramid:
        geometry = features.geometry(self.image.size, SPACING, features.zoom(self.image.size))
        return features.pyramid(channels, geometry)


def count_objects(photos: Iterable[TrainingImage], label: str) -> int:
    """How many objects the `photos` hold, or an `InputError` if they hold none of `label`."""
    if objects := sum(len(photo.objects) for photo in photos):
        return objects
    raise InputError(f"there is no box of {label!r} to learn from; difficult ones do not count")


def choose_detail(photos: Iterable[TrainingImage]) -> float:
    """The detail at which a typical object spans a few patches, unless its pixels run out."""
    sizes = [(np.sqrt(area(each.objects)), usual_zoom(each.image.size)) for each in photos]
    patches = np.concatenate([sides * zoom / PATCH for sides, zoom in sizes])
    wanted = _DETAIL_POWER * np.log(_WANTED_PATCHES / np.median(patches))
    zoom = np.median([zoom for sides, zoom in sizes if len(sides)])
    useful = [detail for detail in DETAILS if detail == 1 or detail * zoom <= _MOST_ENLARGED]
    return min(useful, key=lambda detail: abs(np.log(detail) - wanted))


def shared_detail(classes: Mapping[str, Dataset]) -> float:
    """The `detail` that suits all these `classes`, so that their models share one pass."""
    photos = [[TrainingImage.of(image, label) for image in each] for label, each in classes.items()]
    boxed = [some for some in photos if any(len(photo.objects) for photo in some)]
    return max(map(choose_detail, boxed), default=1)


def fit_features(
    backbone: Backbone, samples: Sequence[PatchSample], detail: float
) -> ClassFeatures:
    """The features of the class that is marked."""
    similarity = Similarity.fit(samples, backbone.variances(samples[0].vectors.shape[1]))
    pooled_scores = PooledScores.fit(
        [photo.pooled for photo in samples], [photo.finished for photo in samples]
    )
    return ClassFeatures(
        backbone, similarity, pooled_scores, principal_directions(samples, DIRECTIONS), detail
    )


def out_of_fold(features: ClassFeatures, samples: Sequence[PatchSample]) -> list[ClassFeatures]:
    """For each photo, the features with similarity features that were fitted without it.

    They flatter their own photos, and a filter trained on those would trust them too much.
    """
    holding = [index for index, photo in enumerate(samples) if len(photo.sides)]
    count = min(len(holding), _FOLDS)
    if count < 2:
        return [features] * len(samples)
    fold = np.arange(len(samples)) % count
    fold[holding] = np.arange(len(holding)) % count
    variances = features.backbone.variances(len(features.directions))
    others = [
        [samples[index] for index in np.flatnonzero(fold != each).tolist()] for each in range(count)
    ]
    similarity = [
        Similarity.fit(some, variances)._replace(size=features.similarity.size) for some in others
    ]
    return [replace(features, similarity=similarity[each]) for each in fold]
