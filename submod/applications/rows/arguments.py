"""Checks of the arguments that the ways of choosing rows share."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from submod import InputError, Selection, inputs


def as_size(size: Any, rows: int | None, name: str) -> int:
    """A number of picks, from a count or from a share of the rows if those are known."""
    if not isinstance(size, float | np.floating):
        if inputs.as_count(size, name) == 0:
            raise InputError(f"{name} must be 1 or more")
        return int(size)
    if rows is None or not 0 < size <= 1:
        share = "with batches" if rows is None else "or a share above 0 and at most 1"
        raise InputError(f"{name} must be a whole number {share}, not {size!r}")
    return max(1, round(float(size) * rows))


def row_labels(table: Any, count: int, name: str) -> Sequence[Hashable]:
    """A data frame's index, or else the row numbers."""
    index = inputs.frame_labels(table)[0]
    return range(count) if index is None else inputs.axis_labels(index, f"the index of {name}")


def by_label(values: Any, table: Any, name: str) -> Any:
    """The values of a series in the order of a table's rows. Anything else is left as it is."""
    if not hasattr(values, "iloc"):
        return values
    if values.index.equals(inputs.frame_labels(table)[0]):  # Then labels may even repeat.
        return values.to_numpy()
    return inputs.in_order(values, row_labels(table, len(values), "X"), name)


def matched_targets(y: Any, table: Any) -> Any:
    """`y` in the order of a table's rows, and in its own type.

    As in scikit-learn, it goes by position if one of the two has no labels to match.
    """
    index = inputs.frame_labels(table)[0]
    if index is None or not hasattr(y, "iloc") or index.equals(y.index):
        return y
    if (inputs.is_default(index) or inputs.is_default(y.index)) and not index.isin(y.index).all():
        return y
    by_label(y, table, "y")  # refuses labels that are missing, or may be positions
    return y.loc[index]


def best_first(result: Selection, scores: np.ndarray) -> Selection:
    """The picks by their scores. Under a budget, greedy takes them by their gain for the cost."""
    order = result.indices[np.argsort(-scores[result.indices], kind="stable")]
    function = result.function
    gains = np.array(function.gains_along(order.tolist()))
    return replace(result, items=[function.ground[at] for at in order], indices=order, gains=gains)


def as_chosen(chosen: Any, table: Any, points: inputs.MetricPoints) -> tuple[np.ndarray, Any]:
    """Rows that are already chosen: their numbers, or else the rows themselves as targets."""
    index, columns = inputs.frame_labels(table)
    if chosen is None or np.shape(chosen)[:1] == (0,):
        return np.arange(0), None
    if np.ndim(chosen) == 2:
        return np.arange(0), inputs.as_targets(chosen, points, "chosen", columns)
    if index is not None and _are_labels(chosen, index):
        if unknown := [label for label in chosen if label not in index]:
            raise InputError(f"chosen holds {unknown[0]!r}, which is not in the index of X")
        chosen = index.isin(list(chosen))
    rows = np.array(sorted(chosen)) if isinstance(chosen, set | frozenset) else np.asarray(chosen)
    if rows.dtype == bool and rows.shape == (len(points),):
        return np.flatnonzero(by_label(chosen, table, "chosen")), None
    if rows.ndim != 1 or rows.dtype.kind not in "iu":
        raise InputError("chosen must be row numbers, a mask of all rows, or a matrix of rows")
    if len(beyond := rows[(rows < 0) | (rows >= len(points))]):
        raise InputError(f"chosen holds {beyond[0]}, but X has {len(points)} rows")
    return np.unique(rows).astype(np.intp), None


def _are_labels(chosen: Any, index: Any) -> bool:
    """An index holds labels, and an array of numbers holds row numbers. A list may hold either."""
    values = np.asarray(list(chosen) if isinstance(chosen, Iterable) else chosen)
    if hasattr(chosen, "get_indexer") or values.dtype.kind == "U":
        return True
    if isinstance(chosen, np.ndarray) or values.dtype.kind not in "iu" or not values.ndim:
        return False
    if not np.isin(values, index).all():
        return False
    are_rows = ((values >= 0) & (values < len(index))).all()
    if are_rows and set(index[values]) != set(values):
        raise InputError(
            "does chosen hold labels of X, or row numbers? Give pandas.Index(chosen) for labels, "
            "or numpy.array(chosen) for row numbers"
        )
    return not are_rows
