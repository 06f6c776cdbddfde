"""The workloads of the optimizer benchmarks, and how each library is called on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

import submod

QUIET = {"optimizer": "LazyGreedy", "show_progress": False}


@dataclass
class Workload:
    """``function`` and each peer start from ``data``. A peer returns its picks."""

    data: Any
    k: int
    function: Callable
    peers: dict[str, Callable] = field(default_factory=dict)


def similarity(points):
    """The largest squared distance less each one."""
    kernel = points @ points.T
    norms = kernel.diagonal().copy()
    kernel *= 2
    kernel -= norms
    kernel -= norms[:, None]
    kernel -= kernel.min()
    return kernel


def clustered(count, dimensions):
    random = np.random.default_rng(0)
    centres = random.normal(size=(50, dimensions))
    return centres[random.integers(0, 50, count)] + random.normal(size=(count, dimensions))


def random_edges(rows, columns, edges):
    random = np.random.default_rng(0)
    places = (random.integers(0, size, edges, dtype=np.int32) for size in (rows, columns))
    return sparse.csr_matrix((random.random(edges), tuple(places)), shape=(rows, columns))


def dfs(W, k):
    import dfs_solver

    return dfs_solver.select_portfolio(W, mode="excess", line=0.0, n_select=k)


def apricot_facility(W, k):
    import apricot

    return apricot.FacilityLocationSelection(k, "precomputed", optimizer="lazy").fit(W).ranking


def submodlib_facility(W, k):
    import submodlib

    if sparse.issparse(W):
        layout = {"mode": "sparse", "sijs": W.T.tocsr(), "num_neighbors": 20}
    else:
        layout = {"mode": "dense", "sijs": W, "separate_rep": False}
    found = submodlib.FacilityLocationFunction(W.shape[0], **layout).maximize(k, **QUIET)
    return [item for item, _ in found]


def apricot_coverage(A, k):
    import apricot

    return apricot.MaxCoverageSelection(k, optimizer="lazy").fit(A).ranking


def submodlib_coverage(A, k):
    import submodlib

    sets = [set(row.tolist()) for row in np.split(A.indices, A.indptr[1:-1])]
    found = submodlib.SetCoverFunction(A.shape[0], sets, A.shape[1]).maximize(k, **QUIET)
    return [item for item, _ in found]


def apricot_features(X, k):
    import apricot

    return apricot.FeatureBasedSelection(k, "sqrt", optimizer="lazy").fit(X).ranking


def submodlib_features(X, k):
    import submodlib
    from submodlib_cpp import FeatureBased

    f = submodlib.FeatureBasedFunction(len(X), X, X.shape[1], False, mode=FeatureBased.squareRoot)
    return [item for item, _ in f.maximize(k, **QUIET)]


FACILITY_PEERS = {"apricot": apricot_facility, "submodlib": submodlib_facility}


def digits():
    from sklearn.datasets import load_digits

    peers = {
        name: lambda X, k, peer=peer: peer(similarity(X), k)
        for name, peer in (FACILITY_PEERS | {"dfs-solver-rs": dfs}).items()
    }
    return Workload(
        load_digits().data,
        100,
        lambda X: submod.FacilityLocation.from_points(X, "sqeuclidean"),
        peers,
    )


def euclidean(count):
    points = np.random.default_rng(5).normal(size=(count, 16))
    distances = cdist(points, points)
    return distances.max() - distances


def low_rank(count):
    left, right = np.random.default_rng(5).random((2, count, 20))
    return left @ right.T


def dense(matrix, k, slow_peers=None):
    return Workload(matrix, k, submod.FacilityLocation, {"dfs-solver-rs": dfs} | (slow_peers or {}))


def neighbours():
    from sklearn.neighbors import kneighbors_graph

    graph = kneighbors_graph(clustered(100_000, 3), 20, mode="distance", include_self=True)
    graph.data = np.exp(-graph.data)
    return Workload(graph.T.tocsr(), 1000, submod.FacilityLocation, FACILITY_PEERS)


def coverage():
    peers = {"apricot": apricot_coverage, "submodlib": submodlib_coverage}
    edges = random_edges(100_000, 200_000, 5_000_000).tocoo()
    # Squaring the row gives a few large sets and many small ones, as in real data.
    rows = (edges.row / 100_000) ** 2 * 100_000
    A = sparse.csr_matrix((edges.data, (rows.astype(np.int32), edges.col)), shape=edges.shape)
    return Workload(A.sign(), 1000, submod.SetCover, peers)


def features():
    X = np.random.default_rng(0).exponential(size=(100_000, 200))
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)  # submodlib would scale them so anyway.
    peers = {"apricot": apricot_features, "submodlib": submodlib_features}
    return Workload(X, 500, submod.ConcaveFeatures, peers)


# The sketch of dense matrices was not tuned on the starred ones. Keep it so.
WORKLOADS = {
    "Digits, kernel included": digits,
    "Dense, 10,000²": lambda: dense(similarity(clustered(10_000, 32)), 1000, FACILITY_PEERS),
    "Euclidean, 6,000² \\*": lambda: dense(euclidean(6000), 1000),
    "Low rank, 6,000² \\*": lambda: dense(low_rank(6000), 1000),
    "Euclidean, 1,500² \\*": lambda: dense(euclidean(1500), 1000),
    "Neighbours of 100,000": neighbours,
    "Coverage, 5M edges": coverage,
    "Features, 100,000x200": features,
}
