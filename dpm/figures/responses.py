"""Pictures of the response maps behind one candidate."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from dpm.arguments import check_count
from dpm.errors import InputError
from dpm.features import Geometry
from dpm.figures.drawing import PART_COLOUR, ROOT_COLOUR
from dpm.figures.panels import Backdrop, outline, panel_grid
from dpm.io.images import ImageLike
from dpm.scoring.candidates import placements
from dpm.scoring.responses import Responses, ScoreMap
from dpm.sources import Scene

_COLUMNS = 4
_MOST_VOTES = 18


def plot_responses(image: ImageLike, scene: Scene, candidate: int = 0) -> Figure:
    """A candidate, its component's scores at its level, and each of its filters' responses.

    Args:
        image: the image that was scored.
        scene: a part model's, scored with `keep_responses=True`.
        candidate: a row of the scene's candidates; by default the best.

    Returns:
        A matplotlib figure, which needs no display.

    Raises:
        InputError: if the scene has no response maps or no such candidate.
    """
    responses, found = kept_responses(scene), placements(scene)
    if not len(found):
        raise InputError("the scene has no candidate to draw; lower the threshold")
    check_count(candidate, "candidate", 0, len(found) - 1)
    backdrop, votes = Backdrop(image), found.votes[candidate]
    component, level = int(found.component[candidate]), int(found.level[candidate])
    slots = np.flatnonzero(votes.filter >= 0)[:_MOST_VOTES]
    title = f"Response maps of component {component} at level {level}"
    rows = -(-(len(slots) + 2) // _COLUMNS)
    figure, panels = panel_grid(rows, _COLUMNS, backdrop.height / backdrop.width, title, 3.4)
    photo, total, *rest = panels.flat
    backdrop.show(photo, f"Score {found.score[candidate]:.2f}")
    outline(photo, votes.xyxy[votes.level < level], PART_COLOUR, 1)
    outline(photo, found.xyxy[candidate], ROOT_COLOUR, 2)
    geometry = responses.pyramid.geometry
    size = found.model.components[component].size
    show_map(total, responses.component(component, level), size, geometry, level)
    backdrop.frame(total, "Total score")
    outline(total, found.window[candidate], "white", 1)
    for panel, slot in zip(rest, slots, strict=False):
        index, at = int(votes.filter[slot]), int(votes.level[slot])
        show_map(panel, responses.filter(index, at), found.model.filters[index].shape, geometry, at)
        kind = "part" if at < level else "root"
        backdrop.frame(panel, f"Filter {index} ({kind}): {votes.response[slot]:.2f}")
        outline(panel, votes.xyxy[slot], "white", 1)
    return figure


def kept_responses(scene: Scene) -> Responses:
    """The scene's response maps, or an error that says how to keep them."""
    placements(scene)
    if scene.responses is None:
        raise InputError("the scene has no response maps; score it with keep_responses=True")
    return scene.responses


def show_map(
    panel: Axes,
    scores: ScoreMap | None,
    size: tuple[int, ...],
    geometry: Geometry,
    level: int,
    limits: tuple[float, float] | None = None,
) -> None:
    """Draw the scores on a panel, each at the centre of its window of `size` cells.

    `geometry` and `level` say where the cells lie, and `limits` are the ends of the colour scale.
    """
    if scores is None:
        return
    side = geometry.sides[level]
    top, left = (np.add(scores.origin, np.divide(size[:2], 2)) + geometry.margin - 0.5) * side
    height, width = np.multiply(scores.values.shape, side)
    picture = panel.imshow(
        np.ma.masked_invalid(scores.values), extent=(left, left + width, top + height, top)
    )
    if limits:
        picture.set_clim(*limits)
    Colorbar(panel.inset_axes((1.02, 0, 0.04, 1)), picture)
