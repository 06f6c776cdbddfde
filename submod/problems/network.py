"""A coverage problem as a list of edges, before an objective has been chosen for it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from submod.errors import InputError
from submod.functions.bipartite import BipartiteFunction
from submod.functions.covers import SetCover
from submod.functions.facility import FacilityLocation
from submod.inputs._labels import positions
from submod.inputs.graphs import find_sides, node_values
from submod.inputs.matrix import CSR
from submod.inputs.values import as_floats, as_number, as_vector
from submod.problems._traversal import Traversal

MAX_ENTRIES = 200_000_000  # pairs of a candidate and an element that a search may produce


@dataclass(frozen=True, eq=False)
class Network:
    """Edge ``i`` says that ``candidates[sources[i]]`` covers ``elements[targets[i]]``.

    Attributes:
        weights: How well each edge covers, or None if all are alike.
        distances: The length of each edge. At most one of the two is given.
        demands: How much each element counts, or None for 1.
        costs: The price of each candidate, or None for 1.
        is_graph: Whether candidates and elements are nodes of one graph, so that a candidate
            covers itself and edges join into paths. Then ``sources`` too are positions in
            ``elements``, which holds all nodes.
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

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        candidates: Any = None,
        *,
        weight: str | None = None,
        distance: str | None = None,
        demands: Any = None,
        costs: Any = None,
        two_sided: bool = True,
    ) -> Self:
        """The graph, with its parallel edges kept apart.

        If ``two_sided`` and every node has the attribute ``bipartite``, the result is bipartite.
        """
        chosen = find_sides(graph, candidates, ()).candidates
        nodes = tuple(graph)
        marks = {mark for _, mark in graph.nodes(data="bipartite") if isinstance(mark, Hashable)}
        two_sided = two_sided and marks == {0, 1} and len(chosen) < len(nodes)
        position = {node: at for at, node in enumerate(nodes)}
        rows = [row for _, row in graph.adjacency()]
        sources = np.repeat(
            positions((node for node, _ in graph.adjacency()), position), [len(row) for row in rows]
        )
        targets = positions(chain.from_iterable(rows), position)
        needs_data = weight or distance or graph.is_multigraph()
        edges = [edge for row in rows for edge in row.values()] if needs_data else []
        if graph.is_multigraph():
            counts = [len(parallel) for parallel in edges]
            sources, targets = np.repeat(sources, counts), np.repeat(targets, counts)
            edges = [edge for parallel in edges for edge in parallel.values()]

        def on_edges(name: str | None) -> np.ndarray | None:
            if not name:
                return None
            default = 1 if name == "weight" else np.nan  # as in networkx
            what = f"the edge attribute {name!r}"
            values = as_floats([edge.get(name, default) for edge in edges], what).astype(float)
            if values.ndim != 1:
                raise InputError(f"{what} must be one number")
            for at in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1]:
                edge = nodes[sources[at]], nodes[targets[at]]
                raise InputError(f"{what} of {edge} is missing, negative or not finite")
            return values

        def on_nodes(values: Any, labels: Sequence[Hashable], name: str) -> np.ndarray | None:
            if values is None:
                return None
            return as_vector(node_values(graph, labels, values), labels, name)

        network = cls(
            nodes if chosen == nodes else chosen,
            nodes,
            sources,
            targets,
            on_edges(weight),
            on_edges(distance),
            costs=on_nodes(costs, chosen, "costs"),
            is_graph=True,
        )
        if two_sided:
            served = find_sides(graph, chosen, None).elements
            network = network.as_bipartite(positions(served, position))
        return replace(network, demands=on_nodes(demands, network.elements, "weights"))

    def as_graph(self) -> Self:
        """The directed graph in which a candidate and an element of one name are one node."""
        if self.is_graph:
            return self
        nodes = list(dict.fromkeys([*self.candidates, *self.elements]))
        for name, given in [("costs", self.costs), ("demands", self.demands)]:
            if given is not None:
                raise InputError(f"every node of a graph needs its {name}; give them in a file")
        moved = positions(self.elements, {node: at for at, node in enumerate(nodes)})
        return replace(
            self, candidates=nodes, elements=nodes, targets=moved[self.targets], is_graph=True
        )

    def as_bipartite(self, served: np.ndarray | None = None) -> Self:
        """Only the edges from candidates: to the other nodes, or to all if all are candidates.

        Of the other nodes, only those at the positions ``served`` stay, if that is given.
        """
        if not self.is_graph or self.candidates is self.elements:
            return replace(self, is_graph=False)
        rows = self._rows()
        stays = rows < 0
        if served is not None:
            stays &= np.isin(np.arange(len(rows)), served)
        others = np.flatnonzero(stays)
        kept = (rows[self.sources] >= 0) & stays[self.targets]
        if len(kept) and not kept.any():
            raise InputError("no edge leads from a candidate to an element")
        return replace(
            self._with_edges(kept),
            elements=[self.elements[at] for at in others.tolist()],
            sources=rows[self.sources[kept]],
            targets=others.searchsorted(self.targets[kept]),
            demands=None if self.demands is None else self.demands[others],
            is_graph=False,
        )

    def undirected(self) -> Self:
        """The graph in which each edge leads both ways."""
        graph = self.as_graph()
        return replace(
            graph,
            sources=np.concatenate([graph.sources, graph.targets]),
            targets=np.concatenate([graph.targets, graph.sources]),
            weights=None if graph.weights is None else np.tile(graph.weights, 2),
            distances=None if graph.distances is None else np.tile(graph.distances, 2),
        )

    def without_repeats(self) -> Self:
        """Of the edges from one node to another, only the one of the highest weight."""
        order = np.argsort(-self.weights) if self.weights is not None else slice(None)
        keys = (self.sources.astype(np.int64) << 32 | self.targets)[order]
        kept = np.sort(np.arange(len(keys))[order][np.unique(keys, return_index=True)[1]])
        return self._with_edges(kept)

    def _with_edges(self, kept: np.ndarray) -> Self:
        return replace(
            self,
            sources=self.sources[kept],
            targets=self.targets[kept],
            weights=None if self.weights is None else self.weights[kept],
            distances=None if self.distances is None else self.distances[kept],
        )

    def candidate_nodes(self) -> np.ndarray:
        """Where a graph's candidates are among its nodes."""
        if self.candidates is self.elements:
            return np.arange(len(self.elements))
        return positions(self.candidates, {node: at for at, node in enumerate(self.elements)})

    def function(self, radius: float | None = None) -> BipartiteFunction:
        """The objective that the edges describe. Of repeated edges the best one counts.

        | Edges have | Objective |
        |---|---|
        | no numbers | the demand covered; in a graph, within ``radius`` hops if that is given |
        | weights | each element's demand times its best weight |
        | distances, and ``radius`` is given | the demand within it, along paths in a graph |
        | distances | each element's demand times how much nearer it is served than ``farthest`` |
        """
        options = {
            "weights": self.demands,
            "candidates": self.candidates,
            "elements": self.elements,
        }
        if radius is not None:
            return SetCover(self._within(as_number(radius, "radius")), **options)
        if self.distances is not None:
            if self.is_graph:
                raise InputError("a graph with distances needs a --radius")
            return FacilityLocation(self._matrix(self.farthest - self.distances), **options)
        if self.weights is not None:
            return FacilityLocation(self._matrix(self.weights), **options)
        return SetCover(self._matrix(None), **options)

    @property
    def farthest(self) -> float:
        """The longest distance, which also stands for that of a pair that has no edge."""
        return 0.0 if self.distances is None else float(self.distances.max(initial=0))

    def _rows(self) -> np.ndarray:
        """For each node of a graph, its position among the candidates or else -1."""
        rows = np.full(len(self.elements), -1)
        rows[self.candidate_nodes()] = np.arange(len(self.candidates))
        return rows

    def _within(self, radius: float) -> CSR:
        if self.weights is not None:
            raise InputError("a radius needs distances on the edges, not similarities")
        lengths = np.ones(len(self.sources)) if self.distances is None else self.distances
        if not self.is_graph:
            return self._with_edges(lengths <= radius)._matrix(None)
        graph = Traversal(len(self.elements), self.sources, self.targets, lengths)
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
            rows = self._rows()[np.concatenate([rows, nodes])]
            columns = np.concatenate([columns, nodes])
            if values is not None:
                values = np.concatenate([values, np.full(height, values.max(initial=0) or 1)])
        keys = rows.astype(np.int64) << 32 | columns
        if values is None:
            keys.sort()
        else:
            order = keys.argsort()
            keys, values = keys[order], values[order]
        is_first = keys >= 0
        is_first[1:] &= keys[1:] != keys[:-1]
        keys = keys[is_first]
        if values is None:
            best = np.ones(len(keys), dtype=np.float32)
        else:
            best = np.maximum.reduceat(values, np.flatnonzero(is_first))
        indptr = keys.searchsorted(np.arange(height + 1) << 32)
        return CSR(indptr, keys.astype(np.int32), best, (height, width))


class Numbered(tuple[str, ...]):
    """The names "1", "2", ... of a file's unnamed rows or columns."""

    @classmethod
    def up_to(cls, count: int) -> Self:
        return cls(map(str, range(1, count + 1)))
