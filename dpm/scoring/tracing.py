"""From the kernels' traces, which are in cells, to candidates, which are in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints, area, clip
from dpm.features import Geometry
from dpm.model.structure import Model
from dpm.scoring.candidates import Placements, Votes

VOTE = np.dtype(
    {
        "names": ["filter", "level", "cell", "displacement", "response", "score"],
        "formats": ["i", "i", "2i", "2i", "d", "d"],
    }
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
