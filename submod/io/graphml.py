"""GraphML files, as two tables of attributes: the nodes' and the edges'.

networkx's reader drops nested graphs and all graphs but the first, refuses edges of both
directions, and stops at a value of the wrong type even if nobody uses it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.io.cells import Cells
from submod.io.roles import Meaning, Roles

MAX_VALUES = 50_000_000  # of attributes, counting those that are left out


def parse_graphml(content: bytes, meaning: Meaning) -> Network:
    """The graph. If every node has the attribute `bipartite`, those with 0 cover the others."""
    if meaning.source or meaning.target:
        raise InputError("GraphML has no columns for the source or the target to choose")
    root = _parse(content)
    chosen = _choose(root.findall("graph"), meaning.graph)
    if chosen.find(".//hyperedge") is not None:
        raise InputError("holds a hyperedge, which is not supported")
    nodes = list(chosen.iter("node"))
    edges, both_ways = _edges(chosen, meaning.kind)
    ends = [edge.get(end) for edge in edges for end in ("source", "target")]
    ids = [node.get("id") for node in nodes]
    if None in ids or None in ends or len(set(ids)) < len(ids):
        raise InputError("each node needs an id of its own, and each edge a source and a target")
    position = {label: at for at, label in enumerate(dict.fromkeys([*ids, *ends]))}
    labels = list(position)
    nodes += [Element("node")] * (len(labels) - len(ids))
    on_nodes = _attributes(root, "node", nodes, lambda at: f"node {labels[at]!r}")
    on_edges = _attributes(root, "edge", edges, lambda at: f"edge {tuple(ends[2 * at :][:2])}")

    for name in set(meaning.ignore) - {*on_edges.names, *on_nodes.names}:
        raise InputError(f"has no attribute {name!r}")
    roles = Roles(on_edges, meaning.columns(["weight", "distance"]), meaning.ignore)
    roles.find_edge_number(meaning, in_graph=True, optional=True)
    values = on_edges.by_role(roles)
    others = [] if meaning.unweighted or roles else roles.numbers()
    sources, targets = np.fromiter(map(position.get, ends), np.int32).reshape(-1, 2).T
    network = Network(
        labels,
        labels,
        sources,
        targets,
        values.get("weight"),
        values.get("distance"),
        is_graph=True,
        other_numbers=[on_edges.name(at) for at in others],
    ).undirected(np.array(both_ways, bool) | (meaning.kind == "undirected"))

    node_roles = Roles(on_nodes, meaning.columns(["demand", "cost"]), meaning.ignore)
    candidates = elements = np.arange(len(labels))
    if "bipartite" in on_nodes.names:
        with suppress(InputError):
            side = on_nodes.numbers([on_nodes.column("bipartite")])[0]
            if set(side) == {0, 1}:
                candidates, elements = np.flatnonzero(side == 0), np.flatnonzero(side)
                node_roles["side"] = on_nodes.column("bipartite")
    if "side" in node_roles:
        network = network.between(*([labels[at] for at in rows] for rows in (candidates, elements)))
    for role, rows in [("demand", elements), ("cost", candidates)]:
        try:
            if not meaning.file(role):
                values |= _node_numbers(node_roles, role, rows)
        except InputError:
            if role == "demand" or meaning.needs_costs or meaning.cost:
                raise
            node_roles.pop(role, None)
    network = replace(network, demands=values.get("demand"), costs=values.get("cost"))
    parts = [f"GraphML, {len(labels)} nodes", on_nodes.describe(node_roles)]
    parts += [f"{len(edges)} edges, {sum(both_ways)} of them undirected", on_edges.describe(roles)]
    return replace(network, reading=", ".join(filter(None, parts))).as_kind(meaning.kind)


def _node_numbers(roles: Roles, role: str, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The "demand" or "cost" of some nodes, if any. As in networkx, a demand may be a `weight`."""
    roles.find(role)
    weights = [at for at in roles.free if roles.cells.name(at).lower() == "weight"]
    if role == "demand" and role not in roles and weights:
        roles.take(role, weights)
    return {role: roles.cells.only_rows(rows).numbers([roles[role]])[0]} if role in roles else {}


def _choose(graphs: list[Element], name: str | None) -> Element:
    names = [each.get("id") or str(at + 1) for at, each in enumerate(graphs)]
    names = names if len(set(names)) == len(names) else [str(at + 1) for at in range(len(names))]
    if not graphs:
        raise InputError("cannot be read as GraphML: it holds no graph")
    if name not in names and (name is not None or len(graphs) > 1):
        choices = ({"graph": each} for each in names)
        raise AmbiguousInputError("which of its graphs is meant?", *choices)
    return graphs[names.index(name) if name else 0]


def _edges(outermost: Element, kind: str | None) -> tuple[list[Element], list[bool]]:
    """The edges of a graph and of those nested in it, and whether each leads both ways."""
    edges, both_ways = [], []
    for graph in outermost.iter("graph"):
        default, own = graph.get("edgedefault") or kind or "", graph.findall("edge")
        if not default and any(edge.get("directed") is None for edge in own):
            question = "does not say whether its edges are directed; are they?"
            raise AmbiguousInputError(question, {"kind": "directed"}, {"kind": "undirected"})
        usual = str(default.lower() != "undirected")
        edges += own
        both_ways += [edge.get("directed", usual).lower() in ("false", "0") for edge in own]
        for inner in graph.findall("*/graph"):
            inner.attrib.setdefault("edgedefault", default)
    return edges, both_ways


def _attributes(
    root: Element, domain: str, owners: Sequence[Element], place: Callable[[int], str]
) -> Cells:
    """A column for each attribute that has a value, whatever type the file gives it."""
    keys = [key for key in root.findall("key") if key.get("for", "all") in (domain, "all")]
    used = dict.fromkeys(data.get("key") for owner in owners for data in owner.findall("data"))
    if max(len(keys), len(used)) * len(owners) > MAX_VALUES:
        raise InputError(f"the limit is {MAX_VALUES:,} for {domain}s times their attributes")
    declared = {key.get("id"): key.get("attr.name") for key in keys}
    names = {key: name or str(key) for key, name in (used | declared).items()}
    values = {name: [""] * len(owners) for name in names.values()}
    for key in keys:
        if default := key.findtext("default", "").strip():
            values[names[key.get("id")]] = [default] * len(owners)
    for at, owner in enumerate(owners):
        for data in owner.findall("data"):
            values[names[data.get("key")]][at] = (data.text or "").strip()
    values = {name: column for name, column in values.items() if any(column)}
    if domain == "edge" and "weight" in values:  # As in networkx, an edge without one weighs 1.
        values["weight"] = [each or "1" for each in values["weight"]]
    return Cells.of_lists(values, place, "attribute")


def _parse(content: bytes) -> Element:
    """The document without namespaces."""
    if b"<!ENTITY" in content.replace(b"\0", b""):  # in UTF-16 too
        raise InputError("cannot be read as GraphML: XML entities are not allowed")
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"cannot be read as GraphML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "graphml":
        raise InputError(f"is XML of the kind <{root.tag}>, but only GraphML can be read")
    return root
