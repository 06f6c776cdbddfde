"""Facility location on points: each counts the distance to its nearest pick."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from submod import Function, InputError, State, inputs
from submod.applications.rows.medoids.search import (
    ALL_PAIRS_UP_TO,
    CLIENTS_A_PICK,
    FAR,
    Clients,
    find_medoids,
    usual,
)
from submod.functions import FacilityLocation

MAX_NEIGHBOR_PAIRS = 1_000_000_000
# The most pairs in one sweep of all gains: for a tighter bound, and for anything at all.
BOUND_PAIRS, MAX_SWEPT_PAIRS = 2_500_000_000, 50_000_000_000


def from_points(
    kind: type[FacilityLocation],
    points: Any,
    metric: str = "euclidean",
    *,
    neighbors: int | None = None,
    **options: Any,
) -> Function:
    """The function that picks exemplars: `W` is the largest distance less each distance.

    Up to 10,000 points it is a `FacilityLocation`. Above that, or if a point is so far away
    that `W` would lose its digits, it has no matrix and finds distances when they are needed.
    `maximize` then searches samples in near linear time, and claims no `guarantee`. Values,
    gains and bounds always count every point.

    Args:
        points: One row for each point, dense or sparse. A data frame's index labels them.
        metric: Any metric of `sklearn.metrics.pairwise_distances`.
        neighbors: Let each point be served only by this many nearest points, itself included.
            By default by any point.
        **options: For the constructor, such as `weights`.

    Returns:
        A monotone submodular function of the points, which has `assignment`.

    Raises:
        InputError: If a coordinate is not finite, or the metric cannot measure the points.
    """
    inputs.check_options(options, kind, "from_points")
    if inputs.frame_labels(points)[0] is not None:
        given = options.get("candidates")
        points, labels = inputs.along_axis(points, 0, given, "the index of points")
        among_rows = points.index.is_unique and set(points.index) == set(points.columns)
        if metric == "precomputed" and among_rows:
            points = points[points.index]
        options["candidates"] = labels
        if options.get("elements") is None:
            options["elements"] = labels
    return facility_location(inputs.as_points(points, metric, "points"), neighbors, kind, **options)


# The core knows nothing of rows, so the constructor is added here, and `submod` exports the class
# by way of this module.
FacilityLocation.from_points = classmethod(from_points)  # type: ignore[assignment]


def facility_location(
    points: inputs.MetricPoints,
    neighbors: int | None = None,
    kind: type[FacilityLocation] = FacilityLocation,
    **options: Any,
) -> Function:
    """The function as a matrix if that is small and keeps its digits, and otherwise without one."""
    count = len(points)
    inputs.require_square(points)
    if neighbors is not None:
        if inputs.as_count(neighbors, "neighbors") == 0:
            raise InputError("neighbors must be 1 or more")
        if count * min(int(neighbors), count) > MAX_NEIGHBOR_PAIRS:
            raise InputError(
                f"the limit is {MAX_NEIGHBOR_PAIRS:,} pairs of points; give fewer neighbors"
            )
    if neighbors is not None and neighbors < count:
        table = _neighbor_graph(points, neighbors)
        distances = points.defined(table.data)
    elif neighbors is None and count > ALL_PAIRS_UP_TO:
        return Medoids(points, **options)
    else:
        table = distances = points.all_pairs(slice(None)) if count else np.zeros((0, 0))
    largest = distances.max(initial=0)
    if neighbors is None and largest > FAR * usual(table[:: count // 8 + 1].ravel(), 1 / 8) > 0:
        return Medoids(points, **options)
    np.subtract(largest or 1.0, distances, out=distances)
    return kind(table, **options)


def _neighbor_graph(points: inputs.MetricPoints, neighbors: int) -> Any:
    from sklearn.neighbors import kneighbors_graph

    table = points.table
    if isinstance(points, inputs.Euclidean) and points.metric != "cosine":
        table = table - points.origin
    try:
        nearest = kneighbors_graph(
            table,
            neighbors,
            mode="distance",
            metric=points.metric,
            metric_params=points.parameters or None,
            include_self=True,
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot measure with metric {points.metric!r}: {error}") from None
    # A point's neighbours are the candidates that can serve it, so they make up its column.
    return nearest.T.tocsr()


class Medoids(Function):
    """`FacilityLocation.from_points` without the matrix: distances are found when asked for.

    Values and gains are exact and count every point. A vote is `largest` less a distance, or 0,
    where `largest` is the greatest distance that a few sweeps over the points find.
    """

    monotone = submodular = submodular_information = True

    def __init__(
        self,
        points: inputs.MetricPoints,
        *,
        weights: Any = None,
        background: Any = None,
        candidates: Any = None,
        elements: Any = None,
    ) -> None:
        count = len(points)
        super().__init__(count if candidates is None else candidates)
        elements = inputs.as_labels(count if elements is None else elements, "elements")
        if {self.size, len(elements)} != {count}:
            raise InputError(f"candidates and elements must hold {count} labels, one a point")
        weights = inputs.as_vector(1 if weights is None else weights, elements, "weights")
        floor = inputs.as_vector(0 if background is None else background, elements, "background")
        self.points, self.empty_value = points, float((weights * floor).sum())
        clients = Clients.of(points, weights)
        self.largest = clients.largest_distance(sweeps=2)
        self.clients = replace(clients, level=np.maximum(self.largest - floor, 0))

    def start(self) -> State:
        return _Served(self.clients)

    def gains_along(self, positions: Iterable[int]) -> list[float]:
        picks = np.fromiter(positions, dtype=np.intp)
        return self.clients.nearest(self.points.take(picks)).gains.tolist()

    def assignment(self, items: Iterable[Hashable]) -> np.ndarray:
        """For each point, the place in `items` of the nearest, as `FacilityLocation` gives it."""
        picks = np.array(self.positions(items), dtype=np.intp)
        return self.clients.nearest(self.points.take(picks)).owner

    def shortcut(self, k: int | None, greedy: Any, improve: bool) -> list[int]:
        clients = self.clients[self.clients.weights > 0]
        if k is not None and k <= len(clients):
            return find_medoids(clients, k, improve)
        if self.size <= ALL_PAIRS_UP_TO:
            distances = self.points.all_pairs(slice(None))
            return greedy(FacilityLocation(self.clients.votes(distances)))
        # Costs and groups concern every candidate, so only the clients are sampled.
        sampled, size = copy.copy(self), 2000
        while True:
            sampled.clients = clients.sample(size, np.random.default_rng(0))
            picks = greedy(sampled)
            if size >= min(len(clients), CLIENTS_A_PICK * len(picks)):
                return picks
            size = 2 * CLIENTS_A_PICK * len(picks)

    def planes(self, picks: Sequence[int]) -> Iterator[tuple[float, np.ndarray] | None]:
        ceiling = self.empty_value + float(self.clients.weights @ self.clients.level)
        yield ceiling, np.zeros(self.size)
        if self.size**2 <= BOUND_PAIRS:
            gains = []
            for some in _Served(self.clients.served_by(np.array(picks, dtype=np.intp))).all_gains():
                gains.append(some)
                yield None  # a time limit may end here
            yield self.value(picks), np.concatenate(gains)


class _Served(State):
    def __init__(self, clients: Clients) -> None:
        super().__init__(len(clients.points))
        self.points, self.clients = clients.points, clients
        self.sweep_after = self.size // 20

    def gain(self, index: int) -> float:
        return self.clients.nearest(self.points.take([index])).gains[0]

    def add(self, index: int) -> None:
        self.clients = self.clients.served_by(np.array([index]))

    def sweep(self) -> np.ndarray:
        return np.concatenate(list(self.all_gains()))

    def all_gains(self) -> Iterator[np.ndarray]:
        """A block of candidates at a time."""
        points, clients = self.points, self.clients
        if len(points) * len(clients) > MAX_SWEPT_PAIRS:
            raise InputError(
                f"{len(points):,} points are too many for a search that finds every gain; "
                "use maximize with its default method, or give from_points neighbors"
            )
        for _, block in points.blocks(None, 256):
            targets = points.take(block)
            gains = np.zeros(targets.shape[0])
            for some, rows in points.blocks(clients.rows, len(gains)):
                saved = clients.level[some, None] - points.distances(rows, targets)
                gains += clients.weights[some] @ np.maximum(saved, 0, out=saved)
            yield gains
