"""Straight-line distances between points, on a plane or on the Earth."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from submod.applications.siting.distances import BLOCK, Distances, Routes, check_pairs, no_routes
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.values import as_floats, as_labels, frame_labels

EARTH_RADIUS = 6_371_008.8  # the mean, in metres
ORDERS = ("xy", "latlon", "lonlat")
NAMES = {
    "lon": ("lon", "long", "lng", "longitude"),
    "lat": ("lat", "latitude"),
    "x": ("x", "easting", "point_x", "xcoord", "x_coord"),
    "y": ("y", "northing", "point_y", "ycoord", "y_coord"),
}
PAIRS = ("lon", "lat"), ("x", "y")
# As in store_lat, Latitude (deg) and the US Census's INTPTLAT. They count only as a pair.
LONGER_NAME = r"(?:.*[ _.]|intpt)?({})(?:[\W_]+(?:deg|degrees|dd)\W*)?"
# A projection that stretches distances by more than this share may not be meant to measure them.
STRETCH = 0.05
MOST_DEGREES = 360, 90  # of longitude and of latitude
# There is no land within this many degrees of (0, 0), so points that all lie there are on a plane.
OPEN_SEA = 4.5


class Located(NamedTuple):
    """Labelled points. `xy` holds longitude and latitude if they are in `degrees`."""

    labels: Sequence[Hashable]
    xy: np.ndarray
    degrees: bool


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
        self.coordinates = coordinates
        self.tables = {"sites": sites, "clients": sites if clients is None else clients}
        self.located = {side: locate(each, side, coordinates) for side, each in self.tables.items()}
        first, second = self.located.values()
        systems = [getattr(each, "crs", None) for each in self.tables.values()]
        unlike = None not in systems and systems[0] != systems[1] and not first.degrees
        if unlike or (first.degrees, first.xy.shape[1]) != (second.degrees, second.xy.shape[1]):
            raise InputError("the sites and the clients must be in the same coordinate system")
        self.sites, self.clients, self.degrees = first.labels, second.labels, first.degrees
        both = np.concatenate([first.xy, second.xy])
        if coordinates is None and systems == [None, None] and not self.degrees:
            _refuse_degrees(both)
        both = _on_the_earth(both) if self.degrees else both
        self.site_points, self.client_points = np.split(both, [len(self.sites)])

    def with_sides(self, sites: Any, clients: Any) -> "Points":
        """If one table serves as both sides, frames that have coordinates take its place."""
        table = self.tables["sites"]
        sides = [each if has_coordinates(each) else table for each in (sites, clients)]
        if table is not self.tables["clients"] or all(each is table for each in sides):
            return self
        return Points(*sides, coordinates=self.coordinates)

    def between(self, sites: np.ndarray, clients: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return self._lengths(cdist(self.site_points[sites], self.client_points[clients]))

    def routes(self, sites: np.ndarray, clients: np.ndarray, radius: float = np.inf) -> Routes:
        if radius == np.inf:
            return super().routes(sites, clients)
        parts = self._near(sites, clients, radius)
        return Routes.joined(part._replace(sites=part.sites + at) for at, _, part in parts)

    def within(self, sites: np.ndarray, clients: np.ndarray, radius: float) -> Any:
        from scipy.sparse import csr_array

        sizes, columns = [np.zeros(1, np.intp)], [np.zeros(0, np.intc)]
        for _, count, part in self._near(sites, clients, radius):
            keys = np.sort(part.sites << 32 | part.clients)
            sizes.append(np.bincount(part.sites, minlength=count))
            columns.append(keys.astype(np.intc))
        indices, first = np.concatenate(columns), np.concatenate(sizes).cumsum().astype(np.intc)
        return csr_array(
            (np.ones(len(indices), np.float32), indices, first), (len(sites), len(clients))
        )

    def _near(
        self, sites: np.ndarray, clients: np.ndarray, radius: float
    ) -> Iterator[tuple[int, int, Routes]]:
        """The routes of a few sites at a time, after the place of the first and their number."""
        from scipy.spatial import KDTree

        reach = radius * (1 + self.rounding)
        if self.degrees:
            angle = reach / (2 * EARTH_RADIUS)
            reach = 2 * EARTH_RADIUS * np.sin(angle) if angle < np.pi / 2 else np.inf
        points, tree = self.site_points[sites], KDTree(self.client_points[clients])
        sample = points[:: len(points) // 200 + 1]
        each = tree.query_ball_point(sample, reach, return_length=True).mean() if len(sites) else 0
        check_pairs(each * len(sites) / 2)
        step, count = int(BLOCK / (each + 1)) + 1, 0
        for at in range(0, len(sites), step):
            some = KDTree(points[at : at + step])
            pairs = some.sparse_distance_matrix(tree, reach, output_type="ndarray")
            check_pairs(count := count + len(pairs))
            yield at, some.n, Routes(pairs["i"], pairs["j"], self._lengths(pairs["v"]))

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

    def _lengths(self, chords: np.ndarray) -> np.ndarray:
        if not self.degrees:
            return chords
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))

    def column(self, side: str, name: str, places: np.ndarray) -> Any:
        table = self.tables[side]
        if frame_labels(table)[0] is None or name not in table:
            return None
        return table[name].to_numpy()[places]

    def layout(self, side: str) -> tuple[np.ndarray, bool]:
        return self.located[side].xy[:, :2], self.degrees


def coordinate_columns(names: Any) -> dict[str, list[Any]]:
    """For each of "lon", "lat", "x" and "y", the columns that are named so."""
    plain = {name: name.strip().lower() for name in names if isinstance(name, str)}
    found = {role: [name for name in plain if plain[name] in NAMES[role]] for role in NAMES}
    patterns = {role: LONGER_NAME.format("|".join(NAMES[role])) for role in ("lon", "lat")}
    longer = {
        role: [name for name in plain if re.fullmatch(pattern, plain[name])]
        for role, pattern in patterns.items()
    }
    is_plain = any(found[x] and found[y] for x, y in PAIRS)
    return found | longer if all(longer.values()) and not is_plain else found


def is_geometry(table: Any) -> bool:
    """Whether this is a GeoPandas series or frame."""
    return hasattr(type(table), "geom_type") and hasattr(table, "iloc")


def has_coordinates(table: Any) -> bool:
    """Whether this is a GeoPandas object, or a data frame with a pair of such columns."""
    found = coordinate_columns(() if frame_labels(table)[1] is None else table.columns)
    return is_geometry(table) or any(found[x] and found[y] for x, y in PAIRS)


def locate(points: Any, side: str, coordinates: str | None = None) -> Located:
    """The labels and the coordinates of the points, in any form that `Points` takes."""
    labels, degrees, turned = None, coordinates in ORDERS[1:], coordinates == "latlon"
    if is_geometry(points):
        labels, (points, known) = points.index, _geometry(points, side, coordinates)
        degrees, turned = degrees if known is None else known, False
    elif frame_labels(points)[0] is not None:
        labels = points.index
        if (found := coordinate_names(points.columns, side, coordinates)) is not None:
            points, degrees, turned = points[found[0]], degrees or found[1], False
        elif points.shape[1] != 2:
            raise InputError(f"the {side} need the columns x and y, or lat and lon")
        points = points.to_numpy(dtype=object, na_value=np.nan)
    elif hasattr(points, "keys"):
        labels, points = list(points.keys()), [points[label] for label in points.keys()]  # noqa: SIM118
    xy = as_floats(points, side).astype(float)
    xy = xy.reshape(0, 2) if not xy.size else xy
    if xy.ndim != 2 or xy.shape[1] < 2 or (degrees and xy.shape[1] != 2):
        raise InputError(f"{side} must have a row of two coordinates for each point")
    labels = as_labels(len(xy) if labels is None else labels, f"the index of {side}")
    xy = xy[:, ::-1] if turned else xy
    for at in np.flatnonzero(~np.isfinite(xy).all(axis=1))[:1]:
        raise InputError(f"{side}: {labels[at]!r} has a missing or infinite coordinate")
    for at in np.flatnonzero((np.abs(xy[:, :2]) > MOST_DEGREES).any(axis=1) & degrees)[:1]:
        place = f"latitude {xy[at, 1]:g} and longitude {xy[at, 0]:g}"
        raise InputError(f"{side}: {labels[at]!r} is at {place}, which is not on the Earth")
    return Located(labels, xy, degrees)


def _geometry(points: Any, side: str, coordinates: str | None) -> tuple[np.ndarray, bool | None]:
    for at in np.flatnonzero((points.geom_type != "Point") | points.is_empty)[:1]:
        raise InputError(f"{side}: {points.index[at]!r} is not a point; for areas give .centroid")
    crs, shapes = points.crs, points.geometry
    degrees = None if crs is None else crs.is_geographic or coordinates in ORDERS[1:]
    if degrees:
        shapes = shapes.to_crs(4326)
    elif crs is not None and crs.is_projected and coordinates is None and len(shapes):
        _refuse_stretched(shapes, side)
    return np.stack([shapes.x, shapes.y], axis=1), degrees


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


def coordinate_names(
    names: Any, side: str, coordinates: str | None
) -> tuple[list[Any], bool] | None:
    """The columns of x and y, if any are named so, and whether they are named as degrees."""
    found = coordinate_columns(names)
    pairs = [(x, y) for x, y in PAIRS if found[x] and found[y]]
    if not pairs:
        return None
    if len(pairs) == 2 and coordinates is None:
        question = f"the {side} have x and y as well as degrees; which count?"
        raise AmbiguousInputError(question, {"coordinates": "xy"}, {"coordinates": "lonlat"})
    x, y = pairs[-1 if coordinates == "xy" else 0]
    if len(found[x] + found[y]) > 2:
        raise InputError(f"the {side} have too many coordinates: {found[x] + found[y]}")
    if coordinates == "xy" and x == "lon":
        raise InputError(f"the {side} have latitudes and longitudes, which are not 'xy'")
    return found[x] + found[y], x == "lon"


def _refuse_degrees(xy: np.ndarray) -> None:
    """Degrees taken for a plane would stretch one direction, and give a radius no sense."""
    if xy.shape[1] > 2:
        question = f"are all {xy.shape[1]} columns coordinates, and none a demand or an id?"
        raise AmbiguousInputError(question, {"coordinates": "xy"})
    if (xy == xy.round()).all():
        return
    size = np.abs(xy).max(axis=0)
    if OPEN_SEA < size.max() <= MOST_DEGREES[0] and size.min() <= MOST_DEGREES[1]:
        # A column that goes past 90 holds no latitudes.
        orders = [order for order, most in zip(ORDERS, [0, *size], strict=True) if most <= 90]
        raise AmbiguousInputError(
            "are the coordinates degrees?", *({"coordinates": each} for each in orders)
        )


def _on_the_earth(degrees: np.ndarray) -> np.ndarray:
    """In space, where the nearer of two points by a straight line is the nearer on the surface."""
    lon, lat = np.radians(degrees).T
    around = np.cos(lat)
    return EARTH_RADIUS * np.stack([around * np.cos(lon), around * np.sin(lon), np.sin(lat)], 1)
