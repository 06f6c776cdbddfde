"""A part model's candidates, and the votes that make up their scores, from the kernels' traces.

Cells are `(row, column)` in a pyramid level's features; they are negative in the padding above
and to the left of the image.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints, area, clip
from dpm.errors import InputError
from dpm.features import Geometry
from dpm.model.structure import Model
from dpm.sources.candidates import TILE, Candidates, Measures, Scale, Scene

Indices = NDArray[np.int32]

_HIGHEST_FLOOR = -0.7  # an SVM's negatives end near -1

# Beyond these counts, components and filters share features. That bounds a calibration's size.
_COMPONENTS = 16
_FILTERS = 64

VOTE = np.dtype(
    {
        "names": ["filter", "level", "cell", "displacement", "response", "score"],
        "formats": ["i", "i", "2i", "2i", "d", "d"],
    }
)


@dataclass(frozen=True, eq=False)
class Votes:
    """Where each candidate placed its filters: `n` rows of `v` slots.

    In a star model slot 0 is the root and slot `i` is `component.parts[i]`. A candidate that
    places fewer than `v` filters ends in slots with filter -1, score 0 and a box of NaN.

    Attributes:
        filter: `(n, v)` indices into `Model.filters`.
        xyxy: `(n, v, 4)` windows in the image's pixels, not clipped.
        score: `(n, v)` the filter's response, less the cost of moving there.
        response: `(n, v)` the filter's response alone.
        level: `(n, v)` the pyramid level that the filter was read at.
        cell: `(n, v, 2)` the filter's top-left cell in that level.
        displacement: `(n, v, 2)` anchor minus placement, as `(dy, dx)`.
    """

    filter: Indices
    xyxy: Floats
    score: Floats
    response: Floats
    level: Indices
    cell: Indices
    displacement: Indices

    def __getitem__(self, rows: Any) -> "Votes":
        return Votes(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Placements(Candidates):
    """A part model's candidates in one image: where it was placed, and its parts.

    Attributes:
        model: the model that was placed.
        image_size: `(width, height)` in pixels.
        score: `bias + votes.score.sum(axis=1)`.
        bias: the biases of the rules that were used.
        component: index into `Model.components`.
        level: the pyramid level of the root.
        cell: `(n, 2)` the window's top-left cell in that level.
        window: `(n, 4)` the component's window, not clipped.
        predicted: `(n, 4)` the box predictor's answer, not clipped; without one, the window.
        xyxy: `(n, 4)` the predicted box clipped to the image: the box to report.
        votes: the root and the parts.
    """

    model: Model
    bias: Floats
    component: Indices
    level: Indices
    cell: Indices
    window: Floats
    predicted: Floats
    votes: Votes
    label: str = field(init=False)
    scale: Scale = field(init=False, default="margin")
    calibration: Mapping[str, NDArray[Any]] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.model.label)
        object.__setattr__(self, "calibration", self.model.calibration)

    def __getitem__(self, rows: Any) -> Self:
        chosen = super().__getitem__(rows)
        votes = self.votes[rows if isinstance(rows, slice) or np.ndim(rows) else [rows]]
        object.__setattr__(chosen, "votes", votes)
        return chosen

    def measures(self) -> list[Measures]:
        """Which component it is, and each filter's score and displacement."""
        components, filters = _names(len(self.model.components), len(self.model.filters))
        placed = np.concatenate([self.votes.score[:, :, None], self.votes.displacement], axis=2)
        return [
            Measures(components, np.ones((len(self), 1, 1)), self.component[:, None]),
            Measures(filters, placed, self.votes.filter),
        ]

    @property
    def floor(self) -> float:
        """The model's threshold, unless margins over one so strict would understate the scores."""
        return min(self.model.threshold, _HIGHEST_FLOOR)

    @property
    def tiles(self) -> float:
        """The area that was scanned. The smallest cell shows how the image was scaled."""
        rows = np.array([component.size[0] for component in self.model.components])
        cells = (self.window[:, 3] - self.window[:, 1]) / rows[self.component]
        zoom = self.model.cell_size / cells.min(initial=np.inf)
        # Enlarging a photo reveals fewer new objects than it adds pixels.
        return float(math.prod(self.image_size) * min(zoom, zoom**2) / TILE)

    @property
    def sparseness(self) -> float:
        return 10 / self.model.interval

    @property
    def anchors(self) -> Floats:
        return self.window

    @property
    def nms_boxes(self) -> Floats:
        return self.xyxy if self.model.clip_before_suppression else self.predicted

    @property
    def parts(self) -> Floats:
        return self.votes.xyxy


def placements(scene: Scene) -> Placements:
    """The scene's candidates, for code that needs their parts or their model."""
    if not isinstance(scene.candidates, Placements):
        raise InputError("this method or picture needs a part model, and the source is not one")
    return scene.candidates


@cache
def _names(components: int, filters: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    parts = ((i, kind) for i in range(min(filters, _FILTERS)) for kind in ("score", "dy", "dx"))
    return (
        tuple(f"layout.component_{i}" for i in range(min(components, _COMPONENTS))),
        tuple(f"parts.{kind}_{i}" for i, kind in parts),
    )


class Trace(NamedTuple):
    """Some placements in one chain: `(component, level, row, column)`, `(score, bias)`, votes."""

    places: NDArray[np.intc]
    totals: Floats
    votes: NDArray[np.void]


def best_first(model: Model, geometry: Geometry, traces: Sequence[Trace]) -> Placements:
    """The candidates that show in the image, by falling score."""
    scores = np.concatenate([trace.totals[:, 0] for trace in traces])
    found = as_candidates(model, geometry, traces, np.argsort(-scores, kind="stable"))
    shown = (area(found.xyxy) > 0) & (area(clip(found.window, geometry.image_size)) > 0)
    return found if shown.all() else found[shown]


def as_candidates(
    model: Model, geometry: Geometry, traces: Sequence[Trace], order: Ints
) -> Placements:
    """The rows `order` of the joined traces."""
    places, totals, slots = (np.concatenate(arrays)[order] for arrays in zip(*traces, strict=True))
    component, level, cell = places[:, 0].copy(), places[:, 1].copy(), places[:, 2:].copy()
    sizes = np.array([weights.shape[:2] for weights in model.filters], np.float64)
    boxes = geometry.boxes(slots["level"], slots["cell"], sizes.take(slots["filter"], 0))
    boxes[slots["filter"] < 0] = np.nan  # the unused slots
    window = geometry.boxes(level, cell, np.array([c.size for c in model.components])[component])
    predicted = _predict(model, component, window, boxes, geometry.image_size)
    return Placements(
        model=model,
        image_size=geometry.image_size,
        score=totals[:, 0].copy(),
        bias=totals[:, 1].copy(),
        component=component,
        level=level,
        cell=cell,
        window=window,
        predicted=predicted,
        xyxy=clip(predicted, geometry.image_size),
        votes=Votes(xyxy=boxes, **{name: slots[name].copy() for name in VOTE.names or ()}),
    )


def centre_inputs(window: Floats, votes: Floats, size: tuple[int, int]) -> tuple[Floats, ...]:
    """`(inputs, origin, unit)` of each candidate, for a predictor of the "centres" kind.

    The inputs are each vote's centre relative to the window, clipped to an image of `size`, then
    a 1. To fit a predictor, regress `(true_box - origin) / unit` on them.
    """
    origin = clip(window, size)
    low, high = origin[:, None, :2], origin[:, None, 2:]
    sides = np.maximum(high - low - 1, 1)
    centres = (votes[..., :2] + votes[..., 2:] - (low + high)) / (2 * sides)
    inputs = np.ones((len(window), 2 * votes.shape[1] + 1))
    inputs[:, :-1] = centres.reshape(inputs[:, :-1].shape)
    return inputs, origin, np.tile(sides[:, 0], 2)


def _corner_inputs(window: Floats, votes: Floats, size: tuple[int, int]) -> tuple[Floats, ...]:
    """Release 3's predictors were fitted to 1-based boxes that include both ends."""
    corners = votes[..., :2].reshape(len(window), -1) + 1
    inputs = np.column_stack([window[:, 2] - window[:, 0] - 1, corners])
    return inputs, np.array([-1, -1, 0, 0]), np.ones(4)


def _predict(
    model: Model, component: Ints, window: Floats, votes: Floats, size: tuple[int, int]
) -> Floats:
    """Each candidate's box, from where its filters landed. Without a predictor, its window."""
    boxes = window.copy()
    for index, each in enumerate(model.components):
        if each.predictor is not None and len(rows := np.flatnonzero(component == index)):
            find = centre_inputs if each.predictor.inputs == "centres" else _corner_inputs
            inputs, origin, unit = find(window[rows], votes[rows, : len(each.parts)], size)
            # Unlike BLAS, einsum rounds a row alike whichever others come with it.
            boxes[rows] = origin + unit * np.einsum("ri,ie->re", inputs, each.predictor.weights)
    return boxes
