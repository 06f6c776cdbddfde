"""Which rows of a 0/1 matrix lie within other rows."""

from libc.stdint cimport int32_t, uint64_t

import numpy as np


def nested(rows, costs, double work):
    """Which rows lie within one that costs no more, and which hold one that costs no less.

    Of equal rows the first is marked in neither way. Empty rows are not marked. After about this
    much `work` the rest is left unmarked too. Also returns the work done.
    """
    columns = rows.tocsc()
    cdef const Py_ssize_t[::1] first = rows.indptr.astype(np.intp)
    cdef const Py_ssize_t[::1] column_first = columns.indptr.astype(np.intp)
    cdef const int32_t[::1] column = np.asarray(rows.sorted_indices().indices, np.int32)
    cdef const int32_t[::1] row = np.asarray(columns.indices, np.int32)
    cdef const double[::1] cost = costs
    cdef unsigned char[::1] inner, outer
    inner, outer = np.zeros((2, rows.shape[0]), dtype=np.uint8)
    cdef uint64_t[::1] sketch = np.zeros(rows.shape[0], dtype=np.uint64)
    cdef Py_ssize_t a, b, at, rarest, size, more
    cdef bint alike
    cdef double done = 5.0 * column.shape[0]
    with nogil:
        for a in range(inner.shape[0]):
            for at in range(first[a], first[a + 1]):
                sketch[a] |= (<uint64_t>1) << (column[at] & 63)
        for a in range(inner.shape[0]):
            size = first[a + 1] - first[a]
            if not size or done > work:
                continue
            rarest = column[first[a]]
            for at in range(first[a], first[a + 1]):
                if length(column_first, column[at]) < length(column_first, rarest):
                    rarest = column[at]
            for at in range(column_first[rarest], column_first[rarest + 1]):
                b = row[at]
                more = length(first, b) - size
                if more < 0 or b == a or cost[b] > cost[a] or sketch[a] & ~sketch[b]:
                    continue
                if (inner[a] and outer[b]) or not holds(
                    &column[first[b]], more, &column[first[a]], size, &done
                ):
                    continue
                alike = more == 0 and cost[b] == cost[a]
                inner[a] |= not alike or b < a
                outer[b] |= not alike or a < b
            done += 3 * length(column_first, rarest)
    return np.asarray(inner).view(bool), np.asarray(outer).view(bool), done


cdef inline Py_ssize_t length(const Py_ssize_t[::1] first, Py_ssize_t at) noexcept nogil:
    return first[at + 1] - first[at]


cdef inline bint holds(
    const int32_t* whole, Py_ssize_t more, const int32_t* part, Py_ssize_t size, double* work
) noexcept nogil:
    """Whether a sorted list that has `more` entries than another holds all of those."""
    cdef Py_ssize_t found = 0, skipped = 0
    while found < size and skipped <= more and whole[found + skipped] <= part[found]:
        if whole[found + skipped] == part[found]:
            found += 1
        else:
            skipped += 1
    work[0] += 10 + 3 * (found + skipped)
    return found == size
