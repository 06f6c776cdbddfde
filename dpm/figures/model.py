"""A picture of a model: its filters, where they rest, and what moving costs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dpm.boxes import Floats
from dpm.features import Cells
from dpm.fewshot import channels
from dpm.fewshot.pretrained import BINS
from dpm.figures.drawing import PART_COLOUR
from dpm.figures.panels import outline, panel_grid
from dpm.model.structure import Choice, Deformation, Model, Rule

_GLYPH = 21
_MOST_COMPONENTS = 12


class _Resting(NamedTuple):
    """A filter at its anchor. Its box and its cell's side are in the component's cells."""

    weights: Cells
    xyxy: tuple[float, float, float, float]
    cell: float
    deformation: Deformation | None


def plot_model(model: Model) -> Figure:
    """A column for each of the first 12 components: root, parts and deformation costs.

    A stroke is an edge that the filter rewards, and brighter is stronger. Where a grammar has a
    choice, the first rule is drawn. For a few-box model, it draws what each cell of the root
    rewards and penalizes instead.

    Args:
        model: the model to draw.

    Returns:
        A Matplotlib figure.
    """
    if isinstance(model.features, channels.ClassFeatures):
        return _plot_few_shot(model)
    components = model.components[:_MOST_COMPONENTS]
    placed = [list(_rest(model, component, 0, 0, 1, None)) for component in components]
    corners = np.array([each.xyxy for column in placed for each in column])
    corners = np.vstack([corners, [(0, 0, *each.size[::-1]) for each in components]])
    (left, top), (right, bottom) = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    widest = max(component.size[1] for component in components)
    shown = "" if components == model.components else f" (the first {len(components)} are shown)"
    title = f"{model.label:.60}: {len(model.components)} components{shown}"
    tallness = (bottom - top) / (right - left)
    figure, panels = panel_grid(
        3, len(components), tallness, title, np.clip(3 / tallness, 1.2, 2.6)
    )
    # Costs share one scale, so that stiff parts look brighter than loose ones.
    peaks = [_costs(f, f.deformation).max() for column in placed for f in column if f.deformation]
    dearest = max(1.5 * float(np.median(peaks or [0])), 1e-6)
    for number, (column, filters) in enumerate(zip(panels.T, placed, strict=True)):
        roots, parts, costs = column
        for each in filters:
            _paste(roots if each.cell == 1 else parts, glyphs(each.weights), each, "gray")
            if each.deformation:
                _paste(costs, _costs(each, each.deformation), each, "magma", dearest)
                outline(costs, each.xyxy, PART_COLOUR, 0.8)
            if each.cell < 1:
                outline(parts, each.xyxy, PART_COLOUR, 0.8)
        rows, columns = components[number].size
        titles = f"Component {number}\nroot", "parts", "costs"
        for panel, name in zip(column, titles, strict=True):
            panel.fill([0, columns, columns, 0], [0, 0, rows, rows], "0.25", zorder=-1)
            inset = (widest - columns) / 2
            panel.set(xlim=(left - inset, right - inset), ylim=(bottom, top), aspect="equal")
            panel.set_title(name, fontsize="medium")
    return figure


def _plot_few_shot(model: Model) -> Figure:
    root, component = model.filters[0], model.components[0]
    slope = np.linspace(-1, 1, BINS)
    maps = {
        "Patches in an object": root[..., channels.PRESENCE].sum(axis=2),
        "Patches like the class": root[..., channels.MEASURED].sum(axis=2),
        "Its right side, over its left": root[..., channels.ACROSS] @ slope,
        "Its bottom, over its top": root[..., channels.DOWN] @ slope,
    }
    title = f"{model.label:.60}: what the root rewards (red) and penalizes (blue) around its window"
    figure, panels = panel_grid(1, len(maps), 1, title, 2.4)
    (top, left), (rows, columns) = component.parts[0].anchor, component.size
    extent = left, left + root.shape[1], top + root.shape[0], top
    for panel, (name, values) in zip(panels.flat, maps.items(), strict=True):
        most = max(float(np.abs(values).max()), 1e-9)
        panel.imshow(values, "RdBu_r", vmin=-most, vmax=most, extent=extent)
        outline(panel, (0, 0, columns, rows), "black")
        panel.set_title(name, fontsize="medium")
    return figure


def glyphs(weights: Cells) -> Floats:
    """HOG `weights` or features as a grey picture, with a star of strokes for each cell."""
    y, x = np.indices((_GLYPH, _GLYPH)) - _GLYPH // 2
    angles = np.pi * np.arange(9)[:, None, None] / 9
    # A bin's angle is that of the gradient, and the edge runs across it.
    strokes = np.clip(1.2 - abs(x * np.cos(angles) + y * np.sin(angles)), 0, 1)
    strokes *= np.hypot(x, y) <= _GLYPH // 2
    strength = np.maximum(weights[..., :27], 0).reshape(*weights.shape[:2], 3, 9).sum(axis=2)
    stars = (strength[..., None, None] * strokes).max(axis=2)
    return stars.transpose(0, 2, 1, 3).reshape(len(weights) * _GLYPH, -1)


def _rest(
    model: Model, rule: Rule, y: float, x: float, cell: float, moves: Deformation | None
) -> Iterator[_Resting]:
    for part in rule.parts:
        side = cell / 2 if part.finer else cell
        top, left = y + part.anchor[0] * side, x + part.anchor[1] * side
        if isinstance(part.content, Choice):
            yield from _rest(
                model, part.content.rules[0], top, left, side, part.deformation or moves
            )
        else:
            weights = model.filters[part.content]
            box = left, top, left + weights.shape[1] * side, top + weights.shape[0] * side
            yield _Resting(weights, box, side, part.deformation or moves)


def _costs(each: _Resting, deformation: Deformation) -> Floats:
    """What the filter pays to have its centre at each point of its resting window."""
    dy, dx = (np.linspace(side / 2, -side / 2, 41) for side in each.weights.shape[:2])
    ax, bx, ay, by = deformation
    return np.add.outer((ay * dy + by) * dy, (ax * dx + bx) * dx)


def _paste(
    panel: Axes, picture: Floats, each: _Resting, colours: str, top: float | None = None
) -> None:
    x1, y1, x2, y2 = each.xyxy
    panel.imshow(picture, colours, vmin=0, vmax=top, extent=(x1, x2, y2, y1))
