"""Medoids of many points in near linear time: greedy on samples, then each pick is centred."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import default_rng

from submod import maximize
from submod.applications.rows.medoids._loops import swap
from submod.functions import FacilityLocation
from submod.inputs import Euclidean, MetricPoints, Nearest

# A distance this many times the usual one would cost the others a third of their digits.
FAR = 1e6
ALL_PAIRS_UP_TO = 10_000
# The first picks are made on a dense matrix, and improved by swaps.
FIRST_PICKS = 32
# Each later stage multiplies the number of picks by this, at most.
GROWTH = 6
CLIENTS_A_PICK, CANDIDATES_A_PICK = 10, 3
# The rounds in which the centres move, by how many points each centre gets in them.
ROUNDS = (30, 30, 60, 120, 240)
RESTARTS = range(5)
# A point this many times further from its pick than most may deserve one of its own.
REMOTE = 6


def usual(distances: np.ndarray, share: float) -> float:
    """The distance that this share of those above 0 is below, judged from a few. 0 if none is."""
    few = distances[:: len(distances) // 200 + 1]
    apart = np.sort(few[few > 0] if few.any() else distances[distances > 0])
    return float(apart[int(share * len(apart))]) if len(apart) else 0.0


def central_row(points: MetricPoints) -> int:
    """A point in the thick of the others, judged from a few."""
    few = np.arange(0, len(points), len(points) // 32 + 1)
    return int(few[np.sort(points.all_pairs(few))[:, len(few) // 2].argmin()])


@dataclass(frozen=True)
class Clients:
    """Some of the points, in ascending order.

    Attributes:
        rows: Their numbers.
        weights: How much each one counts.
        level: The distance at which each is served already.
        radius: The distance of each from a point in the thick of them.
    """

    points: MetricPoints
    rows: np.ndarray
    weights: np.ndarray
    level: np.ndarray
    radius: np.ndarray

    @classmethod
    def of(cls, points: MetricPoints, weights: np.ndarray) -> Self:
        """All of the points, before anything serves them."""
        radius = points.nearest(None, points.take([central_row(points)])).distance
        return cls(points, np.arange(len(points)), weights, np.full(len(points), np.inf), radius)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: np.ndarray) -> Self:
        if at.dtype == bool and at.all():
            return self
        arrays = (self.rows, self.weights, self.level, self.radius)
        return type(self)(self.points, *(array[at] for array in arrays))

    @property
    def among(self) -> np.ndarray | None:
        """The rows, or None if they are all of the points, which are then read in place."""
        return None if len(self) == len(self.points) else self.rows

    def nearest(self, targets: Any) -> Nearest:
        """Which of the targets would serve each client, and how well."""
        return self.points.nearest(self.among, targets, self.level, self.weights)

    def served_by(self, picks: Any) -> Self:
        """The same clients once these rows are picked."""
        return replace(self, level=self.nearest(self.points.take(picks)).distance)

    def largest_distance(self, sweeps: int) -> float:
        """The largest among outer clients. Each sweep adds those furthest from one end of it."""

        def furthest(distance: np.ndarray) -> np.ndarray:
            return self.rows[np.argpartition(-distance, min(len(self) - 1, 32))[:32]]

        rows = np.r_[furthest(self.radius), self.rows[:: len(self) // (32 + 100 * sweeps) + 1]]
        pairs = self.points.all_pairs(rows)
        for _ in range(sweeps):
            end = self.points.take(rows[[pairs.argmax() // len(rows)]])
            rows = np.r_[furthest(self.points.nearest(self.among, end).distance), rows]
            pairs = self.points.all_pairs(rows)
        return float(max(pairs.max(), self.radius.max())) or 1.0

    def sample(self, size: int, random: np.random.Generator) -> Self:
        """A sample that is reweighted to stand for all, and in which far points are sure to be.

        This is priority sampling (Duffield, Lund and Thorup, 2007), by weight and distance.
        """
        if size >= len(self):
            return self
        distance = np.minimum(self.level, self.radius)
        importance = self.weights * (distance + (usual(distance, 1 / 2) or 1))
        priority = importance / (1 - random.random(len(self)))
        threshold = np.partition(priority, -size - 1)[-size - 1]
        at = np.flatnonzero(priority > threshold)
        return replace(
            self[at], weights=self.weights[at] * np.maximum(threshold / importance[at], 1)
        )

    def votes(self, distances: np.ndarray) -> np.ndarray:
        """Turn distances, with a column for each client, into weighted votes, in place.

        Each votes from a level of its own, so that a far one does not swamp the others' digits.
        """
        room = FAR * usual(self.radius, 1 / 8) or 1
        level = np.minimum(self.level, np.minimum(self.radius + room, distances.max() or 1))
        np.subtract(level, distances, out=distances)
        return np.multiply(np.maximum(distances, 0, out=distances), self.weights, out=distances)


def find_medoids(clients: Clients, k: int, improve: bool) -> list[int]:
    """`k` of the clients that leave a low weighted sum of distances. Weights must be above 0."""
    if not k:
        return []
    # Many small parts of a large set would add up to a quadratic time.
    if len(clients.points) <= ALL_PAIRS_UP_TO or len(clients) <= ALL_PAIRS_UP_TO // 10:
        votes = clients.votes(clients.points.all_pairs(clients.rows))
        places = _greedy(votes, k)
        if improve:
            swap(votes, places)
        picks = clients.rows[places]
    elif improve:
        found = [_MedoidSearch(clients, default_rng(seed)).run(k) for seed in RESTARTS]
        picks = min(found, key=lambda rows: clients.weights @ clients.served_by(rows).level)
    else:
        picks = _MedoidSearch(clients, default_rng(0)).run(k)
    # Once nothing more can be gained, any rows will do.
    return [*picks.tolist(), *np.setdiff1d(clients.rows[:k], picks)[: k - len(picks)].tolist()]


def _greedy(votes: Any, k: int, weights: np.ndarray | None = None) -> np.ndarray:
    return maximize(FacilityLocation(votes, weights=weights), k, min_gain=0, progress=False).indices


@dataclass
class _MedoidSearch:
    clients: Clients
    random: np.random.Generator

    def run(self, k: int) -> np.ndarray:
        clients = self.clients
        pool = clients.sample(max(len(clients) // 10, 8000, 3 * CLIENTS_A_PICK * k), self.random)
        picks = self.add_picks(pool, self.first_picks(pool, min(k, FIRST_PICKS)), k)
        if len(picks):
            picks, distance = self.centre(pool, picks)
            if k <= FIRST_PICKS and (swapped := self.serve_remote(picks, distance)) is not None:
                picks = self.centre(pool, swapped)[0]
        # Picks that met have left room.
        return self.add_picks(clients, picks[np.sort(np.unique(picks, return_index=True)[1])], k)

    def first_picks(self, pool: Clients, k: int) -> np.ndarray:
        size = int(np.clip(len(self.clients) / 20 * (1 + pool.points.width / 200), 1000, 2000))
        clients = pool.sample(size, self.random)
        candidates = clients.sample(size // 8, self.random).rows
        votes = clients.votes(pool.points.distances_from(candidates, clients.rows))
        picks = _greedy(votes, k)
        swap(votes, picks)
        return candidates[picks]

    def add_picks(self, pool: Clients, picks: np.ndarray, k: int) -> np.ndarray:
        """Greedy in stages. Few candidates beat a client's best pick so far: votes are sparse."""
        points, new = pool.points, picks
        while len(picks) < k:
            pool = pool.served_by(new)
            pool = pool[(pool.level > 0) & ~np.isin(pool.rows, new)]
            if not len(pool):
                break
            goal = k
            while goal > GROWTH * max(len(picks), 1):
                goal = -(-goal // GROWTH)
            clients = pool.sample(max(CLIENTS_A_PICK * goal, 4000), self.random)
            rows = clients.sample(max(CANDIDATES_A_PICK * goal, 500), self.random).rows
            saved = points.savings(clients.rows, points.take(rows), clients.level)
            new = rows[_greedy(saved, goal - len(picks), clients.weights)]
            if not len(new):
                break
            picks = np.r_[picks, new]
        return picks

    def serve_remote(self, picks: np.ndarray, distance: np.ndarray) -> np.ndarray | None:
        """Better picks, if the first sample missed a few points that are far from all of these."""
        remote = distance > REMOTE * usual(distance, 1 / 2)
        if not remote.any():
            return None
        clients = replace(self.clients, radius=distance)
        candidates = np.r_[picks, clients[remote].sample(2 * FIRST_PICKS, self.random).rows]
        clients, places = clients.sample(2000, self.random), np.arange(len(picks))
        swap(clients.votes(clients.points.distances_from(candidates, clients.rows)), places)
        return candidates[places] if places.max() >= len(picks) else None

    def centre(self, pool: Clients, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Picks in the middle of those that they serve, and about how far each client is."""
        points = pool.points
        if isinstance(points, Euclidean):
            served = self.clients.nearest(self.move_centres(pool, picks, points))
            return self.nearest_rows(served, picks), served.distance
        for sample in (pool, pool, self.clients):
            served = sample.nearest(points.take(picks))
            self.move_to_members(sample, served.owner, picks)
        return picks, served.distance

    def move_centres(self, pool: Clients, picks: np.ndarray, points: Euclidean) -> np.ndarray:
        """Centres that start at the picks and move freely, by Lloyd's and Weiszfeld's steps."""
        from scipy.sparse import csc_array

        centres, sizes = points.take(picks), np.array(ROUNDS) * max(len(picks), 30)
        # With many columns a round costs more, and the centres settle sooner.
        affordable = len(self.clients) * (1.25 if points.width < 32 else 0.25)
        for size in sizes[: max(2, np.searchsorted(sizes.cumsum(), affordable))]:
            sample = (pool if size <= len(pool) else self.clients).sample(size, self.random)
            owner, distance, _ = sample.nearest(centres)
            pull, owner = np.where(owner < 0, 0, sample.weights), np.maximum(owner, 0)
            if points.root:
                # Without a floor, a point at the centre would hold it there.
                floor = np.bincount(owner, distance)[owner] / (2 * np.bincount(owner)[owner])
                pull /= np.where(floor > 0, np.maximum(distance, floor), 1)
            pulls = csc_array((pull, owner, np.arange(len(pull) + 1)), (len(picks), len(pull)))
            sums = np.zeros(centres.shape)
            for part, block in points.blocks(sample.among, 1):
                sums += pulls[:, part] @ points.take(block)
            totals = np.bincount(owner, pull, len(picks))[:, None]
            np.divide(sums, totals, out=centres, where=totals > 0)
        return centres

    def nearest_rows(self, served: Nearest, picks: np.ndarray) -> np.ndarray:
        """For each centre, the nearest of the rows that it serves, or else its pick."""
        least, rows = np.full(len(picks) + 1, np.inf), picks.copy()
        np.minimum.at(least, served.owner, served.distance)
        is_nearest = (served.distance == least[served.owner]) & (served.owner >= 0)
        rows[served.owner[is_nearest]] = self.clients.rows[is_nearest]
        return rows

    def move_to_members(self, sample: Clients, owner: np.ndarray, picks: np.ndarray) -> None:
        """Move each pick to the best of those that it serves, which needs only distances."""
        points, order = sample.points, np.argsort(owner, kind="stable")
        groups = np.split(order, np.searchsorted(owner[order], np.arange(len(picks))))[1:]
        for place, at in enumerate(groups):
            if len(at) < 2:
                continue
            members = sample[at]
            rows = members.rows
            # Few judges rule out most rows, so that more can judge the rest.
            for judges in (64, 2000) if len(at) > 64 else (64,):
                jury, rows = members.sample(judges, self.random), np.r_[picks[place], rows]
                costs = points.distances(jury.rows, points.take(rows))
                totals = jury.weights @ np.minimum(costs, jury.level[:, None])
                rows = rows[np.argsort(totals, kind="stable")[:64]]
            picks[place] = rows[0]
