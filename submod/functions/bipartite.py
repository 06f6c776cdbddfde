"""What the functions of a candidates-by-elements matrix share."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from submod.functions.base import Function
from submod.functions.items import Items
from submod.inputs.graphs import (
    bipartite_graph,
    copy_node_data,
    edge_matrix,
    find_sides,
    node_values,
)
from submod.inputs.matrix import Matrix
from submod.inputs.values import as_number
from submod.state import State

# Finding an item's neighbours pays only while it visits less than this share of the matrix.
CROWDED = 1 / 8


class BipartiteItems(Items):
    """Candidates that cover elements. A subclass is made from a matrix of their edges."""

    default_self_weight: ClassVar[float] = 0.0
    # The options that take a number for each candidate, and for each element.
    candidate_options: ClassVar[tuple[str, ...]] = ()
    element_options: ClassVar[tuple[str, ...]] = ("weights",)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        candidates: Any = None,
        elements: Any = None,
        *,
        weight: str | None = "weight",
        self_weight: float | None = None,
        **options: Any,
    ) -> Self:
        """The function in which a node covers its neighbours (if directed, its successors).

        Args:
            graph: Any networkx graph. Results carry its node labels, and `costs` and `groups`
                may then name node attributes.
            candidates: The nodes that can be picked. By default those with `bipartite=0` if
                every node has that attribute, and otherwise all nodes.
            elements: The nodes to cover. By default the other side, if the candidates have one
                value of `bipartite` or every edge has exactly one end among them; else all nodes.
            weight: The edge attribute to read. An edge without it weighs 1.
            self_weight: The weight with which a candidate that is also an element, and has no
                loop, covers itself. By default 1 for the set covers and 0 for the others.
            **options: For the constructor. Those that take a number for each node, such as
                `weights`, may name a node attribute.
        """
        sides = find_sides(graph, candidates, elements)
        own = cls.default_self_weight if self_weight is None else self_weight
        edges = edge_matrix(graph, sides, weight, as_number(own, "self_weight"))
        for name in options.keys() & cls.element_options:
            options[name] = node_values(graph, sides.elements, options[name])
        for name in options.keys() & cls.candidate_options:
            options[name] = node_values(graph, sides.candidates, options[name])
        make: Any = cls
        function = make(edges, candidates=sides.candidates, elements=sides.elements, **options)
        function.node_data = copy_node_data(graph, sides.candidates)
        return function


class BipartiteFunction(BipartiteItems, Function):
    """A monotone submodular function in which candidates (rows) cover elements (columns).

    Every subclass takes `candidates` and `elements`, the labels of the rows and the columns.
    """

    monotone = True
    submodular = True
    reads_sketch: ClassVar[bool] = False

    def __init__(
        self, source: Any, name: str, weights: Any, candidates: Any, elements: Any
    ) -> None:
        self.matrix = Matrix(source, name, candidates, elements, sketched=self.reads_sketch)
        self.ground = self.matrix.candidates
        self.weights = None if weights is None else self.matrix.per_element(weights, "weights")
        self.unused_demand = self.matrix.sum_unused(weights=1 if weights is None else weights)

    def element_weights(self) -> np.ndarray:
        """A new array of the weights of the columns in use."""
        return np.ones(self.matrix.width) if self.weights is None else self.weights.copy()

    def start_removing(self) -> State:
        degrees = self.matrix.column_sums(count=True)
        if degrees @ degrees > CROWDED * self.size * self.matrix.data.size:
            return super().start_removing()
        return _Shrinking(self)

    @property
    def entries(self) -> int:
        return self.matrix.data.size

    def ceiling(self) -> float:
        return self.value(range(self.size)) if self.monotone else math.inf

    def satisfied(self, picks: Sequence[int]) -> np.ndarray:
        """For each column in use, whether these picks cover it."""
        return self.matrix.column_sums(picks, count=True) > 0

    def demand_met(self, picks: Sequence[int]) -> tuple[float, float]:
        weights = self.element_weights()
        return weights[self.satisfied(picks)].sum(), weights.sum() + self.unused_demand

    def missed(self, picks: Sequence[int]) -> tuple[int, Iterator[Hashable]]:
        matrix = self.matrix
        settled = self.satisfied(picks)
        if self.weights is not None:
            settled |= self.weights == 0
        if not (count := matrix.shape[1] - int(np.count_nonzero(settled))):
            return 0, iter(())
        if matrix.kept is None:
            return count, map(matrix.element, np.flatnonzero(~settled).tolist())
        skipped = set(matrix.kept[settled].tolist())
        return count, (label for at, label in enumerate(matrix.elements) if at not in skipped)

    def to_networkx(self) -> Any:
        """The bipartite graph: candidates have `bipartite=0`, and edges have a `weight`.

        If a label is on both sides, every element becomes `("element", label)`. Numbers given
        for each element, such as `weights`, become node attributes of the same name.
        """
        given = {name: getattr(self, name) for name in self.element_options}
        element_data = {name: values for name, values in given.items() if values is not None}
        return bipartite_graph(self.matrix, self.node_data or [{}] * self.size, element_data)


def full_width(matrix: Matrix, used: Any = None) -> Any:
    """A CSR array of the matrix's columns in use, by default its own, with the others put back."""
    used = matrix.to_scipy() if used is None else used
    if matrix.kept is None:
        return used
    return type(used)((used.data, matrix.kept[used.indices], used.indptr), shape=matrix.shape)


class _Shrinking(State):
    """Taking an item out loses what it adds to those left that share an element with it."""

    def __init__(self, function: BipartiteFunction) -> None:
        super().__init__(function.size)
        self.function, self.left = function, np.ones(function.size, dtype=bool)
        self.by_item = function.matrix.edges()
        self.by_element = self.by_item.tocsc()

    def gain(self, index: int) -> float:
        starts, members = self.by_element.indptr, self.by_element.indices
        first, end = self.by_item.indptr[index : index + 2]
        elements = self.by_item.indices[first:end]
        ends = starts[elements + 1]
        degrees = ends - starts[elements]
        near = np.zeros(self.size, dtype=bool)
        near[members[(ends - degrees.cumsum()).repeat(degrees) + np.arange(degrees.sum())]] = True
        near[index] = False
        return -self.function.state_of(np.flatnonzero(near & self.left).tolist()).gain(index)

    def add(self, index: int) -> None:
        self.left[index] = False
