"""Straight-line distances between points, on a plane or on the Earth."""

from typing import Any

import numpy as np

from submod import InputError
from submod.applications.siting.coordinates import ORDERS, check_systems, locate
from submod.applications.siting.distances import BLOCK, Distances, Routes, check_pairs, no_routes

EARTH_RADIUS = 6_371_008.8  # the mean, in metres


class Points(Distances):
    """Sites and clients by their coordinates, for the siting problems.

    Distances are straight lines in the unit of the coordinates. Between latitudes and longitudes
    they are great circles in **metres**. Only the pairs that a problem needs are worked out.

    Args:
        sites: An array with a row for each point; a mapping from labels to points; a data frame
            with the columns `x` and `y`, or `lat` and `lon` (or `latitude`, `longitude`, `long`,
            `lng`); or GeoPandas points. A frame's index holds the labels, and `weights`, `costs`,
            `capacities` and `groups` may name its other columns.
        clients: The same for the clients. By default they are the sites.
        coordinates: What two unnamed numbers mean: `"xy"` for a plane, `"latlon"` or `"lonlat"`
            for degrees. It is needed if they could be either: if they fit the range of degrees,
            unless all are whole numbers or lie within 4.5 of (0, 0), where there is no land.

    Raises:
        InputError: If a coordinate is missing or out of range, if the two sides are in different
            systems, or if it is not clear whether the numbers are degrees.

    Example:
        >>> towns = {"Bern": (46.95, 7.45), "Basel": (47.56, 7.59), "Sion": (46.23, 7.36)}
        >>> plan = p_center(Points(towns, coordinates="latlon"), 1)
        >>> plan.items, round(plan.value / 1000)
        (['Bern'], 80)
    """

    def __init__(self, sites: Any, clients: Any = None, *, coordinates: str | None = None) -> None:
        if coordinates not in (None, *ORDERS):
            raise InputError(f"coordinates must be one of {ORDERS}, not {coordinates!r}")
        self.coordinates, self.is_one_table = coordinates, clients is None or clients is sites
        self.tables = {"sites": sites, "clients": sites if clients is None else clients}
        self.located = {side: locate(each, side, coordinates) for side, each in self.tables.items()}
        first, second = self.located.values()
        check_systems(first, second, coordinates)
        self.sites, self.clients, self.degrees = first.labels, second.labels, first.degrees
        self.site_points, self.client_points = self._in_space(first.xy), self._in_space(second.xy)

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        table = self.tables[side]
        return table[name].to_numpy()[places] if name in getattr(table, "columns", ()) else None

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return self._lengths(cdist(self.site_points[sites], self.client_points[clients]))

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        from scipy.spatial import KDTree

        if radius == np.inf or not len(sites):
            return super().routes(sites, clients)
        reach = radius * (1 + self.rounding)
        if self.degrees:
            angle = reach / (2 * EARTH_RADIUS)
            reach = 2 * EARTH_RADIUS * np.sin(angle) if angle < np.pi / 2 else np.inf
        points, tree = self.site_points[sites], KDTree(self.client_points[clients])
        sample = points[:: len(points) // 200 + 1]
        per_site = tree.query_ball_point(sample, reach, return_length=True).mean()
        check_pairs(per_site * len(sites) / 2)
        step, parts, count = int(BLOCK / (per_site + 1)) + 1, [], 0
        for first in range(0, len(sites), step):
            some = KDTree(points[first : first + step])
            pairs = some.sparse_distance_matrix(tree, reach, output_type="ndarray")
            check_pairs(count := count + len(pairs))
            rows, columns = pairs["i"].astype(np.intc), pairs["j"].astype(np.intc)
            parts.append(Routes(rows + first, columns, self._lengths(pairs["v"].copy())))
        return Routes.joined(parts)

    def nearest(
        self, sites: np.ndarray, clients: np.ndarray, count: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        from scipy.spatial import KDTree

        places, lengths = no_routes(count, len(clients))
        if found := min(count, len(sites)):
            tree = KDTree(self.site_points[sites])
            chords, near = tree.query(self.client_points[clients], range(1, found + 1))
            places[:found], lengths[:found] = near.T, self._lengths(chords.T)
        return places, lengths

    def _in_space(self, xy: np.ndarray) -> np.ndarray:
        """Degrees go on a sphere: the nearer of two points by a chord is the nearer by an arc."""
        if not self.degrees:
            return xy
        lon, lat = np.radians(xy).T
        around = np.cos(lat)
        return EARTH_RADIUS * np.stack([around * np.cos(lon), around * np.sin(lon), np.sin(lat)], 1)

    def _lengths(self, chords: np.ndarray) -> np.ndarray:
        if not self.degrees:
            return chords
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))
