"""Matplotlib figures of how a method picks. Importing this imports matplotlib."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import dpm
from bridge.methods.coverage import Coverage
from bridge.methods.greedy import DiscountState, Greedy
from bridge.methods.passive import Passive
from dpm.arguments import check_type
from dpm.boxes import Floats, Ints
from dpm.figures import (
    PART_COLOUR,
    ROOT_COLOUR,
    Backdrop,
    kept_responses,
    outline,
    panel_grid,
    show_map,
)
from dpm.io import ImageLike
from dpm.scoring import placements

_COLUMNS = 4
_MOST_WINDOWS = 80
_LEAST_LOSS = 0.1


def plot_votes(
    image: ImageLike, scene: dpm.Scene, method: Coverage | Passive | Greedy, limit: int
) -> Figure:
    """Each detection with its parts, and below it the votes that it explains (figure 4.8).

    For the default method those are the voters that vote for no other detection more. For the
    thesis's methods they are the candidates that lose over a tenth of their gain to the pick. The
    more weight a vote has, the yellower it is.

    Args:
        image: the image that was scored.
        scene: its candidates.
        method: what picks among them.
        limit: how many detections to draw, from the most confident down.

    Returns:
        A matplotlib figure, which needs no display.
    """
    check_type(method, "method", Coverage, Passive, Greedy)
    backdrop, picks = Backdrop(image), method.select(scene, limit)
    if isinstance(method, Coverage):
        voters, votes = method.algorithm(scene.candidates).votes(picks.index)
        explained = votes * (votes == votes.max(axis=0, initial=0))
    else:
        voters, explained = scene.candidates.xyxy, _lost_gains(scene, method, picks.index)
    measure = "probability" if method.gives_probabilities(scene) else "confidence"
    columns = min(max(len(picks), 1), _COLUMNS)
    rows = max(-(-len(picks) // columns), 1)
    title = "The detections, and the votes that each one explains"
    figure, panels = panel_grid(2 * rows, columns, backdrop.height / backdrop.width, title)
    for turn, weights in enumerate(explained):
        row, column = divmod(turn, columns)
        above, below = panels[2 * row : 2 * row + 2, column]
        backdrop.show(above, f"{turn + 1}: {measure} {picks.confidence[turn]:.2f}")
        outline(above, picks.parts[turn, 1:], PART_COLOUR, 1)
        outline(above, picks.xyxy[turn], ROOT_COLOUR, 2)
        count = int(np.count_nonzero(weights))
        drawn = np.argsort(weights)[len(weights) - min(count, _MOST_WINDOWS) :]
        note = f"\n(the {len(drawn)} strongest are drawn)" if count > len(drawn) else ""
        backdrop.show(below, f"explains {count:,} of {len(voters):,} votes{note}", dim=True)
        strength = weights[drawn] / max(weights.max(), 1e-300)
        colours = to_rgba_array(colormaps["autumn"](strength), alpha=0.3 + 0.6 * strength)
        outline(below, voters[drawn], colours, 0.8)
    return figure


def _lost_gains(scene: dpm.Scene, method: Passive | Greedy, picks: Ints) -> Floats:
    """For each pick, each candidate's margin times the share of its gain that the pick took."""
    found = scene.candidates
    state = (
        DiscountState(scene, method) if isinstance(method, Greedy) else method.graph(scene).start()
    )
    gains = np.zeros((len(picks) + 1, len(found)))
    for turn in range(len(gains)):
        if turn:
            state.add(picks[turn - 1])
        left = np.setdiff1d(np.arange(len(found)), picks[:turn])
        gains[turn, left] = [state.gain(index) for index in left.tolist()]
    lost = -np.diff(gains, axis=0) / np.maximum(gains[0], 1e-300)
    return np.where(lost > _LEAST_LOSS, lost, 0) * np.maximum(found.score - scene.threshold, 0)


def plot_gains(image: ImageLike, picks: dpm.Detections) -> Figure:
    """The picks, each one's marginal gain, and the objective as it grows (figure 4.9).

    Args:
        image: the image that was scored.
        picks: detections from a method that has gains, in any order.

    Returns:
        A matplotlib figure.
    """
    picks = picks[np.argsort(-picks.gain, kind="stable")]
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

    The map's distance transform is drawn too, if the part can move. The arguments and the result
    are those of `plot_votes`.
    """
    backdrop, found, picks = Backdrop(image), placements(scene), method.select(scene, limit)
    state, geometry = DiscountState(scene, method), kept_responses(scene).pyramid.geometry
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
                show_map(panel, each, model.filters[index].shape, geometry, level, limits)
                backdrop.frame(panel, name)
    return figure
