"""From a scene to a function that `submod` can maximize."""

from collections.abc import Callable
from functools import partial

from bridge.graphs.base import VoteGraph
from bridge.graphs.options import Aggregated, Layout, Separate, Weighting
from bridge.graphs.pixel import Objective, PixelGraph
from bridge.graphs.separate import SeparateGraphs, deformation_coefficients
from bridge.graphs.voting import VotingWindows
from bridge.graphs.window import WindowGraph
from dpm import Scene
from dpm.scoring import placements

_AGGREGATED, _PLAIN = Aggregated(), Weighting()


def window_graph(
    scene: Scene, layout: Layout = _AGGREGATED, weighting: Weighting = _PLAIN
) -> VoteGraph | SeparateGraphs:
    """The `WindowGraph` of a scene.

    Args:
        scene: the candidates to choose among.
        layout: which windows vote. Only `Aggregated` works without a part model.
        weighting: how scores become weights.

    Returns:
        A function whose item `i` is `scene.candidates[i]`. It is monotone and submodular, unless
        the layout is `Separate`.

    Raises:
        InputError: if the options need parts and the scene has none.
    """
    return _graph(scene, layout, weighting, WindowGraph)


def pixel_graph(
    scene: Scene,
    layout: Layout = _AGGREGATED,
    weighting: Weighting = _PLAIN,
    objective: Objective = "coverage",
) -> VoteGraph | SeparateGraphs:
    """The `PixelGraph` of a scene.

    Args:
        scene: the candidates to choose among.
        layout: which windows vote. Only `Aggregated` works without a part model.
        weighting: how scores become weights.
        objective: see `PixelGraph`.

    Returns:
        A function whose item `i` is `scene.candidates[i]`. It is monotone and submodular, unless
        the layout is `Separate`.

    Raises:
        InputError: if the options need parts and the scene has none.
    """
    return _graph(scene, layout, weighting, partial(PixelGraph, objective=objective))


def _graph(
    scene: Scene,
    layout: Layout,
    weighting: Weighting,
    build: Callable[[VotingWindows], VoteGraph],
) -> VoteGraph | SeparateGraphs:
    windows = VotingWindows.from_scene(scene, layout, weighting)
    if isinstance(layout, Separate):
        return SeparateGraphs(windows, deformation_coefficients(placements(scene)), build)
    return build(windows)
