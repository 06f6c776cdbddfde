"""A plan as a map."""

from typing import Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from submod.applications.siting.points import coordinate_columns, is_geometry, locate
from submod.applications.siting.question import Side, SitingQuestion
from submod.applications.siting.service import Service
from submod.errors import InputError
from submod.inputs.values import in_order

MAX_LABELS, MAX_SPOKES = 25, 3000
# Red and grey are kept for clients without service and for sites that were not chosen.
COLOURS = np.delete(colormaps["tab10"](np.arange(10)), [3, 7], axis=0)


def draw(
    question: SitingQuestion,
    service: Service,
    picks: np.ndarray,
    sites: Any,
    clients: Any,
    coordinates: str | None,
    ax: Axes | None,
) -> Axes:
    """Draw on these axes, or on new ones."""
    site_xy, degrees = _coordinates(question.sites, sites, coordinates)
    client_xy = _coordinates(question.clients, clients, coordinates)[0]
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 8), layout="constrained")[1]
    if sites is None and (streets := question.distances.lines()) is not None:
        ax.add_collection(LineCollection(list(streets), colors="0.88", linewidths=0.6, zorder=0))
    colours = np.zeros((len(site_xy), 4))
    colours[picks] = _colours(site_xy[picks])
    _draw_clients(ax, question.demand, service, client_xy, site_xy, colours)
    _draw_sites(ax, question, picks, site_xy, colours)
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
    short = service.met < demand
    routes = routes.only(~short[routes.clients])
    if len(served := routes.clients):
        shades = colours[routes.sites]
        ax.scatter(
            xy[served, 0], xy[served, 1], areas[served], shades, lw=0, label="served", **style
        )
    if short.any():
        width = min(1, largest / 10)
        label = "not fully served" if short[service.routes.clients].any() else "not served"
        ax.scatter(
            xy[short, 0],
            xy[short, 1],
            areas[short],
            "tab:red",
            marker="x",
            lw=width,
            label=label,
            **style,
        )


def _draw_sites(
    ax: Axes, question: SitingQuestion, picks: np.ndarray, xy: np.ndarray, colours: np.ndarray
) -> None:
    others = np.setdiff1d(question.usable, picks)
    # Where nearly every client is a site too, the sites would hide the clients.
    if 0 < len(others) <= min(len(question.clients) / 2 + MAX_LABELS / 5, 1000):
        ax.scatter(
            xy[others, 0],
            xy[others, 1],
            25,
            "white",
            marker="s",
            edgecolors="0.45",
            label="other site",
            zorder=3,
        )
    size = np.clip(5000 / max(len(picks), 1), 15, 150)
    new = np.setdiff1d(picks, question.existing)
    for places, marker, label in (
        (new, "^", "chosen site"),
        (question.existing, "D", "existing site"),
    ):
        if len(places):
            style: dict[str, Any] = {"edgecolors": "black", "label": label, "zorder": 4}
            ax.scatter(xy[places, 0], xy[places, 1], size, colours[places], marker=marker, **style)
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    for at in picks.tolist() if len(picks) <= MAX_LABELS else ():
        text = str(question.sites.labels[at])
        style = {"textcoords": "offset points", "path_effects": halo, "parse_math": False}
        ax.annotate(text, tuple(xy[at]), (8, 6), zorder=5, **style)


def _colours(xy: np.ndarray) -> np.ndarray:
    """Give each site the colour whose nearest use so far is farthest away."""
    chosen, nearest = np.zeros(len(xy), dtype=int), np.full((len(COLOURS), len(xy)), np.inf)
    for at, point in enumerate(xy):
        chosen[at] = colour = nearest[:, at].argmax()
        nearest[colour] = np.minimum(nearest[colour], np.hypot(*(xy - point).T))
    return COLOURS[chosen]


def _coordinates(side: Side, given: Any, coordinates: str | None) -> tuple[np.ndarray, bool]:
    if given is None and (layout := side.distances.layout(side.name)) is not None:
        return layout[0][side.positions], layout[1]
    if given is None and side.table is not None:
        found = coordinate_columns(side.table.columns)
        given = side.table if is_geometry(side.table) or any(found.values()) else None
    if given is None:
        raise InputError(f"a map needs coordinates of the {side.name}; give plot({side.name}=...)")
    named = coordinate_columns(getattr(given, "columns", ()))
    # Any projection will do for a map.
    usual = "xy" if is_geometry(given) and given.crs else "lonlat" if named["lat"] else None
    labels, xy, degrees = locate(given, side.name, coordinates or usual)
    if not hasattr(given, "keys") and len(labels) == len(side):
        return xy[:, :2], degrees
    places = {label: at for at, label in enumerate(labels)}
    return xy[in_order(places, side.labels, side.name), :2], degrees
