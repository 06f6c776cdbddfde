"""Roots and parts as hypotheses in graphs of their own (equations 4.21 and 4.22)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

import submod
from bridge.graphs.base import VoteGraph
from bridge.graphs.voting import VotingWindows
from bridge.graphs.window import WindowGraph
from dpm import InputError, Placements
from dpm.arguments import check_type
from dpm.boxes import Floats, as_floats


class SeparateGraphs(submod.Function):
    """A hypothesis gains what its windows do, each times its deformation coefficient (4.21).

    This is a heuristic with no guarantee. Overlapping parts of one hypothesis are counted twice,
    and a set's value depends on the order in which it was picked. `Merged` has neither fault.

    Args:
        windows: their weights are already less the cost of deformation.
        coefficients: for each window, the share of its full weight that is left, above 0 and at
            most 1.
        build: makes a graph of windows, such as `WindowGraph` or `PixelGraph`.

    Attributes:
        graph: the two graphs side by side, with a hypothesis for each distinct window.
    """

    def __init__(
        self,
        windows: VotingWindows,
        coefficients: ArrayLike,
        build: Callable[[VotingWindows], VoteGraph] = WindowGraph,
    ) -> None:
        check_type(windows, "windows", VotingWindows)
        super().__init__(len(windows.sigma))
        shares = as_floats(coefficients, "coefficients")
        if shares.shape != windows.weight.shape or not ((shares > 0) & (shares <= 1)).all():
            raise InputError("each window needs a coefficient above 0 and at most 1")
        places = np.column_stack([windows.is_part, windows.xyxy])
        full = windows.weight / shares
        # A window that several hypotheses placed is one hypothesis, with the greatest weight.
        order = np.argsort(-full, kind="stable")
        _, first, distinct = np.unique(
            places[order], axis=0, return_index=True, return_inverse=True
        )
        kept = order[first]
        self.graph = build(
            replace(
                windows,
                xyxy=windows.xyxy[kept],
                weight=full[kept],
                owner=np.arange(len(kept)),
                is_part=windows.is_part[kept],
                sigma=windows.sigma[windows.owner[kept]],
                direct=None if windows.direct is None else (windows.direct / shares)[kept],
            )
        )
        self.windows = windows
        self.distinct = distinct.ravel()[np.argsort(order)]
        top = full[kept][self.distinct]
        self.coefficients = np.divide(windows.weight, top, out=shares.copy(), where=top > 0)

    def start(self) -> submod.State:
        return _SeparateState(self)

    def to_networkx(self) -> object:
        """The networkx form of `graph`."""
        return self.graph.to_networkx()


class _SeparateState(submod.State):
    def __init__(self, function: SeparateGraphs) -> None:
        super().__init__(function.size)
        self._function, self._starts = function, function.windows.starts
        self._inner = function.graph.start()
        self._open = np.ones(function.graph.size, bool)

    def _gains(self, windows: list[int]) -> Floats:
        return np.array([self._inner.gain(w) if self._open[w] else 0.0 for w in windows])

    def gain(self, index: int) -> float:
        own = slice(self._starts[index], self._starts[index + 1])
        gains = self._gains(self._function.distinct[own].tolist())
        return float(gains @ self._function.coefficients[own])

    def sweep(self) -> Floats:
        function = self._function
        gains = self._gains(list(range(function.graph.size)))[function.distinct]
        summed = np.bincount(function.windows.owner, gains * function.coefficients, self.size)
        return summed.astype(np.float64)

    def add(self, index: int) -> None:
        for window in self._function.distinct[self._starts[index] : self._starts[index + 1]]:
            if self._open[window]:
                self._open[window] = False
                self._inner.add(window)


def deformation_coefficients(found: Placements) -> Floats:
    """For each vote in use, its score over its response (4.22), or 1 where that is not in (0, 1).

    The response is read where the part was placed. At the anchor, as the thesis has it, the ratio
    would be at least 1.
    """
    used = found.votes.filter >= 0
    score, response = found.votes.score[used], found.votes.response[used]
    return np.divide(
        score, response, out=np.ones(len(score)), where=(score > 0) & (score < response)
    )
