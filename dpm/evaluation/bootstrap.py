"""How much of an AP, or of a difference between two, is luck in the choice of images."""

from typing import NamedTuple

import numpy as np

from dpm.errors import InputError
from dpm.evaluation.curves import Evaluation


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
