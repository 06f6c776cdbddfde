"""The states of the covers, of concave features and of edge coverage."""

from libc.math cimport INFINITY, log1p, pow, sqrt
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

    cdef const double[::1] weights, caps
    cdef double power
    cdef double[::1] total, height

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


def covered_by(const Py_ssize_t[::1] starts, const double[::1] ascending):
    """For each edge, how much of its element's edges a vote equal to its weight covers."""
    cdef double[::1] covered = np.empty(ascending.shape[0])
    cdef Py_ssize_t v, e
    cdef double below, so_far
    for v in range(starts.shape[0] - 1):
        below = so_far = 0
        for e in range(starts[v], starts[v + 1]):
            so_far += (ascending[e] - below) * (starts[v + 1] - e)
            below, covered[e] = ascending[e], so_far
    return np.asarray(covered)


cdef class EdgeSumState(ConcaveState):
    """The curve of an element is the sum over its edges of `min(total, weight)`."""

    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] ascending, covered

    def __init__(self, Rows rows, weights, starts, ascending, covered, ceilings):
        super().__init__(rows, weights)
        self.starts, self.ascending, self.covered = starts, ascending, covered
        self.ceilings = ceilings

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        cdef Py_ssize_t start = self.starts[column], end = self.starts[column + 1]
        cdef Py_ssize_t middle, low = start, high = end
        while low < high:
            middle = (low + high) // 2
            if self.ascending[middle] <= total:
                low = middle + 1
            else:
                high = middle
        if low == start:
            return total * (end - start)
        return self.covered[low - 1] + (total - self.ascending[low - 1]) * (end - low)


cdef class ScaledEdgeState(RowState):
    """Equation 4.19. `cover` holds each edge's best vote, or infinity once its row is picked."""

    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] weights, ascending, sigma
    cdef double[::1] cover

    def __init__(self, Rows rows, weights, starts, ascending, sigma, ceilings):
        super().__init__(rows)
        self.weights, self.starts, self.ascending, self.sigma = weights, starts, ascending, sigma
        self.ceilings = ceilings
        self.cover = np.zeros(len(ascending))

    cdef Py_ssize_t own_edge(self, Py_ssize_t column, double weight) noexcept nogil:
        """An edge of this weight whose row is not picked. Any will do, as all have one cover."""
        cdef Py_ssize_t e = self.starts[column], last = self.starts[column + 1] - 1
        while e < last and (self.ascending[e] < weight or self.cover[e] == INFINITY):
            e += 1
        return e

    cdef double vote(self, Py_ssize_t index, bint keep) except? -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, v, e, own
        cdef double rise, offer, before, gain = 0
        self.rows.read(index, &row)
        for j in range(row.size):
            v = row.column[j]
            own = self.own_edge(v, row.value[j])
            before, self.cover[own] = self.cover[own], INFINITY
            rise = row.value[j] - before
            for e in range(self.starts[v], self.starts[v + 1]):
                offer = self.sigma[index] * min(row.value[j], self.ascending[e])
                rise += max(offer - self.cover[e], 0.0)
                if keep:
                    self.cover[e] = max(offer, self.cover[e])
            if not keep:
                self.cover[own] = before
            gain += self.weights[v] * rise
        return gain

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.vote(index, False)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.vote(index, True)
        return 0
