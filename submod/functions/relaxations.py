"""Families of linear functions that lie above a set function, chosen by multipliers."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from submod.functions._coverage import ProbabilisticState
from submod.functions._facility import FacilityState
from submod.inputs.matrix import Matrix
from submod.state import State, all_gains


@dataclass(frozen=True)
class Program:
    """A function as the best `offset + worth @ z` with `table @ z <= upper`, for z in [0, 1].

    The first entries of `z` say which items are picked.
    """

    offset: float
    worth: np.ndarray
    table: Any
    upper: np.ndarray


class Relaxation:
    """For the present multipliers, `f(A) <= constant + sum of scores over A` for every `A`."""

    linear: np.ndarray | float = 0.0

    def plus(self, values: np.ndarray | float) -> Self:
        """Turn this into the relaxation of the function plus a value for each item."""
        self.linear = self.linear + values
        return self

    def plane(self) -> tuple[float, np.ndarray]:
        """The constant and the scores."""
        raise NotImplementedError

    def descend(self, picks: np.ndarray, shares: np.ndarray, step: float) -> None:
        """Move the multipliers to lower the plane by about `step` at this fractional set."""
        raise NotImplementedError

    def restarted(self) -> Self | None:
        """A copy that has forgotten its direction, if going back to it helps a stalled descent."""
        return None

    def program(self) -> Program | None:
        """The function as a linear program, if it is one."""
        return None

    def _scores(self, state: State) -> np.ndarray:
        return all_gains(state) + self.linear


class Lagrangian(Relaxation):
    """Each element pays its `level` up front, and each item scores what it offers above that."""

    level: np.ndarray
    _direction: np.ndarray | float = 0.0

    def restarted(self) -> Self:
        again = copy.copy(self)
        again._direction = 0.0
        return again

    def _move(self, slope: np.ndarray, scale: np.ndarray, step: float, low: Any, high: Any) -> None:
        # Remembering the last direction damps the zigzag of plain subgradient steps.
        direction = self._direction = 0.3 * slope + 0.7 * self._direction
        blocked = np.where(direction > 0, self.level <= low, self.level >= high)
        direction = np.where(blocked, 0, direction)
        norm = float(scale @ direction**2)
        if norm > 0:
            self.level = np.clip(self.level - step / norm * direction, low, high)


class FacilityRelaxation(Lagrangian):
    """`max(votes) <= level + sum of (vote - level)+` for each element."""

    def __init__(
        self,
        matrix: Matrix,
        weights: np.ndarray | None,
        floor: np.ndarray,
        level: np.ndarray,
        offset: float,
    ) -> None:
        matrix.verify()
        self.matrix, self.weights, self.floor, self.level = matrix, weights, floor, level
        self.counts = np.ones(matrix.width) if weights is None else weights
        self.offset = offset

    def plane(self) -> tuple[float, np.ndarray]:
        state = FacilityState(
            self.matrix.rows(), self.level, self.weights, None, self.matrix.sketch
        )
        return self.offset + float(self.counts @ (self.level - self.floor)), self._scores(state)

    def descend(self, picks: np.ndarray, shares: np.ndarray, step: float) -> None:
        served = self.matrix.rows().column_sums(picks, shares, self.level)
        self._move(1 - served, self.counts, step, self.floor, np.inf)

    def program(self) -> Program:
        from scipy import sparse

        edges = self.matrix.edges().tocoo()
        worth = self.counts[edges.col] * np.maximum(edges.data - self.floor[edges.col], 0)
        (count, width), each, ones = edges.shape, np.arange(edges.nnz), np.ones(edges.nnz)
        needs_its_row = sparse.coo_array((-ones, (each, edges.row)), shape=(edges.nnz, count))
        one_an_element = sparse.coo_array((ones, (edges.col, each)), shape=(width, edges.nnz))
        identity = sparse.coo_array((ones, (each, each)), shape=(edges.nnz, edges.nnz))
        table = sparse.block_array([[needs_its_row, identity], [None, one_an_element]])
        upper = np.r_[np.zeros(edges.nnz), np.ones(width)]
        return Program(self.offset, np.r_[np.zeros(count) + self.linear, worth], table, upper)


class CoverRelaxation(Lagrangian):
    """`min(1, sum of shares) <= level + (1 - level) * sum of shares` for each element.

    `exact` says that the left side is the function itself, and not already above it.
    """

    def __init__(
        self, shares: Any, weights: np.ndarray, picks: Sequence[int], *, exact: bool = True
    ) -> None:
        self.shares, self.weights, self.exact = shares, weights, exact
        self.level = 0.5 * np.minimum(shares[list(picks)].sum(axis=0), 1)

    def plane(self) -> tuple[float, np.ndarray]:
        scores = self.shares @ (self.weights * (1 - self.level)) + self.linear
        return float(self.weights @ self.level), scores

    def descend(self, picks: np.ndarray, shares: np.ndarray, step: float) -> None:
        self._move(1 - shares @ self.shares[picks], self.weights, step, 0.0, 1.0)

    def program(self) -> Program | None:
        from scipy import sparse

        if not self.exact:
            return None
        count, width = self.shares.shape
        table = sparse.hstack([-self.shares.T, sparse.csr_array(sparse.identity(width))])
        worth = np.r_[np.zeros(count) + self.linear, self.weights]
        return Program(0.0, worth, table, np.zeros(width))


class TangentRelaxation(Relaxation):
    """A concave curve lies under its tangents. The point of contact follows Frank-Wolfe steps."""

    def __init__(
        self,
        matrix: Matrix,
        weights: np.ndarray,
        tangent: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
        picks: Sequence[int],
    ) -> None:
        self.matrix, self.weights, self.tangent = matrix, weights, tangent
        totals, counts = matrix.column_sums(picks), matrix.column_sums(count=True)
        # A root is vertical at 0, so a feature that no pick has starts at a share of its mean.
        mean = matrix.column_sums() / np.maximum(counts, 1)
        self.weights = np.where(counts > 0, weights, 0)
        self.point = np.where(totals > 0, totals, np.where(counts > 0, mean / 4, 1))
        self.steps = 0

    def plane(self) -> tuple[float, np.ndarray]:
        height, slope = self.tangent(self.point)
        state = ProbabilisticState(self.matrix.rows(), self.weights * slope)
        return float(self.weights @ (height - slope * self.point)), self._scores(state)

    def descend(self, picks: np.ndarray, shares: np.ndarray, step: float) -> None:
        self.steps += 1
        target = self.matrix.rows().column_sums(picks, shares)
        self.point = self.point + (target - self.point) / (self.steps + 10)


class PartRelaxation(Relaxation):
    """Another relaxation, of `size` items, with the `given` ones in and only `kept` open."""

    def __init__(
        self, inner: Relaxation, size: int, kept: np.ndarray, given: Sequence[int], shift: float
    ) -> None:
        self.inner, self.size, self.kept, self.shift = inner, size, kept, shift
        self.given = np.array(given, dtype=np.intp)

    def _around(self, inner: Relaxation) -> Self:
        return type(self)(inner, self.size, self.kept, self.given.tolist(), self.shift).plus(
            self.linear
        )

    def __copy__(self) -> Self:
        return self._around(copy.copy(self.inner))

    def restarted(self) -> Self | None:
        inner = self.inner.restarted()
        return None if inner is None else self._around(inner)

    def plane(self) -> tuple[float, np.ndarray]:
        constant, scores = self.inner.plane()
        return constant + scores[self.given].sum() + self.shift, scores[self.kept] + self.linear

    def descend(self, picks: np.ndarray, shares: np.ndarray, step: float) -> None:
        whole = np.ones(len(self.given))
        self.inner.descend(np.r_[self.given, self.kept[picks]], np.r_[whole, shares], step)

    def program(self) -> Program | None:
        if (inner := self.inner.program()) is None:
            return None
        table, columns = inner.table.tocsc(), np.r_[self.kept, self.size : len(inner.worth)]
        worth = inner.worth[columns]
        worth[: len(self.kept)] += self.linear
        offset = inner.offset + inner.worth[self.given].sum() + self.shift
        upper = inner.upper - table[:, self.given].sum(axis=1)
        return Program(offset, worth, table[:, columns], upper)
