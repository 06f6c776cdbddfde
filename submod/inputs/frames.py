"""A data frame as a matrix and its labels."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs.values import (
    FrameLabels,
    as_floats,
    as_labels,
    axis_labels,
    in_order,
    is_default,
    unlabelled,
)


def read_frame(
    frame: Any, name: str, candidates: Any, elements: Any
) -> tuple[np.ndarray, Sequence[Hashable], Sequence[Hashable]]:
    """The numbers, and the labels of the rows and the columns. Given labels reorder or rename."""
    frame, candidates = along_axis(frame, 0, candidates, f"the index of {name}")
    frame, elements = along_axis(frame, 1, elements, f"the header of {name}")
    try:
        return as_floats(unlabelled(frame), name), candidates, elements
    except InputError as error:
        others = [label for label, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
        hint = f"see its column {others[0]!r}, and if that labels the rows use set_index"
        raise InputError(f"{error}; {hint}") from None


def read_square(
    frame: Any, name: str, candidates: Any
) -> tuple[np.ndarray, Sequence[Hashable], Sequence[Hashable]]:
    """`read_frame` where rows and columns are the same items, so the columns follow the rows."""
    rows, columns = set(frame.index), set(frame.columns)
    if rows != columns and rows & columns and not any(map(is_default, frame.axes)):
        odd = next(iter(rows ^ columns))
        raise InputError(f"{name} needs a row and a column for {odd!r}, but has only one")
    if rows == columns:
        frame = along_axis(frame, 1, FrameLabels(frame.index), f"the header of {name}")[0]
    if frame.shape[0] != frame.shape[1]:
        raise InputError(f"{name} must be square, not of shape {frame.shape}")
    return read_frame(frame.set_axis(frame.index, axis=1), name, candidates, candidates)


def along_axis(frame: Any, axis: int, given: Any, name: str) -> tuple[Any, Sequence[Hashable]]:
    """The frame and the labels of one axis, which those that are `given` reorder or rename."""
    own, argument = frame.axes[axis], "elements" if axis else "candidates"
    if given is None:
        return frame, axis_labels(own, name)
    labels = as_labels(given, argument)
    if not own.is_unique or own.tolist() == list(labels):
        return frame, labels
    same = set(own) == set(labels)
    if (
        hasattr(given, "iloc")
        and set(given.index).issuperset(own)
        and (is_default(own) or not same)
    ):
        return frame, as_labels(in_order(given, own.tolist(), argument), argument)
    # Another frame's axis is an order to follow, but a user's list may be meant as new names.
    if same and is_default(own) and not isinstance(labels, FrameLabels):
        raise InputError(
            f"do these {argument} reorder {name} or rename it? Give .reindex() or .to_numpy()"
        )
    if same:
        return frame.reindex(list(labels), axis=axis), labels
    moved = set(own) & {new for old, new in zip(own, labels, strict=False) if new != old}
    if moved and own.dtype.kind not in "iu":
        absent = next(iter(set(own) ^ set(labels)))
        raise InputError(f"{argument} and {name} share labels, but only one has {absent!r}")
    return frame, labels
