"""Putting edges in order, in linear time."""

import numpy as np

from submod.inputs.matrix import CSR


cdef tuple counting_sort(
    const int[::1] keys, Py_ssize_t count, const int[::1] items, const double[::1] values
):
    """`group` for these items in place of positions, and for their values unless None."""
    cdef Py_ssize_t i, at
    cdef bint weighted = values is not None
    if count < 0 or keys.shape[0] >= 2**31:
        raise OverflowError("too many keys to sort")
    if items.shape[0] != keys.shape[0] or (weighted and values.shape[0] != keys.shape[0]):
        raise ValueError("each key needs one item and one value")
    # Key k is counted at k + 2, so that filling moves its start from k + 1 to its end.
    starts = np.zeros(count + 2, dtype=np.intc)
    cdef int[::1] start = starts
    for i in range(keys.shape[0]):
        if keys[i] >= count:
            raise IndexError(f"key {keys[i]} is not below {count}")
        if keys[i] >= 0:
            start[keys[i] + 2] += 1
    for i in range(count + 1):
        start[i + 1] += start[i]
    new_items = np.empty(start[count + 1], dtype=np.intc)
    new_values = np.empty(start[count + 1]) if weighted else None
    cdef int[::1] item = new_items
    cdef double[::1] value = new_values
    for i in range(keys.shape[0]):
        if keys[i] >= 0:
            at = start[keys[i] + 1]
            start[keys[i] + 1] += 1
            item[at] = items[i]
            if weighted:
                value[at] = values[i]
    return starts[:count + 1], new_items, new_values


cdef int[::1] sorted_keys(const int[::1] start):
    cdef int[::1] keys = np.empty(start[start.shape[0] - 1], dtype=np.intc)
    cdef Py_ssize_t key, at
    for key in range(start.shape[0] - 1):
        for at in range(start[key], start[key + 1]):
            keys[at] = key
    return keys


def group(keys, Py_ssize_t count):
    """Where each key from 0 to `count - 1` starts, and the positions in order of key.

    Ties keep their order, and negative keys are left out.
    """
    positions = np.arange(len(keys), dtype=np.intc)
    return counting_sort(np.ascontiguousarray(keys, np.intc), count, positions, None)[:2]


def to_csr(rows, columns, values, shape, *, bint add):
    """The matrix of these entries, less those in row or column -1. Its columns ascend.

    Of a repeated entry the largest value counts, or with `add` their sum. None stands for ones.
    """
    starts, rows, values = counting_sort(
        np.ascontiguousarray(columns, np.intc),
        shape[1],
        np.ascontiguousarray(rows, np.intc),
        None if values is None else np.ascontiguousarray(values, np.float64),
    )
    indptr, columns, values = counting_sort(rows, shape[0], sorted_keys(starts), values)
    data = np.ones(len(columns)) if values is None else values
    cdef int[::1] start = indptr, indices = columns
    cdef double[::1] entry = data
    cdef Py_ssize_t i, at, first = 0, count = 0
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
    return CSR(indptr, columns[:count], data[:count], shape)
