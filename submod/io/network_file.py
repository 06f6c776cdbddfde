"""The one way from a file to a network."""

import re
from collections.abc import Collection
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.values import as_vector
from submod.io.edge_list import EdgeList
from submod.io.graphml import parse_graphml
from submod.io.layout import Layout
from submod.io.matrix import is_matrix, parse_matrix, refuse_bare_matrix, refuse_zero_lengths
from submod.io.matrix_market import BANNER, parse_matrix_market
from submod.io.node_table import parse_node_table
from submod.io.orlib import parse_orlib, resembles_orlib
from submod.io.roles import Columns
from submod.io.source import FORMATS, KINDS, StrPath, decode, naming, read_bytes, read_text
from submod.io.table import Table


def read_network(
    path: StrPath,
    *,
    format: str | None = None,
    kind: str | None = None,
    graph: str | None = None,
    cost_file: StrPath | None = None,
    cost_id: str | None = None,
    demand_file: StrPath | None = None,
    demand_id: str | None = None,
    **options: Any,
) -> Network:
    """Read an edge list, a labelled matrix, or a Matrix Market, GraphML or OR-Library file.

    It never chooses between two readings: it takes the only one, or its error gives the
    arguments for each. Ids stay text, and a missing or infinite distance is no route.

    Args:
        path: The file, which may be packed (`.gz`). `"-"` is the standard input.
        format: `"edges"`, `"matrix"`, `"mtx"`, `"graphml"` or `"orlib"` (or one of its layouts,
            `"scp"` and `"rail"`). By default the content decides.
        kind: `"bipartite"` if the first id of an edge covers the second and nothing more;
            `"directed"` or `"undirected"` for a graph, whose nodes also cover themselves.
            By default bipartite, unless the file says that it is a graph.
        graph: The id of the graph to read, if a GraphML file holds several.
        cost_file: A table of each candidate's cost. `cost` then names a column of this file.
        cost_id: The column of ids in that table.
        demand_file: The same for each element's `demand`. It may list further elements.
        demand_id: The column of ids in that table.
        **options: The options of the `submod` command. `source`, `target`, `weight`, `distance`,
            `demand` and `cost` name columns, and `ignore` lists some. `as_distances`,
            `as_weights` and `unweighted` say what the edges' numbers are. `separator`, `decimal`,
            `header`, `skip`, `comments` and `encoding` say how a table is written.

    Returns:
        A network with `candidates`, `elements`, `costs` and `demands`. Its `function(radius)` is
        the objective, and its `reading` says in one line how the file was read.

    Raises:
        InputError: If the file is damaged, or can be read in more than one way.
    """
    if format not in (None, *FORMATS) or kind not in (None, *KINDS):
        raise InputError(f"format must be one of {FORMATS}, and kind one of {KINDS}")
    layout = Layout(**{name: options.pop(name) for name in vars(Layout()) if name in options})
    for name in options.keys() - {field.name for field in fields(Columns)}:
        raise InputError(f"read_network has no option {name!r}")
    if isinstance(options.get("ignore"), str):
        options["ignore"] = [options["ignore"]]
    columns = Columns(**options)
    files = {"demand": (demand_file, demand_id), "cost": (cost_file, cost_id)}
    for role in [role for role, (file, ids) in files.items() if ids and not file]:
        raise InputError(f"{role}_id names a column of the {role} file, but there is none")
    elsewhere: dict[str, Any] = {role: None for role, (file, _) in files.items() if file}
    with naming(path):
        network, id_names = _parse(
            path, format, kind, graph, layout, replace(columns, **elsewhere), elsewhere
        )
    if network.distances is not None and not (routes := np.isfinite(network.distances)).all():
        reading = f"{network.reading}; edges that are no route: {np.sum(~routes)}"
        network = replace(network.with_edges(routes), reading=reading)
    side = Layout(decimal=layout.decimal, encoding=layout.encoding, comments=layout.comments)
    for role, (file, id_column) in files.items():
        if file is None:
            continue
        known = network.elements if role == "demand" else network.candidates
        known_as = id_names if network.is_graph else id_names[role == "demand" :][:1]
        column = columns.given().get(role)
        with naming(file):
            table = _node_table(read_text(file, side.encoding), side, [column, id_column], known)
            numbers, reading = parse_node_table(table, role, column, id_column, known, known_as)
        network = _with_numbers(network, role, numbers)
        network = replace(network, reading=f"{network.reading}; {file}: {reading}")
    return network


def _node_table(text: str, layout: Layout, asked: list[str | None], known: Collection) -> Table:
    """The layout options are about the main file, but a row with a known id is no header."""
    names = list(filter(None, asked))
    try:
        return Table(text, layout, names)
    except AmbiguousInputError as error:
        if {"header": True} not in error.args:
            raise
    table = Table(text, replace(layout, header=False))
    is_data = any(cells[0].as_py() in known for cells in table.columns)
    return table if is_data else Table(text, replace(layout, header=True), names)


def _with_numbers(network: Network, role: str, numbers: dict[Any, float]) -> Network:
    if role == "cost":
        return replace(network, costs=as_vector(numbers, network.candidates, role))
    elements = list(dict.fromkeys([*network.elements, *numbers]))
    if network.candidates is network.elements:
        if network.costs is not None and len(elements) > len(network.costs):
            raise InputError(f"{elements[-1]!r} has a demand, but is no node and has no cost")
        network = replace(network, candidates=elements)
    return replace(network, elements=elements, demands=as_vector(numbers, elements, role))


def _parse(
    path: StrPath,
    format: str | None,
    kind: str | None,
    graph: str | None,
    layout: Layout,
    columns: Columns,
    elsewhere: Collection[str],
) -> tuple[Network, list[str]]:
    """The network, and the names of the columns of its candidates and its elements."""
    content = read_bytes(path)
    is_xml = re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|graphml|!)", content[:4096])
    if format == "graphml" or (not format and (is_xml or ".graphml" in Path(path).suffixes)):
        _refuse_unused(layout, "GraphML")
        return parse_graphml(content, columns, kind, graph, elsewhere), []
    if graph is not None:
        raise InputError("graph is for GraphML files")
    text = decode(content, layout.encoding)
    del content
    if format == "mtx" or (not format and BANNER.match(text)):
        _refuse_unused(layout, "Matrix Market", columns)
        network = parse_matrix_market(text, columns).as_kind(kind)
        is_dense = re.search(r"(?i)matrix\s+array", text[:4096])
        return refuse_zero_lengths(network) if is_dense else network, []
    plain = layout == Layout(encoding=layout.encoding) and not columns.given()
    if format in ("orlib", "scp", "rail") or (not format and plain and resembles_orlib(text)):
        _refuse_unused(layout, "OR-Library", columns)
        network = parse_orlib(text, format)
        if "cost" in elsewhere:
            network = replace(network, costs=None)
        return network.as_kind(kind), []
    if format == "matrix":
        if layout.header is False:
            raise InputError("a matrix needs a header that names its elements")
        layout = replace(layout, header=True)
    asked = [name for name in columns.given().values() if name not in ("rows", "columns")]
    table = Table(text, layout, asked)
    del text
    if format == "matrix" or (not format and table.names and is_matrix(table, columns)):
        return refuse_zero_lengths(parse_matrix(table, columns).as_kind(kind)), []
    if not (format or table.names or columns.given()):
        refuse_bare_matrix(table)
    edges = EdgeList(table, columns, kind, elsewhere)
    network = edges.network()
    if not table.names and layout.header is None and not layout.skip:
        _refuse_sizes(table, len(network.elements if network.is_graph else network.candidates))
    return network, [table.name(edges.roles[role]) for role in ("source", "target")]


def _refuse_sizes(table: Table, nodes: int) -> None:
    """Many formats start with the numbers of nodes and edges, which look like one more edge."""
    first, edges = [cells[0].as_py() for cells in table.columns], len(table.columns[0]) - 1
    counts_edges = edges >= 10 and str(edges) in first[1:]
    if counts_edges and first[0].isdecimal() and int(first[0]) >= nodes - 1:
        line = int(table.lines[0])
        question = f"does line {line} give the numbers of nodes and edges, or an edge?"
        raise AmbiguousInputError(question, {"skip": line}, {"header": False})


def _refuse_unused(layout: Layout, format: str, columns: Columns | None = None) -> None:
    unused = [*columns.given(), *["ignore"] * bool(columns.ignore)] if columns else []
    defaults = vars(Layout(encoding=layout.encoding, decimal=layout.decimal))
    unused += [name for name, value in vars(layout).items() if value != defaults[name]]
    if unused:
        raise InputError(f"{unused[0]} is for edge lists, and this file is {format}")
