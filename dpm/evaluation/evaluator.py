"""Scoring one label's detections over a dataset."""

from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress

import numpy as np

from dpm.datasets import ANY_LABEL, AnnotatedImage, Dataset
from dpm.datasets.labels import same_label
from dpm.detections import Detections
from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.evaluation.matching import Outcome, match_boxes


class Evaluator:
    """`evaluate`, one image at a time: `add` each image's detections in the dataset's order."""

    def __init__(
        self,
        dataset: Sequence[AnnotatedImage],
        label: str,
        *,
        truth_label: str | None = None,
        min_iou: float = 0.5,
        max_detections: int | None = None,
    ) -> None:
        if not 0 < min_iou <= 1:
            raise InputError(f"min_iou must be above 0 and at most 1, not {min_iou}")
        self.label = label
        self.truth_label = truth_label or label
        others: set[str] = set()  # a dataset may tell `a` from `A`, or `person` from `pedestrian`
        if isinstance(dataset, Dataset):
            self.truth_label = dataset.find_label(self.truth_label)
            others = {*dataset.labels} - {label, self.truth_label}
        self._dataset = dataset
        self._min_iou = min_iou
        self._max_detections = max_detections
        self._is_ours = cache(
            lambda name: name == "" or (same_label(str(name), label) and name not in others)
        )
        self._confidences = array("d")
        self._outcomes = array("b")
        self._counts: list[int] = []
        self._positives: list[int] = []

    def add(self, found: Detections) -> None:
        """Match the next image's detections."""
        if len(self._positives) == len(self._dataset):
            raise InputError(f"more results than the dataset's {len(self._dataset)} images")
        image = self._dataset[len(self._positives)]
        # With many classes most images have nothing of this one, so that case does no array work.
        rows = list(compress(range(len(found)), map(self._is_ours, found.label.tolist())))
        rows = sorted(rows, key=found.confidence.item, reverse=True)[: self._max_detections]
        outcomes, positives = [Outcome.FALSE] * len(rows), 0
        if not {self.truth_label, ANY_LABEL}.isdisjoint(image.labels.tolist()):
            truth = image.only(self.truth_label)
            outcomes = match_boxes(found.xyxy[rows], truth, self._min_iou).outcome.tolist()
            positives = int(np.count_nonzero(truth.required))
        self._confidences.extend(map(found.confidence.item, rows))
        self._outcomes.extend(outcomes)
        self._counts.append(len(rows))
        self._positives.append(positives)

    def result(self) -> Evaluation:
        """The evaluation, once every image has been added."""
        if len(self._positives) < len(self._dataset):
            raise InputError(f"results for {len(self._positives)} of {len(self._dataset)} images")
        return Evaluation.of(self._confidences, self._outcomes, self._counts, self._positives)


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
    evaluator = Evaluator(dataset, label, truth_label=truth_label, min_iou=min_iou)
    for found in detections:
        evaluator.add(found)
    return evaluator.result()
