"""Training photos, the scale to see them at, and a class's features fitted to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dpm.boxes import Floats, area, clip
from dpm.datasets import AnnotatedImage, Dataset
from dpm.features import Cells, Pyramid, Spacing
from dpm.features.learned import Backbone, Learned
from dpm.features.learned.backbone import PATCH, grid_of, usual_zoom
from dpm.features.learned.ballots import misses
from dpm.features.learned.cues import Cues, Marked, principal_directions
from dpm.features.learned.features import DIRECTIONS
from dpm.features.learned.wholes import Wholes

SPACING = Spacing(cell_size=6, interval=4)

DETAILS = 1, 1.5, 2, 3, 4, 6, 8, 12
# Along a typical object's side. Any more detail is slow, so the usual one does for a little less.
_LEAST_PATCHES, _WANTED_PATCHES = 2.5, 3.2
_MOST_ENLARGED = 4
_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Lesson:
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
    def of(image: AnnotatedImage, label: str, **known: Any) -> "Lesson":
        own = image.only(label)
        boxes = clip(own.xyxy, own.size)
        return Lesson(
            replace(own, xyxy=boxes, difficult=own.difficult | (area(boxes) < 1)), **known
        )

    @property
    def objects(self) -> Floats:
        return self.image.xyxy[self.image.required]

    def grid(self, detail: float) -> tuple[int, int]:
        return grid_of(self.image.size, detail * usual_zoom(self.image.size))

    def in_patches(self, boxes: Floats, detail: float) -> Floats:
        return boxes * np.tile(np.divide(self.grid(detail)[::-1], self.image.size), 2)

    def marked(self, backbone: Backbone, detail: float) -> Marked:
        image, boxes = self.image, self.in_patches(self.image.xyxy, detail)
        patches = backbone.file_patches(image.path, self.grid(detail))
        return Marked.of(patches, boxes[image.required], boxes[~image.required], self.finished)

    def look(self, features: Learned) -> tuple[Cells, Floats]:
        """The photo's channels, and by how much its patches miss each object's sides."""
        patches = features.backbone.file_patches(self.image.path, self.grid(features.detail))
        channels, ballots = features.look(patches)
        return channels, misses(self.in_patches(self.objects, features.detail), ballots)

    def pyramid(self, features: Learned, channels: Cells) -> Pyramid:
        geometry = features.geometry(self.image.size, SPACING, features.zoom(self.image.size))
        return Pyramid(features, geometry, tuple(features.levels(channels, geometry)))


def choose_detail(lessons: Iterable[Lesson]) -> float:
    """The least detail at which a typical object spans a few patches, or its pixels run out."""
    sizes = [(np.sqrt(area(each.objects)), usual_zoom(each.image.size)) for each in lessons]
    patches = np.median(np.concatenate([sides * zoom / PATCH for sides, zoom in sizes]))
    if patches >= _LEAST_PATCHES:
        return 1
    zoom = np.median([zoom for sides, zoom in sizes if len(sides)])
    useful = [detail for detail in DETAILS if detail == 1 or detail * zoom <= _MOST_ENLARGED]
    return next((detail for detail in useful if detail * patches >= _WANTED_PATCHES), useful[-1])


def shared_detail(classes: Mapping[str, Dataset]) -> float:
    """The `detail` that suits all these `classes`, so that their models share one pass."""
    lessons = [[Lesson.of(image, label) for image in each] for label, each in classes.items()]
    boxed = [some for some in lessons if any(len(lesson.objects) for lesson in some)]
    return max(map(choose_detail, boxed), default=1)


def fit_features(backbone: Backbone, marked: Sequence[Marked], detail: float) -> Learned:
    """The features of the class that is marked."""
    cues = Cues.fit(marked, backbone.variances(marked[0].vectors.shape[1]))
    wholes = Wholes.fit([photo.pooled for photo in marked], [photo.finished for photo in marked])
    return Learned(backbone, cues, wholes, principal_directions(marked, DIRECTIONS), detail)


def strangers(features: Learned, marked: Sequence[Marked]) -> list[Learned]:
    """For each photo, the features with cues that were fitted without it.

    Cues flatter their own photos, and a filter trained on those would trust them too much.
    """
    holding = [index for index, photo in enumerate(marked) if len(photo.sides)]
    count = min(len(holding), _FOLDS)
    if count < 2:
        return [features] * len(marked)
    fold = np.arange(len(marked)) % count
    fold[holding] = np.arange(len(holding)) % count
    variances = features.backbone.variances(len(features.directions))
    others = [
        [marked[index] for index in np.flatnonzero(fold != each).tolist()] for each in range(count)
    ]
    cues = [Cues.fit(some, variances)._replace(size=features.cues.size) for some in others]
    return [replace(features, cues=cues[each]) for each in fold]
