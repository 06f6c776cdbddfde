"""A coverage problem as a list of edges, as files and networkx graphs are read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self

import numpy as np

from submod import CSR, AmbiguousInputError, FacilityLocation, InputError, SetCover, inputs
from submod.applications.networks._traversal import Traversal
from submod.functions import BipartiteFunction

MAX_ENTRIES = 200_000_000  # pairs of a candidate and an element that a search may produce


@dataclass(frozen=True, eq=False)
class Network:
    """Edge `i` says that `candidates[sources[i]]` covers `elements[targets[i]]`.

    Attributes:
        weights: How well each edge covers, or None if all are alike.
        distances: The length of each edge. At most one of the two is given.
        demands: How much each element counts, or None for 1.
        costs: The price of each candidate, or None for 1.
        is_graph: Whether candidates and elements are nodes of one graph, so that a candidate
            covers itself and edges join into paths. Then `sources` too are positions in
            `elements`, which holds all nodes.
        is_undirected: Whether every edge is also listed the other way round.
        other_numbers: The names of numbers on the edges that were left unused, and may be lengths.
        reading: How the network was read from its file.
        node_data: The attributes of each candidate, if it comes from networkx.
    """

    candidates: Sequence[Hashable]
    elements: Sequence[Hashable]
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    distances: np.ndarray | None = None
    demands: np.ndarray | None = None
    costs: np.ndarray | None = None
    is_graph: bool = False
    is_undirected: bool = False
    other_numbers: Sequence[str] = ()
    reading: str = ""
    node_data: Sequence[dict[str, Any]] | None = None

    def as_kind(self, kind: str | None) -> Self:
        """The network as "bipartite", "directed" or "undirected". None leaves it as it is."""
        if kind == "bipartite":
            return replace(self, is_graph=False)
        if kind == "directed":
            return self.as_graph()
        return self.undirected() if kind == "undirected" else self

    def as_graph(self) -> Self:
        """The directed graph in which a candidate and an element of one name are one node."""
        if self.is_graph:
            return self
        for name, given in [("costs", self.costs), ("demands", self.demands)]:
            if given is not None:
                raise InputError(f"every node of a graph needs its {name}; give them in a file")
        if isinstance(self.candidates, inputs.Numbered):
            nodes, targets = max(self.candidates, self.elements, key=len), self.targets
        else:
            nodes = list(dict.fromkeys([*self.candidates, *self.elements]))
            targets = inputs.positions(self.elements, nodes)[self.targets]
        return replace(self, candidates=nodes, elements=nodes, targets=targets, is_graph=True)

    def between(self, candidates: Sequence[Hashable], elements: Sequence[Hashable]) -> Self:
        """Only the edges that lead from some of a graph's nodes to some others, as two sides."""
        sources = inputs.positions(self.elements, candidates)[self.sources]
        targets = inputs.positions(self.elements, elements)[self.targets]
        kept = (sources >= 0) & (targets >= 0)
        if len(kept) and not kept.any():
            raise InputError("no edge leads from a candidate to an element")
        edges = replace(self, sources=sources, targets=targets).with_edges(kept)
        return replace(edges, candidates=candidates, elements=elements, is_graph=False)

    def undirected(self, marked: np.ndarray | None = None) -> Self:
        """The graph in which each edge leads both ways, or each that is `marked`."""
        graph = self.as_graph()
        back = graph if marked is None else graph.with_edges(marked)
        return replace(
            graph,
            is_undirected=graph.is_undirected or len(back.sources) == len(graph.sources) > 0,
            sources=np.r_[graph.sources, back.targets],
            targets=np.r_[graph.targets, back.sources],
            weights=None if graph.weights is None else np.r_[graph.weights, back.weights],
            distances=None if graph.distances is None else np.r_[graph.distances, back.distances],
        )

    def without_repeats(self) -> Self:
        """Of the edges from one node to another, only the one of the highest weight."""
        order = np.argsort(-self.weights) if self.weights is not None else slice(None)
        keys = (self.sources.astype(np.int64) << 32 | self.targets)[order]
        kept = np.sort(np.arange(len(keys))[order][np.unique(keys, return_index=True)[1]])
        return self.with_edges(kept)

    def with_edges(self, kept: np.ndarray) -> Self:
        """The same nodes, with only some of the edges."""
        return replace(
            self,
            sources=self.sources[kept],
            targets=self.targets[kept],
            weights=None if self.weights is None else self.weights[kept],
            distances=None if self.distances is None else self.distances[kept],
        )

    def edge(self, at: Any) -> tuple[Hashable, Hashable]:
        """The two ends of one of a graph's edges."""
        return self.elements[self.sources[at]], self.elements[self.targets[at]]

    def candidate_nodes(self) -> np.ndarray:
        """Where a graph's candidates are among its nodes."""
        return inputs.positions(self.candidates, self.elements)

    def labels(self) -> Sequence[Hashable]:
        """The candidates, for a function."""
        return _distinct(self.candidates)

    def by_candidate(self, sizes: np.ndarray, nodes: np.ndarray, values: Any = None) -> Any:
        """A matrix with a row for each candidate, from the distinct `nodes` of each column."""
        from scipy.sparse import csc_array

        indptr = np.r_[0, sizes.cumsum()].astype(np.int32)
        data = np.ones(len(nodes), np.int8) if values is None else values
        matrix = csc_array((data, nodes, indptr), (len(self.elements), len(sizes))).tocsr()
        return matrix if self.candidates is self.elements else matrix[self.candidate_nodes()]

    def function(self, radius: float | None = None) -> BipartiteFunction:
        """The objective that the edges describe. Of repeated edges the best one counts.

        | Edges have | Objective |
        |---|---|
        | no numbers | the demand covered; in a graph, within `radius` hops if that is given |
        | weights | each element's demand times its best weight |
        | distances, and `radius` is given | the demand within it, along paths in a graph |
        | distances | each element's demand times how much nearer it is served than `farthest` |
        """
        numbers = self.weights
        if radius is None and self.distances is not None:
            if self.is_graph:
                question = "the graph has lengths; how far does a node cover?"
                raise AmbiguousInputError(question, {"radius": ...}, {"unweighted": True})
            numbers = self.farthest - self.distances
        matrix = self._matrix(numbers) if radius is None else self._within(radius)
        kind = SetCover if numbers is None else FacilityLocation
        return self.as_function(kind, matrix, self.demands, elements=_distinct(self.elements))

    def as_function(self, kind: Any, matrix: Any, weights: Any, **more: Any) -> BipartiteFunction:
        """A function of the candidates, whose limits may name their attributes."""
        function = kind(matrix, weights=weights, candidates=self.labels(), **more)
        function.node_data = self.node_data
        return function

    @property
    def farthest(self) -> float:
        """The longest distance, which also stands for that of a pair that has no edge."""
        return 0.0 if self.distances is None else float(self.distances.max(initial=0))

    @property
    def lengths(self) -> np.ndarray:
        """The distances, or else 1 for each edge."""
        return np.ones(len(self.sources)) if self.distances is None else self.distances

    def _within(self, radius: float) -> CSR:
        radius = inputs.as_number(radius, "radius")
        if self.weights is not None:
            raise InputError("a radius needs distances on the edges, not similarities")
        if self.distances is None and self.other_numbers:
            question = "does the radius count hops, or a length?"
            choices = ({"distance": name} for name in self.other_numbers)
            raise AmbiguousInputError(question, {"unweighted": True}, *choices)
        if not self.is_graph:
            return self.with_edges(self.lengths <= radius)._matrix(None)
        graph = Traversal(len(self.elements), self.sources, self.targets, self.lengths)
        # Lengths 0.1 and 0.2 add up to a little more than 0.3.
        indptr, indices = graph.balls(self.candidate_nodes(), radius * (1 + 1e-12), MAX_ENTRIES)
        if len(indices) > MAX_ENTRIES:
            raise InputError(f"over {MAX_ENTRIES:,} pairs lie within the radius; make it smaller")
        ones = np.ones(len(indices), dtype=np.float32)
        return CSR(indptr, indices, ones, (len(self.candidates), len(self.elements)))

    def _matrix(self, values: np.ndarray | None) -> CSR:
        rows, columns = self.sources, self.targets
        height, width = len(self.candidates), len(self.elements)
        if self.is_graph:  # a node covers itself as well as anything is covered
            nodes = self.candidate_nodes()
            rows = inputs.positions(self.elements, self.candidates)[np.concatenate([rows, nodes])]
            columns = np.concatenate([columns, nodes])
            if values is not None:
                values = np.concatenate([values, np.full(height, values.max(initial=0) or 1)])
        return inputs.to_csr(rows, columns, values, (height, width), add=False)


def _distinct(labels: Sequence[Hashable]) -> Sequence[Hashable]:
    return labels if isinstance(labels, inputs.Numbered) else inputs.Distinct(labels)


def network_of(
    graph: Any,
    candidates: Any = None,
    *,
    weight: str | None = None,
    distance: str | None = None,
    demands: Any = None,
) -> Network:
    """The graph, with its parallel edges kept apart. By default all nodes are candidates."""
    sides = inputs.find_sides(graph, graph if candidates is None else candidates, graph)
    chosen, nodes = sides.candidates, sides.elements
    edges = inputs.Edges(graph, nodes, nodes)
    network = Network(
        nodes if chosen == nodes else chosen,
        nodes,
        edges.sources,
        edges.targets,
        _on_edges(edges, nodes, weight, lengths=False),
        _on_edges(edges, nodes, distance, lengths=True),
        is_graph=True,
        node_data=inputs.values_at(graph.nodes(data=True), chosen),
    )
    if network.distances is not None and np.isinf(network.distances).any():
        network = network.with_edges(np.isfinite(network.distances))
    if demands is None:
        return network
    demands = inputs.node_values(graph, network.elements, demands)
    return replace(network, demands=inputs.as_vector(demands, network.elements, "weights"))


def length_attribute(graph: Any, distance: str | None, usual: str = "weight") -> str | None:
    """The edge attribute that holds lengths, or None to count hops.

    Any `distance` but the `usual` one, which is the default, is taken as it is. Hops are never
    counted unasked on edges that hold numbers.
    """
    if distance != usual or not hasattr(graph, "adjacency"):
        return distance
    data = inputs.all_values(inputs.values_at(graph.adjacency(), tuple(graph)))
    data = inputs.all_values(data) if graph.is_multigraph() else data
    if all(usual in each for each in data):
        return distance
    names = [name for name in set().union(*data) if isinstance(name, str)]
    names = sorted(name for name in names if any(_measures(name, each.get(name)) for each in data))
    lengths = [name for name in names if inputs.role_of(name) == "distance"]
    if names == [usual] or (len(lengths) == 1 and (usual not in names or lengths == [usual])):
        return (lengths or names)[0]
    if names:
        choices = ({"distance": name} for name in [*names, None] if name != usual)
        question = "the edges hold numbers; which are lengths, if hops are not meant?"
        raise AmbiguousInputError(question, *choices)
    return None


def _measures(name: str, value: Any) -> bool:
    """Whether the value is a number but no id, or a length in another form, such as "9 km"."""
    if inputs.names_ids(name):
        return False
    if isinstance(value, timedelta) or (value is not None and inputs.role_of(name) == "distance"):
        return True
    try:
        return not isinstance(value, bool | np.bool_) and float(value) is not None
    except (TypeError, ValueError):
        return False


def _on_edges(
    edges: inputs.Edges, nodes: Sequence[Hashable], name: str | None, *, lengths: bool
) -> np.ndarray | None:
    """Of `lengths`, one that is None, NaN or infinite is no route."""
    if not name:
        return None
    values = edges.numbers(name, 1 if name == "weight" else -1)  # 1 as in networkx
    for at in np.flatnonzero((values < 0) | ~(lengths | np.isfinite(values)))[:1]:
        edge = nodes[edges.sources[at]], nodes[edges.targets[at]]
        raise InputError(f"the attribute {name!r} of {edge} is missing, negative or not finite")
    return np.where(np.isnan(values), np.inf, values)
