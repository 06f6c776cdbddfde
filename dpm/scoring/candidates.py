"""A part model's candidates, and the votes that make up their scores.

Cells are `(row, column)` in a pyramid level's features; they are negative in the padding above
and to the left of the image.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.model.structure import Model
from dpm.sources.candidates import TILE, Candidates, Measures, Scale, Scene

Indices = NDArray[np.int32]

_HIGHEST_FLOOR = -0.7  # an SVM's negatives end near -1

# Beyond these counts, components and filters share features. That bounds a calibration's size.
_COMPONENTS = 16
_FILTERS = 64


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
