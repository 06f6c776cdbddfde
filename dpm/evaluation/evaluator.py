"""Scoring detections over a dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints
from dpm.boxes.detections import Detections
from dpm.datasets import ANY_LABEL, AnnotatedImage, Dataset
from dpm.datasets.labels import same_label
from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.evaluation.matching import Objects, match_in_images

# Images are matched many at a time, for speed. After that only confidences and outcomes are kept.
_BATCH = 512


class Evaluator:
    """`evaluate`, one image at a time: `add` each image's detections in the dataset's order.

    `labels` maps each label to score to the dataset's name for it.
    """

    def __init__(
        self, dataset: Sequence[AnnotatedImage], labels: Mapping[str, str], min_iou: float = 0.5
    ) -> None:
        if not 0 < min_iou <= 1:
            raise InputError(f"min_iou must be above 0 and at most 1, not {min_iou}")
        self._dataset, self._min_iou = dataset, min_iou
        self._labels, self._known = dict(labels), set()
        if isinstance(dataset, Dataset):
            self._labels = {ours: dataset.find_label(theirs) for ours, theirs in labels.items()}
            self._known = set(dataset.labels)
        self._added = 0
        self._waiting: list[tuple[Floats, Floats, NDArray[Any]]] = []
        # The arguments of `Evaluation.of` for each batch, after an empty one.
        self._matched: dict[str, list[Any]] = {label: [([], [], [], [])] for label in labels}

    def add(self, found: Detections) -> None:
        """Take the next image's detections."""
        if self._added == len(self._dataset):
            raise InputError(f"more results than the dataset's {len(self._dataset)} images")
        # Copies, because the caller may fill the same arrays again for the next image.
        self._waiting.append((found.xyxy.copy(), found.confidence.copy(), found.label.copy()))
        self._added += 1
        if len(self._waiting) == _BATCH or self._added == len(self._dataset):
            self._match_waiting()

    def results(self) -> dict[str, Evaluation]:
        """Each label's evaluation, once every image has been added."""
        if self._added < len(self._dataset):
            raise InputError(f"results for {self._added} of {len(self._dataset)} images")
        return {
            label: Evaluation.of(*map(np.concatenate, zip(*batches, strict=True)))
            for label, batches in self._matched.items()
        }

    def _match_waiting(self) -> None:
        size = len(self._waiting)
        images = [self._dataset[index] for index in range(self._added - size, self._added)]
        boxes, confidences, labels = zip(*self._waiting, strict=True)
        self._waiting = []
        xyxy, confidence = np.concatenate(boxes), np.concatenate(confidences)
        found, annotated = _Labels(labels), _Labels([image.labels for image in images])
        all_objects = Objects.of(images)
        for ours, theirs in self._labels.items():
            rows = found.rows(self._stands_for(ours, theirs))
            rows = rows[np.lexsort((-confidence[rows], found.image[rows]))]
            objects = all_objects.subset(annotated.rows({theirs, ANY_LABEL}.__contains__))
            matches = match_in_images(xyxy[rows], found.image[rows], objects, self._min_iou)
            required = objects.image[~(objects.difficult | objects.crowd)]
            counts = (np.bincount(each, minlength=size) for each in (found.image[rows], required))
            self._matched[ours].append((confidence[rows], matches.outcome, *counts))

    def _stands_for(self, ours: str, theirs: str) -> Callable[[Any], bool]:
        def test(name: Any) -> bool:
            # A dataset may tell `a` from `A`, or `person` from `pedestrian`.
            is_another = name in self._known and name not in (ours, theirs)
            return name == "" or (not is_another and same_label(str(name), ours))

        return test


class _Labels:
    """The labels of several images' rows, end to end, and the image of each row."""

    def __init__(self, labels: Sequence[NDArray[Any]]) -> None:
        self.image = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        self._numbers: dict[Any, int] = defaultdict(count().__next__)
        names = chain.from_iterable(each.tolist() for each in labels)
        self._number_of_row = np.fromiter(map(self._numbers.__getitem__, names), np.intp)

    def rows(self, wanted: Callable[[Any], bool]) -> Ints:
        chosen = np.array(list(map(wanted, self._numbers)), bool)
        return np.flatnonzero(chosen[self._number_of_row])


def evaluate(
    dataset: Sequence[AnnotatedImage],
    detections: Iterable[Detections],
    label: str,
    *,
    truth_label: str | None = None,
    min_iou: float = 0.5,
) -> Evaluation:
    """Score the detections of `label`, given one `Detections` for each image of the dataset.

    `truth_label` is the dataset's name for the class, where it differs. Detections that have no
    label count as `label`.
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
    """`evaluate` for several labels in one pass; by default, for all of the dataset's.

    A mapping gives the dataset's name for each label.
    """
    if labels is None:
        labels = (dataset if isinstance(dataset, Dataset) else Dataset(dataset)).labels
    if not isinstance(labels, Mapping):
        labels = {label: label for label in ([labels] if isinstance(labels, str) else labels)}
    evaluator = Evaluator(dataset, labels, min_iou)
    for found in detections:
        evaluator.add(found)
    return evaluator.results()
