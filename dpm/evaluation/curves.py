"""Precision against recall over a dataset, and the numbers that sum the curve up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.evaluation.matching import Outcome


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One label's detections over a dataset, most confident first, each with its outcome.

    The curve has a point for each detection that is not ignored. With no objects to find, recall
    and AP are 0.

    Attributes:
        confidence: Each detection's.
        outcome: Whether it is true (1), false (0) or ignored (-1).
        image: Its image's position in the dataset.
        rank: Its position among that image's detections.
        positives: The number of required objects in each image.
    """

    confidence: NDArray[np.float64]
    outcome: NDArray[np.int8]
    image: NDArray[np.intp]
    rank: NDArray[np.intp]
    positives: NDArray[np.intp]

    @classmethod
    def of(
        cls, confidence: ArrayLike, outcome: ArrayLike, counts: ArrayLike, positives: ArrayLike
    ) -> "Evaluation":
        """Rank matched detections, given image by image with `counts` in each. Ties keep order."""
        confidence, outcome = np.asarray(confidence, np.float64), np.asarray(outcome, np.int8)
        counts, positives = np.asarray(counts, np.intp), np.asarray(positives, np.intp)
        image = np.repeat(np.arange(len(counts)), counts)
        rank = np.arange(len(image)) - (counts.cumsum() - counts)[image]
        order = np.argsort(-confidence, kind="stable")
        return cls(confidence[order], outcome[order], image[order], rank[order], positives)

    def top(self, count: int) -> "Evaluation":
        """The evaluation of each image's `count` most confident detections."""
        return self._subset(self.rank < count)

    def where_present(self) -> "Evaluation":
        """The evaluation on the images that hold a required object, as in the thesis."""
        return self._subset(self.positives[self.image] > 0)

    @property
    def precision(self) -> NDArray[np.float64]:
        """The share of true detections down to each point of the curve."""
        return self._found / np.arange(1, len(self._found) + 1)

    @property
    def recall(self) -> NDArray[np.float64]:
        """The share of objects found down to each point of the curve."""
        return self._found / self._total

    @property
    def max_recall(self) -> float:
        """The share of objects that any detection finds."""
        return float(self.recall.max(initial=0))

    @property
    def ap(self) -> float:
        """All-point average precision, as in VOC from 2010: the area under the curve's envelope."""
        return self.weighted_ap(np.ones(len(self.positives)))

    @property
    def ap11(self) -> float:
        """Eleven-point average precision, as in VOC2007."""
        precision = self.precision
        # Whole numbers, because 0.1 * 3 exceeds a recall of 3 / 10.
        reached = (10 * self._found >= tenths * self._total for tenths in range(11))
        return float(np.mean([precision[each].max(initial=0) for each in reached]))

    @property
    def auc(self) -> float:
        """The area under the curve itself: the mean precision at which an object is found."""
        return float(self.precision[self._counted[1]].sum() / self._total)

    def weighted_ap(self, weights: NDArray) -> float:
        """All-point AP of the dataset in which image `i` occurs `weights[i]` times."""
        image, true = self._counted
        copies = weights[image[: true.max(initial=-1) + 1]]  # later points add no area
        found = copies[true]
        precision = found.cumsum() / np.maximum(copies.cumsum()[true], 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float((envelope * found).sum() / max(weights @ self.positives, 1))

    def __repr__(self) -> str:
        return f"<Evaluation ap={self.ap:.3f} max_recall={self.max_recall:.3f}>"

    @cached_property
    def _counted(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The image of each point of the curve, and the points whose detections are true."""
        counts = self.outcome != Outcome.IGNORED
        return self.image[counts], np.flatnonzero(self.outcome[counts] == Outcome.TRUE)

    @cached_property
    def _found(self) -> NDArray[np.intp]:
        image, true = self._counted
        return np.bincount(true, minlength=len(image)).cumsum()

    @property
    def _total(self) -> int:
        return max(int(self.positives.sum()), 1)

    def _subset(self, keep: NDArray[np.bool_]) -> "Evaluation":
        kept = self.confidence[keep], self.outcome[keep], self.image[keep], self.rank[keep]
        return Evaluation(*kept, self.positives)
