"""The passive detectors of chapter 4: greedy picks on a graph of votes, ranked by their gains."""

from abc import abstractmethod
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any

import dpm
import submod
from bridge.graphs import Aggregated, Layout, Weighting, pixel_graph, window_graph
from bridge.graphs.pixel import Objective
from bridge.graphs.separate import SeparateGraphs
from bridge.methods.base import LEAST_MARGIN, Method, likely_score
from bridge.methods.falling import FallingGains
from dpm.arguments import Checked

# Without a limit or a cost, the picks would go on until every candidate had been taken.
_STOPPING_SHARE = 0.002

# How many times its own margin a part model's pick gains from its neighbours, at the gain where F1
# peaks: from 21 to 58 for five models on VOC2007 trainval.
_GAIN_PER_MARGIN = 30


@dataclass(frozen=True)
class Passive(Method, Checked):
    """Confidences are marginal gains.

    Attributes:
        layout: which windows vote.
        weighting: how their scores become weights.
        cost: what a detection must gain more than (equation 3.11). By default nothing if there is a
            limit on detections, and otherwise 0.2% of the first gain.
    """

    layout: Layout = field(default_factory=Aggregated)
    weighting: Weighting = field(default_factory=Weighting)
    cost: Annotated[float, 0] | None = None

    @abstractmethod
    def graph(self, scene: dpm.Scene) -> submod.Function:
        """The function that is maximized. Item `i` is `scene.candidates[i]`."""

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        share = _STOPPING_SHARE if self.cost is None and limit is None else 0
        rows: list[Any] = []
        gains: list[float] = []
        graph = self.graph(scene)
        if isinstance(graph, SeparateGraphs):
            graph = FallingGains(graph.start())
        picks = submod.picks(graph, min_gain=self.cost or 0)
        for pick in islice(picks, limit and min(limit, len(scene.candidates))):
            if gains and pick.gain <= share * gains[0]:
                break
            rows.append(pick.item)
            gains.append(pick.gain)
        return scene.candidates.detections(rows, confidence=gains, gain=gains)

    def cutoff(self, scene: dpm.Scene) -> float:
        found = scene.candidates
        margin = max(likely_score(found) - scene.threshold, LEAST_MARGIN)
        return margin * _GAIN_PER_MARGIN / found.sparseness if found.scale == "margin" else margin


@dataclass(frozen=True)
class Window(Passive):
    """Greedy picks on the `WindowGraph`. `layout`, `weighting` and `cost` are `Passive`'s."""

    def graph(self, scene: dpm.Scene) -> submod.Function:
        return window_graph(scene, self.layout, self.weighting)


@dataclass(frozen=True)
class Pixel(Passive):
    """Greedy picks on the `PixelGraph`, which explains `objective`. See `Passive` for the rest."""

    objective: Objective = "coverage"

    def graph(self, scene: dpm.Scene) -> submod.Function:
        return pixel_graph(scene, self.layout, self.weighting, self.objective)
