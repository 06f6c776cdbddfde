"""The states of the covers and of concave features."""

from libc.math cimport log1p, pow, sqrt
from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, RowState, dot, fold

import numpy as np


cdef extern from "kernels.h" nogil:
    double concave_rise(
        const double* x, const double* total, const double* height, const double* cap,
        const double* weight, Py_ssize_t n,
    )

# Ten tenths fill a cap of 1, though as floats they leave a crumb of about this share.
cdef double CRUMB = 1e-14


cdef class ProbabilisticState(RowState):
    """`left` is each element's weight times the probability that it is not covered yet.

    Before any add, the gains are the product of the matrix and `left`.
    """

    cdef double[::1] left

    def __init__(self, Rows rows, double[::1] left, first_gains=None):
        super().__init__(rows, first_gains)
        self.left = left

    cdef int read_probabilities(self, Py_ssize_t index, Row* row) except -1 nogil:
        return self.rows.read(index, row)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j
        self.read_probabilities(index, &row)
        if self.rows.dense and row.size:
            return dot(row.value, &self.left[0], row.size)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            lane[row.column[j] & (LANES - 1)] += row.value[j] * self.left[row.column[j]]
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        self.started = True
        self.rows.verify(index)
        self.read_probabilities(index, &row)
        for j in range(row.size):
            self.left[row.column[j]] *= 1 - row.value[j]
        return 0


cdef class SetCoverState(ProbabilisticState):
    """Every entry above 0 is a probability of 1, so without zeros the entries need not be read."""

    cdef double[::1] probabilities
    cdef bint has_zeros

    def __init__(self, Rows rows, double[::1] left, bint has_zeros, first_gains=None):
        super().__init__(rows, left, first_gains)
        self.probabilities, self.has_zeros = np.ones(rows.value_buffer.shape[0]), has_zeros

    cdef int read_probabilities(self, Py_ssize_t index, Row* row) except -1 nogil:
        cdef double* probability = &self.probabilities[0]
        cdef Py_ssize_t j
        if self.has_zeros:
            self.rows.read(index, row)
            for j in range(row.size):
                probability[j] = 1.0 if row.value[j] > 0 else 0.0
        else:
            self.rows.read_columns(index, row)
        row.value = probability
        return 0


cdef class ConcaveState(RowState):
    """A weighted sum over the columns of a concave `curve` of each column's `total`.

    The curve is the total up to its cap if there are `caps`, or else its `power`, or for a power
    of 0 the logarithm.
    """

    def __init__(self, Rows rows, const double[::1] weights, double power=0, caps=None):
        super().__init__(rows)
        self.weights, self.power, self.caps = weights, power, caps
        self.total, self.height = np.zeros((2, rows.width))
        if power == 0.5 and rows.contiguous:
            # The vector loop is so quick that a row taken from the heap costs several in order.
            self.sweep_after = 1 + rows.count // 5

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        if self.caps is not None:
            return min(total, self.caps[column])
        if self.power == 0.5:
            return sqrt(total)
        return pow(total, self.power) if self.power else log1p(total)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j, v
        cdef double value, rise
        cdef const double* caps = NULL
        self.rows.read(index, &row)
        if self.caps is not None and row.size:
            caps = &self.caps[0]
        if self.rows.dense and row.size and (caps or self.power == 0.5):
            return concave_rise(
                row.value, &self.total[0], &self.height[0], caps, &self.weights[0], row.size
            )
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            v, value = row.column[j], row.value[j]
            if value > 0:
                # Half of the memory that the first sweep would visit holds only zeros.
                if self.started:
                    rise = self.curve(v, self.total[v] + value) - self.height[v]
                else:
                    rise = self.curve(v, value)
                lane[v & (LANES - 1)] += self.weights[v] * max(rise, 0.0)
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, v
        self.started = True
        self.rows.verify(index)
        self.rows.read(index, &row)
        for j in range(row.size):
            v = row.column[j]
            self.total[v] += row.value[j]
            if self.caps is not None and self.total[v] >= self.caps[v] * (1 - CRUMB):
                self.total[v] = self.caps[v]
            self.height[v] = self.curve(v, self.total[v])
        return 0
