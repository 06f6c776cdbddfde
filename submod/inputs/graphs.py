"""networkx graphs to matrices and back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs._labels import positions
from submod.inputs.matrix import CSR, Matrix
from submod.inputs.values import as_floats, as_labels


@dataclass(frozen=True)
class Sides:
    """The nodes of a graph that can be picked, and the nodes that they cover."""

    candidates: Sequence[Hashable]
    elements: Sequence[Hashable]


def find_sides(graph: Any, candidates: Any, elements: Any) -> Sides:
    """Check the two sides, and fill in those not given as ``from_networkx`` describes."""
    if not hasattr(graph, "adjacency"):
        raise InputError(f"expected a networkx graph, not {type(graph).__name__}")
    marks = dict(graph.nodes(data="bipartite"))
    marked = all(mark in (0, 1) for mark in marks.values())
    if candidates is None:
        candidates = tuple(node for node, mark in marks.items() if not marked or mark == 0)
    else:
        candidates = _nodes(graph, candidates, "candidates")
    if elements is not None:
        return Sides(candidates, _nodes(graph, elements, "elements"))
    if len(candidates) == len(marks):
        return Sides(candidates, tuple(marks))
    chosen = set(candidates)
    taken = {marks[node] for node in chosen if marked}
    if other_side := tuple(node for node, mark in marks.items() if marked and mark not in taken):
        return Sides(candidates, other_side)
    one_side = all(
        chosen.isdisjoint(neighbours) if node in chosen else chosen.issuperset(neighbours)
        for node, neighbours in graph.adjacency()
    )
    return Sides(candidates, tuple(node for node in graph if not (one_side and node in chosen)))


def _nodes(graph: Any, nodes: Any, name: str) -> Sequence[Hashable]:
    labels = as_labels(nodes, name)
    for node in labels:
        if node not in graph:
            raise InputError(f"{name} holds {node!r}, which is not a node of the graph")
    return tuple(filter(nodes.__contains__, graph)) if isinstance(nodes, set) else labels


def edge_matrix(graph: Any, sides: Sides, weight: str | None, self_weight: float = 0.0) -> CSR:
    """The weights of the edges that lead from candidates to elements. Parallel edges add up."""
    adjacency = dict(graph.adjacency())
    rows = [adjacency[node] for node in sides.candidates]
    column = {node: at for at, node in enumerate(sides.elements)}
    indptr = np.cumsum([0, *map(len, rows)])
    if graph.is_directed() and not indptr[-1] and any(graph.pred[n] for n in sides.candidates):
        raise InputError("edges lead to the candidates and none from them; pass graph.reverse()")
    indices = positions(chain.from_iterable(rows), column)
    data = _edge_weights(graph, rows, weight)
    if self_weight:
        own = positions(sides.candidates, column)
        loops = np.flatnonzero(indices == np.repeat(own, np.diff(indptr)))
        own[indptr.searchsorted(loops, "right") - 1] = -1
        indices = np.insert(indices, indptr[1:], own)
        data = np.insert(data, indptr[1:], self_weight)
        indptr = indptr + np.arange(len(indptr))
    inside = indices >= 0
    if not inside.all():
        indptr = np.concatenate([[0], np.cumsum(inside)])[indptr]
        indices, data = indices[inside], data[inside]
    return CSR(indptr, indices, data, (len(rows), len(column)))


def _edge_weights(graph: Any, rows: list[Any], weight: str | None) -> np.ndarray:
    if weight is None and not graph.is_multigraph():
        return np.ones(sum(map(len, rows)))
    name = f"the edge attribute {weight!r}"
    edges = chain.from_iterable(row.values() for row in rows)
    try:
        if graph.is_multigraph():
            values = [sum(one.get(weight, 1) for one in edge.values()) for edge in edges]
        else:
            values = [edge.get(weight, 1) for edge in edges]
    except TypeError as error:
        raise InputError(f"{name} must be a number: {error}") from None
    misspelled = weight not in (None, "weight") and all(
        weight not in e[-1] for e in graph.edges(data=True)
    )
    if misspelled and values:
        raise InputError(f"no edge has the attribute {weight!r}")
    return as_floats(values, name)


def copy_node_data(graph: Any, nodes: Sequence[Hashable]) -> list[dict[str, Any]]:
    """The attributes of each node as they are now."""
    data = dict(graph.nodes(data=True))
    return [data[node].copy() for node in nodes]


def node_values(graph: Any, nodes: Sequence[Hashable], value: Any) -> Any:
    """The nodes' values of the attribute that a string names. Anything else is returned as is."""
    if not isinstance(value, str):
        return value
    return attribute_values([graph.nodes[node] for node in nodes], nodes, value)


def attribute_values(
    data: Sequence[dict[str, Any]], nodes: Sequence[Hashable], attribute: str
) -> list[Any]:
    """One attribute from the data of each node."""
    for node, attributes in zip(nodes, data, strict=True):
        if attribute not in attributes:
            raise InputError(f"node {node!r} has no attribute {attribute!r}")
    return [attributes[attribute] for attributes in data]


def bipartite_graph(
    matrix: Matrix,
    candidate_data: Sequence[dict[str, Any]],
    element_data: dict[str, np.ndarray],
) -> Any:
    """The matrix as a graph whose candidates have ``bipartite=0`` and elements ``bipartite=1``."""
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
    """Give the graph an edge with a ``weight`` for each non-zero of the matrix."""
    edges = matrix.to_scipy().tocoo()
    triples = zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True)
    graph.add_weighted_edges_from((sources[i], targets[j], w) for i, j, w in triples if w)
