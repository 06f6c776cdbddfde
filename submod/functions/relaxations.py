"""Families of linear functions that lie above a set function, chosen by multipliers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from submod.functions._coverage import ProbabilisticState
from submod.functions._facility import FacilityState
from submod.inputs.matrix import Matrix
from submod.state import all_gains


@dataclass(frozen=True)
class Program:
    """A function as the best `offset + worth @ z` with `table @ z <= upper`, for z in [0, 1].

    The first entries of `z` say which items are picked.
    """

    offset: float
    worth: np.ndarray
    table: Any
    upper: np.ndarray

    @classmethod
    def of_items(cls, offset: float, worth: np.ndarray) -> "Program":
        """A worth for each item, and no rows."""
        from scipy.sparse import csr_array

        return cls(offset, worth, csr_array((0, len(worth))), np.zeros(0))

    @classmethod
    def of_edges(cls, offset: float, edges: Any, worth: np.ndarray) -> "Program":
        """After the items come their COO `edges`, each as the share of its element that it has."""
        from scipy import sparse

        (count, width), each, ones = edges.shape, np.arange(edges.nnz), np.ones(edges.nnz)
        needs_its_item = sparse.coo_array((-ones, (each, edges.row)), shape=(edges.nnz, count))
        one_an_element = sparse.coo_array((ones, (edges.col, each)), shape=(width, edges.nnz))
        blocks = [[needs_its_item, sparse.eye_array(edges.nnz)], [None, one_an_element]]
        upper = np.r_[np.zeros(edges.nnz), np.ones(width)]
        return cls(offset, np.r_[np.zeros(count), worth], sparse.block_array(blocks), upper)

    def with_rows(self, table: Any, upper: Any) -> "Program":
        """The program with more rows, which may leave out the last variables."""
        from scipy.sparse import csr_array, vstack

        rows = csr_array(table, dtype=float, copy=True)
        rows.resize(rows.shape[0], len(self.worth))
        table = vstack([self.table, rows], "csr")
        return Program(self.offset, self.worth, table, np.r_[self.upper, upper])

    def part(self, size: int, kept: np.ndarray, given: Sequence[int] | np.ndarray) -> "Program":
        """The program of the `kept` ones of its `size` items, with the `given` ones picked."""
        table, given = self.table.tocsc(), np.asarray(given, dtype=np.intp)
        upper = self.upper - table[:, given].sum(axis=1)
        columns = np.r_[kept, size : len(self.worth)].astype(np.intp)
        table = table[:, columns].tocsr()
        # What only the other items could unlock goes, as its worth may dwarf all that is on offer.
        locks = (upper <= 0) & ((table < 0).sum(axis=1) == 0)
        live = (locks @ (table > 0) == 0) | (columns < size)
        table = table[:, live]
        binding = table.maximum(0).sum(axis=1) > upper
        offset = self.offset + self.worth[given].sum()
        return Program(offset, self.worth[columns[live]], table[binding], upper[binding])


class Relaxation:
    """For the present multipliers, `f(A) <= constant + sum of scores over A` for every `A`.

    One that is made of others lists them in `terms`, each with its factor.
    """

    terms: Sequence[tuple[float, "Relaxation"]] = ()

    def plane(self) -> tuple[float, np.ndarray]:
        """The constant and the scores."""
        raise NotImplementedError

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        """Choose how to lower the plane at this fractional set, and say by how much a unit does."""
        return sum(factor * term.aim(picks, shares) for factor, term in self.terms)

    def move(self, units: float) -> None:
        """Move the multipliers as aimed."""
        for _, term in self.terms:
            term.move(units)

    def program(self) -> Program | None:
        """The function as a linear program, if it is one."""
        return None


class FixedPlane(Relaxation):
    """One plane, without multipliers. `exact` says that it is the function itself."""

    def __init__(self, constant: float, scores: np.ndarray, *, exact: bool = False) -> None:
        self.constant, self.scores, self.exact = constant, scores, exact

    def plane(self) -> tuple[float, np.ndarray]:
        return self.constant, self.scores

    def program(self) -> Program | None:
        return Program.of_items(*self.plane()) if self.exact else None


class Lagrangian(Relaxation):
    """Each element pays its `level` up front, and each item scores what it offers above that.

    Levels stay from `floor` to `top`. Their usual `span` keeps the terms of a sum in step.
    """

    level: np.ndarray
    floor: np.ndarray | float = 0.0
    top = span = 1.0
    _direction: np.ndarray | float = 0.0

    def _aim(self, slope: np.ndarray, weights: np.ndarray) -> float:
        # Remembering the last direction damps the zigzag of plain subgradient steps.
        direction = self._direction = 0.3 * slope + 0.7 * self._direction
        blocked = np.where(direction > 0, self.level <= self.floor, self.level >= self.top)
        self._heading = np.where(blocked, 0, direction)
        return self.span * float(weights @ self._heading**2)

    def move(self, units: float) -> None:
        self.level = np.clip(self.level - units * self.span * self._heading, self.floor, self.top)


class FacilityRelaxation(Lagrangian):
    """`max(votes) <= level + sum of (vote - level)+` for each element."""

    floor: np.ndarray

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
        self.offset, self.top = offset, np.inf
        self.span = float((level - floor).max(initial=0)) or 1.0

    def plane(self) -> tuple[float, np.ndarray]:
        state = FacilityState(
            self.matrix.rows(), self.level, self.weights, None, self.matrix.sketch
        )
        paid = float(self.counts @ (self.level - self.floor))
        return self.offset + paid, all_gains(state)

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        served = self.matrix.rows().column_sums(picks, shares, self.level)
        return self._aim(1 - served, self.counts)

    def program(self) -> Program:
        edges = self.matrix.edges().tocoo()
        worth = self.counts[edges.col] * np.maximum(edges.data - self.floor[edges.col], 0)
        return Program.of_edges(self.offset, edges, worth)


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
        scores = self.shares @ (self.weights * (1 - self.level))
        return float(self.weights @ self.level), scores

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        return self._aim(1 - shares @ self.shares[picks], self.weights)

    def program(self) -> Program | None:
        from scipy import sparse

        if not self.exact:
            return None
        count, width = self.shares.shape
        table = sparse.hstack([-self.shares.T, sparse.csr_array(sparse.identity(width))])
        return Program(0.0, np.r_[np.zeros(count), self.weights], table, np.zeros(width))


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
        return float(self.weights @ (height - slope * self.point)), all_gains(state)

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        self.steps += 1
        target = self.matrix.rows().column_sums(picks, shares)
        # Greedy's own totals are a good start, so they count as ten steps.
        self.point = self.point + (target - self.point) / (self.steps + 10)
        return 0.0


class PartRelaxation(Relaxation):
    """Another relaxation, of `size` items, with the `given` ones in and only `kept` open."""

    def __init__(
        self, inner: Relaxation, size: int, kept: np.ndarray, given: Sequence[int], shift: float
    ) -> None:
        self.terms, self.size, self.kept, self.shift = [(1, inner)], size, kept, shift
        self.given = np.array(given, dtype=np.intp)

    def plane(self) -> tuple[float, np.ndarray]:
        constant, scores = self.terms[0][1].plane()
        return constant + scores[self.given].sum() + self.shift, scores[self.kept]

    def aim(self, picks: np.ndarray, shares: np.ndarray) -> float:
        whole = np.ones(len(self.given))
        return super().aim(np.r_[self.given, self.kept[picks]], np.r_[whole, shares])

    def program(self) -> Program | None:
        if (inner := self.terms[0][1].program()) is None:
            return None
        part = inner.part(self.size, self.kept, self.given)
        return Program(part.offset + self.shift, part.worth, part.table, part.upper)


class SumRelaxation(Relaxation):
    """Relaxations of the same `size` items, each times its factor."""

    def __init__(self, terms: list[tuple[float, Relaxation]], size: int) -> None:
        self.terms, self.size = terms, size

    def plane(self) -> tuple[float, np.ndarray]:
        self._planes = [term.plane() for _, term in self.terms]
        constant, scores = 0.0, np.zeros(self.size)
        for (factor, _), (own_constant, own_scores) in zip(self.terms, self._planes, strict=True):
            constant, scores = constant + factor * own_constant, scores + factor * own_scores
        return constant, scores

    def program(self) -> Program | None:
        if (joined := self.joined_programs()) is None:
            return None
        both, offsets, worths = joined
        factors = np.array([factor for factor, _ in self.terms])
        return Program(factors @ offsets, factors @ worths, both.table, both.upper)

    def joined_programs(self) -> tuple[Program, np.ndarray, Any] | None:
        """The rows of all terms over all their variables, and each term's offset and worths."""
        from scipy import sparse

        programs = []
        for _, term in self.terms:
            if (program := term.program()) is None:
                return None
            programs.append(program)

        def join(tables: list[Any]) -> Any:
            items = sparse.vstack([table[:, : self.size] for table in tables])
            own = sparse.block_diag([table[:, self.size :] for table in tables])
            return sparse.hstack([items, own], "csr")

        table = join([program.table.tocsc() for program in programs])
        worths = join([sparse.csr_array(program.worth[None]) for program in programs])
        upper = np.concatenate([program.upper for program in programs])
        rows = Program(0.0, np.zeros(table.shape[1]), table, upper)
        return rows, np.array([program.offset for program in programs]), worths
