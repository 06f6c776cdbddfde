"""The minimum-norm point of the base polytope, by Wolfe's algorithm (Fujishige, 1980; Wolfe, 1976).

The point's negative entries are a set of least value. It is kept as a weighted mean of a few
vertices, each of which holds the items' gains in some order, so it is a base at every step.
"""

from collections.abc import Iterator

import numpy as np

from submod.functions.base import Function
from submod.inputs.values import finite
from submod.minimizers.duality import Step

# Each step shortens the point, but for rounding. After this many in a row that do not, it is stuck.
STALLED_STEPS = 3


def min_norm_steps(function: Function) -> Iterator[Step]:
    """Ever shorter bases, until rounding allows no shorter one."""
    point, corral = np.zeros(function.size), None
    best, lowest = np.zeros(0, np.intp), 0.0
    shortest, stalled = np.inf, 0
    while stalled < STALLED_STEPS:
        # Edmonds's greedy algorithm gives the vertex that lies furthest against the point.
        order, vertex = np.argsort(point, kind="stable"), np.empty(function.size)
        vertex[order] = function.gains_along(order.tolist())
        finite(float(abs(vertex).sum()), "a gain")
        prefixes = np.r_[0, vertex[order].cumsum()]
        if prefixes.min() < lowest:
            best, lowest = order[: prefixes.argmin()], float(prefixes.min())

        if corral is None:
            corral = Corral(vertex)
        else:
            corral.add(vertex)
        point = corral.weights @ corral.vertices
        yield Step(best, lowest, point, float(corral.weights @ abs(corral.vertices).sum(axis=1)))
        length = float(np.linalg.norm(point / corral.unit))
        shortest, stalled = (length, 0) if length < shortest else (shortest, stalled + 1)


class Corral:
    """Affinely independent vertices, and the `weights` of the shortest point between them.

    `q` and `r` factor the matrix whose columns are the vertices, each with a 1 on top.
    """

    def __init__(self, vertex: np.ndarray) -> None:
        self.vertices, self.weights = vertex[None], np.ones(1)
        self.unit = abs(vertex).max(initial=0) or 1.0
        self.q, self.r = np.linalg.qr(np.r_[1, vertex / self.unit][:, None])

    def add(self, vertex: np.ndarray) -> None:
        """Take in a vertex, unless it lies in the others' plane, and drop those not needed."""
        from scipy.linalg import qr_insert, solve_triangular

        if len(self.weights) > len(vertex):
            return
        column = np.r_[1, vertex / self.unit]
        try:
            q, r = qr_insert(self.q, self.r, column, len(self.weights), "col")
        except np.linalg.LinAlgError:
            return
        if not abs(r[-1, -1]) > np.finfo(float).eps * np.linalg.norm(column):
            return  # SciPy lets an exact copy through.
        self.q, self.r = q, r
        self.vertices, self.weights = np.r_[self.vertices, [vertex]], np.r_[self.weights, 0]
        while True:
            # The shortest point of the vertices' plane, which may lie outside their hull.
            target = solve_triangular(self.r, self.q[0])
            target /= target.sum()
            if (target >= 0).all():
                self.weights = target
                return
            # Go towards it until a weight reaches 0.
            falling = np.flatnonzero(target < 0)
            reach = self.weights[falling] / (self.weights - target)[falling]
            self.weights = (self.weights + reach.min() * (target - self.weights)).clip(min=0)
            self._drop(int(falling[reach.argmin()]))

    def _drop(self, at: int) -> None:
        from scipy.linalg import qr_delete

        q, r = qr_delete(self.q, self.r, at, which="col")
        self.q, self.r = q[:, : r.shape[1]], r[: r.shape[1]]  # A square q keeps all its columns.
        self.vertices, self.weights = np.delete(self.vertices, at, 0), np.delete(self.weights, at)
