"""A plan as a map."""

from typing import Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from submod import InputError
from submod.applications.siting import points
from submod.applications.siting.problem import Problem
from submod.applications.siting.reading import Side
from submod.applications.siting.service import Service
from submod.inputs import in_order

# More names of sites, or lines to their clients, would hide the map.
MAX_LABELS, MAX_SPOKES = 25, 3000
# Red and grey are kept for clients without service and for sites that were not chosen.
COLOURS = np.delete(colormaps["tab10"](np.arange(10)), [3, 7], axis=0)


def draw(
    problem: Problem,
    service: Service,
    sites: Any,
    clients: Any,
    coordinates: str | None,
    ax: Axes | None,
) -> Axes:
    """Draw on these axes, or on new ones."""
    site_xy, degrees = _coordinates(problem.sites, sites, coordinates)
    client_xy = _coordinates(problem.clients, clients, coordinates)[0]
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 8), layout="constrained")[1]
    if sites is None and (nodes := _nodes(graph := problem.distances.graph)[0]):
        streets = [(nodes[start], nodes[end]) for start, end in graph.edges()]
        ax.add_collection(LineCollection(streets, colors="0.88", linewidths=0.6, zorder=0))
    colours = np.zeros((len(site_xy), 4))
    colours[service.picks] = _colours(site_xy[service.picks])
    _draw_clients(ax, problem.demand, service, client_xy, site_xy, colours)
    _draw_sites(ax, problem, service.picks, site_xy, colours)
    ax.set_aspect(1 / np.cos(np.radians(client_xy[:, 1].mean())) if degrees else 1, "datalim")
    ax.ticklabel_format(useOffset=False, style="plain")
    ax.set(xlabel="longitude" if degrees else "x", ylabel="latitude" if degrees else "y")
    key = ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=5, frameon=False)
    for handle, text in zip(key.legend_handles, key.get_texts(), strict=True):
        handle.set_sizes([45])  # type: ignore[union-attr]
        if text.get_text() in ("served", "chosen site", "existing site"):
            handle.set_facecolor(COLOURS[0])  # type: ignore[union-attr]
    return ax


def _draw_clients(
    ax: Axes,
    demand: np.ndarray,
    service: Service,
    xy: np.ndarray,
    site_xy: np.ndarray,
    colours: np.ndarray,
) -> None:
    """A client's area follows its demand."""
    largest = np.clip(30_000 / max(len(xy), 1), 2, 90)
    areas = largest * (0.08 + 0.92 * demand / (demand.max(initial=0) or 1))
    routes = service.routes.only(service.amounts.argsort())
    if len(routes.sites) <= MAX_SPOKES:
        ends = list(np.stack([site_xy[routes.sites], xy[routes.clients]], axis=1))
        spokes = LineCollection(ends, colors=colours[routes.sites], linewidths=0.5, alpha=0.35)
        ax.add_collection(spokes)
    style: dict[str, Any] = {"rasterized": len(xy) > MAX_SPOKES, "zorder": 2}
    short, (x, y) = service.met < demand, xy.T
    routes = routes.only(~short[routes.clients])
    if len(served := routes.clients):
        shades = colours[routes.sites]
        ax.scatter(x[served], y[served], areas[served], c=shades, lw=0, label="served", **style)
    if short.any():
        label = "not fully served" if short[service.routes.clients].any() else "not served"
        style |= {"c": "tab:red", "marker": "x", "lw": min(1, largest / 10), "label": label}
        ax.scatter(x[short], y[short], areas[short], **style)


def _draw_sites(
    ax: Axes, problem: Problem, picks: np.ndarray, xy: np.ndarray, colours: np.ndarray
) -> None:
    def mark(places: np.ndarray, label: str, **style: Any) -> None:
        if len(places):
            ax.scatter(xy[places, 0], xy[places, 1], label=label, zorder=3, **style)

    others, existing = np.setdiff1d(problem.usable, picks), problem.existing
    # Where nearly every client is a site too, the sites would hide the clients.
    if len(others) <= min(len(problem.clients) / 2 + MAX_LABELS / 5, 1000):
        mark(others, "other site", s=25, c="white", marker="s", edgecolors="0.45")
    size, new = np.clip(5000 / max(len(picks), 1), 15, 150), np.setdiff1d(picks, existing)
    mark(new, "chosen site", s=size, c=colours[new], marker="^", edgecolors="black")
    mark(existing, "existing site", s=size, c=colours[existing], marker="D", edgecolors="black")
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    style: dict[str, Any] = {"textcoords": "offset points", "path_effects": halo, "zorder": 5}
    for at in picks.tolist() if len(picks) <= MAX_LABELS else ():
        ax.annotate(str(problem.sites.labels[at]), tuple(xy[at]), (8, 6), parse_math=False, **style)


def _colours(xy: np.ndarray) -> np.ndarray:
    """Give each site the colour whose nearest use so far is farthest away."""
    chosen, nearest = np.zeros(len(xy), dtype=int), np.full((len(COLOURS), len(xy)), np.inf)
    for at, point in enumerate(xy):
        chosen[at] = colour = nearest[:, at].argmax()
        nearest[colour] = np.minimum(nearest[colour], np.hypot(*(xy - point).T))
    return COLOURS[chosen]


def _coordinates(side: Side, given: Any, coordinates: str | None) -> tuple[np.ndarray, bool]:
    """The x and y of each, and whether they are degrees."""
    distances = side.distances
    if given is None and isinstance(distances, points.Points):
        return distances.located[side.name].xy[side.positions, :2], distances.degrees
    if given is None:
        given, coordinates = _nodes(distances.graph) if distances.graph else (None, coordinates)
        given = given or next(filter(points.has_coordinates, side.tables), None)
    if given is None:
        raise InputError(f"a map needs coordinates of the {side.name}; give plot({side.name}=...)")
    named = next(iter(points.coordinate_columns(getattr(given, "columns", ()))), None)
    if points.is_geometry(given):  # Any projection will do for a map.
        given, named = given.representative_point(), "xy"
    located = points.locate(given, side.name, coordinates or named)
    if not hasattr(given, "keys") and len(located.labels) == len(side):
        return located.xy[:, :2], located.degrees
    places = {label: at for at, label in enumerate(located.labels)}
    return located.xy[in_order(places, side.labels, side.name), :2], located.degrees


def _nodes(graph: Any) -> tuple[dict[Any, Any], str | None]:
    """Where each node is, if all say so, and what those numbers are."""
    data = {} if graph is None else dict(graph.nodes(data=True))
    for x, y in ("x", "y"), ("lon", "lat"):
        if data and all(x in each and y in each for each in data.values()):
            degrees = x == "lon" or str(graph.graph.get("crs")).lower().endswith("epsg:4326")
            places = {node: (float(each[x]), float(each[y])) for node, each in data.items()}
            return places, "lonlat" if degrees else "xy"
    if all("pos" in each for each in data.values()):
        return {node: each["pos"][:2] for node, each in data.items()}, None
    return {}, None
