"""Which detections are right, by the rule of the PASCAL VOC challenge, and by COCO's."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import Floats, Ints, as_boxes
from dpm.datasets import AnnotatedImage
from dpm.errors import InputError
from dpm.evaluation._matching import match, match_coco

COCO_IOUS = np.linspace(0.5, 0.95, 10)


class Outcome(IntEnum):
    """What a detection counts as."""

    IGNORED = -1
    FALSE = 0
    TRUE = 1


class Matches(NamedTuple):
    """For each detection, its `Outcome` and the row of the object that it lies on, or -1.

    A duplicate is `FALSE` but has an object.
    """

    outcome: NDArray[np.int8]
    object: NDArray[np.intp]


class Objects(NamedTuple):
    """The objects of several images, end to end. `image` is each one's position among those."""

    xyxy: Floats
    difficult: NDArray[np.bool_]
    crowd: NDArray[np.bool_]
    image: Ints

    @classmethod
    def of(cls, images: Sequence[AnnotatedImage]) -> "Objects":
        boxes = (image.xyxy for image in images if len(image.xyxy))  # `np.array([])` is flat
        xyxy = np.concatenate([np.empty((0, 4)), *boxes], dtype=np.float64)
        difficult = np.concatenate([image.difficult for image in images]).astype(bool)
        crowd = np.concatenate([image.crowd for image in images]).astype(bool)
        owner = np.repeat(np.arange(len(images)), [len(image.labels) for image in images])
        if not (xyxy.shape == (len(owner), 4) and difficult.shape == crowd.shape == owner.shape):
            raise InputError("an annotated image's arrays must have one row for each object")
        return cls(np.ascontiguousarray(xyxy), difficult, crowd, owner)

    def subset(self, rows: Ints) -> "Objects":
        """Some of the rows, which must be in order."""
        return Objects(self.xyxy[rows], self.difficult[rows], self.crowd[rows], self.image[rows])


def match_boxes(xyxy: ArrayLike, truth: AnnotatedImage, min_iou: float = 0.5) -> Matches:
    """Match boxes, most confident first, to all objects of `truth`; pass `image.only(label)`.

    A box lies on the object that it overlaps most, if their IoU is at least `min_iou`. The first
    box on an object is true, and any box on a difficult one is ignored. Of the rest, those with at
    least `min_iou` of their area in a crowd region are ignored, and the others are false.
    """
    boxes = as_boxes(xyxy)
    return match_in_images(boxes, np.zeros(len(boxes), np.intp), Objects.of([truth]), min_iou)


def match_in_images(boxes: Floats, image: Ints, objects: Objects, min_iou: float) -> Matches:
    """`match_boxes` for several images at once, given each box's image."""
    return Matches(*match(boxes, image, *_tables(image, objects), min_iou))


def match_as_coco(boxes: Floats, image: Ints, objects: Objects) -> NDArray[np.int8]:
    """Each box's outcome at each of `COCO_IOUS`.

    Here a box takes the best object that is still free, and a required one before any other.
    """
    return match_coco(boxes, image, *_tables(image, objects), COCO_IOUS)


def _tables(image: Ints, objects: Objects) -> tuple[Floats, Ints, NDArray[Any], NDArray[Any]]:
    starts = np.searchsorted(objects.image, np.arange(image.max(initial=0) + 2))
    return objects.xyxy, starts, objects.difficult.view(np.uint8), objects.crowd.view(np.uint8)
