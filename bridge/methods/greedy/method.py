"""The greedy detector as a selection method."""

from dataclasses import dataclass, field, replace
from types import NoneType
from typing import ClassVar

import numpy as np

import dpm
import submod
from bridge.methods.base import Method
from bridge.methods.falling import FallingGains
from bridge.methods.greedy.options import Clustering, Expansion, Influence, OverlapDiscount
from bridge.methods.greedy.state import DiscountState
from dpm.arguments import check_number, check_type

_ROOTS = Influence((2, 1))
_PARTS = Influence(0, shift=-0.5, octaves=1)


@dataclass(frozen=True)
class Greedy(Method):
    """Pick the best hypothesis, discount the response maps where its filters lay, and repeat.

    This is a heuristic with no guarantee: the discounts are not the marginal gains of a set
    function. Confidences are the discounted scores. It stops at the threshold, at the cost or at
    the limit on detections. Set a feature to None to turn it off. The defaults were searched with
    a person model on VOC2007 trainval.

    Attributes:
        roots: how far a picked root discounts the roots' maps.
        parts: how far each of its parts discounts the parts' maps.
        overlap: a further discount for overlapping a detection's box.
        expansion: lets a pick report a larger box that contains it.
        clustering: extends the discounts to clusters of windows.
        cost: how far above the threshold a detection must score (equation 3.11).
    """

    needs_responses: ClassVar[bool] = True

    roots: Influence | None = _ROOTS
    parts: Influence | None = _PARTS
    overlap: OverlapDiscount | None = field(default_factory=OverlapDiscount)
    expansion: Expansion | None = field(default_factory=Expansion)
    clustering: Clustering | None = None
    cost: float = 0.0

    def __post_init__(self) -> None:
        check_type(self.roots, "roots", Influence, NoneType)
        check_type(self.parts, "parts", Influence, NoneType)
        check_type(self.overlap, "overlap", OverlapDiscount, NoneType)
        check_type(self.expansion, "expansion", Expansion, NoneType)
        check_type(self.clustering, "clustering", Clustering, NoneType)
        check_number(self.cost, "cost", 0)
        if self.clustering and not (self.roots or self.parts):
            raise dpm.InputError("clustering spreads the discounts of roots or parts; turn one on")

    def select(self, scene: dpm.Scene, limit: int | None) -> dpm.Detections:
        found, state = scene.candidates, DiscountState(scene, self)
        picks = submod.maximize(
            FallingGains(state), len(found) if limit is None else limit, min_gain=self.cost
        )
        detections = found.detections(
            picks.indices,
            confidence=picks.gains + scene.threshold,
            gain=picks.gains,
            xyxy=found.xyxy[state.boxes],
        )
        return replace(detections, parts=np.reshape(state.parts, detections.parts.shape))
