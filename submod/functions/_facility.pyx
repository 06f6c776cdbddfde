"""The state of facility location."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY
from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, RowState, fetch, fold

import numpy as np

from submod.inputs.sketch import is_large


cdef extern from "excess.h" nogil:
    double excess_float(
        int bits, const float* x, const float* level, Py_ssize_t n, const float* next,
        Py_ssize_t room, int* column, Py_ssize_t* count,
    )
    double excess_double(
        int bits, const double* x, const double* level, Py_ssize_t n, const double* next,
        Py_ssize_t room, int* column, Py_ssize_t* count,
    )

cdef extern from "scan.h" nogil:
    unsigned char code_of(float value, float scale)
    double most_excess(
        const unsigned char* x, const unsigned char* level, Py_ssize_t n,
        const unsigned char* next, float scale,
    )

# Shortlists and the sketch together take at most this share of the matrix's memory.
cdef double MEMORY_SHARE = 0.2
# The widest vectors to use, if the processor has them. Every width gives the same gains.
VECTOR_BITS = 512


@cython.final
cdef class Shortlists:
    """The entries of dense rows that are still above the level.

    Reading rows is all that dense facility location costs, and levels only rise: after a few picks
    most of a row is under them for good. A row moves here once the rest is small, and then shrinks.
    """

    cdef Py_ssize_t longest, used, value_size
    cdef Py_ssize_t[::1] start, length
    cdef int[::1] column
    cdef unsigned char[::1] value_bytes

    def __cinit__(self, Rows rows, Py_ssize_t size, bint sketched):
        cdef Py_ssize_t stored = sizeof(float) if rows.single else sizeof(double)
        cdef double share = (MEMORY_SHARE * stored - sketched) / (size + sizeof(int))
        self.longest = int(share * rows.width)
        self.value_size = size
        self.start, self.length = np.full((2, rows.count), -1, dtype=np.intp)
        self.column = np.empty(rows.count * self.longest + LANES, dtype=np.intc)
        self.value_bytes = np.empty(self.column.shape[0] * size, dtype=np.uint8)

    cdef void expect(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t start = self.start[index], length = self.length[index]
        fetch(&self.column[start], length * sizeof(int))
        fetch(&self.value_bytes[start * self.value_size], length * self.value_size)

    cdef void keep(self, Py_ssize_t index, const floating* row, Py_ssize_t count) noexcept nogil:
        """Make a row's shortlist of the ``count`` columns that have been written after ``used``."""
        cdef const int* column = &self.column[self.used]
        cdef floating* value = <floating*>&self.value_bytes[0] + self.used
        cdef Py_ssize_t j
        for j in range(count):
            value[j] = row[column[j]]
        self.start[index], self.length[index] = self.used, count
        self.used += count

    cdef double excess(self, Py_ssize_t index, const floating* level) noexcept nogil:
        cdef int* column = &self.column[self.start[index]]
        cdef floating* value = <floating*>&self.value_bytes[0] + self.start[index]
        cdef Py_ssize_t j, kept = 0
        cdef int v
        cdef floating vote, best
        cdef double[LANES] lane
        memset(lane, 0, sizeof(lane))
        for j in range(self.length[index]):
            v, vote = column[j], value[j]
            best = level[v]
            lane[v & (LANES - 1)] += <double>max(vote, best) - best
            column[kept], value[kept] = v, vote
            kept += vote > best
        self.length[index] = kept
        return fold(lane)


@cython.final
cdef class FacilityState(RowState):
    """Keeps each element's best vote so far in ``level``.

    With a ``sketch``, a dense row is read only once its bound makes it a contender.
    """

    cdef double[::1] level
    cdef const double[::1] weights
    cdef object first_gains
    cdef bint plain_dense, single, swept, sketched
    cdef float[::1] single_level
    cdef Shortlists shortlists
    cdef int vector_bits
    cdef Py_ssize_t added, upcoming
    cdef Py_ssize_t[::1] bounded_at
    cdef const unsigned char[:, ::1] codes
    cdef unsigned char[::1] level_codes
    cdef float scale

    def __init__(
        self, Rows rows, double[::1] level, const double[::1] weights, first_gains, sketch=None
    ):
        cdef Py_ssize_t j
        super().__init__(rows)
        self.level, self.weights, self.first_gains = level, weights, first_gains
        self.vector_bits = VECTOR_BITS
        self.plain_dense = rows.dense and weights is None and rows.width > 0
        if self.plain_dense and rows.single:
            with np.errstate(over="ignore"):
                self.single_level = np.array(level, dtype=np.float32)
            self.single = np.array_equal(self.single_level, level)
        self.sketched = sketch is not None
        if self.sketched:
            self.bounded_at = np.zeros(rows.count, dtype=np.intp)
            self.codes, self.scale = sketch
            self.level_codes = np.empty(rows.width, dtype=np.uint8)
            for j in range(rows.width):
                self.level_codes[j] = code_of(level[j], self.scale)

    def sweep(self):
        self.swept, self.rows.lone_reads = True, 0
        return None if self.added else self.first_gains

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        self.upcoming = index
        if self.is_listed(index):
            self.shortlists.expect(index)
        elif not self.plain_dense:
            RowState.c_expect(self, index)

    cdef inline bint is_listed(self, Py_ssize_t index) noexcept nogil:
        return self.shortlists is not None and self.shortlists.start[index] >= 0

    cdef inline bint has_new_bound(self, Py_ssize_t index) noexcept nogil:
        return self.sketched and self.bounded_at[index] < self.added and not self.is_listed(index)

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        if not self.has_new_bound(index):
            return INFINITY
        self.bounded_at[index] = self.added
        return most_excess(
            &self.codes[index, 0], &self.level_codes[0], self.rows.width,
            &self.codes[self.upcoming, 0], self.scale,
        )

    cdef double dense_gain(self, Py_ssize_t index, const floating* level) except? -1 nogil:
        cdef Row row
        cdef Py_ssize_t above, room = 0, width = self.rows.width
        cdef int* column = NULL
        cdef const floating* x
        cdef const floating* upcoming = level
        cdef double gain
        if self.is_listed(index):
            return self.shortlists.excess(index, level)
        if self.shortlists is not None:
            room, column = self.shortlists.longest, &self.shortlists.column[self.shortlists.used]
        if self.rows.contiguous and self.single == self.rows.single and not (
            self.is_listed(self.upcoming) or self.has_new_bound(self.upcoming)
        ):
            upcoming = <const floating*>self.rows.read_dense(self.upcoming)
        if floating is float:
            x = <const float*>self.rows.read_dense(index)
            gain = excess_float(self.vector_bits, x, level, width, upcoming, room, column, &above)
        else:
            self.rows.read(index, &row)
            x = row.value
            gain = excess_double(self.vector_bits, x, level, width, upcoming, room, column, &above)
        if above < room:
            self.shortlists.keep(index, x, above)
        return gain

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j
        cdef int v
        cdef double rise
        if self.single:
            return self.dense_gain(index, &self.single_level[0])
        if self.plain_dense:
            return self.dense_gain(index, &self.level[0])
        self.rows.read(index, &row)
        memset(lane, 0, sizeof(lane))
        if row.size == 0:
            return 0
        cdef const double* level = &self.level[0]
        cdef const double* weights = NULL
        if self.weights is not None:
            weights = &self.weights[0]
        for j in range(row.size):
            v = row.column[j]
            rise = max(row.value[j], level[v]) - level[v]
            lane[v & (LANES - 1)] += rise * weights[v] if weights else rise
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, start
        cdef const void* values
        # Only a search, which begins with a sweep, reads a row often enough to repay a shortlist.
        if self.swept and not self.added and self.plain_dense:
            with gil:
                if is_large(self.rows.count, self.rows.width):
                    self.shortlists = Shortlists(self.rows, 4 if self.single else 8, self.sketched)
        self.added += 1
        if self.shortlists is not None and self.lone_limit:
            # One sweep gives shortlists to the strided rows that many picks would read one by one.
            self.sweep_after = 1 if self.rows.lone_reads > self.lone_limit else self.lone_limit
        if self.is_listed(index):
            start = self.shortlists.start[index]
            values = &self.shortlists.value_bytes[0]
            for j in range(start, start + self.shortlists.length[index]):
                self.lift(
                    self.shortlists.column[j],
                    (<float*>values)[j] if self.single else (<double*>values)[j],
                )
        else:
            self.rows.read(index, &row)
            for j in range(row.size):
                self.lift(row.column[j], row.value[j])
        return 0

    cdef inline void lift(self, Py_ssize_t column, double vote) noexcept nogil:
        self.level[column] = max(self.level[column], vote)
        if self.single:
            self.single_level[column] = <float>self.level[column]
        if self.sketched:
            self.level_codes[column] = code_of(self.level[column], self.scale)


def assign(Rows rows, const Py_ssize_t[::1] picks, double[::1] level):
    """For each column, the place in ``picks`` of the first row with the best vote, or -1."""
    owners = np.full(rows.width, -1, dtype=np.intp)
    cdef Py_ssize_t[::1] owner = owners
    cdef Py_ssize_t place, j
    cdef Row row
    for place in range(picks.shape[0]):
        rows.read(picks[place], &row)
        for j in range(row.size):
            if row.value[j] > level[row.column[j]]:
                level[row.column[j]] = row.value[j]
                owner[row.column[j]] = place
    return owners
