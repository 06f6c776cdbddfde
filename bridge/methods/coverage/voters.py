"""Candidates in the order that a vote graph needs: class by class, and best first."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bridge.graphs._overlaps import distinct_pairs
from dpm import Candidates, InputError
from dpm.boxes import Floats, Ints, area, as_scored_boxes

_MAX_COORDINATE = 1e100  # so that no area overflows
_MIN_AREA = 1e-200


class Voters(NamedTuple):
    """The candidates that have an area.

    Attributes:
        rows: each one's row among the candidates.
        kind: each one's class, as a place in `labels`.
        sizes: how many each class has.
        flat: the rows of the candidates without an area, which overlap nothing.
    """

    rows: Ints
    xyxy: Floats
    score: Floats
    kind: Ints
    labels: NDArray[Any]
    sizes: Ints
    flat: Ints

    @classmethod
    def of(cls, found: Candidates, most: int | None = None) -> "Voters":
        """The `most` best of the candidates, which may come in any order."""
        xyxy, score = as_scored_boxes(found.xyxy, found.score)
        if np.abs(xyxy).max(initial=0) > _MAX_COORDINATE:
            raise InputError(f"boxes holds a coordinate beyond {_MAX_COORDINATE:g}")
        labels, kind = classes_of(found.label, len(score))
        rows = (-score).argsort(kind="stable")[:most]
        has_area = area(xyxy)[rows] > _MIN_AREA
        flat, rows = rows[~has_area], rows[has_area]
        rows = rows[kind[rows].argsort(kind="stable")]
        kind = kind[rows]
        return cls(rows, xyxy.take(rows, 0), score[rows], kind, labels, np.bincount(kind), flat)

    @property
    def first(self) -> Ints:
        """For each voter, the place of its class's best."""
        return (self.sizes.cumsum() - self.sizes)[self.kind]


def classes_of(label: Any, count: int) -> tuple[NDArray[Any], Ints]:
    """The distinct labels, and each row's among them. `label` is an array, or one for all rows."""
    if isinstance(label, str):
        return np.array([label]), np.zeros(count, np.intp)
    try:
        labels = np.array(sorted(set(label.tolist())), label.dtype)
        return labels, labels.searchsorted(label)
    except TypeError as error:
        raise InputError(f"labels must be all numbers or all text: {error}") from error


def distinct(boxes: Floats, kind: Ints, overlap: float) -> Ints:
    """The rows that overlap no earlier one of their class, which is kept, by more than this IoU."""
    order = kind.argsort(kind="stable")
    kept = distinct_pairs(boxes[order], np.bincount(kind).cumsum(), overlap, overlap)[0]
    return np.sort(order[kept])
