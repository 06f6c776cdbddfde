"""The states of the functions of a square matrix."""

from libc.math cimport log, log1p, sqrt

from submod.inputs._rows cimport Row, Rows, RowState

import numpy as np

from submod.errors import InputError


cdef extern from "kernels.h" nogil:
    double dot(const double* x, const double* y, Py_ssize_t n)

# How far below zero, as a share of its diagonal entry, rounding to float32 may push a variance.
cdef double ROUNDING = 1e-3


cdef class CutState(RowState):
    """An item gains ``alone``, less ``penalty`` times its edges to and from the picks."""

    cdef const double[::1] alone
    cdef double penalty
    cdef double[::1] picked, incoming

    def __init__(self, Rows rows, const double[::1] alone, double penalty):
        super().__init__(rows)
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
        self.rows.read(index, &row)
        for j in range(row.size):
            self.incoming[row.column[j]] += row.value[j]
        self.picked[index] = 1
        return 0


cdef class LogDeterminantState(RowState):
    """A Cholesky factor in which each item's row is brought up to date only when it is asked for.

    The first ``solved[i]`` entries of ``factor[i]`` are final; the rest still hold the kernel.
    """

    cdef double ridge
    cdef const double[::1] diagonal
    cdef double[::1] variance, pivots
    cdef double[:, ::1] factor
    cdef Py_ssize_t[::1] solved, picks
    cdef Py_ssize_t count

    def __init__(self, Rows rows, diagonal, double ridge):
        super().__init__(rows)
        self.diagonal, self.ridge = diagonal, ridge
        self.variance, self.pivots = diagonal.copy(), np.empty(rows.count)
        self.solved, self.picks = np.zeros((2, rows.count), dtype=np.intp)
        self.factor = np.zeros((rows.count, 16))

    cdef double remaining(self, Py_ssize_t index) except? -1 nogil:
        cdef double* own = &self.factor[index, 0]
        cdef Py_ssize_t t
        for t in range(self.solved[index], self.count):
            own[t] = (own[t] - dot(own, &self.factor[self.picks[t], 0], t)) / self.pivots[t]
            self.variance[index] -= own[t] * own[t]
        self.solved[index] = self.count
        if self.variance[index] < -ROUNDING * self.diagonal[index]:
            with gil:
                raise InputError(f"K is not positive semidefinite, as row {index} shows")
        return self.ridge + max(self.variance[index], 0.0)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double remaining = self.remaining(index)
        # Added to a ridge of 1, a small variance would lose its digits.
        return log1p(max(self.variance[index], 0.0)) if self.ridge == 1 else log(remaining)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        if self.count == self.size:
            with gil:
                raise InputError("every item has been added already")
        self.pivots[self.count] = sqrt(self.remaining(index))
        if self.count == self.factor.shape[1]:
            with gil:
                self.factor = np.pad(self.factor, [(0, 0), (0, self.count)])
        self.rows.read(index, &row)
        for j in range(row.size):
            self.factor[row.column[j], self.count] = row.value[j]
        self.picks[self.count] = index
        self.count += 1
        return 0
