"""The states of the covers, concave features and edge coverage."""

from libc.math cimport INFINITY, log1p, pow, sqrt
from libc.string cimport memset

from submod.inputs._rows cimport LANES, Row, Rows, RowState, fetch, fold

import numpy as np


cdef extern from "kernels.h" nogil:
    double dot(const double* x, const double* y, Py_ssize_t n)
    double root_rise(
        const double* x, const double* total, const double* root, const double* weight, Py_ssize_t n
    )


cdef class SetCoverState(RowState):
    """``left`` is the weight of each element that is not covered yet."""

    cdef double[::1] left
    cdef bint has_zeros

    def __init__(self, Rows rows, double[::1] left, bint has_zeros):
        super().__init__(rows)
        self.left, self.has_zeros = left, has_zeros

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j
        memset(lane, 0, sizeof(lane))
        if self.has_zeros:
            self.rows.read(index, &row)
            for j in range(row.size):
                lane[row.column[j] & (LANES - 1)] += self.left[row.column[j]] * (row.value[j] > 0)
        else:
            self.rows.read_columns(index, &row)
            for j in range(row.size):
                lane[row.column[j] & (LANES - 1)] += self.left[row.column[j]]
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        self.rows.read(index, &row)
        for j in range(row.size):
            if row.value[j] > 0:
                self.left[row.column[j]] = 0
        return 0


cdef class ProbabilisticState(RowState):
    """``left`` is each element's weight times the chance that it is not covered yet.

    Before any add, the gains are the product of the matrix and ``left``.
    """

    cdef double[::1] left

    def __init__(self, Rows rows, double[::1] left):
        super().__init__(rows)
        self.left = left

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j
        self.rows.read(index, &row)
        if self.rows.dense and row.size:
            return dot(row.value, &self.left[0], row.size)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            lane[row.column[j] & (LANES - 1)] += row.value[j] * self.left[row.column[j]]
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j
        self.rows.read(index, &row)
        for j in range(row.size):
            self.left[row.column[j]] *= 1 - row.value[j]
        return 0


cdef class ConcaveState(RowState):
    """A weighted sum over the columns of a concave ``curve`` of each column's ``total``."""

    cdef const double[::1] weights
    cdef double[::1] total, height

    def __init__(self, Rows rows, const double[::1] weights):
        super().__init__(rows)
        self.weights = weights
        self.total, self.height = np.zeros((2, rows.width))

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        return log1p(total)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double[LANES] lane
        cdef Row row
        cdef Py_ssize_t j, v
        self.rows.read(index, &row)
        memset(lane, 0, sizeof(lane))
        for j in range(row.size):
            v = row.column[j]
            if row.value[j] > 0:
                lane[v & (LANES - 1)] += self.weights[v] * max(
                    self.curve(v, self.total[v] + row.value[j]) - self.height[v], 0.0
                )
        return fold(lane)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, v
        self.rows.read(index, &row)
        for j in range(row.size):
            v = row.column[j]
            self.total[v] += row.value[j]
            self.height[v] = self.curve(v, self.total[v])
        return 0


cdef class PowerState(ConcaveState):
    cdef double power

    def __init__(self, Rows rows, const double[::1] weights, double power):
        super().__init__(rows, weights)
        self.power = power
        if power == 0.5 and rows.contiguous:
            # The vector loop is so quick that a row taken from the heap costs several in order.
            self.sweep_after = 1 + rows.count // 5

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        return sqrt(total) if self.power == 0.5 else pow(total, self.power)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef Row row
        if self.power != 0.5 or not self.rows.dense or not self.rows.width:
            return ConcaveState.c_gain(self, index)
        self.rows.read(index, &row)
        return root_rise(row.value, &self.total[0], &self.height[0], &self.weights[0], row.size)


cdef class SaturatedState(ConcaveState):
    cdef const double[::1] caps

    def __init__(self, Rows rows, const double[::1] weights, const double[::1] caps):
        super().__init__(rows, weights)
        self.caps = caps

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        return min(total, self.caps[column])


cdef class EdgeColumns:
    """The edges by element and then by ascending weight.

    ``place`` maps the edges in row order to this order. ``covered[e]`` is the weight of the
    element's edges that a vote equal to edge ``e`` covers.
    """

    cdef const Py_ssize_t[::1] starts, place
    cdef const double[::1] weight
    cdef double[::1] covered

    def __cinit__(
        self, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] place, const double[::1] weight
    ):
        cdef Py_ssize_t v, e
        cdef double so_far, below
        self.starts, self.place, self.weight = starts, place, weight
        self.covered = np.empty(weight.shape[0])
        for v in range(starts.shape[0] - 1):
            so_far = below = 0
            for e in range(starts[v], starts[v + 1]):
                so_far += (weight[e] - below) * (starts[v + 1] - e)
                self.covered[e], below = so_far, weight[e]

    def covered_by_edge(self):
        """``covered`` in row order."""
        return np.take(self.covered, self.place)

    def __reduce__(self):
        return EdgeColumns, tuple(map(np.asarray, (self.starts, self.place, self.weight)))


cdef class EdgeSumState(ConcaveState):
    """The curve of an element is the sum over its edges of ``min(total, weight)``."""

    cdef EdgeColumns edges

    def __init__(self, Rows rows, const double[::1] weights, EdgeColumns edges not None):
        super().__init__(rows, weights)
        self.edges = edges

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil:
        cdef Py_ssize_t start = self.edges.starts[column], end = self.edges.starts[column + 1]
        cdef Py_ssize_t middle, low = start, high = end
        while low < high:
            middle = (low + high) // 2
            if self.edges.weight[middle] <= total:
                low = middle + 1
            else:
                high = middle
        if low == start:
            return total * (end - start)
        return self.edges.covered[low - 1] + (total - self.edges.weight[low - 1]) * (end - low)


cdef class ScaledEdgeState(RowState):
    """Equation 4.19. ``cover`` holds each edge's best vote, or infinity once its row is picked."""

    cdef EdgeColumns edges
    cdef const double[::1] weights, sigma
    cdef double[::1] cover

    def __init__(
        self,
        Rows rows,
        const double[::1] weights,
        EdgeColumns edges not None,
        const double[::1] sigma,
    ):
        super().__init__(rows)
        self.weights, self.edges, self.sigma = weights, edges, sigma
        self.cover = np.zeros(edges.weight.shape[0])

    cdef double vote(self, Py_ssize_t index, bint keep) except? -1 nogil:
        cdef Row row
        cdef Py_ssize_t j, v, e, own, size
        cdef double rise, offer, before, gain = 0
        self.rows.read(index, &row)
        for j in range(row.size):
            e = self.edges.starts[row.column[j]]
            size = (self.edges.starts[row.column[j] + 1] - e) * sizeof(double)
            fetch(&self.edges.weight[e], size)
            fetch(&self.cover[e], size)
        for j in range(row.size):
            v = row.column[j]
            own = self.edges.place[self.rows.indptr[index] + j]
            before, self.cover[own] = self.cover[own], INFINITY
            rise = row.value[j] - before
            for e in range(self.edges.starts[v], self.edges.starts[v + 1]):
                offer = self.sigma[index] * min(row.value[j], self.edges.weight[e])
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
