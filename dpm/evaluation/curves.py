"""Precision against recall over a dataset, the numbers that sum it up, and their intervals."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.errors import InputError

_COCO_RECALLS = np.linspace(0, 1, 101)
_COCO_DETECTIONS = 100


class Outcome(IntEnum):
    """What a detection counts as."""

    IGNORED = -1
    FALSE = 0
    TRUE = 1


class OperatingPoint(NamedTuple):
    """How good the detections are that reach a confidence.

    Attributes:
        threshold: That confidence.
        precision: The share of them that are true; 0 if there are none.
        recall: The share of the objects that they find.
        f1: The harmonic mean of the two.
        count_error: By how much their number misses that of the objects, on average in an image.
    """

    threshold: float
    precision: float
    recall: float
    f1: float
    count_error: float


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
        coco_outcome: Each detection's outcome by COCO's rule, at each of its ten overlaps.
        only_present: Whether the images without objects are left out.
        id_rank: Each image's place in the order of the ids, by which COCO's rule breaks ties.
    """

    confidence: NDArray[np.float64]
    outcome: NDArray[np.int8]
    image: NDArray[np.intp]
    rank: NDArray[np.intp]
    positives: NDArray[np.intp]
    coco_outcome: NDArray[np.int8] | None = None
    only_present: bool = False
    id_rank: NDArray[np.intp] | None = None

    @classmethod
    def of(
        cls,
        confidence: ArrayLike,
        outcome: ArrayLike,
        counts: ArrayLike,
        positives: ArrayLike,
        coco_outcome: NDArray[np.int8] | None = None,
    ) -> "Evaluation":
        """Rank matched detections, given image by image with `counts` in each. Ties keep order."""
        confidence, outcome = np.asarray(confidence, np.float64), np.asarray(outcome, np.int8)
        counts, positives = np.asarray(counts, np.intp), np.asarray(positives, np.intp)
        image = np.repeat(np.arange(len(counts)), counts)
        rank = np.arange(len(image)) - (counts.cumsum() - counts)[image]
        order = np.argsort(-confidence, kind="stable")
        return cls(confidence, outcome, image, rank, positives, coco_outcome)._subset(order)

    def top(self, count: int) -> "Evaluation":
        """The evaluation of each image's `count` most confident detections."""
        return self._subset(self.rank < count)

    def where_present(self) -> "Evaluation":
        """The evaluation on the images that hold a required object, as in the thesis."""
        return replace(self._subset(self.positives[self.image] > 0), only_present=True)

    def at(self, threshold: float) -> OperatingPoint:
        """The figures of the detections whose confidence is at least `threshold`."""
        kept = (self.confidence >= threshold) & (self.outcome != Outcome.IGNORED)
        count, true = int(kept.sum()), int((self.outcome[kept] == Outcome.TRUE).sum())
        counts = np.bincount(self.image[kept], minlength=len(self.positives))
        images = np.count_nonzero(self.positives) if self.only_present else len(counts)
        error = float(np.abs(counts - self.positives).sum() / max(images, 1))
        f1 = 2 * true / (count + self._total)
        return OperatingPoint(threshold, true / max(count, 1), true / self._total, f1, error)

    def best_f1(self) -> OperatingPoint:
        """The figures at the threshold with the best F1; the highest such threshold."""
        confidence = self.confidence[self.outcome != Outcome.IGNORED]
        f1 = self._found / (np.arange(1, len(confidence) + 1) + self._total)
        f1[:-1][confidence[:-1] == confidence[1:]] = -1  # no threshold parts equal confidences
        return self.at(float(confidence[f1.argmax()]) if len(f1) else np.inf)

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
    def coco_ap(self) -> float:
        """COCO's AP, as pycocotools has it: the mean over overlaps of 0.5 to 0.95 and 101 recalls.

        Each image's 100 most confident detections count.
        """
        if self.coco_outcome is None:
            raise InputError("this evaluation was not matched by COCO's rule; use dpm.evaluate")
        rows, means = np.flatnonzero(self.rank < _COCO_DETECTIONS), []
        if self.id_rank is not None:
            rows = rows[np.lexsort((self.id_rank[self.image[rows]], -self.confidence[rows]))]
        for outcome in self.coco_outcome[rows].T:
            points = np.flatnonzero(outcome[outcome != Outcome.IGNORED]) + 1
            found = np.arange(1, len(points) + 1)
            envelope = np.maximum.accumulate(np.append(found / points, 0)[::-1])[::-1]
            means.append(envelope[np.searchsorted(found / self._total, _COCO_RECALLS)].mean())
        return float(np.mean(means))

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

    def _subset(self, keep: NDArray) -> "Evaluation":
        rows = np.flatnonzero(keep) if keep.dtype == bool else keep
        kept = self.confidence[rows], self.outcome[rows], self.image[rows], self.rank[rows]
        coco = None if self.coco_outcome is None else self.coco_outcome.take(rows, axis=0)
        return Evaluation(*kept, self.positives, coco, self.only_present, self.id_rank)


class Interval(NamedTuple):
    """An estimate and the ends of its confidence interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


def bootstrap_ap(
    evaluation: Evaluation,
    baseline: Evaluation | None = None,
    *,
    level: float = 0.95,
    samples: int = 1000,
    seed: int = 0,
) -> Interval:
    """A percentile interval for all-point AP, or for its lead over another detector's.

    Args:
        evaluation: The detector's.
        baseline: Another's, on the same dataset. Both then get the same draws.
        level: The interval's confidence.
        samples: How often the images are drawn, with replacement.
        seed: The same seed gives the same interval.

    Returns:
        The `estimate`, and the interval's `low` and `high` ends.

    Raises:
        InputError: The two evaluations are not of the same objects.
    """
    if baseline is not None and not np.array_equal(evaluation.positives, baseline.positives):
        raise InputError("the two evaluations are not of the same images and objects")
    if not 0 < level < 1 or samples < 1:
        raise InputError("level must lie between 0 and 1, and samples must be at least 1")

    def statistic(weights: np.ndarray) -> float:
        return evaluation.weighted_ap(weights) - (baseline.weighted_ap(weights) if baseline else 0)

    count = len(evaluation.positives)
    random = np.random.default_rng(seed)
    draws = [
        statistic(np.bincount(random.integers(count, size=count), minlength=count))
        for _ in range(samples)
    ]
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return Interval(statistic(np.ones(count)), float(low), float(high))
