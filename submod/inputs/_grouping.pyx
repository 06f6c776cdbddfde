"""Putting edges in order, in linear time."""

import numpy as np

from submod.inputs.matrix import CSR


cdef tuple counting_sort(const int[::1] keys, Py_ssize_t count, const int[::1] order):
    """``group``, for only the positions in ``order`` and with ties in that order, if given."""
    cdef bint reordered = order is not None
    cdef Py_ssize_t i, at, size = order.shape[0] if reordered else keys.shape[0]
    if count < 0 or size >= 2**31:
        raise OverflowError("too many keys to sort")
    # Key k is counted at k + 2, so that filling moves its start from k + 1 to its end.
    starts = np.zeros(count + 2, dtype=np.intc)
    cdef int[::1] start = starts
    cdef int key
    for i in range(size):
        key = keys[order[i] if reordered else i]
        if key >= count:
            raise IndexError(f"key {key} is not below {count}")
        if key >= 0:
            start[key + 2] += 1
    for i in range(count + 1):
        start[i + 1] += start[i]
    places = np.empty(start[count + 1], dtype=np.intc)
    cdef int[::1] place = places
    for i in range(size):
        at = order[i] if reordered else i
        key = keys[at]
        if key >= 0:
            place[start[key + 1]] = at
            start[key + 1] += 1
    return starts[:count + 1], places


def group(keys, Py_ssize_t count):
    """Where each key from 0 to ``count - 1`` starts, and the positions in order of key.

    Ties keep their order, and negative keys are left out.
    """
    return counting_sort(np.ascontiguousarray(keys, np.intc), count, None)


def to_csr(rows, columns, values, shape, *, bint add):
    """The matrix of these entries, less those in row or column -1. Its columns ascend.

    Of a repeated entry the largest value counts, or with ``add`` their sum. None stands for ones.
    """
    cdef const int[::1] row = np.ascontiguousarray(rows, np.intc)
    cdef const int[::1] column = np.ascontiguousarray(columns, np.intc)
    cdef bint weighted = values is not None
    cdef const double[::1] value = np.ascontiguousarray(values, np.float64) if weighted else None
    if row.shape[0] != column.shape[0] or (weighted and value.shape[0] != row.shape[0]):
        raise ValueError("each entry needs a row, a column and a value")
    indptr, places = counting_sort(row, shape[0], counting_sort(column, shape[1], None)[1])
    data = np.empty(len(places))
    cdef int[::1] start = indptr, indices = places
    cdef double[::1] entry = data
    cdef Py_ssize_t i, at, first = 0, count = 0
    for at in range(indices.shape[0]):
        entry[at] = value[indices[at]] if weighted else 1
        indices[at] = column[indices[at]]
    for i in range(start.shape[0] - 1):
        for at in range(first, start[i + 1]):
            if count == start[i] or indices[at] != indices[count - 1]:
                indices[count], entry[count] = indices[at], entry[at]
                count += 1
            elif add:
                entry[count - 1] += entry[at]
            else:
                entry[count - 1] = max(entry[count - 1], entry[at])
        first, start[i + 1] = start[i + 1], count
    return CSR(indptr, places[:count], data[:count], shape)
