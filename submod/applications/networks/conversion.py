"""A networkx graph as a `Network`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from submod import AmbiguousInputError, InputError
from submod.applications.networks.network import Network
from submod.inputs import (
    Edges,
    all_values,
    as_vector,
    find_sides,
    names_ids,
    node_values,
    role_of,
    values_at,
)


def network_of(
    graph: Any,
    candidates: Any = None,
    *,
    weight: str | None = None,
    distance: str | None = None,
    demands: Any = None,
) -> Network:
    """The graph, with its parallel edges kept apart. By default all nodes are candidates."""
    sides = find_sides(graph, graph if candidates is None else candidates, graph)
    chosen, nodes = sides.candidates, sides.elements
    edges = Edges(graph, nodes, nodes)
    network = Network(
        nodes if chosen == nodes else chosen,
        nodes,
        edges.sources,
        edges.targets,
        _on_edges(edges, nodes, weight, lengths=False),
        _on_edges(edges, nodes, distance, lengths=True),
        is_graph=True,
        node_data=values_at(graph.nodes(data=True), chosen),
    )
    if network.distances is not None and np.isinf(network.distances).any():
        network = network.with_edges(np.isfinite(network.distances))
    if demands is None:
        return network
    demands = node_values(graph, network.elements, demands)
    return replace(network, demands=as_vector(demands, network.elements, "weights"))


def length_attribute(graph: Any, distance: str | None, usual: str = "weight") -> str | None:
    """The edge attribute that holds lengths, or None to count hops.

    Any `distance` but the `usual` one, which is the default, is taken as it is. Hops are never
    counted unasked on edges that hold numbers.
    """
    if distance != usual or not hasattr(graph, "adjacency"):
        return distance
    data = all_values(values_at(graph.adjacency(), tuple(graph)))
    data = all_values(data) if graph.is_multigraph() else data
    if all(usual in each for each in data):
        return distance
    names = [name for name in set().union(*data) if isinstance(name, str) and not names_ids(name)]
    names = sorted(name for name in names if any(_measures(name, each.get(name)) for each in data))
    lengths = [name for name in names if role_of(name) == "distance"]
    if names == [usual] or (len(lengths) == 1 and (usual not in names or lengths == [usual])):
        return (lengths or names)[0]
    if names:
        choices = ({"distance": name} for name in [*names, None] if name != usual)
        question = "the edges hold numbers; which are lengths, if hops are not meant?"
        raise AmbiguousInputError(question, *choices)
    return None


def _measures(name: str, value: Any) -> bool:
    """Whether the value is a number, or a length in another form, such as "9 km"."""
    if isinstance(value, timedelta) or (value is not None and role_of(name) == "distance"):
        return True
    try:
        return not isinstance(value, bool | np.bool_) and float(value) is not None
    except (TypeError, ValueError):
        return False


def _on_edges(
    edges: Edges, nodes: Sequence[Hashable], name: str | None, *, lengths: bool
) -> np.ndarray | None:
    """Of `lengths`, one that is None, NaN or infinite is no route."""
    if not name:
        return None
    values = edges.numbers(name, 1 if name == "weight" else -1)  # 1 as in networkx
    for at in np.flatnonzero((values < 0) | ~(lengths | np.isfinite(values)))[:1]:
        edge = nodes[edges.sources[at]], nodes[edges.targets[at]]
        raise InputError(
            f"the edge attribute {name!r} of {edge} is missing, negative or not finite"
        )
    return np.where(np.isnan(values), np.inf, values)
