"""From the kernels' traces, which are in cells, to candidates, which are in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, Ints, area, clip
from dpm.features import Geometry
from dpm.model.structure import Model
from dpm.scoring._prediction import predict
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
    places, totals, slots = (_join(arrays, order) for arrays in zip(*traces, strict=True))
    component, level, cell = places[:, 0].copy(), places[:, 1].copy(), places[:, 2:].copy()
    sizes = np.array([weights.shape[:2] for weights in model.filters], np.float64)
    boxes = geometry.boxes(slots["level"], slots["cell"], sizes.take(slots["filter"], 0))
    boxes[slots["filter"] < 0] = np.nan  # the unused slots
    window = geometry.boxes(level, cell, np.array([c.size for c in model.components])[component])
    predicted = predict(model.components, component, window, boxes, geometry.image_size)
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


def _join(arrays: Sequence[NDArray], order: Ints) -> NDArray:
    # NumPy copies bytes many times faster than it copies records.
    joined = np.concatenate([array.view(np.uint8) for array in arrays])
    return joined.take(order, axis=0).view(arrays[0].dtype)
