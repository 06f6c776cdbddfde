"""Reads any accepted matrix a row at a time, in place, as int32 columns and float64 values."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

from submod.errors import InputError


cdef extern from "kernels.h" nogil:
    double total_float(const float* x, Py_ssize_t n, double* lowest)
    double total_double(const double* x, Py_ssize_t n, double* lowest)


@cython.final
cdef class Rows:
    """A reader of a two-dimensional array, or of the three arrays of a CSR matrix.

    Columns are checked at each read, because the arrays are the user's and may have changed.
    """

    def __cinit__(self, data, Py_ssize_t width, indptr=None, indices=None):
        cdef Py_ssize_t i, longest = 0
        self.dense = indptr is None
        self.single = data.dtype == np.float32
        self.width = width
        table = data if self.dense else data[None]
        if self.single:
            self.floats = table
        else:
            self.doubles = table
        if self.dense:
            self.count, self.width = data.shape
            self.contiguous = data.strides[1] == data.itemsize
            longest = self.width
        else:
            self.indptr = indptr
            self.count = len(indptr) - 1
            self.contiguous = True
            self.is_wide = indices.itemsize == 8
            if not self.is_wide:
                self.narrow = indices
            else:
                self.wide = indices
            if self.indptr[0] != 0 or self.indptr[self.count] > min(len(indices), len(data)):
                raise InputError("indptr must run from 0 to the number of stored entries")
            for i in range(self.count):
                if self.indptr[i + 1] < self.indptr[i]:
                    raise InputError(f"indptr decreases at row {i}")
                longest = max(longest, self.indptr[i + 1] - self.indptr[i])
        self.column_buffer = np.arange(longest + 1, dtype=np.intc)
        self.value_buffer = np.empty(longest + 1)

    cdef int read_columns(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef Py_ssize_t j, start
        cdef int* buffer = &self.column_buffer[0]
        cdef const int* narrow
        cdef const long long* wide
        cdef unsigned int outside = 0, width = <unsigned int>self.width
        row.column = buffer
        row.size = self.width
        if self.dense:
            return 0
        start = self.indptr[index]
        row.size = self.indptr[index + 1] - start
        if row.size == 0:
            return 0
        if not self.is_wide:
            row.column = narrow = &self.narrow[start]
            for j in range(row.size):
                outside |= <unsigned int>narrow[j] >= width
        else:
            wide = &self.wide[start]
            for j in range(row.size):
                outside |= <unsigned long long>wide[j] >= width
                buffer[j] = <int>wide[j]
        if outside:
            with gil:
                raise InputError(f"row {index} has a column outside 0 to {self.width - 1}")
        return 0

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef Py_ssize_t j, step
        cdef Py_ssize_t line = index if self.dense else 0
        cdef Py_ssize_t start = 0 if self.dense else self.indptr[index]
        cdef double* buffer = &self.value_buffer[0]
        cdef const float* floats
        self.read_columns(index, row)
        row.value = buffer
        if row.size == 0:
            return 0
        if self.single:
            floats = &self.floats[line, start]
            step = self.floats.strides[1] // <Py_ssize_t>sizeof(float)
            for j in range(row.size):
                buffer[j] = floats[j * step]
        elif self.contiguous:
            row.value = &self.doubles[line, start]
        else:
            for j in range(row.size):
                buffer[j] = self.doubles[line, j]
        return 0

    def scan(self):
        """In one pass: each row's sum, the lowest stored value, and whether columns ascend."""
        sums = np.zeros(self.count)
        cdef double[::1] total = sums
        cdef double[LANES] lane
        cdef double lowest = INFINITY
        cdef int disorder = 0
        cdef Py_ssize_t i, j
        cdef Row row
        with nogil:
            for i in range(self.count):
                if self.dense and self.single and self.contiguous and self.width:
                    total[i] = total_float(&self.floats[i, 0], self.width, &lowest)
                    continue
                self.read(i, &row)
                if self.dense:
                    total[i] = total_double(row.value, row.size, &lowest)
                    continue
                memset(lane, 0, sizeof(lane))
                for j in range(row.size):
                    lane[row.column[j] & (LANES - 1)] += row.value[j]
                    lowest = min(lowest, row.value[j])
                for j in range(1, row.size):
                    disorder |= row.column[j] <= row.column[j - 1]
                total[i] = fold(lane)
        return sums, lowest, not disorder

    def column_sums(self, const Py_ssize_t[::1] picks, const double[::1] shares, above=None):
        """The sum of the picked rows, each times its share.

        With ``above``, an entry counts as 1 if it is over its column's value there, or else as 0.
        """
        sums = np.zeros(self.width)
        cdef double[::1] total = sums
        cdef bint counting = above is not None
        cdef const double[::1] level = above if counting else sums
        cdef Py_ssize_t at, j
        cdef Row row
        with nogil:
            for at in range(picks.shape[0]):
                self.read(picks[at], &row)
                for j in range(row.size):
                    total[row.column[j]] += shares[at] * (
                        <double>(row.value[j] > level[row.column[j]]) if counting else row.value[j]
                    )
        return sums
