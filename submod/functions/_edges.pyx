"""The edges of each element in order of weight, and the states of edge coverage that read them."""

from libc.math cimport INFINITY

from submod.functions._coverage cimport ConcaveState
from submod.inputs._rows cimport Row, Rows, RowState, fetch

import numpy as np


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
        cdef Py_ssize_t j, v, e, own, size
        cdef double rise, offer, before, gain = 0
        self.rows.read(index, &row)
        for j in range(row.size):
            e = self.starts[row.column[j]]
            size = (self.starts[row.column[j] + 1] - e) * sizeof(double)
            fetch(&self.ascending[e], size)
            fetch(&self.cover[e], size)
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
