"""Distances along the shortest paths of a graph."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from submod.applications.networks._traversal import Traversal
from submod.applications.siting.distances import BLOCK, MAX_PAIRS, Distances, Routes, check_pairs
from submod.applications.siting.pairs import shortest


class Streets(Distances):
    """Every node is a site and a client. Paths lead from sites to clients over the `edges`."""

    def __init__(self, nodes: Sequence[Hashable], edges: Routes) -> None:
        self.sites, self.clients, self.edges = nodes, nodes, edges

    @cached_property
    def _roads(self) -> Any:
        edges = shortest(self.edges)
        return edges.matrix((len(self.clients), len(self.clients)), edges.lengths)

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        if len(clients) < len(sites):
            return _paths(self._roads.T.tocsr(), clients, sites).T
        return _paths(self._roads, sites, clients)

    def within(self, sites: np.ndarray, clients: np.ndarray, radius: float) -> Any:
        from scipy.sparse import csr_array

        size, reach = len(self.clients), min(radius * (1 + self.rounding), np.finfo(float).max)
        first, nodes = Traversal(size, *self.edges).balls(sites, reach, MAX_PAIRS)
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
            self._roads, indices=sites, min_only=True, return_predecessors=True
        )
        places = np.full(len(self.clients) + 1, -1)
        places[sites] = np.arange(len(sites))
        return places[origins[clients].clip(min=-1)][None], lengths[clients][None]


def _paths(roads: Any, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    from scipy.sparse.csgraph import dijkstra

    lengths, step = np.empty((len(starts), len(ends))), BLOCK // max(roads.shape[0], 1) + 1
    for at in range(0, len(starts), step):
        lengths[at : at + step] = dijkstra(roads, indices=starts[at : at + step])[:, ends]
    return lengths
