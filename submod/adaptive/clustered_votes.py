"""The edges of a coverage problem, indexed by element, by item and by cluster."""

from typing import Any

import numpy as np

from submod.errors import InputError
from submod.functions.bipartite import full_width
from submod.inputs.grouping import group
from submod.inputs.matrix import Matrix
from submod.inputs.values import as_floats, in_order

# Edges are numbered in 32 bits.
MAX_EDGES = 2**31 - 1


class ClusteredVotes:
    """Edges are numbered element by element. `x_edges[x_start[i]:x_start[i + 1]]` belong to i."""

    def __init__(self, matrix: Matrix, clusters: Any, multiplicity: np.ndarray) -> None:
        from scipy.sparse import csr_array

        votes = matrix.edges()
        (items, elements), edges = votes.shape, votes.nnz
        if edges > MAX_EDGES:
            raise InputError(f"W has {edges} edges; the limit is {MAX_EDGES}")
        numbers = np.arange(edges, dtype=np.int32)
        self.item_start = votes.indptr.astype(np.int32)
        item = np.repeat(np.arange(items, dtype=np.int32), np.diff(votes.indptr))
        column = full_width(matrix, votes).indices
        if hasattr(clusters, "iloc"):
            clusters = _by_label(clusters, matrix)
        cluster, count = _edge_clusters(clusters, matrix.shape, item, column)

        self.element_start, order = group(votes.indices, elements)
        self.weight = votes.data[order]
        self.element = votes.indices[order].astype(np.int32, copy=False)
        self.item, self.cluster = item[order], cluster[order]
        self.multiplicity = multiplicity
        self.item_edges = np.empty(edges, np.int32)
        self.item_edges[order] = numbers
        self.cluster_start, self.cluster_edges = group(self.cluster, count)

        owned = csr_array((np.ones(edges, bool), (item, cluster)), shape=(items, count))
        self.item_cluster_start = owned.indptr.astype(np.int32, copy=False)
        self.item_clusters = owned.indices.astype(np.int32)


def _by_label(clusters: Any, matrix: Matrix) -> np.ndarray:
    """A Series by candidate, or a data frame by edge or by element, in the order of the matrix."""
    if clusters.ndim == 1 or clusters.shape[1] == 1:
        return in_order(clusters, matrix.candidates, "clusters")
    columns = in_order(clusters.T, matrix.elements, "clusters").T
    if len(clusters) == 1:
        return columns[None]
    return in_order(type(clusters)(columns, clusters.index), matrix.candidates, "clusters")


def _edge_clusters(
    clusters: Any, shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, int]:
    """The cluster of each edge, renumbered from 0, and the number of clusters."""
    if clusters is None:
        return rows, shape[0]
    if hasattr(clusters, "tocsr") or hasattr(clusters, "indptr"):
        table = full_width(Matrix(clusters, "clusters"))
        if table.shape != shape:
            raise InputError(f"clusters must have W's shape, {shape}, not {table.shape}")
        ids = table[rows, columns] if len(rows) else rows
    else:
        table = clusters
        if not (isinstance(table, np.ndarray) and table.dtype.kind in "iu"):
            table = as_floats(clusters, "clusters")
        try:
            table = np.broadcast_to(table[:, None] if table.ndim == 1 else table, shape)
        except ValueError:
            raise InputError(
                f"clusters must have shape {shape} (by edge), {shape[:1]} (by candidate) "
                f"or {(1, shape[1])} (by element), not {table.shape}"
            ) from None
        ids = table[rows, columns]
    if ids.dtype.kind == "f":
        whole = (abs(ids) < 2**53) & (ids == np.floor(ids))
        if not whole.all():
            raise InputError(f"clusters must be whole numbers, but one is {ids[whole.argmin()]}")
    if not len(ids) or ids.min() < 0 or ids.max() >= len(ids):
        ids = np.unique(ids, return_inverse=True)[1]
    return ids.astype(np.int32), int(ids.max(initial=0)) + 1
