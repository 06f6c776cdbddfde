"""Scoring one label's detections over a dataset."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from dpm.datasets import AnnotatedImage, Dataset
from dpm.datasets.labels import same_label
from dpm.detections import Detections
from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation
from dpm.evaluation.matching import match_boxes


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
        if isinstance(dataset, Dataset):
            self.truth_label = dataset.find_label(self.truth_label)
        self._dataset = dataset
        self._min_iou = min_iou
        self._max_detections = max_detections
        self._confidences: list[NDArray[np.float64]] = []
        self._outcomes: list[NDArray[np.int8]] = []
        self._positives: list[int] = []

    def add(self, found: Detections) -> None:
        """Match the next image's detections."""
        if len(self._positives) == len(self._dataset):
            raise InputError(f"more results than the dataset's {len(self._dataset)} images")
        truth = self._dataset[len(self._positives)].only(self.truth_label)
        names = set(found.label.tolist())
        ours = [name for name in names if name == "" or same_label(str(name), self.label)]
        order = np.argsort(-found.confidence, kind="stable")
        order = order[np.isin(found.label[order], ours)][: self._max_detections]
        self._confidences.append(found.confidence[order])
        self._outcomes.append(match_boxes(found.xyxy[order], truth, self._min_iou).outcome)
        self._positives.append(int(truth.required.sum()))

    def result(self) -> Evaluation:
        """The evaluation, once every image has been added."""
        if len(self._positives) < len(self._dataset):
            raise InputError(f"results for {len(self._positives)} of {len(self._dataset)} images")
        return Evaluation.of(self._confidences, self._outcomes, np.array(self._positives, np.intp))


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
