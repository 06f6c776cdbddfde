"""Candidates, and the votes that make up their scores.

Cells are `(row, column)` in a pyramid level's features; they are negative in the padding above
and to the left of the image.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import Floats
from dpm.boxes.detections import Detections
from dpm.model.structure import Model

Indices = NDArray[np.int32]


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
        return Votes(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Candidates:
    """Placements of a model in one image, as parallel arrays. Index it with a slice, mask or list.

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
    image_size: tuple[int, int]
    score: Floats
    bias: Floats
    component: Indices
    level: Indices
    cell: Indices
    window: Floats
    predicted: Floats
    xyxy: Floats
    votes: Votes

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Any) -> "Candidates":
        if not isinstance(rows, slice):
            rows = np.atleast_1d(np.arange(len(self))[rows])
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)[2:]})

    def detections(
        self,
        picks: ArrayLike,
        *,
        confidence: ArrayLike | None = None,
        gain: ArrayLike | None = None,
        xyxy: ArrayLike | None = None,
    ) -> Detections:
        """The rows `picks` as detections, by default with their own scores and boxes."""
        rows = np.asarray(picks, dtype=np.intp)
        return Detections(
            xyxy=self.xyxy[rows] if xyxy is None else xyxy,
            confidence=self.score[rows] if confidence is None else confidence,
            label=self.model.label,
            score=self.score[rows],
            gain=gain,
            index=rows,
            parts=self.votes.xyxy[rows],
        )
