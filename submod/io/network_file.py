"""The one way from a file to a network."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from submod.errors import InputError
from submod.inputs.values import as_vector
from submod.io.edge_list import parse_edge_list
from submod.io.graphml import parse_graphml
from submod.io.matrix_market import parse_matrix_market
from submod.io.node_table import parse_node_table
from submod.io.options import Columns, Layout
from submod.io.orlib import parse_orlib, resembles_orlib
from submod.io.source import StrPath, decode, read_bytes
from submod.problems.network import Network

FORMATS = ("edges", "mtx", "graphml", "orlib")
KINDS = ("bipartite", "directed", "undirected")


def read_network(
    path: StrPath,
    *,
    format: str | None = None,
    kind: str | None = None,
    cost_file: StrPath | None = None,
    demand_file: StrPath | None = None,
    **options: Any,
) -> Network:
    """Read an edge list, or a Matrix Market, GraphML or OR-Library file. Ids stay text.

    Args:
        format: "edges", "mtx", "graphml" or "orlib". By default the content decides.
        kind: "bipartite" if the first id of an edge covers the second and nothing more;
            "directed" or "undirected" for a graph, whose nodes also cover themselves.
            By default bipartite, unless the file says that it is a graph.
        cost_file: A table of each candidate's cost. ``cost`` then names a column of this file.
        demand_file: The same for each element's ``demand``. It may list further elements.
        **options: The fields of ``Columns`` and ``Layout``: the ``submod`` command's options.

    Raises:
        InputError: If the file is damaged, or can be read in more than one way.
    """
    if format not in (None, *FORMATS) or kind not in (None, *KINDS):
        raise InputError(f"format must be one of {FORMATS}, and kind one of {KINDS}")
    layout = Layout(**{name: options.pop(name) for name in vars(Layout()) if name in options})
    columns = Columns(**options)
    if sum([bool(columns.weight), bool(columns.distance), columns.unweighted]) > 1:
        raise InputError("give only one of --weight, --distance and --unweighted")
    inline = replace(
        columns,
        cost=None if cost_file else columns.cost,
        demand=None if demand_file else columns.demand,
    )
    with _naming(path):
        network, declared = _parse(path, format, layout, inline)
        network = _with_edge_numbers(network, columns)
        if cost_file:
            network = replace(network, costs=None)
        if demand_file:
            network = replace(network, demands=None)
        network = _as_kind(network, kind or declared)
    side = Layout(decimal=layout.decimal, encoding=layout.encoding, comments=layout.comments)
    if demand_file:
        with _naming(demand_file):
            text = decode(read_bytes(demand_file), side.encoding)
            demands = parse_node_table(text, side, "demand", columns.demand, network.elements)
        elements = list(dict.fromkeys([*network.elements, *demands]))
        if network.candidates is network.elements:
            network = replace(network, candidates=elements)
        network = replace(
            network, elements=elements, demands=as_vector(demands, elements, "demand")
        )
    if cost_file:
        with _naming(cost_file):
            text = decode(read_bytes(cost_file), side.encoding)
            costs = parse_node_table(text, side, "cost", columns.cost, network.candidates)
        network = replace(network, costs=as_vector(costs, network.candidates, "cost"))
    return network


@contextmanager
def _naming(path: StrPath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _parse(
    path: StrPath, format: str | None, layout: Layout, columns: Columns
) -> tuple[Network, str | None]:
    """The network, and the kind of graph that the file's comments declare."""
    content = read_bytes(path)
    is_xml = re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|graphml|!)", content[:4096])
    if format == "graphml" or (not format and (is_xml or ".graphml" in Path(path).suffixes)):
        _refuse_unused(layout, "GraphML")
        return parse_graphml(content, columns), None
    text = decode(content, layout.encoding)
    del content
    if format == "mtx" or (not format and text[:4096].lstrip().startswith("%%MatrixMarket")):
        _refuse_unused(layout, "Matrix Market", columns)
        return parse_matrix_market(text), None
    plain = layout == Layout(encoding=layout.encoding) and not columns.given()
    if format == "orlib" or (not format and plain and resembles_orlib(text)):
        _refuse_unused(layout, "OR-Library", columns)
        return parse_orlib(text), None
    undirected = re.search(r"^# Undirected graph", text[:4096], re.MULTILINE)  # as SNAP has it
    return parse_edge_list(text, layout, columns), "undirected" if undirected else None


def _refuse_unused(layout: Layout, format: str, columns: Columns | None = None) -> None:
    unused = list(columns.given()) if columns else []
    defaults = vars(Layout(encoding=layout.encoding, decimal=layout.decimal))
    unused += [name for name, value in vars(layout).items() if value != defaults[name]]
    if unused:
        raise InputError(f"--{unused[0]} is for edge lists, and this file is {format}")


def _with_edge_numbers(network: Network, columns: Columns) -> Network:
    if columns.unweighted:
        return replace(network, weights=None, distances=None)
    if columns.as_distances and network.weights is not None:
        return replace(network, weights=None, distances=network.weights)
    return network


def _as_kind(network: Network, kind: str | None) -> Network:
    if kind == "undirected":
        return network.undirected()
    if kind == "directed":
        return network.as_graph()
    return network.as_bipartite() if kind == "bipartite" else network
