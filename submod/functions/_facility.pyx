"""The state of facility location."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, RowState, fold
from submod.sketch._screen cimport Screen

import numpy as np

from submod.errors import InputError


cdef extern from "kernels.h" nogil:
    double excess_float(const void* x, const double* level, const double* weight, Py_ssize_t n)
    double excess_double(const void* x, const double* level, const double* weight, Py_ssize_t n)


@cython.final
cdef class FacilityState(RowState):
    """Keeps each element's best vote so far in `level`."""

    cdef double[::1] level
    cdef const double[::1] weights
    cdef Screen screen

    def __init__(self, Rows rows, double[::1] level, weights, first_gains, sketch):
        super().__init__(rows, first_gains)
        self.level, self.weights = level, weights
        if sketch is not None:
            self.screen = Screen(sketch, level, weights, rows.single, rows.contiguous)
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
        if self.screen is None or not self.screen.narrow(index):
            return False
        row.column, row.size = &self.screen.columns[0], self.screen.count
        self.rows.read_some(index, row)
        return True

    cdef double dense_gain(self, Py_ssize_t index) noexcept nogil:
        cdef const void* row = self.rows.read_dense(index)
        cdef const double* weights = NULL
        if self.weights is not None:
            weights = &self.weights[0]
        if self.rows.single:
            return excess_float(row, &self.level[0], weights, self.rows.width)
        return excess_double(row, &self.level[0], weights, self.rows.width)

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
            return self.dense_gain(index)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            v = row.column[j]
            rise = max(row.value[j], level[v]) - level[v]
            lane[v & (LANES - 1)] += rise * weights[v] if weights else rise
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        if not self.rows.width:
            return 0
        cdef double* level = &self.level[0]
        self.started = True
        cdef bint few = self.read_few(index, &row)
        if few and not self.screen.matches(index, row.value):
            with gil:
                raise InputError(self.rows.complaint)
        # The gain rests on those few. To check the rest of a strided row would double the time.
        if not few or (row.size and self.rows.contiguous):
            self.rows.verify(index)
        if not few:
            self.rows.read(index, &row)
        if self.screen is not None:
            for j in range(row.size):
                if row.value[j] > level[row.column[j]]:
                    level[row.column[j]] = row.value[j]
                    self.screen.note(row.column[j], row.value[j])
            self.screen.note_pick()
        elif self.rows.dense:  # The columns are in order, which makes a vector loop.
            for j in range(row.size):
                level[j] = max(level[j], row.value[j])
        else:
            for j in range(row.size):
                level[row.column[j]] = max(level[row.column[j]], row.value[j])
        return 0


def assign(Rows rows, const Py_ssize_t[::1] picks, double[::1] level):
    """For each column, the place in `picks` of the first row with the best vote, or -1."""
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
