"""The graph in which windows are the voting elements."""

import numpy as np

import submod
from bridge.graphs._coverage import WindowState
from bridge.graphs.base import VoteGraph, check_edges


class WindowGraph(VoteGraph):
    """Facility location on the window graph: equation 4.17, and with sigma 4.20.

    A window votes for its own hypothesis with its whole weight. For another it votes with their
    shared area times the lower of their votes a pixel, times that hypothesis's sigma. Votes for
    several windows of one hypothesis add up, to at most the direct vote.

    A gain takes time in proportion to the windows near the hypothesis.

    Args:
        windows: the weighted windows, and the hypotheses that own them.

    Example:
        >>> from bridge.graphs import VotingWindows
        >>> graph = WindowGraph(VotingWindows.from_boxes([[0, 0, 2, 1], [1, 0, 3, 1]], [4, 2]))
        >>> graph([0]), graph([0, 1])
        (5.0, 6.0)
    """

    def start(self) -> WindowState:
        windows = self.windows
        direct = windows.weight if windows.direct is None else windows.direct
        return WindowState(windows.pieces(), windows.starts, windows.sigma, direct)

    def explicit(self) -> submod.FacilityLocation:
        """The same function with every edge written out. Column `i` is window `i`."""
        state, columns, votes, starts = self.start(), [np.empty(0, np.intc)], [np.empty(0)], [0]
        for hypothesis in range(self.size):
            state.add(hypothesis)
            row = state.take_levels()
            columns.append(np.flatnonzero(row).astype(np.intc))
            votes.append(row[columns[-1]])
            starts.append(starts[-1] + len(votes[-1]))
            check_edges(starts[-1])
        shape = self.size, len(self.windows.xyxy)
        edges = submod.CSR(starts, np.concatenate(columns), np.concatenate(votes), shape)
        return submod.FacilityLocation(edges)
