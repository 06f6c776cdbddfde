"""Matplotlib figures of how a method picks. Importing this imports matplotlib."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import dpm
from bridge.methods.greedy import DiscountState, Greedy
from bridge.methods.passive import Passive
from dpm.arguments import check_type
from dpm.figures.drawing import PART_COLOUR, ROOT_COLOUR
from dpm.figures.panels import Backdrop, outline, panel_grid
from dpm.figures.responses import kept_responses, show_map
from dpm.io.images import ImageLike
from dpm.scoring.candidates import placements

_COLUMNS = 4
_MOST_WINDOWS = 80


def plot_votes(image: ImageLike, scene: dpm.Scene, method: Passive | Greedy, limit: int) -> Figure:
    """Each pick with its parts, and below it the windows that it explains (figure 4.8).

    A window is the brighter, the more it weighs and the more of its candidate's gain the pick took
    away. The titles count the candidates that lost over half of their first gain to the pick.
    """
    check_type(method, "method", Passive, Greedy)
    backdrop, found, picks = Backdrop(image), scene.candidates, method.select(scene, limit)
    state = (
        DiscountState(scene, method) if isinstance(method, Greedy) else method.graph(scene).start()
    )
    rows = max(-(-len(picks) // _COLUMNS), 1)
    title = "The picks, and the votes that each one explains"
    figure, panels = panel_grid(2 * rows, _COLUMNS, backdrop.height / backdrop.width, title)
    first = gains = np.array([state.gain(index) for index in range(len(found))])
    weight = np.maximum(found.score - scene.threshold, 0)
    for turn, pick in enumerate(picks.index.tolist()):
        state.add(pick)
        picked, before = set(picks.index[: turn + 1].tolist()), gains
        gains = np.array([0 if i in picked else state.gain(i) for i in range(len(found))])
        explained = weight * np.divide(before - gains, first, out=0 * first, where=first > 0)
        row, column = divmod(turn, _COLUMNS)
        above, below = panels[2 * row : 2 * row + 2, column]
        backdrop.show(above, f"Pick {turn + 1}: gain {picks.gain[turn]:.3g}")
        outline(above, picks.parts[turn, 1:], PART_COLOUR, 1)
        outline(above, picks.xyxy[turn], ROOT_COLOUR, 2)
        halved = (before - gains > first / 2).sum()
        backdrop.show(below, f"explains {halved:,} of {len(found):,} candidates", dim=True)
        strongest = np.argsort(explained)[-_MOST_WINDOWS:]
        strength = np.clip(explained[strongest] / max(explained.max(), 1e-300), 0, 1)
        colours = to_rgba_array(colormaps["autumn"](strength), alpha=0.8 * strength)
        outline(below, found.xyxy[strongest], colours, 0.8)
    return figure


def plot_gains(image: ImageLike, picks: dpm.Detections) -> Figure:
    """The picks, each one's marginal gain, and the objective as it grows (figure 4.9)."""
    figure = Figure(figsize=(13, 4), dpi=110, layout="constrained")
    photo, gain, objective = figure.subplots(1, 3)
    Backdrop(image).show(photo, "Picks, from the greatest gain (yellow) to the least")
    photo.set_axis_off()
    turns = np.arange(1, len(picks) + 1)
    colours = colormaps["plasma"](np.sqrt(picks.gain / picks.gain.max(initial=1e-300)))
    outline(photo, picks.xyxy[::-1], colours[::-1])
    gain.bar(turns, picks.gain, color=colours, edgecolor="0.3", linewidth=0.5)
    gain.set_title("Marginal gain", fontsize="medium")
    objective.plot(np.r_[0, turns], np.r_[0, picks.gain.cumsum()], "o-", markersize=4)
    objective.set_title("Objective: the sum of the gains", fontsize="medium")
    for panel in (gain, objective):
        panel.set_xlabel("Pick")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.grid(alpha=0.3)
    return figure


def plot_discounts(image: ImageLike, scene: dpm.Scene, method: Greedy, limit: int) -> Figure:
    """For each pick, its strongest part's map before and after the discount (figure 3.4).

    The map's distance transform is drawn too, if the part can move.
    """
    backdrop, found, picks = Backdrop(image), placements(scene), method.select(scene, limit)
    state, sides = (
        DiscountState(scene, method),
        kept_responses(scene).pyramid.geometry.pixels_per_cell,
    )
    title = "A part's votes before and after its pick is discounted"
    figure, panels = panel_grid(max(len(picks), 1), 5, backdrop.height / backdrop.width, title)
    for turn, (pick, row) in enumerate(zip(picks.index.tolist(), panels, strict=False)):
        votes, model = found.votes[pick], found.model
        used, parts = votes.filter >= 0, votes.level < found.level[pick]
        slot = np.lexsort([votes.score, parts, used])[-1]
        index, level = int(votes.filter[slot]), int(votes.level[slot])
        maps = [state.filter_map(index, level, is_part=parts[slot])]
        state.add(pick)
        maps.append(state.filter_map(index, level, is_part=parts[slot]))
        backdrop.show(row[0], f"Pick {turn + 1}: score {picks.confidence[turn]:.2f}")
        outline(row[0], picks.xyxy[turn], ROOT_COLOUR, 2)
        outline(row[0], picks.parts[turn, slot], PART_COLOUR)
        moves = model.is_star and model.components[found.component[pick]].parts[slot].deformation
        limits = votes.response[slot] - 2, votes.response[slot]
        for when, scores, pair in zip(("before", "after"), maps, (row[1:3], row[3:]), strict=True):
            if scores is None:
                continue
            shown = {f"Response {when}": scores}
            if moves:
                spread = dpm.distance_transform(scores.values, moves, model.max_displacement)
                shown[f"Transformed {when}"] = scores._replace(values=spread)
            for panel, (name, each) in zip(pair, shown.items(), strict=False):
                show_map(panel, each, model.filters[index].shape, sides[level], limits)
                backdrop.frame(panel, name)
    return figure
