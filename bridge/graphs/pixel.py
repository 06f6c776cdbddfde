"""The graph in which pixels are the voting elements."""

from typing import Literal

import numpy as np

import submod
from bridge.graphs._coverage import PixelState, disjoint_pieces
from bridge.graphs.base import VoteGraph, check_edges
from bridge.graphs.voting import VotingWindows
from dpm import InputError
from dpm.arguments import check_choice
from dpm.boxes import Floats, Ints, area

Objective = Literal["coverage", "sum-max", "edge-count"]


class PixelGraph(VoteGraph):
    """An objective on the graph in which each pixel votes for the windows that hold it.

    Windows are rounded to whole pixels. Gains are exact, and their cost does not depend on how many
    pixels there are.

    Args:
        windows: the weighted windows, and the hypotheses that own them.
        objective: `"coverage"` is the weight of the edges covered (4.9, and with sigma 4.19).
            `"sum-max"` adds up each pixel's best vote (3.10). `"edge-count"` is the number of edges
            at the pixels reached (4.3). Only the first has a form with sigma.

    Example:
        >>> graph = PixelGraph(VotingWindows.from_boxes([[0, 0, 2, 1], [1, 0, 3, 1]], [4, 2]))
        >>> graph([0]), graph([0, 1])
        (5.0, 6.0)
    """

    def __init__(self, windows: VotingWindows, objective: Objective = "coverage") -> None:
        super().__init__(windows)
        check_choice(objective, "objective", Objective)
        if windows.direct is not None:
            raise InputError("a pixel graph has no direct votes; choose another bias allocation")
        if objective != "coverage" and (windows.sigma < 1).any():
            raise InputError(f"the objective {objective} has no size correction; use coverage")
        self.objective = objective

    def start(self) -> PixelState:
        pieces, starts = self._pieces()
        return PixelState(pieces, starts, self.windows.sigma, self.objective != "sum-max")

    def explicit(self) -> submod.FacilityLocation | submod.EdgeCoverage:
        """The same function with every edge written out, for small cases.

        Its elements are the pixels that vote, labelled `("root" or "part", x, y)`.
        """
        from scipy.sparse import csr_array

        pieces, starts = self._pieces()
        check_edges(area(pieces).sum())
        counts = area(pieces).astype(np.intp)
        x1, y1, x2, _ = pieces[:, :4].astype(np.int64).T
        piece = np.repeat(np.arange(len(pieces)), counts)
        ends = np.r_[0, counts.cumsum()]
        down, across = np.divmod(np.arange(len(piece)) - ends[piece], (x2 - x1)[piece])
        pixels, columns = np.unique(
            x1[piece] + across + 1j * (y1[piece] + down), return_inverse=True
        )
        votes = csr_array((pieces[piece, 4], columns, ends[starts]), (self.size, len(pixels)))
        offset = self.windows.part_offset
        first_part = self.windows.xyxy.min() + offset - 0.5 if offset else np.inf
        labels = [
            ("part", int(x - offset), int(y)) if x >= first_part else ("root", int(x), int(y))
            for x, y in zip(pixels.real, pixels.imag, strict=True)
        ]
        if self.objective == "sum-max":
            return submod.FacilityLocation(votes, elements=labels)
        sigma = self.windows.sigma if (self.windows.sigma < 1).any() else None
        return submod.EdgeCoverage(votes, sigma=sigma, elements=labels)

    def _pieces(self) -> tuple[Floats, Ints]:
        pieces, starts = disjoint_pieces(
            self.windows.pieces(whole_pixels=True).reshape(-1, 5),
            self.windows.starts * self.windows.centring**2,
        )
        if self.objective == "edge-count":
            pieces[:, 4] = 1
        return pieces, starts
