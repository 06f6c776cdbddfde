"""Reads any accepted matrix a row at a time, in place, as int32 columns and float64 values."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t
from libc.string cimport memset

from submod.sketch._screen cimport Coding

import numpy as np

from submod.errors import InputError


cdef extern from "scan.h" nogil:
    enum: BAND

    ctypedef struct Band:
        pass

    ctypedef struct Scan:
        const Coding* coding
        double lowest
        double* sums
        double* beyond
        uint32_t* words

    void scan_row(Scan* scan, bint single, Py_ssize_t row, const void* x, Py_ssize_t width)
    void scan_band(
        Scan* scan, bint single, Py_ssize_t row, Py_ssize_t n, const void* x, Py_ssize_t width,
        Py_ssize_t across, Band* band,
    )

# Strided rows that are read in order are copied this many at a time: a few cache lines a column.
cdef Py_ssize_t BLOCK_ROWS = 32
cdef enum:
    TILE_COLUMNS = 16  # of which the lines stay in the first cache while they are copied


cdef void gather(const floating* first, const Py_ssize_t* strides, Rows rows) noexcept nogil:
    """Copy the rows of the block out of a strided array, a few columns at a time."""
    cdef floating* block = <floating*>&rows.block[0]
    cdef const char* corner = <const char*>first
    cdef Py_ssize_t i, j, end, start = 0, width = rows.width
    cdef Py_ssize_t down = strides[0], across = strides[1]
    cdef Py_ssize_t count = rows.block_end - rows.block_start
    while start < width:
        end = min(start + TILE_COLUMNS, width)
        for j in range(start + 2 * TILE_COLUMNS, min(end + 2 * TILE_COLUMNS, width)):
            fetch(corner + j * across, (count - 1) * sizeof(floating) + 1)
        for i in range(count):
            for j in range(start, end):
                block[i * width + j] = (<const floating*>(corner + i * down + j * across))[0]
        start = end


cdef inline double row_sum(const Row* row) noexcept nogil:
    cdef double[LANES] lane
    cdef Py_ssize_t j
    memset(lane, 0, sizeof(lane))
    for j in range(row.size):
        lane[row.column[j] & (LANES - 1)] += row.value[j]
    return fold(lane)


@cython.final
cdef class Rows:
    """A reader of a two-dimensional array, or of the three arrays of a CSR matrix.

    Columns are checked at each read, because the arrays are the user's and may have changed.
    """

    def __cinit__(self, data, Py_ssize_t width, indptr=None, indices=None, watch=None):
        cdef Py_ssize_t i, longest = 0
        self.sums, self.complaint = watch or (None, None)
        self.dense = indptr is None
        self.single = data.dtype == np.float32
        self.width = width
        table = data if self.dense else data.reshape(1, -1)
        if self.single:
            self.floats = table
        else:
            self.doubles = table
        if self.dense:
            self.count, self.width = data.shape
            self.contiguous = data.strides[1] == data.itemsize
            longest = self.width
            if not self.contiguous:
                self.block = np.empty(data[:BLOCK_ROWS].nbytes, dtype=np.uint8)
        else:
            self.indptr, self.indices, self.count = indptr, indices, len(indptr) - 1
            if self.indptr[0] != 0 or self.indptr[self.count] > min(len(indices), len(data)):
                raise InputError("indptr must run from 0 to the number of stored entries")
            for i in range(self.count):
                if self.indptr[i + 1] < self.indptr[i]:
                    raise InputError(f"indptr decreases at row {i}")
                longest = max(longest, self.indptr[i + 1] - self.indptr[i])
        self.column_buffer = np.arange(longest + 1, dtype=np.intc)
        self.value_buffer = np.empty(longest + 1)

    cdef const void* address(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        return <const void*>&self.floats[i, j] if self.single else <const void*>&self.doubles[i, j]

    cdef double stored(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        return self.floats[i, j] if self.single else self.doubles[i, j]

    cdef int read_columns(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef Py_ssize_t j, start
        cdef unsigned int outside = 0, width = <unsigned int>self.width
        if <size_t>index >= <size_t>self.count:
            with gil:
                raise InputError(f"there is no item {index} among {self.count}")
        row.column = &self.column_buffer[0]
        row.size = self.width
        if self.dense:
            return 0
        start = self.indptr[index]
        row.size = self.indptr[index + 1] - start
        if row.size == 0:
            return 0
        row.column = &self.indices[start]
        for j in range(row.size):
            outside |= <unsigned int>row.column[j] >= width
        if outside:
            with gil:
                raise InputError(f"row {index} has a column outside 0 to {self.width - 1}")
        return 0

    cdef const void* read_dense(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t size = sizeof(float) if self.single else sizeof(double)
        cdef bint in_order
        if self.contiguous:
            return self.address(index, 0)
        if not self.block_start <= index < self.block_end:
            # In a column-major array, the next rows are on the same cache lines as this one.
            in_order = 0 <= index - self.block_end < BLOCK_ROWS
            self.block_start = index
            self.block_end = min(self.count, index + (BLOCK_ROWS if in_order else 1))
            if self.single:
                gather(&self.floats[index, 0], self.floats.strides, self)
            else:
                gather(&self.doubles[index, 0], self.doubles.strides, self)
        return &self.block[(index - self.block_start) * self.width * size]

    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef Py_ssize_t j
        cdef double* buffer = &self.value_buffer[0]
        cdef const void* stored
        self.read_columns(index, row)
        row.value = buffer
        if row.size == 0:
            return 0
        stored = self.read_dense(index) if self.dense else self.address(0, self.indptr[index])
        if self.single:
            for j in range(row.size):
                buffer[j] = (<const float*>stored)[j]
        else:
            row.value = <const double*>stored
        return 0

    cdef void read_some(self, Py_ssize_t index, Row* row) noexcept nogil:
        cdef double* value = &self.value_buffer[0]
        cdef Py_ssize_t j
        for j in range(row.size):
            value[j] = self.stored(index, row.column[j])
        row.value = value

    def scan_sparse(self):
        """In one pass: each row's sum, the lowest stored value, and whether columns ascend."""
        sums = np.zeros(self.count)
        cdef double[::1] total = sums
        cdef double lowest = INFINITY
        cdef int disorder = 0
        cdef Py_ssize_t i, j
        cdef Row row
        with nogil:
            for i in range(self.count):
                self.read(i, &row)
                for j in range(row.size):
                    lowest = min(lowest, row.value[j])
                for j in range(1, row.size):
                    disorder |= row.column[j] <= row.column[j - 1]
                total[i] = row_sum(&row)
        return sums, lowest, not disorder

    def scan_dense(self, sketch=None):
        """In one pass, which fills in the `sketch`: each row's sum, and the lowest value or 0."""
        sums = np.zeros(self.count)
        if not self.count or not self.width:
            return sums, 0.0
        cdef double[::1] beyond, total = sums
        cdef uint32_t[:, ::1] words
        cdef Coding coding
        cdef Scan scan = Scan(NULL, 0, &total[0], NULL, NULL)
        if sketch is not None:
            coding, words, beyond = sketch
            scan.coding, scan.words, scan.beyond = &coding, &words[0, 0], &beyond[0]
        table = np.asarray(self.floats) if self.single else np.asarray(self.doubles)
        cdef bint column_major = not self.contiguous and table.strides[0] == table.itemsize
        cdef unsigned char[::1] band = np.empty(sizeof(Band) if column_major else 0, np.uint8)
        cdef Py_ssize_t n, i = 0, across = table.strides[1] // table.itemsize
        with nogil:
            while i < self.count:
                n = min(<Py_ssize_t>BAND, self.count - i) if column_major else 1
                if column_major:
                    scan_band(
                        &scan, self.single, i, n, self.address(i, 0), self.width, across,
                        <Band*>&band[0],
                    )
                else:
                    scan_row(&scan, self.single, i, self.read_dense(i), self.width)
                i += n
        return sums, scan.lowest

    cdef int verify(self, Py_ssize_t index) except -1 nogil:
        cdef double total
        cdef Scan scan = Scan(NULL, 0, &total, NULL, NULL)
        cdef Row row
        if self.sums is None:
            return 0
        if self.dense:
            scan_row(&scan, self.single, 0, self.read_dense(index), self.width)
        else:
            self.read(index, &row)
            total = row_sum(&row)
        if total != self.sums[index]:
            with gil:
                raise InputError(self.complaint)
        return 0

    cdef double entry(self, Py_ssize_t index, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t found, middle, end
        if self.dense:
            return self.stored(index, column)
        cdef Py_ssize_t start = self.indptr[index]
        end = self.indptr[index + 1]
        while start < end:
            middle = (start + end) // 2
            found = self.indices[middle]
            if found == column:
                return self.stored(0, middle)
            start, end = (middle + 1, end) if found < column else (start, middle)
        return 0

    def column_sums(self, const Py_ssize_t[::1] picks, const double[::1] shares, above=None):
        """The sum of the picked rows, each times its share.

        With `above`, an entry counts as 1 if it is over its column's value there, or else as 0.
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


cdef class RowState(CompiledState):
    """A state in which an item's gain comes from its row of a matrix."""

    def __init__(self, Rows rows not None, first_gains=None):
        super().__init__(rows.count)
        self.rows, self.first_gains, self.ceilings = rows, first_gains, None
        if rows.dense and not rows.contiguous:
            # So many strided rows cost as much to read out of order as all do in order.
            self.sweep_after = 1 + rows.count // 16

    def sweep(self):
        return None if self.started else self.first_gains

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        return INFINITY if self.ceilings is None else self.ceilings[index]

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t line = index, start = 0, size = self.rows.width
        if not self.rows.dense:
            line, start = 0, self.rows.indptr[index]
            size = self.rows.indptr[index + 1] - start
        if size == 0 or (self.rows.dense and not self.rows.contiguous):
            return
        fetch(self.rows.address(line, start), size * (4 if self.rows.single else 8))
        if not self.rows.dense:
            fetch(&self.rows.indices[start], size * sizeof(int))
