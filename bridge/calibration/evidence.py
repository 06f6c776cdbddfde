"""Picking among a model's candidates, and describing each pick by the votes that it explains."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import submod
from bridge.graphs._overlaps import precedents
from bridge.graphs._votes import pool
from bridge.graphs.overlap import Kernel, OverlapGraph
from dpm import Candidates, Model
from dpm.boxes import Floats, Ints, as_scored_boxes

# A stored calibration holds only for this graph and these features: if you change either, raise
# `calibration.VERSION`.
KERNEL = Kernel(inside=0.3, low=0.1, high=0.75, min_iou=0.1, same_iou=0.7)
_POWER = 1.5
_SOFTNESS = 0.03  # of the margin, so that a candidate under the floor keeps a little weight

# For each 500x375 pixels that were scanned.
_TILE = 500 * 375
_VOTERS = 2000
_PICKS = 32

# Beyond these counts, components and filters share features. That bounds a calibration's size.
_COMPONENTS = 16
_FILTERS = 64

_ALL, _NEW, _CORE, _OWN, _SAME, _AROUND, _WITHIN, _BESIDE = range(8)
_OFFSETS = [_ALL, _NEW, _AROUND, _WITHIN]

Features = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Evidence:
    """The picks of one image, in the order picked.

    Attributes:
        index: each pick's row among the candidates.
        gain: what it added to the objective.
        xyxy: the mean of the boxes near it, weighted by what it newly covers of each.
        features: a row for each pick, laid out as `feature_groups` says.
    """

    index: Ints
    gain: Floats
    xyxy: Floats
    features: Features


def feature_groups(model: Model) -> dict[str, int]:
    """How many features of each kind a pick has. The first kind is the same for every model."""
    return {
        "support": 23,
        "neighbours": 34,
        "layout": 12 + min(len(model.components), _COMPONENTS),
        "parts": 3 * min(len(model.filters), _FILTERS),
    }


def gather(found: Candidates, floor: float, least: int = 0, crowding: int = 1) -> Evidence:
    """Maximize coverage of the candidates, which come best first, and describe the picks.

    A candidate weighs by its score's margin over `floor`. The number of picks follows the size of
    the image times `crowding`, but is at least `least` while any adds something.
    """
    tiles = _tiles(found) * crowding
    graph = candidate_graph(found, floor, max(round(_VOTERS * tiles), least))
    result = submod.maximize(graph.function, max(round(_PICKS * tiles), least), min_gain=0)
    return describe(found, floor, graph, result.indices)


def usual_picks(found: Candidates) -> int:
    """How many picks `gather` makes in an image of this size that is not crowded."""
    return round(_PICKS * _tiles(found))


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
    used = voter.max(initial=-1) + 1
    groups = feature_groups(found.model)

    def pooled(keys: NDArray[np.int32], width: int, values: Floats) -> Floats:
        out = np.zeros((count, width, values.shape[2]))
        pool(shares, keys, values, out)
        return out.reshape(count, width * values.shape[2])

    # A denser pyramid casts more votes for the same object.
    log_mass = np.log(mass * (10 / found.model.interval) + 0.01)
    nearest, overlaps = precedents(boxes)
    lead = log_mass[:, _NEW] - log_mass[:1, _NEW]
    support = [
        log_mass,
        peaks[:, _OWN:] ** (1 / _POWER),
        overlaps,
        found.score[index],
        peaks[:, _OWN] ** (1 / _POWER) + floor,
        np.full(count, found.score[:1]),
        gain / mass[:, _ALL],
        lead,
        log_mass[nearest, _NEW] - log_mass[:, _NEW],
        overlaps[:, 0] > 0.5,
    ]

    component = found.component[:used, None]
    corners = np.concatenate([found.xyxy[:used] ** 2, found.window[:used]], axis=1)
    squares, window = np.hsplit(pooled(component, 1, corners[:, None]), 2)
    circles = sums[:, _OFFSETS]
    # A faint circle's mean box is drawn towards the pick's own.
    pull = (circles[:, :, :4] - circles[:, :, 4:] * boxes[:, None]) / (
        circles[:, :, 4:] + 0.1 * mass[:, _ALL, None, None]
    )
    neighbours = [
        (pull / size[:, None]).reshape(count, 16),
        np.sqrt(np.maximum(squares - boxes**2, 0)) / size,
        (found.xyxy[index] - boxes) / size,
        np.clip((boxes[nearest] - boxes) / size, -2, 2),
        (window - boxes) / size,
        np.log(size[:, 0] / size[:, 1]),
        np.log(size[:, 1]),
    ]

    frame = np.array(found.image_size * 2)
    gaps = np.abs(boxes - frame * (0, 0, 1, 1))
    layout = [
        boxes / frame,
        np.exp(-10 * gaps / size),
        np.log(size[:, :2] / frame[:2]),
        np.abs((boxes[:, :2] + boxes[:, 2:]) / frame[:2] - 1),
        pooled(component, groups["layout"] - 12, np.ones((used, 1, 1))),
    ]

    votes = found.votes
    placed = np.concatenate([votes.score[:used, :, None], votes.displacement[:used]], axis=2)
    parts = pooled(votes.filter, groups["parts"] // 3, placed)

    features = np.column_stack([*support, *neighbours, *layout, parts]).astype(np.float32)
    return Evidence(index, gain, boxes, features)


def sides(boxes: Floats) -> Floats:
    """`width height width height` of each box, at least a pixel: the unit of box offsets."""
    size = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    return np.concatenate([size, size], axis=1)


def _tiles(found: Candidates) -> float:
    """The area that was scanned, in tiles. The smallest cell shows how the image was scaled."""
    rows = np.array([component.size[0] for component in found.model.components])
    cells = (found.window[:, 3] - found.window[:, 1]) / rows[found.component]
    zoom = found.model.cell_size / cells.min(initial=np.inf)
    # Enlarging a photo reveals fewer new objects than it adds pixels.
    return max(1.0, float(math.prod(found.image_size) * min(zoom, zoom**2) / _TILE))
