"""What the window graph and the pixel graph share."""

from typing import Any

import submod
from bridge.graphs.voting import VotingWindows
from dpm import InputError
from dpm.arguments import check_type

MAX_EXPLICIT_EDGES = 50_000_000
MAX_NETWORKX_EDGES = 5_000_000


class VoteGraph(submod.Function):
    """A monotone submodular function of hypotheses, whose edges follow from `windows`.

    No edge is stored unless `explicit` or `to_networkx` is called.
    """

    monotone = True
    submodular = True

    def __init__(self, windows: VotingWindows) -> None:
        check_type(windows, "windows", VotingWindows)
        super().__init__(len(windows.sigma))
        self.windows = windows

    def explicit(self) -> submod.FacilityLocation | submod.EdgeCoverage:
        """The same function with every edge written out. Its `matrix` has a row a hypothesis."""
        raise NotImplementedError

    def to_networkx(self) -> Any:
        """The bipartite graph, whose nodes with `bipartite=0` are the hypotheses."""
        function = self.explicit()
        check_edges(function.matrix.data.size, MAX_NETWORKX_EDGES)
        return function.to_networkx()


def check_edges(count: float, most: int = MAX_EXPLICIT_EDGES) -> None:
    """Refuse to write out a graph that would not fit in memory."""
    if count > most:
        raise InputError(
            f"the graph has over {most:,} edges; use fewer candidates, or maximize it as it is"
        )
