"""The state of facility location."""

from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, fold
from submod.state cimport CompiledState

import numpy as np


cdef extern from "kernels.h" nogil:
    double excess_float(const float* x, const double* level, Py_ssize_t n)
    double excess_double(const double* x, const double* level, Py_ssize_t n)


cdef class FacilityState(CompiledState):
    """Keeps each element's best vote so far in ``level``."""

    cdef Rows rows
    cdef double[::1] level
    cdef const double[::1] weights
    cdef object first_gains

    def __init__(self, Rows rows, double[::1] level, const double[::1] weights, first_gains):
        super().__init__(rows.count)
        self.rows, self.level, self.weights, self.first_gains = rows, level, weights, first_gains

    def sweep(self):
        return self.first_gains

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j
        cdef int v
        if self.rows.dense and self.weights is None and self.rows.width:
            if self.rows.single and self.rows.contiguous:
                return excess_float(&self.rows.floats[index, 0], &self.level[0], self.rows.width)
            self.rows.read(index, &row)
            return excess_double(row.value, &self.level[0], row.size)
        self.rows.read(index, &row)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            v = row.column[j]
            lane[v & (LANES - 1)] += (max(row.value[j], self.level[v]) - self.level[v]) * (
                1.0 if self.weights is None else self.weights[v]
            )
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        if self.first_gains is not None:
            with gil:
                self.first_gains = None
        self.rows.read(index, &row)
        for j in range(row.size):
            self.level[row.column[j]] = max(self.level[row.column[j]], row.value[j])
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
