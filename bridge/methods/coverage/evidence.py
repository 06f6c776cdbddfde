"""Picking among the candidates, and describing each pick by the votes that it explains.

Stored calibrations hold only for these graphs and these features: never change either.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import submod
from bridge.graphs._overlaps import distinct_pairs
from bridge.graphs._votes import pool
from bridge.graphs.overlap import Kernel, OverlapGraph
from bridge.methods.coverage.voters import Voters
from bridge.network import Matrix
from dpm import Candidates, InputError, Measures
from dpm.boxes import Floats, Ints, area

_SOFTNESS = 0.03  # of the margin, so that a candidate under the floor keeps a little weight
_VOTERS = 2000  # for each tile that was searched
_SUREST = 1e-7

_CIRCLES = "all", "new", "core", "own", "same", "around", "within", "beside"
_ALL, _NEW, _CORE, _OWN, _, _AROUND, _WITHIN, _ = range(len(_CIRCLES))  # as `explain` has them
_SIDES = "left", "top", "right", "bottom"


def _named(stem: str, endings: Sequence[str] = _SIDES) -> list[str]:
    return [f"{stem}_{ending}" for ending in endings]


_GROUPS = {
    "support": [
        *_named("mass", _CIRCLES), *_named("peak", _CIRCLES[3:]),
        *_named("earlier", ["iou", "inside", "around"]),
        "score", "own_score", "top_score", "new_share", *_named("lead_of", ["first", "nearest"]),
        "repeats",
    ],
    "neighbours": [
        *_named("all"), *_named("new"), *_named("around"), *_named("within"), *_named("spread"),
        *_named("picked"), *_named("nearest"), *_named("window"), "aspect", "height",
    ],
    "layout": [
        *_named("place"), *_named("edge"), *_named("size", "xy"), *_named("off_centre", "xy"),
    ],
}  # fmt: skip

FEATURES = tuple(f"{group}.{name}" for group, names in _GROUPS.items() for name in names)
"""Those that every source has, as `describe` writes them. Its own measures follow."""

CONTEXT = (
    "odds", "height", "objects", "behind_best", "apart", "alike", "level_top", "level_bottom",
    "unlike", "twin", "taller", *_named("better", ["iou", "same", "inside", "around"]), "worse_iou",
    *_named("rival", ["same", "better", "inside", "around", "best"]),
)  # fmt: skip
"""What the other picks say of each, as `describe_context` writes it."""


class Style(NamedTuple):
    """A graph's kernel, the power of a margin that is its weight, and the picks for each tile."""

    kernel: Kernel
    power: float
    picks: int


LOOSE = Style(Kernel(inside=0.3, low=0.1, high=0.75, min_iou=0.1, same_iou=0.7), 1.5, 32)
TIGHT = Style(Kernel(inside=0.0, low=0.4, high=1.0, min_iou=0.2, same_iou=0.87), 4, 80)


class Voting(NamedTuple):
    """How scores and overlaps become votes.

    Attributes:
        floor: the score from which a candidate's margin is measured.
        from_probabilities: whether the scores are such, and so first become log-odds.
        tight: whether the source's boxes pile up tightly, as a neural detector's do.
    """

    floor: float
    from_probabilities: bool = False
    tight: bool = False

    @property
    def style(self) -> Style:
        return TIGHT if self.tight else LOOSE

    def scores(self, given: Any) -> Any:
        """Scores on the scale on which margins are measured."""
        if not self.from_probabilities:
            return given
        held = np.minimum(np.maximum(given, _SUREST), 1 - _SUREST)
        return np.log(held / (1 - held))

    def graph(self, voters: Voters, kernel: Kernel | None = None) -> OverlapGraph:
        margin = self.scores(voters.score) - self.scores(self.floor)
        weights = (_SOFTNESS * np.logaddexp(0, margin / _SOFTNESS)) ** self.style.power + 1e-30
        return OverlapGraph(
            voters.xyxy, weights, kernel or self.style.kernel, voters.sizes.cumsum()
        )

    def usual_picks(self, found: Candidates) -> int:
        """How many picks `gather` makes in an image of this size that is not crowded."""
        return round(self.style.picks * max(found.tiles, 1))


@dataclass(frozen=True, eq=False)
class Evidence:
    """The picks of one image, in the order picked.

    Attributes:
        index: each pick's row among the candidates.
        kind: its class, as a place in `labels`.
        gain: what it added to the objective.
        xyxy: the mean of the boxes near it, weighted by what it newly covers of each.
        names: those of the features, as `group.feature`.
        features: a row for each pick.
    """

    index: Ints
    kind: Ints
    labels: NDArray[Any]
    gain: Floats
    xyxy: Floats
    names: tuple[str, ...]
    features: Matrix

    def columns(self, names: tuple[str, ...]) -> Matrix:
        """The features with these names."""
        if names == self.names:
            return self.features
        for name in set(names) - set(self.names):
            raise InputError(f"the calibration does not fit this model, which has no {name}")
        return self.features.take([self.names.index(name) for name in names], axis=1)


def gather(found: Candidates, voting: Voting, least: int = 0, crowding: int = 1) -> Evidence:
    """Maximize coverage of the best candidates, and describe the picks.

    The number of picks follows the size of the image times `crowding`, but is at least `least`
    while any adds something.
    """
    tiles = max(found.tiles, 1) * crowding
    voters = Voters.of(found, max(round(_VOTERS * tiles), least))
    graph = voting.graph(voters)
    count = max(round(voting.style.picks * tiles), least)
    picks = submod.maximize(graph.function, count, min_gain=0, progress=False).indices
    return describe(found, voting, voters, graph, picks)


def describe(
    found: Candidates, voting: Voting, voters: Voters, graph: OverlapGraph, picks: Ints
) -> Evidence:
    """The evidence for `picks`, which are rows of the graph's function."""
    sums, peaks, (place, voter, share) = graph.edges.explain(picks)
    own, shares = graph.hypotheses[picks], (place, voters.rows[voter], share)
    kind, weight, scores = voters.kind[own], sums[..., 4], voting.scores(voters.score)
    boxes = sums[:, _CORE, :4] / weight[:, _CORE, None]
    size = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)[:, [0, 1, 0, 1]]
    overlaps, nearest = _nearest_before(boxes, kind)
    _, first, of_class = np.unique(kind, return_index=True, return_inverse=True)

    mass, margin = np.log(weight * found.sparseness + 0.01), peaks ** (1 / voting.style.power)
    support = [
        mass,
        margin[:, _OWN:],
        overlaps,
        scores[own],
        margin[:, _OWN] + voting.scores(voting.floor),
        scores[voters.first[own]],
        weight[:, _NEW] / weight[:, _ALL],
        mass[:, _NEW] - mass[first[of_class], _NEW],
        mass[nearest, _NEW] - mass[:, _NEW],
        overlaps[:, 0] > 0.5,
    ]

    # A faint circle's mean box is drawn towards the pick's own.
    pulls = sums[..., :4] - sums[..., 4:] * boxes[:, None]
    pulls /= (weight + 0.1 * weight[:, [_ALL]])[..., None] * size[:, None]
    squares = _means(Measures(_SIDES, np.square(found.xyxy)), shares, len(picks))
    neighbours = [
        *(pulls[:, circle] for circle in (_ALL, _NEW, _AROUND, _WITHIN)),
        np.sqrt(np.maximum(squares - boxes**2, 0)) / size,
        (voters.xyxy[own] - boxes) / size,
        ((boxes[nearest] - boxes) / size).clip(-2, 2),
        (_means(Measures(_SIDES, found.anchors), shares, len(picks)) - boxes) / size,
        np.log(size[:, 0] / size[:, 1]),
        np.log(size[:, 1]),
    ]

    frame = np.array([*found.image_size, *found.image_size], float)
    layout = [
        boxes / frame,
        np.exp(-10 * np.abs(boxes - frame * [0, 0, 1, 1]) / size),
        np.log(size[:, :2] / frame[:2]),
        np.abs((boxes[:, :2] + boxes[:, 2:]) / frame[:2] - 1),
    ]

    names, columns = FEATURES, support + neighbours + layout
    for measures in found.measures():
        names += tuple(measures.names)
        columns.append(_means(measures, shares, len(picks)))
    table = np.column_stack(columns).astype(np.float32)
    return Evidence(voters.rows[own], kind, voters.labels, weight[:, _NEW], boxes, names, table)


def _nearest_before(boxes: Floats, kind: Ints) -> tuple[Floats, Ints]:
    """`(overlaps, nearest)`: how each box meets the earlier ones of its class.

    The overlaps are its greatest IoU with one, share of one inside it, and share of it inside one.
    The nearest is the one that it overlaps most, or itself.
    """
    _, indptr, other, shared = distinct_pairs(boxes, np.array([len(boxes)]), 0, np.inf)
    box, areas = np.repeat(np.arange(len(boxes)), np.diff(indptr)), area(boxes)
    before = (other < box) & (kind[other] == kind[box])
    box, other, shared = box[before], other[before], shared[before]
    pairs = shared / [areas[box] + areas[other] - shared, areas[other], areas[box]]
    overlaps, nearest = np.zeros((len(boxes), 3)), np.arange(len(boxes))
    np.maximum.at(overlaps, box, pairs.T)
    closest_first = np.argsort(-(pairs[0] + pairs[1:].max(axis=0)), kind="stable")
    overlapping, best = np.unique(box[closest_first], return_index=True)
    nearest[overlapping] = other[closest_first[best]]
    return overlaps, nearest


def _means(measures: Measures, shares: tuple[Ints, Ints, Floats], count: int) -> Floats:
    """For each of `count` picks, the mean of the measures over its core."""
    names, values, keys = measures
    if keys is None:
        values, keys = np.asarray(values)[:, None], np.zeros((len(values), 1), np.intc)
    out = np.zeros((count, len(names) // values.shape[2], values.shape[2]))
    pool(shares, keys, np.ascontiguousarray(values, float), out)
    return out.reshape(count, len(names))
