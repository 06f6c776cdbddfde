"""Distances along the shortest paths of a graph."""

from functools import cached_property
from typing import Any

import numpy as np

from submod.applications.networks._traversal import Traversal
from submod.applications.networks.network import Network
from submod.applications.siting.distances import BLOCK, MAX_PAIRS, Distances, Routes, check_pairs
from submod.applications.siting.tables import Listed, shortest
from submod.inputs.graphs import node_values


class OnGraph(Distances):
    """Sites and clients that may be the nodes of a networkx graph, and then have its data."""

    graph: Any = None

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        if self.graph is None:
            return None
        labels = getattr(self, side)
        return node_values(self.graph, [labels[at] for at in places.tolist()], name)

    def layout(self, side: str) -> tuple[np.ndarray, bool] | None:
        if self.graph is None:
            return None
        data = [self.graph.nodes[node] for node in getattr(self, side)]
        for x, y in ("x", "y"), ("lon", "lat"):
            if all(x in each and y in each for each in data):
                crs = str(self.graph.graph.get("crs")).lower()
                degrees = x == "lon" or crs.endswith("epsg:4326")
                return np.array([(each[x], each[y]) for each in data], dtype=float), degrees
        if all("pos" in each for each in data):
            return np.array([each["pos"][:2] for each in data], dtype=float), False
        return None


class TwoSided(OnGraph, Listed):
    """Sites that serve clients over direct edges only."""

    def __init__(self, network: Network, graph: Any) -> None:
        super().__init__(network.candidates, network.elements, _edges(network))
        self.graph, self.open_ended = graph, graph is None


class Streets(OnGraph):
    """Every node is a client, and paths lead from the sites to the clients."""

    def __init__(self, network: Network, graph: Any) -> None:
        self.graph, self.edges = graph, _edges(network)
        self.sites, self.clients = network.candidates, network.elements
        self.nodes = network.candidate_nodes()

    @cached_property
    def _roads(self) -> Any:
        edges = shortest(self.edges)
        return edges.matrix((len(self.clients), len(self.clients)), edges.lengths)

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        if len(clients) < len(sites):
            return _paths(self._roads.T.tocsr(), clients, self.nodes[sites]).T
        return _paths(self._roads, self.nodes[sites], clients)

    def within(self, sites: np.ndarray, clients: np.ndarray, radius: float) -> Any:
        from scipy.sparse import csr_array

        size, reach = len(self.clients), min(radius * (1 + self.rounding), np.finfo(float).max)
        first, nodes = Traversal(size, *self.edges).balls(self.nodes[sites], reach, MAX_PAIRS)
        check_pairs(len(nodes))
        ones = np.ones(len(nodes), dtype=np.float32)
        balls = csr_array((ones, nodes, first.astype(np.intc)), (len(sites), size))
        return balls if np.array_equal(clients, np.arange(size)) else balls[:, clients]

    def nearest(
        self, sites: np.ndarray, clients: np.ndarray, count: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        from scipy.sparse.csgraph import dijkstra

        if count > 1 or not len(sites):
            return super().nearest(sites, clients, count)
        lengths, _, origins = dijkstra(
            self._roads, indices=self.nodes[sites], min_only=True, return_predecessors=True
        )
        places = np.full(len(self.clients) + 1, -1)
        places[self.nodes[sites]] = np.arange(len(sites))
        return places[origins[clients].clip(min=-1)][None], lengths[clients][None]

    def lines(self) -> np.ndarray | None:
        layout = self.layout("clients")
        return layout and layout[0][np.stack([self.edges.sites, self.edges.clients], axis=1)]


def _edges(network: Network) -> Routes:
    lengths = np.ones(len(network.sources)) if network.distances is None else network.distances
    return Routes(network.sources, network.targets, lengths)


def _paths(roads: Any, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    from scipy.sparse.csgraph import dijkstra

    lengths, step = np.empty((len(starts), len(ends))), BLOCK // max(roads.shape[0], 1) + 1
    for at in range(0, len(starts), step):
        lengths[at : at + step] = dijkstra(roads, indices=starts[at : at + step])[:, ends]
    return lengths
