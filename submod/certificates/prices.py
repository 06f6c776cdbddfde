"""The Lagrangian dual of set cover: a price for each element."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from submod.inputs.matrix import Matrix

STALLED_STEPS = 12


def price_elements(
    sets: Any, needs: np.ndarray, costs: np.ndarray, best_cost: Callable[[], float], steps: int
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield ever better prices, each with the lower bound on a full cover's cost that it proves.

    Args:
        sets: A sparse 0/1 matrix with a set in each row and no empty column.
        needs: How many sets each element needs.
        costs: The cost of each set.
        best_cost: Gives the cost of the best cover known so far, which sets the length of a step.
        steps: How many subgradient steps to take at most.
    """
    matrix, sizes = Matrix(sets, "sets"), np.diff(sets.indptr)
    prices = np.full(sets.shape[1], np.inf)
    np.minimum.at(prices, sets.indices, np.repeat(costs / np.maximum(sizes, 1), sizes))
    best, pace, stalled, direction = -np.inf, 0.5, 0, np.zeros(len(prices))
    best_prices = prices
    for _ in range(steps + 1):
        reduced = costs - sets @ prices
        taken = np.flatnonzero(reduced < 0)
        bound = float(prices @ needs + reduced[taken].sum())
        yield bound, prices
        if bound > best:
            best, best_prices, stalled = bound, prices, 0
        elif (stalled := stalled + 1) == STALLED_STEPS:
            prices, pace, stalled = best_prices, pace / 2, 0
            direction[:] = 0
            continue
        shortfall = needs - matrix.column_sums(taken)
        direction = 0.3 * shortfall + 0.7 * direction
        free = np.where((prices > 0) | (direction > 0), direction, 0)
        gap, norm = best_cost() - best, float(free @ free)
        if gap <= 1e-9 * abs(best) or norm == 0:
            return
        prices = np.maximum(prices + pace * gap / norm * free, 0)
