"""The workloads of the optimizer benchmarks, and how each library is called on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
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


def radial(dimensions):
    kernel = similarity(clustered(10_000, dimensions))
    return np.exp((kernel - kernel.max()) / (2 * dimensions))


def cosine():
    points = np.abs(clustered(10_000, 64))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points @ points.T


def euclidean(count):
    points = np.random.default_rng(5).normal(size=(count, 16))
    distances = cdist(points, points)
    return distances.max() - distances


def inverse_distance(count):
    points = np.random.default_rng(5).random((count, 3))
    return 1 / (1 + 10 * cdist(points, points))


def low_rank(count):
    left, right = np.random.default_rng(5).random((2, count, 20))
    return left @ right.T


def whole_numbers(count):
    return np.random.default_rng(5).integers(0, 100, (count, count))


# The sketch of dense matrices was not tuned on these. Keep it so.
HELD_OUT = {
    "Euclidean": euclidean,
    "inverse distance": inverse_distance,
    "low rank": low_rank,
    "whole numbers": whole_numbers,
}
DENSE_MATRICES = {
    "dense 10,000 x 10,000": lambda: similarity(clustered(10_000, 32)),
    "planar 10,000 x 10,000": lambda: similarity(clustered(10_000, 2)),
    "uniform 10,000 x 10,000": lambda: np.random.default_rng(0).random((10_000, 10_000)),
    "RBF 10,000 x 10,000": lambda: radial(10),
    "cosine 10,000 x 10,000": cosine,
    "lognormal 5,000 x 20,000": lambda: np.random.default_rng(0).lognormal(0, 2, (5000, 20_000)),
    "column-major 10,000 x 10,000": lambda: similarity(clustered(10_000, 32)).T,
    "dense 2,000 x 2,000": lambda: similarity(clustered(2000, 32)),
    **{
        f"held out: {name} {count:,} x {count:,}": partial(make, count)
        for count in (6000, 1500)
        for name, make in HELD_OUT.items()
    },
}
FIRST_DENSE = next(iter(DENSE_MATRICES))


@lru_cache(1)
def dense_matrix(kind):
    return DENSE_MATRICES[kind]()


def dense(kind, dtype, k):
    slow_peers = FACILITY_PEERS if (kind, dtype) == (FIRST_DENSE, "float64") else {}
    peers = slow_peers | {"dfs-solver-rs": dfs}
    return Workload(dense_matrix(kind).astype(dtype, copy=False), k, submod.FacilityLocation, peers)


def neighbours():
    from sklearn.neighbors import kneighbors_graph

    graph = kneighbors_graph(clustered(100_000, 3), 20, mode="distance", include_self=True)
    graph.data = np.exp(-graph.data)
    return Workload(graph.T.tocsr(), 1000, submod.FacilityLocation, FACILITY_PEERS)


def coverage(skewed):
    peers = {"apricot": apricot_coverage, "submodlib": submodlib_coverage}
    edges = random_edges(100_000, 200_000, 5_000_000).tocoo()
    # Squaring the row gives a few large sets and many small ones, as in real data.
    rows = (edges.row / 100_000) ** 2 * 100_000 if skewed else edges.row
    A = sparse.csr_matrix((edges.data, (rows.astype(np.int32), edges.col)), shape=edges.shape)
    return Workload(A.sign(), 1000, submod.SetCover, peers)


def features():
    X = np.random.default_rng(0).exponential(size=(100_000, 200))
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)  # submodlib would scale them so anyway.
    peers = {"apricot": apricot_features, "submodlib": submodlib_features}
    return Workload(X, 500, submod.ConcaveFeatures, peers)


def small_coverage():
    peers = {"apricot": apricot_coverage, "submodlib": submodlib_coverage}
    return Workload(random_edges(500, 1000, 10_000).sign(), 20, submod.SetCover, peers)


def ten_million_edges():
    return Workload(random_edges(500_000, 500_000, 10_000_000), 1000, submod.FacilityLocation)


WORKLOADS = {
    "digits, kernel included, k=100": digits,
    **{
        f"{kind} {dtype}, k={k}": partial(dense, kind, dtype, k)
        for kind in DENSE_MATRICES
        for dtype in ("float64", "float32")
        for k in ((100, 1000) if kind == FIRST_DENSE else (1000,))
    },
    "20 neighbours of 100,000 points, k=1000": neighbours,
    "coverage 100,000 x 200,000, 5M edges, k=1000": lambda: coverage(skewed=True),
    "coverage by sets of even size, k=1000": lambda: coverage(skewed=False),
    "small coverage 500 x 1,000, k=20": small_coverage,
    "root of features 100,000 x 200, k=500": features,
    "10M edges, k=1000": ten_million_edges,
}
