"""networkx graphs to matrices and back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs._labels import all_values, attributes, copies, neighbours, positions, values_at
from submod.inputs.grouping import to_csr
from submod.inputs.matrix import CSR, Matrix
from submod.inputs.values import Distinct, as_labels


@dataclass(frozen=True)
class Sides:
    """The nodes of a graph that can be picked, and the nodes that they cover."""

    candidates: Sequence[Hashable]
    elements: Sequence[Hashable]


def find_sides(graph: Any, candidates: Any, elements: Any) -> Sides:
    """Check the two sides, and fill in those not given as `from_networkx` describes."""
    if not hasattr(graph, "adjacency"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    nodes = Distinct(graph)
    marks = side_marks(graph)
    if candidates is not None:
        candidates = nodes if candidates is graph else _nodes(graph, candidates, "candidates")
    else:
        candidates = Distinct(node for node, mark in marks.items() if mark == 0) if marks else nodes
    if elements is graph:
        return Sides(candidates, nodes)
    if elements is not None:
        return Sides(candidates, _nodes(graph, elements, "elements"))
    if len(candidates) == len(nodes):
        return Sides(candidates, nodes)
    chosen = set(candidates)
    taken = {marks[node] for node in chosen if marks}
    if other_side := Distinct(node for node, mark in marks.items() if mark not in taken):
        return Sides(candidates, other_side)
    one_side = all(
        chosen.isdisjoint(near) if node in chosen else chosen.issuperset(near)
        for node, near in graph.adjacency()
    )
    others = Distinct(node for node in nodes if node not in chosen) if one_side else nodes
    return Sides(candidates, others)


def side_marks(graph: Any) -> dict[Hashable, int]:
    """Each node's attribute `bipartite` if all of them have one of 0 or 1, and otherwise none."""
    marks = graph.nodes(data="bipartite")
    return dict(marks) if all(mark in (0, 1) for _, mark in marks) else {}


def _nodes(graph: Any, nodes: Any, name: str) -> Sequence[Hashable]:
    labels = as_labels(nodes, name)
    for node in labels:
        if node not in graph:
            raise InputError(f"{name} holds {node!r}, which is not a node of the graph")
    return Distinct(filter(nodes.__contains__, graph)) if isinstance(nodes, set) else labels


class Edges:
    """The edges that leave some nodes, in the graph's order. Parallel edges are kept apart.

    Attributes:
        sources: Where each edge starts, as a position among `nodes`.
        targets: Where it ends, as a position among `ends`, or -1 if at none of them.
    """

    def __init__(self, graph: Any, nodes: Sequence[Hashable], ends: Sequence[Hashable]) -> None:
        self._rows = values_at(graph.adjacency(), nodes)
        self.sources, self.targets = neighbours(self._rows, ends)
        if graph.is_multigraph():
            self._rows = all_values(self._rows)
            counts = list(map(len, self._rows))
            self.sources, self.targets = self.sources.repeat(counts), self.targets.repeat(counts)

    def numbers(self, attribute: str, default: float) -> np.ndarray:
        """One attribute of each edge. Graphs that were read from files often hold it as text."""
        try:
            return np.fromiter(attributes(all_values(self._rows), attribute, default), float)
        except (TypeError, ValueError, OverflowError) as error:
            problem = f"the edge attribute {attribute!r} must be one number: {error}"
            raise InputError(problem) from None


def edge_matrix(graph: Any, sides: Sides, weight: str | None, self_weight: float = 0.0) -> CSR:
    """The weights of the edges that lead from candidates to elements. Parallel edges add up."""
    edges = Edges(graph, sides.candidates, sides.elements)
    rows, columns = edges.sources, edges.targets
    if graph.is_directed() and not len(rows) and any(graph.pred[n] for n in sides.candidates):
        raise InputError("edges lead to the candidates and none from them; pass graph.reverse()")
    unusual = weight not in (None, "weight")
    if unusual and len(rows) and all(weight not in data for *_, data in graph.edges(data=True)):
        raise InputError(f"no edge has the attribute {weight!r}")
    values = None
    if weight is not None:
        values = edges.numbers(weight, 1)
    elif graph.is_multigraph() or self_weight not in (0, 1):
        values = np.ones(len(rows))
    if self_weight:
        own = positions(sides.candidates, sides.elements)
        if values is not None:
            own[rows[columns == own.take(rows)]] = -1  # a loop keeps its own weight
            values = np.concatenate([values, np.full(len(own), self_weight)])
        rows = np.concatenate([rows, np.arange(len(own), dtype=rows.dtype)])
        columns = np.concatenate([columns, own])
    shape = (len(sides.candidates), len(sides.elements))
    return to_csr(rows, columns, values, shape, add=values is not None)


def copy_node_data(graph: Any, nodes: Sequence[Hashable]) -> list[dict[str, Any]]:
    """The attributes of each node as they are now."""
    return copies(values_at(graph.nodes(data=True), nodes))


def node_values(graph: Any, nodes: Sequence[Hashable], value: Any) -> Any:
    """The nodes' values of the attribute that a string names. Anything else is returned as is."""
    if not isinstance(value, str):
        return value
    return attribute_values(values_at(graph.nodes(data=True), nodes), nodes, value)


def attribute_values(
    data: Sequence[dict[str, Any]], nodes: Sequence[Hashable], attribute: str
) -> list[Any]:
    """One attribute from the data of each node."""
    for node, each in zip(nodes, data, strict=True):
        if attribute not in each:
            raise InputError(f"node {node!r} has no attribute {attribute!r}")
    return [each[attribute] for each in data]


def bipartite_graph(
    matrix: Matrix,
    candidate_data: Sequence[dict[str, Any]],
    element_data: dict[str, np.ndarray],
) -> Any:
    """The matrix as a graph whose candidates have `bipartite=0` and elements `bipartite=1`."""
    import networkx as nx

    candidates = matrix.candidates
    elements = [matrix.element(column) for column in range(matrix.width)]
    if not set(candidates).isdisjoint(elements):
        elements = [("element", label) for label in elements]
    graph = nx.Graph()
    graph.add_nodes_from(
        (node, data | {"bipartite": 0})
        for node, data in zip(candidates, candidate_data, strict=True)
    )
    graph.add_nodes_from(elements, bipartite=1)
    for name, values in element_data.items():
        nx.set_node_attributes(graph, dict(zip(elements, values.tolist(), strict=True)), name)
    add_edges(graph, matrix, candidates, elements)
    return graph


def add_edges(
    graph: Any, matrix: Matrix, sources: Sequence[Hashable], targets: Sequence[Hashable]
) -> None:
    """Give the graph an edge with a `weight` for each non-zero of the matrix."""
    edges = matrix.to_scipy().tocoo()
    triples = zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True)
    graph.add_weighted_edges_from((sources[i], targets[j], w) for i, j, w in triples if w)
