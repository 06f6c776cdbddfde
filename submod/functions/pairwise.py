"""Functions of a square matrix that relates the items to each other."""

import math
import sys
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from submod.errors import InputError
from submod.functions._pairwise import SINGULAR, CutState, LogDeterminantState
from submod.functions.base import Cut, Function
from submod.functions.relaxations import CoverRelaxation, FixedPlane, Relaxation, SumRelaxation
from submod.inputs.graphs import add_edges, copy_node_data, edge_matrix, find_sides
from submod.inputs.matrix import Matrix, read_square
from submod.inputs.values import as_number, frame_labels
from submod.state import State

# Eigenvalues take 0.1 s at this size. A larger kernel is checked only along the rows visited.
FULLY_CHECKED_UP_TO = 1000
# The error of a kernel that was computed in float32, as a share of its largest diagonal entry.
KERNEL_ROUNDING = 1e-5
# A tile this wide and its mirror image stay in the cache together.
SYMMETRY_TILE = 256
# The relaxation of a cut has a multiplier for each edge. Above this many it is too slow.
RELAXED_UP_TO = 5_000_000


class PairwiseFunction(Function):
    """A submodular function of a matrix with a row and a column for each item."""

    submodular = True

    def __init__(self, source: Any, name: str, candidates: Any, *, signed: bool = False) -> None:
        elements = None
        if frame_labels(source)[0] is not None:
            source, candidates, elements = read_square(source, name, candidates)
        self.matrix = matrix = Matrix(source, name, candidates, elements, signed=signed)
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"{name} must be square, not of shape {matrix.shape}")
        self.ground = matrix.candidates
        self.diagonal = self._table().diagonal().astype(np.float64)

    @property
    def entries(self) -> int:
        return self.matrix.data.size

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        self.matrix.verify()  # A bound rests on every row.
        return None

    def _table(self) -> Any:
        return self.matrix.data if self.matrix.indptr is None else self.matrix.to_scipy()

    @classmethod
    def from_networkx(cls, graph: Any, *, weight: str | None = "weight", **options: Any) -> Self:
        """The function of a graph's adjacency matrix. Results carry its node labels.

        Args:
            graph: Any networkx graph.
            weight: The edge attribute to read. An edge without it weighs 1.
            **options: For the constructor.
        """
        sides = find_sides(graph, graph, graph)
        function = cls(edge_matrix(graph, sides, weight), candidates=sides.candidates, **options)
        function.node_data = copy_node_data(graph, sides.candidates)
        return function

    def to_networkx(self) -> Any:
        """The matrix as a weighted graph, which is directed unless the matrix is symmetric."""
        import networkx as nx

        edges = self.matrix.to_scipy()
        graph = nx.DiGraph() if (edges != edges.T).nnz else nx.Graph()
        graph.add_nodes_from(zip(self.ground, self.node_data or [{}] * self.size, strict=True))
        add_edges(graph, self.matrix, self.ground, self.ground)
        return graph


class GraphCut(PairwiseFunction):
    """The weight of the edges that leave the picks, less `penalty` times those among them.

    With the default penalty of 1 this is the cut, directed if `W` is not symmetric. On a
    symmetric `W` it is monotone for a penalty of at most 1/2.

    Args:
        W: The weight of the edge from each row to each column. A data frame's columns are matched
            to its rows by label.
        penalty: The factor on the edges among the picks.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...

    Raises:
        InputError: If an entry is negative or not finite. The message names its place.

    Example:
        >>> GraphCut([[0, 2, 1], [2, 0, 0], [1, 0, 0]])([0, 2])
        2.0
    """

    submodular_information = True

    def __init__(self, W: Any, penalty: float = 1.0, *, candidates: Any = None) -> None:
        super().__init__(W, "W", candidates)
        self.penalty = as_number(penalty, "penalty", high=1e100)
        sums = self.matrix.sums
        self._last_gains = sums - self.penalty * (sums + self.matrix.column_sums() - self.diagonal)
        self.monotone = bool((self._last_gains >= -1e-12 * sums).all())

    @property
    def nonnegative(self) -> bool:
        return self.penalty <= 1

    def start(self) -> State:
        alone = self.matrix.sums - self.penalty * self.diagonal
        return CutState(self.matrix.rows(), alone, self.penalty)

    def start_removing(self) -> State:
        return CutState(self.matrix.rows(), -self._last_gains, self.penalty)

    def as_cut(self) -> Cut:
        return Cut((1 - self.penalty) * self.matrix.sums, self.penalty * self.matrix.edges())

    def ceiling(self) -> float:
        # Each edge pays a toll up front, and each of its ends that is picked pays it back.
        ends = self.matrix.sums + self.matrix.column_sums() - 2 * self.diagonal
        toll = min(self.penalty, 0.5)
        scores = self.matrix.sums - self.penalty * self.diagonal - toll * ends
        return float(toll * ends.sum() / 2 + scores.clip(min=0).sum())

    def relaxation(self, picks: Sequence[int]) -> Relaxation | None:
        """Each item adds its last gain, and covers its edges at `penalty` times their weight."""
        from scipy import sparse

        if self.entries > RELAXED_UP_TO:
            return super().relaxation(picks)
        edges = self.matrix.edges()
        pairs = sparse.triu(edges + edges.T, 1, "coo")
        ends = np.r_[pairs.row, pairs.col], np.tile(np.arange(pairs.nnz), 2)
        touches = sparse.csr_array((np.ones(2 * pairs.nnz), ends), (self.size, pairs.nnz))
        covered = CoverRelaxation(touches, self.penalty * pairs.data, picks)
        last = FixedPlane(0.0, self._last_gains, exact=True)
        return SumRelaxation([(1, covered), (1, last)], self.size)


class LogDeterminant(PairwiseFunction):
    """`f(A) = log det(ridge * I + K[A, A])`, for a positive semidefinite kernel `K`.

    Args:
        K: The kernel, which may be singular unless `ridge` is 0.
        ridge: 0 or more. The function is monotone for a ridge of 1 or more. Below that a pick can
            lower the value, so `maximize` may pick nothing: ask for `Exactly(k)`, or use `rerank`.
        candidates: The labels of the rows. By default a data frame's index, or 0, 1, ...

    Raises:
        InputError: If `K` is not symmetric and positive semidefinite, or without a ridge definite.

    Example:
        >>> round(LogDeterminant([[1, 1], [1, 1]])([0, 1]), 4)  # log 3
        1.0986
    """

    def __init__(self, K: Any, ridge: float = 1.0, *, candidates: Any = None) -> None:
        super().__init__(K, "K", candidates, signed=True)
        self.ridge = as_number(ridge, "ridge", high=sys.float_info.max)
        self.monotone = True if self.ridge >= 1 else None
        if self.size:
            self._check_kernel(KERNEL_ROUNDING * np.abs(self.diagonal).max())
        if self.ridge == 0 and 0 < self.size <= FULLY_CHECKED_UP_TO:
            self._check_definite()

    def _check_kernel(self, rounding: float) -> None:
        table, dense = self._table(), self.matrix.indptr is None
        if not (_is_dense_symmetric if dense else _is_sparse_symmetric)(table, rounding):
            raise InputError("K must be symmetric")
        lowest = self.diagonal.min()
        if self.size <= FULLY_CHECKED_UP_TO:
            lowest = np.linalg.eigvalsh((table if dense else table.toarray()).astype(float))[0]
        if lowest < -rounding * math.sqrt(self.size):
            raise InputError(
                f"K must be positive semidefinite, but has an eigenvalue of {lowest:g} or less"
            )

    def _check_definite(self) -> None:
        # As correlations, so that the units of the items do not matter.
        scales = np.sqrt(np.where(self.diagonal > 0, self.diagonal, np.inf))
        correlations = self.matrix.to_scipy().toarray() / np.outer(scales, scales)
        if np.linalg.eigvalsh(correlations)[0] <= SINGULAR:
            raise InputError("K is singular, so it needs a ridge above 0")

    def start(self) -> State:
        return LogDeterminantState(self.matrix.rows(), np.maximum(self.diagonal, 0), self.ridge)


def _is_dense_symmetric(table: np.ndarray, rounding: float) -> bool:
    tiles = [slice(start, start + SYMMETRY_TILE) for start in range(0, len(table), SYMMETRY_TILE)]
    return all(
        abs(table[rows, columns] - table[columns, rows].T).max() <= rounding
        for rows, columns in combinations_with_replacement(tiles, 2)
    )


def _is_sparse_symmetric(table: Any, rounding: float) -> bool:
    # Transposing misses the cache with every entry, so a random vector tries both sides first.
    probe = 1 + np.random.default_rng(0).random(table.shape[0])
    if abs(table @ probe - probe @ table).max() <= 1e-6 * rounding:
        return True
    return bool(abs(table - table.T).max() <= rounding)
