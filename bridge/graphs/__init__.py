"""A detector's votes as graphs that `submod` can maximize (chapter 4 of the thesis)."""

from bridge.graphs.base import VoteGraph
from bridge.graphs.options import Aggregated, Layout, Merged, Separate, Weighting
from bridge.graphs.pixel import PixelGraph
from bridge.graphs.scenes import pixel_graph, window_graph
from bridge.graphs.separate import SeparateGraphs
from bridge.graphs.sigma import overlap_count, size_correction
from bridge.graphs.voting import VotingWindows
from bridge.graphs.window import WindowGraph

__all__ = [
    "Aggregated",
    "Layout",
    "Merged",
    "PixelGraph",
    "Separate",
    "SeparateGraphs",
    "VoteGraph",
    "VotingWindows",
    "Weighting",
    "WindowGraph",
    "overlap_count",
    "pixel_graph",
    "size_correction",
    "window_graph",
]
