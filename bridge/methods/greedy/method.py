"""The greedy discount detector (3.3.3): its options, and its steps. `submod` runs the loop."""

from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray

import submod
from bridge.graphs.voting import part_votes
from bridge.methods.base import Method, likely_score
from bridge.methods.falling import FallingGains
from bridge.methods.greedy._maps import DiscountedMap, MovingVotes, discount_around
from bridge.methods.greedy.clustering import WindowClusters
from bridge.methods.greedy.options import Clustering, Expansion, Influence, OverlapDiscount
from dpm import Detections, InputError, Placements, Responses, Scene, ScoreMap
from dpm.arguments import Checked, check_type
from dpm.boxes import BoxIndex, Floats, Ints, area, as_scored_boxes, intersection
from dpm.scoring import placements

_ROOTS = Influence((2, 1))
_PARTS = Influence(0, shift=-0.5, octaves=1)


@dataclass(frozen=True)
class Greedy(Method, Checked):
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
    cost: Annotated[float, 0] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clustering and not (self.roots or self.parts):
            raise InputError("clustering spreads the discounts of roots or parts; turn one on")

    def select(self, scene: Scene, limit: int | None) -> Detections:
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

    def cutoff(self, scene: Scene) -> float:
        return likely_score(scene.candidates)


class DiscountState(submod.State):
    """A candidate's gain is its discounted score's margin over the threshold.

    Discounts only lower scores. So no other hypothesis can become a candidate, and a score is
    brought up to date only when it might be the best.

    Attributes:
        boxes: for each pick so far, the candidate whose box it reports.
        parts: for each pick so far, `(v, 4)` where its filters lay when it was picked.
    """

    def __init__(self, scene: Scene, method: Greedy) -> None:
        check_type(scene, "scene", Scene)
        found = placements(scene)
        if scene.responses is None:
            raise InputError(
                "the greedy method needs response maps; score with keep_responses=True"
            )
        super().__init__(len(found))
        self.boxes: list[int] = []
        self.parts: list[Floats] = []
        self._found, self._responses, self._method = found, scene.responses, method
        self._is_part = part_votes(found).astype(np.intp)
        self._influences = [
            each and (each, each.stencil()) for each in (method.roots, method.parts)
        ]
        self._maps = _copy_maps(scene.responses, found, self._is_part)
        self._map_of = self._maps[self._is_part, found.votes.filter, found.votes.level]
        self._map_of[found.votes.filter < 0] = None
        self._votes = MovingVotes(found, self._map_of.tolist(), _deformations(found))
        self._margin = found.score - scene.threshold
        self._penalty = np.zeros(len(found))
        self._xyxy, _ = as_scored_boxes(found.xyxy, found.score)
        self._index = BoxIndex(self._xyxy)
        self._area = area(self._xyxy)
        self._encompasses = method.expansion.encompasses(found.model) if method.expansion else None
        self._clusters = method.clustering and WindowClusters(found, method.clustering.distance)

    def sweep(self) -> Floats | None:
        return None if self.boxes else np.maximum(self._margin, 0)

    def gain(self, index: int) -> float:
        margin = self._margin.item(index) - self._penalty.item(index)
        if margin <= 0:
            return 0.0
        if fall := self._votes.fall(index, margin):
            self._margin[index] -= fall
        return margin - fall if fall < margin else 0.0

    def add(self, index: int) -> None:
        gain, method = self.gain(index), self._method
        box = self._expanded(index, gain, method.expansion) if method.expansion else index
        self.boxes.append(box)
        self.parts.append(self._discount_votes(index))
        self._margin[index] = 0
        if method.overlap:
            near, shared = self._overlaps(box)
            shares = method.overlap.shares(shared, self._area[near], self._area[box])
            combine = np.add if method.overlap.combine == "sum" else np.maximum
            self._penalty[near] = combine(self._penalty[near], gain * shares)

    def filter_map(self, index: int, level: int, *, is_part: bool) -> ScoreMap | None:
        """`Responses.filter` with the discounts so far; None if no candidate has a vote in it."""
        first, now = self._responses.filter(index, level), self._maps[int(is_part), index, level]
        return now and ScoreMap(now.values.copy(), first.origin)

    def _overlaps(self, index: int) -> tuple[Ints, Floats]:
        """The candidates whose boxes overlap this one's, and the areas that they share."""
        near = self._index.overlapping(self._xyxy[index])
        return near, intersection(self._xyxy[index : index + 1], self._xyxy.take(near, axis=0))[0]

    def _discount_votes(self, index: int) -> Floats:
        """Discount around each of a pick's windows, and return them."""
        votes, model = self._found.votes, self._found.model
        filters, levels = votes.filter[index], votes.level[index]
        sizes = [model.filters[each].shape[:2] for each in filters.tolist()]
        windows = self._responses.pyramid.geometry.boxes(levels, self._votes.cell[index], sizes)
        windows[filters < 0] = np.nan
        for slot, (x1, y1, x2, y2) in enumerate(windows.tolist()):
            kind, level = self._is_part[index, slot], levels[slot]
            if filters[slot] < 0 or not (discounts := self._influences[kind]):
                continue
            influence, stencil = discounts
            if (amount := self._votes.response[index, slot] + influence.shift) <= 0:
                continue
            reach = int(min(influence.octaves * model.interval, self._maps.shape[2]))
            near = self._maps[kind, :, max(level - reach, 0) : level + reach + 1].ravel().tolist()
            discount_around(near, (y1 + y2) / 2, (x1 + x2) / 2, amount, stencil)
            if self._clusters:
                for vote in self._clusters.members(index * len(filters) + slot).tolist():
                    place = divmod(vote, len(filters))
                    self._map_of[place].discount(*votes.cell[place], amount)
        return windows

    def _expanded(self, index: int, gain: float, expansion: Expansion) -> int:
        found, own = self._found, self._area[index]
        assert self._encompasses is not None
        near, shared = self._overlaps(index)
        associated = near[
            (found.level[near] >= found.level[index])
            & (self._area[near] <= expansion.max_area * own)
            & (shared >= expansion.least * own)
            & self._encompasses[found.component[index], found.component[near]]
        ]
        octaves = (found.level[associated] - found.level[index]) / found.model.interval
        factors = 2.0 ** (expansion.power * octaves)
        bounds = factors * (self._margin[associated] - self._penalty[associated])
        best, most = index, gain
        for at in np.argsort(-bounds, kind="stable").tolist():
            if bounds[at] <= most:
                break
            if (corrected := factors[at] * self.gain(associated[at])) > most:
                best, most = int(associated[at]), corrected
        return best


def _copy_maps(responses: Responses, found: Placements, is_part: Ints) -> NDArray[np.object_]:
    """`[is_part, filter, level]` is a `DiscountedMap` if some vote lies in it, and else None."""
    sides = responses.pyramid.geometry.pixels_per_cell
    filters, votes = found.model.filters, found.votes
    if votes.level.max(initial=-1) >= len(sides):
        raise InputError("the scene's candidates do not come from its response maps")
    maps, used = np.full((2, len(filters), len(sides)), None), votes.filter >= 0
    maps[is_part[used], votes.filter[used], votes.level[used]] = True
    for kind, index, level in np.argwhere(maps).tolist():
        scores, size = responses.filter(index, level), filters[index].shape[:2]
        maps[kind, index, level] = scores and DiscountedMap(scores, sides[level], size)
    return maps


def _deformations(found: Placements) -> Floats:
    """Each component's costs by slot; infinite for a filter that stays where it was placed."""
    model = found.model
    costs = np.full((len(model.components), found.votes.filter.shape[1], 4), np.inf)
    for rows, component in zip(costs, model.components, strict=True):
        if all(isinstance(part.content, int) for part in component.parts):
            for row, part in zip(rows, component.parts, strict=False):
                row[:] = part.deformation or np.inf
    return costs
