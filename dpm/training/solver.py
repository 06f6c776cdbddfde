"""The convex step: the best weights for the cached examples, with the positives' parts fixed."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from dpm.boxes import Floats, Ints
from dpm.features import CHANNELS
from dpm.training.cache import Cache, Mapper

SMOOTHING = 0.3
"""The hinge is rounded off over this much of the margin, which quasi-Newton steps need."""

USUAL_DEFORMATION = np.array([0.015, 0.0, 0.015, 0.0])
"""Where the regularizer draws a part's costs."""

NORM_POWER = 5
"""The pairs' squared norms are averaged to this power, a smooth substitute for their maximum. With
a plain sum the pair with most examples grows strongest, and then takes the others' examples."""

NEGATIVE_COST = 0.5
"""Relative to a positive's cost: a positive stands for its mirror image too."""

LEAST_QUADRATIC_COST = 0.002
_DEFORMATION_STIFFNESS = 30.0

# The flag for cells outside the image is ten times a HOG feature. Weighed like one, it swings
# from round to round with whichever side of the border the last negatives came from.
OUTSIDE_STIFFNESS = 30.0

# Squared displacements are far larger than HOG features, so their weights move in smaller units.
_DEFORMATION_UNIT = 0.07


class Solution(NamedTuple):
    """New weights, and the objective at the start and after each iteration."""

    weights: Floats
    objectives: list[float]


class HingeObjective:
    """Half the squared norm of the weights, plus `cost` times each example's rounded hinge loss."""

    def __init__(self, cache: Cache, rows: Ints, cost: float, mapper: Mapper = map) -> None:
        self.cache, self.mapper = cache, mapper
        self.rows, self.starts = cache.grouped(rows)
        self.counts = np.diff(self.starts, append=len(rows))
        self.sign = np.where(cache.positive[self.rows[self.starts]], 1.0, -1.0)
        self.cost = np.where(self.sign > 0, cost, cost * NEGATIVE_COST)
        shape = cache.shape
        self.centre, self.stiffness = shape.zeros(), shape.zeros() + 1
        shape.deformations(self.centre)[:] = USUAL_DEFORMATION
        shape.deformations(self.stiffness)[:] = _DEFORMATION_STIFFNESS
        self.stiffness[:, -1] = 0
        self.stiffness[:, CHANNELS - 1 : shape.width : CHANNELS] = OUTSIDE_STIFFNESS

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""
        scores = self.cache.scores(weights, self.rows, self.mapper)
        best = np.maximum.reduceat(scores, self.starts)
        ties = np.flatnonzero(scores == np.repeat(best, self.counts))
        winners = self.rows[ties[np.searchsorted(ties, self.starts)]]
        shortfall = 1 - self.sign * best
        slope = np.clip(shortfall / SMOOTHING, 0, 1)
        loss = self.cost @ (slope * (shortfall - slope * SMOOTHING / 2))
        hard = slope > 0
        factors = (-self.cost * self.sign * slope)[hard]
        pull = self.stiffness * (weights - self.centre)
        norms = (pull * (weights - self.centre)).sum(axis=1) / 2 + 1e-12
        largest = np.mean(norms**NORM_POWER) ** (1 / NORM_POWER)
        pull *= (norms[:, None] / largest) ** (NORM_POWER - 1)
        gradient = pull + self.cache.weighted_sum(winners[hard], factors, self.mapper)
        return float(loss + len(norms) * largest), gradient


def solve(
    cache: Cache,
    rows: Ints,
    start: Floats,
    cost: float,
    *,
    tolerance: float,
    threads: int,
    projection: Floats | None = None,
) -> Solution:
    """Minimize the objective on `rows` by L-BFGS-B, keeping every deformation cost convex.

    Given a `projection` of the channels, the filters stay in its range.
    """
    from scipy.optimize import Bounds, OptimizeResult, minimize
    from threadpoolctl import threadpool_limits

    shape = cache.shape
    unit, least = shape.zeros() + 1, shape.zeros() - np.inf
    shape.deformations(unit)[:] = _DEFORMATION_UNIT
    unit[:, CHANNELS - 1 : shape.width : CHANNELS] = OUTSIDE_STIFFNESS**-0.5
    shape.deformations(least)[..., ::2] = LEAST_QUADRATIC_COST

    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        objective = HingeObjective(cache, rows, cost, pool.map if threads > 1 else map)
        # Rows share a large mean. Measuring the bias from it removes the steepest direction.
        mean = cache.weighted_sum(rows, np.ones(len(rows)), objective.mapper)
        mean /= np.maximum(mean[:, -1:], 1)
        mean[:, -1] = 0

        def as_weights(point: Floats) -> Floats:
            weights = point.reshape(unit.shape) * unit
            weights[:, -1] -= (weights * mean).sum(axis=1)
            return weights

        def projected(rows: Floats) -> Floats:
            if projection is not None:
                cells = rows[:, : shape.width].reshape(-1, CHANNELS)
                rows[:, : shape.width] = (cells @ projection).reshape(len(rows), -1)
            return rows

        def evaluate(point: Floats) -> tuple[float, Floats]:
            value, gradient = objective(as_weights(point))
            if not objectives:
                objectives.append(value)
            return value, (projected(gradient - gradient[:, -1:] * mean) * unit).ravel()

        def record(intermediate_result: OptimizeResult) -> None:
            objectives.append(float(intermediate_result.fun))
            if len(objectives) > 5 and objectives[-6] - objectives[-1] < tolerance * objectives[-1]:
                raise StopIteration

        objectives: list[float] = []
        first = np.maximum(start, least)
        first[:, -1] += (first * mean).sum(axis=1)
        result = minimize(
            evaluate,
            (projected(first) / unit).ravel(),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds((least / unit).ravel(), np.inf),
            callback=record,
            options={"maxiter": 400, "maxcor": 8, "ftol": 0, "gtol": 1e-8},
        )
    return Solution(as_weights(result.x), objectives)
