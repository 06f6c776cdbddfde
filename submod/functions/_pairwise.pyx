"""The states of the functions of a square matrix."""

from libc.math cimport log, log1p, sqrt

from submod.inputs._rows cimport Row, Rows, RowState, dot

import numpy as np

from submod.errors import InputError

# How far below zero, as a share of its diagonal entry, rounding to float32 may push a variance.
cdef double ROUNDING = 1e-3
# A variance under this share of its diagonal entry is what float64 rounding leaves of 0.
SINGULAR = 1e-13


cdef class CutState(RowState):
    """An item gains `alone`, less `penalty` times its edges to and from the picks."""

    cdef const double[::1] alone
    cdef double penalty
    cdef double[::1] picked, incoming

    def __init__(self, Rows rows, const double[::1] alone, double penalty):
        super().__init__(rows, alone)
        self.alone, self.penalty = alone, penalty
        self.picked, self.incoming = np.zeros((2, rows.count))

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        cdef double outgoing = 0
        self.rows.read(index, &row)
        for j in range(row.size):
            outgoing += row.value[j] * self.picked[row.column[j]]
        return self.alone[index] - self.penalty * (outgoing + self.incoming[index])

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        self.rows.verify(index)
        self.rows.read(index, &row)
        for j in range(row.size):
            self.incoming[row.column[j]] += row.value[j]
        self.picked[index], self.started = 1, True
        return 0


cdef class LogDeterminantState(RowState):
    """A Cholesky factor in which each item's row is brought up to date only when it is asked for.

    Most items never are, so an item gets its row, `factor[home[i]]`, only then. The first
    `solved[i]` entries of that are known.
    """

    cdef double ridge, singular
    cdef const double[::1] diagonal
    cdef double[::1] variance, pivots
    cdef double[:, ::1] factor
    cdef Py_ssize_t[::1] solved, picks, home
    cdef Py_ssize_t count, homes

    def __init__(self, Rows rows, diagonal, double ridge):
        super().__init__(rows)
        self.diagonal, self.ridge, self.singular = diagonal, ridge, SINGULAR
        self.variance, self.pivots = diagonal.copy(), np.empty(rows.count)
        self.solved, self.picks, self.home = np.zeros((3, rows.count), dtype=np.intp)
        # The first row is the home of the first pick, which needs none.
        self.factor, self.homes = np.empty((16, 16)), 1

    cdef int grow(self, Py_ssize_t height, Py_ssize_t width) except -1 with gil:
        larger = np.empty((min(height, self.size + 1), width))
        larger[:self.homes, :self.factor.shape[1]] = self.factor[:self.homes]
        self.factor = larger
        return 0

    cdef double remaining(self, Py_ssize_t index) except? -1 nogil:
        cdef Py_ssize_t t
        if self.count and not self.home[index]:
            if self.homes == self.factor.shape[0]:
                self.grow(4 * self.homes, self.factor.shape[1])
            self.home[index] = self.homes
            self.homes += 1
        cdef double* own = &self.factor[self.home[index], 0]
        for t in range(self.solved[index], self.count):
            own[t] = self.rows.entry(self.picks[t], index)
        for t in range(self.solved[index], self.count):
            own[t] -= dot(own, &self.factor[self.home[self.picks[t]], 0], t)
            own[t] /= self.pivots[t]
            self.variance[index] -= own[t] * own[t]
        self.solved[index] = self.count
        if self.variance[index] < -ROUNDING * self.diagonal[index]:
            with gil:
                raise InputError(f"K is not positive semidefinite, as row {index} shows")
        if not self.ridge and self.variance[index] <= self.singular * self.diagonal[index]:
            with gil:
                raise InputError(f"K is singular, as row {index} shows: give a ridge above 0")
        return self.ridge + max(self.variance[index], 0.0)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double remaining = self.remaining(index)
        # Added to a ridge of 1, a small variance would lose its digits.
        return log1p(max(self.variance[index], 0.0)) if self.ridge == 1 else log(remaining)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        if self.count == self.size:
            with gil:
                raise InputError("every item has been added already")
        self.rows.verify(index)
        self.pivots[self.count] = sqrt(self.remaining(index))
        if self.count == self.factor.shape[1]:
            self.grow(self.factor.shape[0], 2 * self.count)
        self.picks[self.count] = index
        self.count += 1
        return 0
