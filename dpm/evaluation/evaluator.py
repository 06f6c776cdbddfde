"""Which detections are right over a dataset, by the rule of PASCAL VOC and by COCO's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import Floats, Ints, as_boxes
from dpm.boxes.detections import Detections
from dpm.datasets import ANY_LABEL, AnnotatedImage, Dataset, same_label
from dpm.errors import InputError
from dpm.evaluation._matching import match, match_coco
from dpm.evaluation.curves import Evaluation, Outcome

COCO_IOUS = np.linspace(0.5, 0.95, 10)

# Images are matched many at a time, for speed. After that only confidences and outcomes are kept.
_BATCH = 512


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

    def tables(self, images: int) -> tuple[Floats, Ints, NDArray[np.uint8], NDArray[np.uint8]]:
        """As the compiled loops take them, with the row at which each of the `images` starts."""
        starts = np.searchsorted(self.image, np.arange(images + 1))
        return self.xyxy, starts, self.difficult.view(np.uint8), self.crowd.view(np.uint8)


def match_boxes(xyxy: ArrayLike, truth: AnnotatedImage, min_iou: float = 0.5) -> Matches:
    """Match boxes, most confident first, to all objects of `truth`; pass `image.only(label)`.

    A box lies on the object that it overlaps most, if their IoU is at least `min_iou`. The first
    box on an object is true, and any box on a difficult one is ignored. Of the rest, those with at
    least `min_iou` of their area in a crowd region are ignored, and the others are false.
    """
    boxes = as_boxes(xyxy)
    image = np.zeros(len(boxes), np.intp)
    return Matches(*match(boxes, image, *Objects.of([truth]).tables(1), min_iou))


def _match_batch(
    images: Sequence[AnnotatedImage],
    detections: Sequence[tuple[Floats, Floats, NDArray[Any]]],
    labels: Mapping[str, str],
    known: set[str],
    min_iou: float,
) -> Iterator[tuple[NDArray[Any], ...]]:
    """For each of our labels, with the dataset's name for it, the arguments of `Evaluation.of`."""
    boxes, confidences, names = zip(*detections, strict=True)
    xyxy, confidence, size = np.concatenate(boxes), np.concatenate(confidences), len(images)
    found, annotated = _Labels(names), _Labels([image.labels for image in images])
    all_objects = Objects.of(images)
    heights = np.array([image.rules.min_height if image.rules else 0 for image in images])
    is_small = xyxy[:, 3] - xyxy[:, 1] < heights[found.image]
    for ours, theirs in labels.items():
        # A dataset may tell `a` from `A`, or `person` from `pedestrian`.
        alike = {name for name in found.names if same_label(str(name), ours)}
        rows = found.rows((alike - (known - {ours, theirs})) | {""})
        rows = rows[np.lexsort((-confidence[rows], found.image[rows]))]
        if any(image.rules for image in images):
            objects = Objects.of([image.only(theirs) for image in images])
        else:  # the same, for all images at once
            own = annotated.rows({theirs, ANY_LABEL})
            objects = Objects._make(column[own] for column in all_objects)
        # A column for the VOC rule, then one for each of COCO's overlaps.
        outcome = np.full((len(rows), 1 + len(COCO_IOUS)), Outcome.IGNORED, np.int8)
        counted = ~is_small[rows] if is_small.any() else slice(None)
        given = xyxy[rows[counted]], found.image[rows[counted]], *objects.tables(size)
        outcome[counted, 0] = match(*given, min_iou)[0]
        outcome[counted, 1:] = match_coco(*given, COCO_IOUS)
        required = objects.image[~(objects.difficult | objects.crowd)]
        counts = (np.bincount(each, minlength=size) for each in (found.image[rows], required))
        yield confidence[rows], outcome[:, 0], *counts, outcome[:, 1:]


class _Labels:
    """The labels of several images' rows, end to end, and the image of each row."""

    def __init__(self, labels: Sequence[NDArray[Any]]) -> None:
        self.image = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        self.names: dict[Any, int] = defaultdict(count().__next__)
        names = chain.from_iterable(each.tolist() for each in labels)
        self._number_of_row = np.fromiter(map(self.names.__getitem__, names), np.intp)

    def rows(self, wanted: set[Any]) -> Ints:
        chosen = np.array([name in wanted for name in self.names], bool)
        return np.flatnonzero(chosen[self._number_of_row])


def evaluate(
    dataset: Sequence[AnnotatedImage],
    detections: Iterable[Detections],
    label: str,
    *,
    truth_label: str | None = None,
    min_iou: float = 0.5,
) -> Evaluation:
    """Score one class by the VOC rules.

    Args:
        dataset: The annotated images.
        detections: Those of each image, in the same order. They are read one image at a time.
        label: The class. Detections that have no label count as it.
        truth_label: The dataset's name for the class, where it differs.
        min_iou: The overlap that a true detection needs.

    Returns:
        The outcome of each detection, with AP and the other figures.

    Raises:
        InputError: The dataset lacks the class, or has another number of images.

    Example:
        >>> truth = AnnotatedImage.of("a.jpg", 1, (99, 99), [Annotation("cat", [0, 0, 50, 50])])
        >>> found = Detections([[60, 60, 90, 90], [0, 0, 50, 40]], [0.9, 0.8], "cat")
        >>> evaluate([truth], [found], "cat").ap
        0.5
    """
    labels = {label: truth_label or label}
    return evaluate_labels(dataset, detections, labels, min_iou=min_iou)[label]


def evaluate_labels(
    dataset: Sequence[AnnotatedImage],
    detections: Iterable[Detections],
    labels: Iterable[str] | Mapping[str, str] | None = None,
    *,
    min_iou: float = 0.5,
) -> dict[str, Evaluation]:
    """`evaluate` for several classes in one pass. `mean_ap` sums the result up.

    Args:
        dataset: The annotated images.
        detections: Those of each image, in the same order.
        labels: The classes, by default all of the dataset's. A mapping gives the dataset's name
            for each.
        min_iou: The overlap that a true detection needs.

    Returns:
        Each label's evaluation.

    Raises:
        InputError: The dataset lacks a class, or has another number of images.
    """
    if labels is None:
        labels = (dataset if isinstance(dataset, Dataset) else Dataset(dataset)).labels
    if not isinstance(labels, Mapping):
        labels = {label: label for label in ([labels] if isinstance(labels, str) else labels)}
    if not 0 < min_iou <= 1:
        raise InputError(f"min_iou must be above 0 and at most 1, not {min_iou}")
    known = set()
    if isinstance(dataset, Dataset):
        labels = {ours: dataset.find_label(theirs) for ours, theirs in labels.items()}
        known = set(dataset.labels)
    # Copies, because the caller may fill the same arrays again for the next image.
    stream = ((each.xyxy.copy(), each.confidence.copy(), each.label.copy()) for each in detections)
    batches: list[Any] = [[([], [], [], [], np.empty((0, len(COCO_IOUS)), np.int8))] * len(labels)]
    for start in range(0, len(dataset), _BATCH):
        images = dataset[start : start + _BATCH]
        if len(found := list(islice(stream, _BATCH))) != len(images):
            raise InputError(f"the detections are not those of the dataset's {len(dataset)} images")
        batches.append(list(_match_batch(images, found, labels, known, min_iou)))
    if next(stream, None):
        raise InputError(f"more results than the dataset's {len(dataset)} images")
    ids = [(isinstance(image.id, str), image.id) for image in dataset]
    by_id = sorted(range(len(ids)), key=ids.__getitem__)
    id_rank = None if by_id == sorted(by_id) else np.argsort(by_id)
    results = {}
    for label, *own in zip(labels, *batches, strict=True):
        columns = map(np.concatenate, zip(*own, strict=True))
        results[label] = replace(Evaluation.of(*columns), id_rank=id_rank)
    return results


def mean_ap(evaluations: Mapping[str, Evaluation]) -> float:
    """The mean AP over exactly the classes that have objects, found or not.

    Args:
        evaluations: The result of `evaluate_labels`.

    Returns:
        The mean, or 0 if there are no objects at all.
    """
    return float(np.mean([each.ap for each in evaluations.values() if each.positives.any()] or 0))
