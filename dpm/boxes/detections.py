"""The result of every detector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes.arithmetic import Floats, Ints, as_scored_boxes
from dpm.errors import InputError

if TYPE_CHECKING:
    import pandas
    import supervision

_CORNERS = ("x1", "y1", "x2", "y2")
_COLUMNS = ("xyxy", "confidence", "label", "score", "gain", "index", "parts")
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
        classes: the labels that were searched for, found or not. By default, those that occur.
    """

    xyxy: Floats
    confidence: Floats
    label: NDArray[Any]
    score: Floats
    gain: Floats
    index: Ints
    parts: Floats
    _classes: ClassVar[tuple[Any, ...]] = ()  # each instance sets its own; it is not a column

    def __init__(
        self,
        xyxy: ArrayLike = (),
        confidence: ArrayLike = (),
        label: ArrayLike = "",
        score: ArrayLike | None = None,
        gain: ArrayLike | None = None,
        index: ArrayLike | None = None,
        parts: ArrayLike | None = None,
        *,
        classes: Iterable[Any] = (),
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
        object.__setattr__(self, "_classes", tuple(classes))

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels that were searched for, in the detector's order, then any others found."""
        return tuple(dict.fromkeys([*self._classes, *np.unique(self.label).tolist()]))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Any) -> "Detections":
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        if chosen.ndim > 1:
            raise InputError("index detections with a slice, or a flat mask or list")
        some = self.among(self._classes)  # these rows have been checked already
        vars(some).update({name: getattr(self, name).take(chosen, 0) for name in _COLUMNS})
        return some

    def among(self, classes: Iterable[Any]) -> "Detections":
        """The same rows, as the result of a search for `classes`."""
        twin = object.__new__(Detections)
        vars(twin).update(vars(self), _classes=tuple(classes))
        return twin

    def moved(self, x: float, y: float) -> "Detections":
        """The same rows, with their boxes and parts moved right by `x` and down by `y`."""
        shift = np.array([x, y, x, y])
        return replace(self, xyxy=self.xyxy + shift, parts=self.parts + shift).among(self._classes)

    def ranked(self) -> "Detections":
        """The same rows, most confident first. Equal ones keep their order."""
        return self[np.argsort(-self.confidence, kind="stable")]

    @staticmethod
    def merge(groups: Sequence["Detections"]) -> "Detections":
        """All rows of several results, most confident first."""
        if len(groups) < 2:
            return groups[0].ranked() if groups else Detections()
        names = [name for name in _COLUMNS if name != "parts"]
        columns = {name: np.concatenate([getattr(g, name) for g in groups]) for name in names}
        most = max(group.parts.shape[1] for group in groups)
        parts = [
            np.pad(g.parts, [(0, 0), (0, most - g.parts.shape[1]), (0, 0)], constant_values=np.nan)
            for g in groups
        ]
        classes = dict.fromkeys(label for group in groups for label in group._classes)
        return Detections(**columns, parts=np.concatenate(parts), classes=classes).ranked()

    def to_json(self) -> list[dict[str, Any]]:
        """Plain lists, numbers and text for `json.dumps`: a dictionary for each detection.

        Example:
            >>> Detections([[0, 0, 4, 2]], [0.5], "cat").to_json()
            [{'label': 'cat', 'confidence': 0.5, 'xyxy': [0.0, 0.0, 4.0, 2.0]}]
        """
        rows = zip(self.label.tolist(), self.confidence.tolist(), self.xyxy.tolist(), strict=True)
        return [dict(zip(("label", "confidence", "xyxy"), row, strict=True)) for row in rows]

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with the columns label, confidence, x1, y1, x2, y2, score and gain."""
        import pandas

        columns = {"label": self.label, "confidence": self.confidence}
        columns |= dict(zip(_CORNERS, self.xyxy.T, strict=True))
        return pandas.DataFrame(columns | {"score": self.score, "gain": self.gain})

    def to_supervision(
        self, class_ids: Mapping[Any, int] | None = None
    ) -> "supervision.Detections":
        """The same boxes for the supervision package, with the labels as its `class_name`.

        Args:
            class_ids: The number of each label. By default its place in `classes`, which is the
                same in every image of one detector. Labels that are whole numbers are their own.

        Returns:
            A `supervision.Detections` with `confidence` and `class_id`.

        Raises:
            InputError: `class_ids` lacks a label.
        """
        import supervision

        if class_ids is None:
            class_ids = {c: c if isinstance(c, int) else at for at, c in enumerate(self.classes)}
        if lacking := set(self.label.tolist()) - class_ids.keys():
            raise InputError(f"class_ids has no number for {min(lacking)!r}")
        return supervision.Detections(
            self.xyxy.copy(),
            confidence=self.confidence.copy(),
            class_id=np.array([class_ids[label] for label in self.label.tolist()], int),
            data={"class_name": self.label.astype(str)},
        )
