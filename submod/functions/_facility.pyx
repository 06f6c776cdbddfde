"""The state of facility location."""

cimport cython
from libc.math cimport INFINITY, exp
from libc.stdint cimport uint32_t
from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, RowState, fold
from submod.inputs._sketch cimport GROUP, Coding, list_reaching, most_above, note_level, put_half

import numpy as np

from submod.inputs.sketch import blank_words


cdef extern from "kernels.h" nogil:
    double excess_float(const void* x, const double* level, const double* weight, Py_ssize_t n)
    double excess_double(const void* x, const double* level, const double* weight, Py_ssize_t n)


cdef double rounding(Py_ssize_t terms) noexcept:
    """A factor that makes up for all that a float32 sum of so many terms can lose."""
    return exp(1e-5 + 1e-7 * terms)


@cython.final
cdef class Screen:
    """The sketch of a dense matrix, held against the levels.

    Reading rows is all that dense facility location costs. A row's codes bound its gain, and once
    the levels are high they tell the few columns in which it is worth reading.
    """

    cdef Coding coding
    cdef const uint32_t[:, ::1] words
    cdef const double[::1] beyond
    cdef uint32_t[::1] images, codes, weights
    cdef int[::1] columns
    cdef Py_ssize_t groups, room, upcoming
    # The row that `columns` lists, and how many. Levels only rise, so the list stays good.
    cdef Py_ssize_t listed, count
    cdef bint single
    # What one unit of the images is worth, in the codes and beyond them.
    cdef double unit, unit_beyond

    def __cinit__(self, sketch, Rows rows, const double[::1] level, const double[::1] weights):
        cdef Py_ssize_t j
        cdef double heaviest = 1
        self.coding, self.words, self.beyond = sketch
        self.groups, self.single = self.words.shape[1] // LANES, rows.single
        # Above this many entries, it is quicker to read the whole row.
        self.room = rows.width // ((32 if rows.single else 16) if rows.contiguous else 2)
        self.listed = -1
        self.columns = np.empty(self.room + GROUP, dtype=np.intc)
        self.images = blank_words(1, rows.width, 2)[0]
        self.codes = blank_words(1, rows.width, 1)[0]
        for j in range(self.groups * GROUP):
            self.note(j, level[j] if j < rows.width else INFINITY)
        self.weights = None
        if weights is not None:
            # As shares of the heaviest, and none too small, they suit a float32.
            heaviest = np.max(weights, initial=1e-200)
            self.weights = blank_words(1, rows.width, 2)[0]
            for j in range(rows.width):
                put_half(&self.weights[0], j, max(weights[j] / heaviest, 1e-20), True)
        self.unit = heaviest * rounding(self.groups) / self.coding.scale
        self.unit_beyond = heaviest * rounding(rows.width) / self.coding.scale

    cdef inline void note(self, Py_ssize_t column, double level) noexcept nogil:
        note_level(self.coding, self.single, column, level, &self.images[0], &self.codes[0])

    cdef double bound(self, Py_ssize_t index) noexcept nogil:
        cdef double coded = most_above(
            self.coding, self.groups, &self.words[index, 0], &self.words[self.upcoming, 0],
            &self.images[0], NULL if self.weights is None else &self.weights[0],
        )
        return self.unit * coded + self.unit_beyond * self.beyond[index]

    cdef bint narrow(self, Py_ssize_t index, Row* row) noexcept nogil:
        """List the columns in which a row may be above the level, if they are few."""
        if index != self.listed:
            self.listed, self.count = index, list_reaching(
                self.groups, &self.words[index, 0], &self.words[self.upcoming, 0], &self.codes[0],
                self.room, &self.columns[0],
            )
        row.column, row.size = &self.columns[0], self.count
        return row.size <= self.room


@cython.final
cdef class FacilityState(RowState):
    """Keeps each element's best vote so far in ``level``."""

    cdef double[::1] level
    cdef const double[::1] weights
    cdef Screen screen

    def __init__(self, Rows rows, double[::1] level, weights, first_gains, sketch):
        super().__init__(rows, first_gains)
        self.level, self.weights = level, weights
        if sketch is not None:
            self.screen = Screen(sketch, rows, level, weights)
            self.sweep_after = 0

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        if self.screen is None:
            RowState.c_expect(self, index)
        else:
            self.screen.upcoming = index

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        return INFINITY if self.screen is None else self.screen.bound(index)

    cdef inline bint read_few(self, Py_ssize_t index, Row* row) noexcept nogil:
        """Read only the entries that may be above the level, if the sketch leaves few."""
        if self.screen is None or not self.screen.narrow(index, row):
            return False
        self.rows.read_some(index, row)
        return True

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        if not self.rows.width:
            return 0
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j, v
        cdef double rise
        cdef const double* level = &self.level[0]
        cdef const double* weights = NULL
        if self.weights is not None:
            weights = &self.weights[0]
        if not self.rows.dense:
            self.rows.read(index, &row)
        elif not self.read_few(index, &row):
            if self.rows.single:
                return excess_float(self.rows.read_dense(index), level, weights, self.rows.width)
            return excess_double(self.rows.read_dense(index), level, weights, self.rows.width)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            v = row.column[j]
            rise = max(row.value[j], level[v]) - level[v]
            lane[v & (LANES - 1)] += rise * weights[v] if weights else rise
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, v
        self.started = True
        if not self.read_few(index, &row):
            self.rows.read(index, &row)
        # A loop of its own, or the compiler would make a branch of the maximum below.
        for j in range(0 if self.screen is None else row.size):
            if row.value[j] > self.level[row.column[j]]:
                self.screen.note(row.column[j], row.value[j])
        for j in range(row.size):
            v = row.column[j]
            self.level[v] = max(self.level[v], row.value[j])
        return 0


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
