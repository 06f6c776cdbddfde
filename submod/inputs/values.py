"""The gate for single numbers, for labels, and for one number for each label."""

import inspect
import math
import numbers
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from submod.errors import InputError

MAX_DECIMALS = 4
# No sum of numbers up to this size overflows.
SAFE = 1e290


class Distinct(tuple[Hashable, ...]):
    """Labels that are known to differ, such as the nodes of a graph."""


class Numbered(Sequence[str]):
    """The labels "1", "2", ... up to `count`, which take no memory until they are asked for."""

    def __init__(self, count: int) -> None:
        self.numbers = range(1, count + 1)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers)

    def __getitem__(self, at: Any) -> Any:
        found = self.numbers[at]
        return list(map(str, found)) if isinstance(found, range) else str(found)


class FrameLabels(Distinct):
    """The labels of a data frame's axis. A plain array beside the frame follows its order."""

    are_default = False


def is_default(axis: Any) -> bool:
    """Whether an axis has only the numbers that pandas gives one without labels."""
    return getattr(axis, "step", None) == 1 and axis.start == 0


def axis_labels(axis: Any, name: str) -> FrameLabels:
    """The labels of a pandas index, which must differ."""
    if not axis.is_unique:
        twice = axis[axis.duplicated()].tolist()[0]
        raise InputError(f"{name} holds {twice!r} twice; give .to_numpy() to go by position")
    labels = FrameLabels(axis.tolist())
    labels.are_default = is_default(axis)
    return labels


def check_options(options: Mapping[str, Any], taker: Callable[..., Any], caller: str) -> None:
    """Refuse, in the name of the `caller`, any option that it cannot pass on to the `taker`."""
    if options and (unknown := options.keys() - list(inspect.signature(taker).parameters)[1:]):
        raise TypeError(f"{caller}() got an unexpected keyword argument {min(unknown)!r}")


def as_count(value: Any, name: str) -> int:
    """A whole number, zero or more."""
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)) or value < 0:
        raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}")
    return int(value)


def as_number(value: Any, name: str, low: float = 0.0, high: float = math.inf) -> float:
    """A real number from `low` to `high`, both included."""
    number = math.nan
    if isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 1000):
        number = float(value)
    elif isinstance(value, numbers.Number) and not isinstance(value, complex):
        number = float(_as_written(as_floats(value, name)))
    if not low <= number <= high:
        shown = repr(value) if np.isscalar(value) or value is None else f"a {type(value).__name__}"
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {shown}")
    return number


def finite(value: float, name: str) -> float:
    """A computed number, unless it has overflowed."""
    if not math.isfinite(value):
        raise InputError(f"{name} overflows a float64; scale the numbers down")
    return value


def _as_written(values: np.ndarray) -> np.ndarray:
    """In float64, where float32 prices such as 1.10 become the decimals that were meant."""
    if values.dtype != np.float32:
        return values
    meant = wide = values.astype(np.float64)
    for decimals in range(MAX_DECIMALS, -1, -1):
        short = wide.round(decimals)
        meant = np.where(short.astype(np.float32) == values, short, meant)
    return meant


def as_floats(values: Any, name: str) -> np.ndarray:
    """An aligned float32 or float64 array, which is `values` itself if that is one already."""
    if hasattr(values, "recordmask") and values.mask.any():  # Naming numpy.ma would import it.
        raise InputError(f"{name} has masked entries; fill them first")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {array.dtype.name}")
        narrow = array.itemsize <= 4 and np.can_cast(array.dtype, np.float32)
        exact = np.float32 if narrow else np.float64
        return array.astype(exact, copy=not array.flags.aligned)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None


def frame_labels(table: Any) -> tuple[Any, Any]:
    """The index and the columns of a data frame. Anything else has None for both."""
    is_frame = hasattr(table, "iloc") and table.ndim == 2
    return (table.index, table.columns) if is_frame else (None, None)


def unlabelled(values: Any) -> np.ndarray:
    """The array of a Series or a data frame, with NaN for whatever number is missing."""
    dtypes = set(values.dtypes) if values.ndim == 2 else {values.dtype}
    mixed = len(dtypes) > 1 or not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if values.ndim == 2 and mixed and all(dtype.kind in "biuf" for dtype in dtypes):
        return np.asarray(values.to_numpy(float, na_value=np.nan))
    array = np.asarray(values.to_numpy())
    return np.where(values.isna(), np.nan, array) if mixed and array.dtype == object else array


def listed(values: Any) -> list[Any]:
    """A collection as a list of Python objects. numpy alone turns nanoseconds into integers."""
    if isinstance(values, np.ndarray) and values.dtype.str.endswith("[ns]"):
        values = values.astype(values.dtype.str.replace("ns", "us"))
    return list(values.tolist() if hasattr(values, "tolist") else values)


def in_order(values: Any, labels: Sequence[Hashable], name: str) -> Any:
    """The values of a mapping, or the rows of a pandas object, in the order of `labels`.

    Anything else is returned as it is.
    """
    if hasattr(values, "iloc"):
        index, rows = values.index.tolist(), unlabelled(values)
        rows = rows[:, 0] if rows.shape[1:] == (1,) else rows
        if isinstance(labels, range):
            _require_row_order(index, len(labels), name)
            return rows
        # A scaler or reset_index gives one side new numbers, while the other keeps its old ones.
        renumbered = isinstance(labels, FrameLabels) and (
            labels.are_default or is_default(values.index)
        )
        if renumbered and tuple(index) != labels and set(index) == set(labels):
            raise InputError(
                f"is {name} meant by position or by its index? Give .to_numpy(), "
                "or put it in the order of the data frame with .loc[]"
            )
        places = {label: at for at, label in enumerate(as_labels(index, f"the index of {name}"))}
        return rows[in_order(places, labels, name)]
    if not hasattr(values, "keys"):
        return values
    try:
        return [values[label] for label in labels]
    except KeyError as error:
        raise InputError(f"{name} has no entry for {error.args[0]!r}") from None


def _require_row_order(index: list[Any], count: int, name: str) -> None:
    """Beside rows that have no labels, only an index that counts up is sure to follow them."""
    if not index or (type(index[0]) is int and index == [*range(index[0], index[0] + len(index))]):
        return
    if set(index).issuperset(range(count)):
        raise InputError(
            f"is {name} meant by position or by its index? Give .to_numpy() or .sort_index()"
        )
    raise InputError(
        f"{name} has labels, such as {index[0]!r}, but the rows have none to match them to. Give "
        f"them as a data frame; or if both are in one order, give {name}.to_numpy()"
    )


def as_vector(
    values: Any, labels: Sequence[Hashable], name: str, *, signed: bool = False
) -> np.ndarray:
    """A new array of one finite number a label, from a number, a sequence or a mapping."""
    vector = as_floats(in_order(values, labels, name), name).astype(np.float64)
    if vector.ndim == 0:
        vector = np.full(len(labels), vector)
    if vector.shape != (len(labels),):
        raise InputError(f"{name} must hold {len(labels)} numbers, but has shape {vector.shape}")
    # Both find a NaN first, and on a short vector far sooner than min and max do.
    low, high = (vector[vector.argmin()], vector[vector.argmax()]) if len(vector) else (0, 0)
    if low >= (-SAFE if signed else 0) and high <= SAFE:
        return vector
    good = np.isfinite(vector) if signed else np.isfinite(vector) & (vector >= 0)
    if not good.all():
        at = int(good.argmin())
        rule = "finite" if signed else "finite and not negative"
        raise InputError(f"{name}[{labels[at]!r}] is {vector[at]}; it must be {rule}")
    finite(sum(abs(vector).tolist()), f"the sum of {name}")
    return vector


def as_costs(values: Any, labels: Sequence[Hashable]) -> np.ndarray:
    """`as_vector` for costs, which must add up as they do on paper."""
    costs = as_floats(in_order(values, labels, "costs"), "costs")
    return as_vector(_as_written(costs), labels, "costs")


def as_labels(labels: Any, name: str) -> Sequence[Hashable]:
    """Distinct hashable labels in a fixed order. A number n stands for `range(n)`."""
    if isinstance(labels, range | Numbered | FrameLabels):
        return labels
    if isinstance(labels, Distinct):
        return tuple(labels)
    if isinstance(labels, int | np.integer):
        return range(as_count(labels, name))
    try:
        ordered = tuple(listed(labels))
        distinct = set(ordered)
    except TypeError as error:
        raise InputError(f"{name} must be a collection of hashable labels: {error}") from None
    if len(distinct) < len(ordered):
        last = {label: at for at, label in enumerate(ordered)}
        twice = next(label for at, label in enumerate(ordered) if last[label] != at)
        raise InputError(f"{name} holds {twice!r} twice")
    if isinstance(labels, set | frozenset):
        # Ties go to the earlier item, and a set's order changes from one process to the next.
        try:
            return tuple(sorted(ordered))
        except TypeError:
            return tuple(sorted(ordered, key=repr))
    return ordered
