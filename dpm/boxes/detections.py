"""The result of every detector."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes.arithmetic import Floats, Ints, as_scored_boxes
from dpm.errors import InputError

_DIMENSIONS = {"xyxy": 2, "parts": 3}


@dataclass(frozen=True, eq=False, init=False)
class Detections:
    """Parallel arrays with one row for each detection. Index it with a slice, mask or list.

    Attributes:
        xyxy: `(n, 4)` boxes in the image's pixels.
        confidence: what the rows are ranked by. Its scale depends on the method.
        label: each row's class.
        score: the raw score of the candidate that was picked.
        gain: what the pick added to the objective; NaN for methods that have none.
        index: the pick's row among the candidates, or among the boxes given.
        parts: `(n, p, 4)` boxes of the root and the parts; NaN where a row has fewer.
    """

    xyxy: Floats
    confidence: Floats
    label: NDArray[Any]
    score: Floats
    gain: Floats
    index: Ints
    parts: Floats

    def __init__(
        self,
        xyxy: ArrayLike = (),
        confidence: ArrayLike = (),
        label: ArrayLike = "",
        score: ArrayLike | None = None,
        gain: ArrayLike | None = None,
        index: ArrayLike | None = None,
        parts: ArrayLike | None = None,
    ) -> None:
        boxes, ranks = as_scored_boxes(xyxy, confidence)
        count = len(boxes)
        columns = {
            "xyxy": boxes,
            "confidence": ranks,
            "label": np.full(count, label) if np.ndim(label) == 0 else np.asarray(label),
            "score": ranks if score is None else np.asarray(score, np.float64),
            "gain": np.full(count, np.nan) if gain is None else np.asarray(gain, np.float64),
            "index": np.arange(count) if index is None else np.asarray(index, np.intp),
            "parts": np.empty((count, 0, 4)) if parts is None else np.asarray(parts, np.float64),
        }
        for name, column in columns.items():
            if column.shape[:1] != (count,) or column.ndim != _DIMENSIONS.get(name, 1):
                raise InputError(f"there are {count} boxes, but {name} has shape {column.shape}")
            object.__setattr__(self, name, column)

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Any) -> "Detections":
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        return Detections(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def ranked(self) -> "Detections":
        """The same rows, most confident first. Equal ones keep their order."""
        return self[np.argsort(-self.confidence, kind="stable")]

    @staticmethod
    def merge(groups: Sequence["Detections"]) -> "Detections":
        """All rows of several results, most confident first."""
        if len(groups) < 2:
            return groups[0].ranked() if groups else Detections()
        names = [field.name for field in fields(Detections) if field.name != "parts"]
        columns = {name: np.concatenate([getattr(g, name) for g in groups]) for name in names}
        most = max(group.parts.shape[1] for group in groups)
        parts = [
            np.pad(g.parts, [(0, 0), (0, most - g.parts.shape[1]), (0, 0)], constant_values=np.nan)
            for g in groups
        ]
        return Detections(**columns, parts=np.concatenate(parts)).ranked()
