"""Points to similarities."""

from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs.matrix import Matrix
from submod.inputs.values import as_count

ALL_PAIRS_UP_TO = 10_000
DEFAULT_NEIGHBORS = 50
MAX_PAIRS = 1_000_000_000
PANEL_ROWS = 128
EUCLIDEAN = ("euclidean", "sqeuclidean", "l2")


def similarities(points: Any, metric: str, neighbors: int | None) -> Any:
    """The largest distance less each distance, for all pairs or from each point's nearest."""
    matrix = Matrix(points, "points", signed=True)
    count = matrix.shape[0]
    if neighbors is None:
        neighbors = count if count <= ALL_PAIRS_UP_TO else DEFAULT_NEIGHBORS
    elif as_count(neighbors, "neighbors") == 0:
        raise InputError("neighbors must be 1 or more")
    if count * min(int(neighbors), count) > MAX_PAIRS:
        raise InputError(f"the limit is {MAX_PAIRS:,} pairs of points; give fewer neighbors")
    if count == 0:
        return np.zeros((0, 0))
    table = matrix.data if matrix.indptr is None else matrix.to_scipy()
    if metric == "precomputed" and matrix.indptr is not None:
        raise InputError("precomputed distances must be dense, as a missing one is not a 0")
    if matrix.indptr is None and metric in EUCLIDEAN:
        # Distances found through dot products lose their digits far from the origin.
        table = table - table[0]
    try:
        found = (
            _all_pairs(table, metric) if neighbors >= count else _nearest(table, metric, neighbors)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot measure the points with metric {metric!r}: {error}") from None
    distances: Any = found if neighbors >= count else found.data
    largest = distances.max()
    if not np.isfinite(largest):
        raise InputError(f"the {metric!r} distance is not defined for some of the points")
    np.subtract(largest or 1.0, distances, out=distances)
    return found


def _all_pairs(table: Any, metric: str) -> np.ndarray:
    if metric in EUCLIDEAN:
        squares = _squared_distances(table)
        if metric == "sqeuclidean":
            return squares
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    from sklearn.metrics import pairwise_distances

    distances = pairwise_distances(table, metric=metric)
    return distances.copy() if metric == "precomputed" else distances


def _squared_distances(table: Any) -> np.ndarray:
    """``|x|^2 - 2 x.y + |y|^2`` as one product, which writes the large matrix only once."""
    table = table.astype(np.float64)
    norms, ones = (table * table).sum(axis=1)[:, None], np.ones((table.shape[0], 1))
    if isinstance(table, np.ndarray):
        squares = _symmetric_product(
            np.hstack([table, norms, ones]), np.hstack([-2 * table, ones, norms])
        )
    else:
        squares = norms + norms.T - 2 * (table @ table.T).toarray()
    np.fill_diagonal(squares, 0)
    return squares


def _symmetric_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """``left @ right.T``, of which one half is computed and the other mirrored."""
    product = np.empty((len(left), len(left)))
    for start in range(0, len(left), PANEL_ROWS):
        end = start + PANEL_ROWS
        np.matmul(left[start:end], right[start:].T, out=product[start:end, start:])
        product[end:, start:end] = product[start:end, end:].T
    return product


def _nearest(table: Any, metric: str, neighbors: int) -> Any:
    from sklearn.neighbors import kneighbors_graph

    nearest = kneighbors_graph(table, neighbors, mode="distance", metric=metric, include_self=True)
    # A point's neighbours are the candidates that can serve it, so they make up its column.
    return nearest.T.tocsr()
