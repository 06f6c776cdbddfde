"""The one way from a file to a network."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.io.edge_list import EdgeList
from submod.io.graphml import parse_graphml
from submod.io.layout import Layout
from submod.io.matrix import is_matrix, parse_matrix, refuse_bare_matrix, refuse_zero_lengths
from submod.io.matrix_market import BANNER, parse_matrix_market
from submod.io.node_table import with_numbers
from submod.io.orlib import parse_orlib, resembles_orlib
from submod.io.roles import Meaning
from submod.io.source import StrPath, decode, naming, read_bytes
from submod.io.table import Table

OPTIONS = {field.name for field in [*fields(Layout), *fields(Meaning)]}


def read_network(
    path: StrPath, *, format: str | None = None, kind: str | None = None, **options: Any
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
        **options: The other options of the `submod` command. `source`, `target`, `weight`,
            `distance`, `demand` and `cost` give a column's name or its number from 1, or a GraphML
            attribute. `ignore` lists some that have no role, whatever their names.
            `as_distances`, `as_weights` and `unweighted` say what the edges' numbers are.
            `cost_file` is a table of each candidate's cost: `cost` then names a column of that
            table, and `cost_id` the one with its ids. `demand_file` and `demand_id` are the same
            for elements, of which the table may list more. With `needs_costs=False`, costs that
            cannot be read are left unused. `graph` is the id of one graph in a GraphML file.
            `separator`, `decimal`, `header`, `skip`, `comments` and `encoding` say how a table is
            written.

    Returns:
        A network with `candidates`, `elements`, `costs` and `demands`. Its `function(radius)` is
        the objective, and its `reading` says in one line how the file was read.

    Raises:
        InputError: If the file is damaged, or can be read in more than one way.
    """
    layout = Layout(**{name: options.pop(name) for name in vars(Layout()) if name in options})
    for name in options.keys() - OPTIONS:
        raise InputError(f"read_network has no option {name!r}")
    if isinstance(options.get("ignore"), str):
        options["ignore"] = [options["ignore"]]
    meaning = Meaning(format, kind, **options)
    with naming(path):
        network, ends = _parse(path, layout, meaning)
    if network.distances is not None and not (routes := np.isfinite(network.distances)).all():
        reading = f"{network.reading}; edges that are no route: {np.sum(~routes)}"
        network = replace(network.with_edges(routes), reading=reading)
    for role, own_end in ("demand", ends[1:]), ("cost", ends[:1]):
        if file := meaning.file(role):
            with naming(file):
                text = decode(read_bytes(file), layout.encoding)
                known_as = ends if network.is_graph else own_end
                network = with_numbers(network, role, text, layout, meaning, known_as)
    return network


def _parse(path: StrPath, layout: Layout, meaning: Meaning) -> tuple[Network, list[str]]:
    """The network, and the names of the columns of its candidates and its elements, if any."""
    content, format, given = read_bytes(path), meaning.format, meaning.columns()
    is_xml = re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|graphml|!)", content[:4096])
    if format == "graphml" or (not format and (is_xml or ".graphml" in Path(path).suffixes)):
        _refuse_unused(layout, "GraphML")
        return parse_graphml(content, meaning), []
    if meaning.graph is not None:
        raise InputError("graph is for GraphML files")
    text = decode(content, layout.encoding)
    del content
    about_columns = [*given, *["ignore"] * bool(meaning.ignore)]
    if format == "mtx" or (not format and BANNER.match(text)):
        _refuse_unused(layout, "Matrix Market", *about_columns)
        return parse_matrix_market(text, meaning), []
    plain = layout == Layout(encoding=layout.encoding) and not given
    if format in ("orlib", "scp", "rail") or (not format and plain and resembles_orlib(text)):
        _refuse_unused(layout, "OR-Library", *about_columns)
        network = parse_orlib(text, format)
        costs = None if meaning.cost_file else network.costs
        return replace(network, costs=costs).as_kind(meaning.kind), []
    if format == "matrix":
        if layout.header is False:
            raise InputError("a matrix needs a header that names its elements")
        layout = replace(layout, header=True)
    table = Table(text, layout, set(given.values()) - {"rows", "columns"})
    del text
    for name in meaning.ignore:
        table.column(name)  # raises if there is none
    if format == "matrix" or (not format and table.names and is_matrix(table, meaning)):
        return refuse_zero_lengths(parse_matrix(table, meaning).as_kind(meaning.kind)), []
    if not (format or table.names or given):
        refuse_bare_matrix(table)
    edges = EdgeList(table, meaning)
    network = edges.network()
    if not table.names and layout.header is None and not layout.skip:
        _refuse_sizes(table, len(network.candidates))
    return network, [table.name(edges.roles[role]) for role in ("source", "target")]


def _refuse_sizes(table: Table, nodes: int) -> None:
    """Many formats start with the numbers of nodes and edges, which look like one more edge."""
    first, edges = [cells[0].as_py() for cells in table.columns], len(table.columns[0]) - 1
    counts_edges = edges >= 10 and str(edges) in first[1:]
    if counts_edges and first[0].isdecimal() and int(first[0]) >= nodes - 1:
        line = table.line(0)
        question = f"does line {line} give the numbers of nodes and edges, or an edge?"
        raise AmbiguousInputError(question, {"skip": line}, {"header": False})


def _refuse_unused(layout: Layout, format: str, *about_columns: str) -> None:
    defaults = vars(Layout(encoding=layout.encoding, decimal=layout.decimal))
    changed = [name for name, value in vars(layout).items() if value != defaults[name]]
    for name in [*about_columns, *changed]:
        raise InputError(f"{name} is for edge lists, and this file is {format}")
