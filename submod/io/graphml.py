"""GraphML files, read by networkx once they are known to be harmless."""

import io
import warnings
from typing import Any
from xml.parsers import expat

from submod.errors import InputError
from submod.inputs._labels import all_values
from submod.io.options import Columns
from submod.io.vocabulary import NUMBER_WORDS, role_of
from submod.problems.conversion import network_of
from submod.problems.network import Network

MAX_DEPTH = 100


def parse_graphml(content: bytes, columns: Columns) -> Network:
    """The graph. If every node has the attribute ``bipartite``, those with 0 cover the others."""
    import networkx as nx

    if columns.source or columns.target:
        raise InputError("GraphML has no columns for --source or --target to choose")
    try:
        _check_limits(content)
        with warnings.catch_warnings(action="ignore"):  # about ports and keys that have no type
            # networkx reads a multigraph in any case, and would spend as long again on a copy.
            graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    except (
        expat.ExpatError,
        nx.NetworkXError,
        SyntaxError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(f"cannot be read as GraphML: {error}") from error
    node_data = [data for _, data in graph.nodes(data=True)]
    edge_data = all_values(all_values([row for _, row in graph.adjacency()]))
    for every, kind in [(node_data, "node_default"), (edge_data, "edge_default")]:
        if defaults := graph.graph[kind]:
            for data in every:
                data.update(defaults | data)

    weight, distance = columns.weight, columns.distance
    if not (weight or distance or columns.unweighted):
        weight, distance = _attribute(edge_data, "weight"), _attribute(edge_data, "distance")
        if weight and distance:
            raise InputError("has weights and distances; choose with --weight or --distance")
    demand = columns.demand or _attribute(node_data, "demand") or _attribute(node_data, "weight")
    cost = columns.cost or _attribute(node_data, "cost")
    return network_of(graph, weight=weight, distance=distance, demands=demand, costs=cost)


def _attribute(every: list[dict[str, Any]], role: str) -> str | None:
    """The attribute whose name says that it has this role."""
    names = {name for data in every for name in data if isinstance(name, str)}
    found = sorted(name for name in names if role_of(name, NUMBER_WORDS) == role)
    if len(found) > 1:
        raise InputError(f"the {role} may be any of {found}; give --{role} ATTRIBUTE")
    return found[0] if found else None


def _check_limits(content: bytes) -> None:
    depth = 0

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise ValueError(f"elements may be nested {MAX_DEPTH} deep at most")

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_entity(name: str, *_: object) -> None:
        raise ValueError(f"it declares the XML entity {name!r}, and entities are not allowed")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.EntityDeclHandler = refuse_entity
    parser.Parse(content, True)
