"""A networkx graph as a ``Network``."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs._labels import positions
from submod.inputs.graphs import Edges, find_sides, node_values, side_marks
from submod.inputs.values import as_vector
from submod.problems.network import Network


def network_of(
    graph: Any,
    candidates: Any = None,
    *,
    weight: str | None = None,
    distance: str | None = None,
    demands: Any = None,
    costs: Any = None,
    two_sided: bool = True,
) -> Network:
    """The graph, with its parallel edges kept apart.

    If ``two_sided`` and every node has the attribute ``bipartite``, the result is bipartite.
    """
    sides = find_sides(graph, candidates, graph)
    chosen, nodes = sides.candidates, sides.elements
    edges = Edges(graph, nodes, nodes)
    network = Network(
        nodes if chosen == nodes else chosen,
        nodes,
        edges.sources,
        edges.targets,
        _on_edges(edges, nodes, weight),
        _on_edges(edges, nodes, distance),
        costs=_on_nodes(graph, chosen, costs, "costs"),
        is_graph=True,
    )
    if two_sided and len(chosen) < len(nodes) and set(side_marks(graph).values()) == {0, 1}:
        served = find_sides(graph, chosen, None).elements
        network = network.as_bipartite(positions(served, nodes))
    return replace(network, demands=_on_nodes(graph, network.elements, demands, "weights"))


def _on_edges(edges: Edges, nodes: Sequence[Hashable], name: str | None) -> np.ndarray | None:
    if not name:
        return None
    default = 1 if name == "weight" else np.nan  # as in networkx
    values = edges.numbers(name, default).astype(float)
    for at in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
        edge = nodes[edges.sources[at]], nodes[edges.targets[at]]
        raise InputError(
            f"the edge attribute {name!r} of {edge} is missing, negative or not finite"
        )
    return values


def _on_nodes(graph: Any, nodes: Sequence[Hashable], values: Any, name: str) -> np.ndarray | None:
    return None if values is None else as_vector(node_values(graph, nodes, values), nodes, name)
