"""Points on a plane or on the Earth: which numbers are their coordinates, and their distances."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from submod import AmbiguousInputError, InputError
from submod.applications.siting.distances import BLOCK, Distances, Routes, check_pairs, no_routes
from submod.inputs import as_floats, as_labels, frame_labels

ORDERS = ("xy", "latlon", "lonlat")
LON, LAT = "(lon|long|lng|longitude)", "(lat|latitude)"
# As in store_lat, Latitude (deg) and the US Census's INTPTLAT.
LONGER = r"(.*[ _.]|intpt)?{}([\W_]+(deg|degrees|dd)\W*)?"
PLANE = "x|easting|point_x|x_?coord", "y|northing|point_y|y_?coord"
# A projection that stretches distances by more than this share may not be meant to measure them.
STRETCH = 0.05
MOST_DEGREES = 360, 90  # of longitude and of latitude
# There is no land within this many degrees of (0, 0), so points that all lie there are on a plane.
OPEN_SEA = 4.5
EARTH_RADIUS = 6_371_008.8  # the mean, in metres


class Located(NamedTuple):
    """Labelled points. `xy` holds longitude and latitude if they are in `degrees`."""

    labels: Sequence[Hashable]
    xy: np.ndarray
    degrees: bool
    crs: Any


def is_geometry(table: Any) -> bool:
    """Whether this is a GeoPandas series or frame."""
    return hasattr(type(table), "geom_type") and hasattr(table, "iloc")


def coordinate_columns(names: Any) -> dict[str, list[Any]]:
    """The columns that are named as longitude and latitude ("lonlat"), and as x and y ("xy")."""

    def matching(*patterns: str) -> list[Any]:
        found = [
            [name for name in names if re.fullmatch(pattern, str(name).strip().lower())]
            for pattern in patterns
        ]
        return found[0] + found[1] if all(found) else []

    pairs = {"lonlat": matching(LON, LAT), "xy": matching(*PLANE)}
    if not any(pairs.values()):
        pairs["lonlat"] = matching(LONGER.format(LON), LONGER.format(LAT))
    return {system: columns for system, columns in pairs.items() if columns}


def has_coordinates(table: Any) -> bool:
    """Whether this is a GeoPandas object, or a data frame with a pair of such columns."""
    return is_geometry(table) or bool(coordinate_columns(getattr(table, "columns", ())))


def _of_frame(frame: Any, side: str, coordinates: str | None) -> tuple[np.ndarray, str | None]:
    found = coordinate_columns(frame.columns)
    if len(found) == 2 and coordinates is None:
        question = f"the {side} have x and y as well as degrees; which count?"
        raise AmbiguousInputError(question, {"coordinates": "xy"}, {"coordinates": "lonlat"})
    if coordinates == "xy" and list(found) == ["lonlat"]:
        raise InputError(f"the {side} have latitudes and longitudes, which are not 'xy'")
    degrees = "lonlat" in found and coordinates != "xy"
    if len(columns := found.get("lonlat" if degrees else "xy", list(frame))) != 2:
        raise InputError(f"the {side} need one pair of columns x and y, or lat and lon: {columns}")
    named = "lonlat" if degrees or (found and coordinates == "latlon") else coordinates
    return frame[columns].to_numpy(dtype=object, na_value=np.nan), named


def locate(points: Any, side: str, coordinates: str | None = None) -> Located:
    """The labels and the coordinates of the points, in any form that `Points` takes."""
    labels, crs = None, None
    if is_geometry(points):
        labels, crs = points.index, points.crs
        points, coordinates = _of_geometry(points, side, coordinates)
    elif frame_labels(points)[0] is not None:
        labels = points.index
        points, coordinates = _of_frame(points, side, coordinates)
    elif hasattr(points, "keys"):
        labels = list(points.keys())
        points = [points[label] for label in labels]
    xy, degrees = as_floats(points, side).astype(float), coordinates in ("latlon", "lonlat")
    xy = xy if xy.size else xy.reshape(0, 2)
    if xy.ndim != 2 or xy.shape[1] < 2 or (degrees and xy.shape[1] != 2):
        raise InputError(f"{side} must have a row of two coordinates for each point")
    labels = as_labels(len(xy) if labels is None else labels, f"the index of {side}")
    xy = xy[:, ::-1] if coordinates == "latlon" else xy
    for at in np.flatnonzero(~np.isfinite(xy).all(axis=1))[:1]:
        raise InputError(f"{side}: {labels[at]!r} has a missing or infinite coordinate")
    for at in np.flatnonzero((np.abs(xy[:, :2]) > MOST_DEGREES).any(axis=1) & degrees)[:1]:
        place = f"latitude {xy[at, 1]:g} and longitude {xy[at, 0]:g}"
        raise InputError(f"{side}: {labels[at]!r} is at {place}, which is not on the Earth")
    return Located(labels, xy, degrees, crs)


def _of_geometry(points: Any, side: str, coordinates: str | None) -> tuple[np.ndarray, str | None]:
    for at in np.flatnonzero((points.geom_type != "Point") | points.is_empty)[:1]:
        raise InputError(f"{side}: {points.index[at]!r} is not a point; for areas give .centroid")
    crs, shapes = points.crs, points.geometry
    if coordinates in ("latlon", "lonlat") or (crs and crs.is_geographic):
        shapes, coordinates = shapes.to_crs(4326) if crs else shapes, "lonlat"
    elif crs and crs.is_projected and coordinates is None and len(shapes):
        _refuse_stretched(shapes, side)
    return np.stack([shapes.x, shapes.y], axis=1), coordinates


def _refuse_stretched(shapes: Any, side: str) -> None:
    """In Berlin, a kilometre of Web Mercator is 610 metres on the ground."""
    from pyproj import Proj

    some = shapes.iloc[:: len(shapes) // 100 + 1].to_crs(4326)
    factors = Proj(shapes.crs).get_factors(some.x.to_numpy(), some.y.to_numpy())
    scales = np.r_[factors.meridional_scale, factors.parallel_scale]
    if (stretch := np.abs(scales[np.isfinite(scales)] - 1).max(initial=0)) > STRETCH:
        raise AmbiguousInputError(
            f"the projection of the {side} changes distances by {stretch:.0%}; "
            "are they to be measured on the Earth, or on that map?",
            {"coordinates": "lonlat"},
            {"coordinates": "xy"},
        )


def check_systems(sites: Located, clients: Located, coordinates: str | None) -> None:
    """Refuse two sides in different systems, and ask about a plane that may be in degrees."""
    two_projections = sites.crs and clients.crs and sites.crs != clients.crs and not sites.degrees
    unlike = sites.degrees != clients.degrees or sites.xy.shape[1] != clients.xy.shape[1]
    if two_projections or unlike:
        raise InputError("sites and clients are not in the same coordinate system; use one system")
    if coordinates is not None or sites.degrees:
        return
    if (width := sites.xy.shape[1]) > 2:
        question = f"are all {width} columns coordinates, and none a demand or an id?"
        raise AmbiguousInputError(question, {"coordinates": "xy"})
    for one, other in (sites, clients), (clients, sites):
        # Nearby points on the other side show what the numbers are. Far ones do not.
        nearby = np.abs(other.xy).max(axis=1).min(initial=np.inf) <= MOST_DEGREES[0]
        if not (one.crs and nearby):  # A CRS is often set where it was meant to be converted to.
            _refuse_degrees(np.r_[one.xy, other.xy] if nearby else one.xy, beside_crs=other.crs)


def _refuse_degrees(xy: np.ndarray, beside_crs: Any) -> None:
    """Degrees taken for a plane would stretch one direction, and give a radius no sense."""
    size = np.abs(xy).max(axis=0, initial=0)
    fits = size.max() <= MOST_DEGREES[0] and size.min() <= MOST_DEGREES[1]
    is_drawn = size.max() <= OPEN_SEA or (xy == xy.round()).all()
    if fits and (beside_crs or not is_drawn):
        # A column that goes past 90 holds no latitudes.
        orders = [order for order, most in zip(ORDERS, [0, *size], strict=True) if most <= 90]
        choices = ({"coordinates": order} for order in orders)
        raise AmbiguousInputError("are the coordinates degrees?", *choices)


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
