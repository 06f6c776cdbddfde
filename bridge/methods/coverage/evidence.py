"""Picking among the candidates, and describing each pick by the votes that it explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

import submod
from bridge.graphs._overlaps import precedents
from bridge.graphs._votes import pool
from bridge.graphs.overlap import Kernel, OverlapGraph
from bridge.network import Matrix
from dpm import Candidates, InputError, Measures
from dpm.boxes import Floats, Ints, as_scored_boxes

# Stored calibrations hold only for this graph and these features: never change either.
KERNEL = Kernel(inside=0.3, low=0.1, high=0.75, min_iou=0.1, same_iou=0.7)
_POWER = 1.5
_SOFTNESS = 0.03  # of the margin, so that a candidate under the floor keeps a little weight

# For each tile that was searched.
_VOTERS = 2000
_PICKS = 32

_CIRCLES = "all", "new", "core", "own", "same", "around", "within", "beside"
_ALL, _NEW, _CORE, _OWN, _SAME, _AROUND, _WITHIN, _BESIDE = range(8)
_OFFSETS = [_ALL, _NEW, _AROUND, _WITHIN]
_SIDES = "left", "top", "right", "bottom"


@dataclass(frozen=True, eq=False)
class Evidence:
    """The picks of one image, in the order picked.

    Attributes:
        index: each pick's row among the candidates.
        gain: what it added to the objective.
        xyxy: the mean of the boxes near it, weighted by what it newly covers of each.
        names: those of the features, as `group.feature`.
        features: a row for each pick.
    """

    index: Ints
    gain: Floats
    xyxy: Floats
    names: tuple[str, ...]
    features: Matrix

    def columns(self, names: tuple[str, ...]) -> Matrix:
        """The features with these names."""
        return self.features.take(_places(self.names, names), axis=1)


def gather(found: Candidates, floor: float, least: int = 0, crowding: int = 1) -> Evidence:
    """Maximize coverage of the candidates, which come best first, and describe the picks.

    A candidate weighs by its score's margin over `floor`. The number of picks follows the size of
    the image times `crowding`, but is at least `least` while any adds something.
    """
    tiles = max(found.tiles, 1) * crowding
    graph = candidate_graph(found, floor, max(round(_VOTERS * tiles), least))
    result = submod.maximize(graph.function, max(round(_PICKS * tiles), least), min_gain=0)
    return describe(found, floor, graph, result.indices)


def usual_picks(found: Candidates) -> int:
    """How many picks `gather` makes in an image of this size that is not crowded."""
    return round(_PICKS * max(found.tiles, 1))


def candidate_graph(
    found: Candidates, floor: float, voters: int, kernel: Kernel = KERNEL
) -> OverlapGraph:
    """The graph of the first `voters` candidates."""
    boxes, scores = as_scored_boxes(found.xyxy[:voters], found.score[:voters])
    margin = _SOFTNESS * np.logaddexp(0, (scores - floor) / _SOFTNESS)
    return OverlapGraph(boxes, margin**_POWER + 1e-30, kernel)


def describe(found: Candidates, floor: float, graph: OverlapGraph, picks: Ints) -> Evidence:
    """The evidence for `picks`, which are rows of the graph's function."""
    index = graph.hypotheses[picks]
    sums, peaks, (place, voter, share) = graph.edges.explain(picks)
    mass = sums[:, :, 4]
    gain, count = mass[:, _NEW], len(picks)
    shares = place, voter, share / mass[place, _CORE]
    boxes = sums[:, _CORE, :4] / mass[:, _CORE, None]
    size = sides(boxes)
    voters = found[: voter.max(initial=-1) + 1]

    def pooled(measures: Measures) -> Floats:
        names, values, keys = measures
        if keys is None:
            values, keys = np.asarray(values, float)[:, None], np.zeros((len(values), 1), np.intc)
        out = np.zeros((count, len(names) // values.shape[2], values.shape[2]))
        pool(shares, keys, np.ascontiguousarray(values), out)
        return out.reshape(count, len(names))

    log_mass = np.log(mass * found.sparseness + 0.01)
    nearest, overlaps = precedents(boxes)
    corners = Measures(2 * _SIDES, np.concatenate([voters.xyxy**2, voters.anchors], axis=1))
    squares, window = np.hsplit(pooled(corners), 2)
    circles = sums[:, _OFFSETS]
    # A faint circle's mean box is drawn towards the pick's own.
    pull = (circles[:, :, :4] - circles[:, :, 4:] * boxes[:, None]) / (
        circles[:, :, 4:] + 0.1 * mass[:, _ALL, None, None]
    )
    frame = np.array(found.image_size * 2)
    features = {
        _named("support.mass", _CIRCLES): log_mass,
        _named("support.peak", _CIRCLES[_OWN:]): peaks[:, _OWN:] ** (1 / _POWER),
        _named("support.earlier", ("iou", "inside", "around")): overlaps,
        ("support.score",): found.score[index],
        ("support.own_score",): peaks[:, _OWN] ** (1 / _POWER) + floor,
        ("support.top_score",): np.full(count, found.score[:1]),
        ("support.new_share",): gain / mass[:, _ALL],
        ("support.lead_of_first",): log_mass[:, _NEW] - log_mass[:1, _NEW],
        ("support.lead_of_nearest",): log_mass[nearest, _NEW] - log_mass[:, _NEW],
        ("support.repeats",): overlaps[:, 0] > 0.5,
        **{
            _named(f"neighbours.{_CIRCLES[circle]}"): pull[:, at] / size
            for at, circle in enumerate(_OFFSETS)
        },
        _named("neighbours.spread"): np.sqrt(np.maximum(squares - boxes**2, 0)) / size,
        _named("neighbours.picked"): (found.xyxy[index] - boxes) / size,
        _named("neighbours.nearest"): np.clip((boxes[nearest] - boxes) / size, -2, 2),
        _named("neighbours.window"): (window - boxes) / size,
        ("neighbours.aspect",): np.log(size[:, 0] / size[:, 1]),
        ("neighbours.height",): np.log(size[:, 1]),
        _named("layout.place"): boxes / frame,
        _named("layout.edge"): np.exp(-10 * np.abs(boxes - frame * (0, 0, 1, 1)) / size),
        _named("layout.size", "xy"): np.log(size[:, :2] / frame[:2]),
        _named("layout.off_centre", "xy"): np.abs((boxes[:, :2] + boxes[:, 2:]) / frame[:2] - 1),
        **{tuple(measures.names): pooled(measures) for measures in voters.measures()},
    }
    table = np.column_stack(list(features.values())).astype(np.float32)
    return Evidence(index, gain, boxes, tuple(chain.from_iterable(features)), table)


def sides(boxes: Floats) -> Floats:
    """`width height width height` of each box, at least a pixel: the unit of box offsets."""
    size = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    return np.concatenate([size, size], axis=1)


@lru_cache(64)
def _named(stem: str, endings: Sequence[str] = _SIDES) -> tuple[str, ...]:
    return tuple(f"{stem}_{ending}" for ending in endings)


@lru_cache(256)
def _places(names: tuple[str, ...], wanted: tuple[str, ...]) -> Ints:
    for name in set(wanted) - set(names):
        raise InputError(f"the calibration does not fit this model, which has no {name}")
    return np.array([names.index(name) for name in wanted], np.intp)
