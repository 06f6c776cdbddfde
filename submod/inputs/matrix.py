"""The one gate for matrices: what a zero, a repeated entry or a NaN means is decided here."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from submod.errors import InputError
from submod.inputs._rows import Rows
from submod.inputs.values import (
    FrameLabels,
    as_count,
    as_floats,
    as_labels,
    as_vector,
    axis_labels,
    frame_labels,
    in_order,
    is_default,
    unlabelled,
)
from submod.sketch.coding import blank_sketch

# Up to this many entries are copied, so that later changes to them do no harm.
COPIED_ENTRIES = 1 << 15
# Of a larger matrix, about this many entries are kept and compared before each use.
WATCHED_ENTRIES = 1 << 12
MAX_COLUMNS = 2**31 - 1


@dataclass(frozen=True, eq=False)
class CSR:
    """A sparse matrix as plain arrays, accepted wherever a scipy matrix is.

    Row `i` has the values `data[indptr[i]:indptr[i + 1]]` in the columns
    `indices[indptr[i]:indptr[i + 1]]`. While those ascend, scipy is never imported.

    Attributes:
        shape: The number of rows and of columns.
    """

    indptr: ArrayLike
    indices: ArrayLike
    data: ArrayLike
    shape: tuple[int, int]


class Matrix:
    """A checked matrix with labels. Rows are candidates and columns are elements.

    Zero means no edge and repeated entries add up. A large float32 or float64 array or CSR matrix
    is read in place. If nearly all columns are empty only the others, `kept`, are numbered, so
    that `width` and the memory of a state follow the entries and not the largest column id.

    The user can change a matrix that is read in place, and reading all of it again would cost as
    much as greedy does. So each use compares a sample of the entries, each pick the sum of its row,
    and each bound the sums of all rows.
    """

    def __init__(
        self,
        source: Any,
        name: str,
        candidates: Any = None,
        elements: Any = None,
        *,
        signed: bool = False,
        sketched: bool = False,
    ) -> None:
        self.indptr: np.ndarray | None = None
        self.indices: np.ndarray | None = None
        self.kept: np.ndarray | None = None
        self._complaint = (
            f"{name} has changed since the function was made from it; "
            "make the function again, or from a copy"
        )
        self._watched: Any = None
        if frame_labels(source)[0] is not None:
            source, candidates, elements = read_frame(source, name, candidates, elements)
        if isinstance(source, CSR) or hasattr(source, "tocsr"):
            self._store_sparse(_row_major(source, name), name)
        else:
            self._store_dense(source, name)
        if self.width > MAX_COLUMNS:
            raise InputError(f"{name} uses {self.width} columns; the limit is {MAX_COLUMNS}")
        self.candidates = _counted_labels(candidates, self.shape[0], "candidates")
        self.elements = _counted_labels(elements, self.shape[1], "elements")
        self.sketch = blank_sketch(self.data) if sketched else None
        if self.indptr is None:
            self.sums, self.lowest = self.rows().scan_dense(self.sketch)
        else:
            self.sums, self.lowest, ascending = self.rows().scan_sparse()
            if not ascending:
                self._merge_repeats()
        if self.lowest < 0 and not signed:
            self.refuse(self.data < 0, name, "0 or more")
        if not math.isfinite(np.add.reduce(self.sums)):
            self.refuse(~np.isfinite(self.data), name, "finite, with 0 for no edge")
            raise InputError(f"the entries of {name} add up to more than a float64 holds")
        if self.data.size > COPIED_ENTRIES:
            self._watched = self._places_to_watch()
            self._first_seen = self._sample()

    def _places_to_watch(self) -> Any:
        if self.indptr is not None:
            return slice(None, None, len(self.data) // WATCHED_ENTRIES)
        steps = np.arange(min(max(self.shape), WATCHED_ENTRIES))
        # A prime stride keeps off the diagonal, which is often all zeros.
        return steps * self.shape[0] // len(steps), (steps * 7919 + 1) % self.width

    def _sample(self) -> list[bytes]:
        arrays = [self.data] if self.indices is None else [self.data, self.indices]
        return [array[self._watched].tobytes() for array in arrays]

    def _refuse_changes(self, *, seen: bool = False) -> None:
        if seen or (self._watched is not None and self._sample() != self._first_seen):
            raise InputError(self._complaint)

    def verify(self) -> None:
        """Read the whole matrix, and raise if it has changed."""
        if self._watched is not None:
            scan = self.rows().scan_dense if self.indptr is None else self.rows().scan_sparse
            self._refuse_changes(seen=not np.array_equal(scan()[0], self.sums))

    def _store_dense(self, source: Any, name: str) -> None:
        if hasattr(source, "adjacency"):
            raise InputError(f"{name} is a graph; pass it to the function's from_networkx")
        if isinstance(source, Mapping):
            raise InputError(f"{name} must be a matrix; for named sets, use SetCover.from_sets")
        data = as_floats(source, name)
        if data.shape == (0,):
            data = data.reshape(0, 0)
        if data.ndim != 2:
            raise InputError(f"{name} must have a row for each candidate, not shape {data.shape}")
        self.data = data.copy() if data.size <= COPIED_ENTRIES else data
        self.shape: tuple[int, int] = data.shape
        self.width = data.shape[1]

    def _store_sparse(self, source: Any, name: str) -> None:
        count, width = (as_count(size, f"the shape of {name}") for size in source.shape)
        self.shape, self.width = (count, width), width
        indptr = _as_indices(source.indptr, "indptr").astype(np.intp)
        indices = _as_indices(source.indices, "indices")
        data = np.ascontiguousarray(as_floats(source.data, name))
        if len(indptr) != count + 1 or data.shape != indices.shape:
            raise InputError(
                f"{name} needs {count + 1} entries in indptr and one in data for each index, "
                f"but has {len(indptr)}, and {data.size} for {len(indices)}"
            )
        indices, data = indices[: indptr[-1]], data[: indptr[-1]]
        if len(data) <= COPIED_ENTRIES:
            indices, data = indices.copy(), data.copy()
        is_thin = width > 8 * (len(data) + count) + COPIED_ENTRIES
        if (is_thin or indices.dtype != np.int32) and _any_outside(indices, width):
            raise InputError(f"{name} has a column outside 0 to {width - 1}")
        if is_thin:
            self.kept, indices = np.unique(indices, return_inverse=True)
            self.width = len(self.kept)
        self.indptr, self.indices, self.data = indptr, indices.astype(np.int32, copy=False), data

    def _merge_repeats(self) -> None:
        merged = self.to_scipy().copy()
        merged.data = merged.data.astype(np.float64, copy=False)
        merged.sum_duplicates()
        self.indptr = merged.indptr.astype(np.intp)
        self.indices, self.data = merged.indices.astype(np.int32, copy=False), merged.data
        self.sums, self.lowest, _ = self.rows().scan_sparse()

    def refuse(self, bad: np.ndarray, name: str, rule: str) -> None:
        """Raise an error that names the first entry of `data` that `bad` marks, if any."""
        if not bad.any():
            return
        at = int(bad.argmax())
        if self.indptr is None or self.indices is None:
            row, column = divmod(at, self.width)
        else:
            row, column = int(self.indptr.searchsorted(at, "right")) - 1, int(self.indices[at])
        place = f"{self.candidates[row]!r}, {self.element(column)!r}"
        raise InputError(f"{name}[{place}] is {self.data.flat[at]}; entries must be {rule}")

    def element(self, column: int) -> Hashable:
        """The label of one of the `width` columns in use."""
        return self.elements[column if self.kept is None else int(self.kept[column])]

    def per_element(self, values: Any, name: str) -> np.ndarray:
        """Check one number for each element, and return those of the columns in use."""
        if self.kept is None:
            return as_vector(values, self.elements, name)
        if np.isscalar(values):
            return as_vector(values, range(self.width), name)
        return as_vector(values, self.elements, name)[self.kept]

    def sum_unused(self, **factors: Any) -> float:
        """The product of some `per_element` factors, summed over the columns not in use."""
        if self.kept is None:
            return 0.0
        if all(map(np.isscalar, factors.values())):
            return math.prod(map(float, factors.values())) * (self.shape[1] - self.width)
        vectors = [as_vector(values, self.elements, name) for name, values in factors.items()]
        return float(np.delete(np.prod(vectors, axis=0), self.kept).sum())

    def spread(self, values: np.ndarray, fill: int) -> np.ndarray:
        """One value for each element, from those of the columns in use."""
        if self.kept is None:
            return values
        if self.shape[1] > MAX_COLUMNS:
            raise InputError(f"{self.shape[1]} elements are too many to list; renumber them")
        spread = np.full(self.shape[1], fill, dtype=values.dtype)
        spread[self.kept] = values
        return spread

    def rows(self) -> Rows:
        """A reader for one state."""
        self._refuse_changes()
        watch = None if self._watched is None else (self.sums, self._complaint)
        return Rows(self.data, self.width, self.indptr, self.indices, watch)

    def column_sums(self, picks: ArrayLike | None = None, *, count: bool = False) -> np.ndarray:
        """The sum, or the number of non-zeros, in each column of some rows (by default all)."""
        rows = np.asarray(np.arange(self.shape[0]) if picks is None else picks, dtype=np.intp)
        above = np.zeros(self.width) if count else None
        return self.rows().column_sums(rows, np.ones(len(rows)), above)

    def edges(self) -> Any:
        """A new float64 CSR array of the columns in use, without stored zeros."""
        self.verify()
        edges = self.to_scipy().astype(np.float64)
        edges.eliminate_zeros()
        return edges

    def to_scipy(self) -> Any:
        """The columns in use as a CSR array, which may share memory with the user's input."""
        from scipy.sparse import csr_array

        if self.indptr is None or self.indices is None:
            self._refuse_changes()
            # scipy goes by way of coordinates, which takes five times as long.
            places = np.flatnonzero(self.data != 0)
            index = np.int32 if self.data.size <= MAX_COLUMNS else np.int64
            indptr = places.searchsorted(np.arange(len(self.data) + 1) * self.width).astype(index)
            arrays = self.data.ravel()[places], places.astype(index) % (self.width or 1), indptr
            return csr_array(arrays, shape=self.data.shape)
        self._refuse_changes(seen=_any_outside(self.indices, self.width))  # or scipy would crash
        # scipy would widen the indices to match a wide indptr.
        indptr = self.indptr.astype(np.int32 if len(self.data) <= MAX_COLUMNS else np.int64)
        return csr_array((self.data, self.indices, indptr), shape=(self.shape[0], self.width))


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


def _counted_labels(labels: Any, size: int, name: str) -> Sequence[Hashable]:
    checked = range(size) if labels is None else as_labels(labels, name)
    if len(checked) != size:
        raise InputError(f"{name} holds {len(checked)} labels, but the matrix has {size}")
    return checked


def _any_outside(indices: np.ndarray, width: int) -> bool:
    """Whether a column is out of range. A negative one is huge if it is read as unsigned."""
    return len(indices) > 0 and indices.view(f"u{indices.itemsize}").max() >= width


def _as_indices(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat array of integers")
    array = np.ascontiguousarray(array, np.int32 if array.dtype == np.int32 else np.int64)
    return array if array.flags.aligned else array.copy()


def _row_major(source: Any, name: str) -> Any:
    if len(source.shape) != 2:
        raise InputError(f"{name} must have a row for each candidate, not shape {source.shape}")
    if isinstance(source, CSR) or source.format == "csr":
        return source
    # scipy converts without checking, and crashes on an index that is out of range.
    try:
        if source.format in ("csc", "bsr"):
            arrays = (source.data, source.indices, source.indptr)
            type(source)(arrays, shape=source.shape).check_format()
        elif source.format == "coo":
            # Repeated entries are added up in their own type, which may be too narrow.
            wide = as_floats(source.data, name).astype(np.float64, copy=False)
            source = type(source)((wide, source.coords), shape=source.shape)
        return source.tocsr()
    except ValueError as error:
        raise InputError(f"{name} is not a valid sparse matrix: {error}") from None
