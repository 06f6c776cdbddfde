"""The edges of each element in order of weight, and the states of edge coverage that read them."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from submod.functions._coverage cimport ConcaveState
from submod.inputs._rows cimport Row, Rows, RowState, fetch

import numpy as np

# About this many edges are sorted at a time, within the cache.
PANEL_EDGES = 1 << 14


cdef inline Py_ssize_t take_place(Py_ssize_t[::1] filled, Py_ssize_t pile) noexcept nogil:
    filled[pile] += 1
    return filled[pile] - 1


def cover_edges(
    const int[::1] column,
    double[::1] weight,
    Py_ssize_t width,
    double[::1] ascending=None,
    double[::1] covered=None,
):
    """Replace each edge's weight by how much of its column's edges a vote equal to it covers.

    `ascending` and `covered` get the old and the new values, by column and then by weight.
    Returns where each column starts in them. The edges are first dealt into panels of neighbouring
    columns, because writing each straight to its column would miss the cache every time.
    """
    cdef Py_ssize_t count = column.shape[0], e, v, at, rank, panel
    cdef int shift = (int(width) * PANEL_EDGES // max(count, 1) // 2).bit_length()
    edges_before = np.zeros(width + 1, dtype=np.intp)
    cdef Py_ssize_t[::1] starts = edges_before
    for e in range(count):
        starts[column[e] + 1] += 1
    np.cumsum(edges_before, out=edges_before)
    cdef Py_ssize_t[::1] bounds = np.append(edges_before[:width:1LL << shift], count)

    dealt_weights = np.empty(count)
    cdef Py_ssize_t[::1] filled = np.array(bounds)
    cdef int[::1] dealt_column = np.empty(count, dtype=np.intc)
    cdef double[::1] dealt = dealt_weights
    for e in range(count):
        if e % 65536 == 0:
            PyErr_CheckSignals()
        at = take_place(filled, <Py_ssize_t>column[e] >> shift)
        dealt_column[at], dealt[at] = column[e], weight[e]

    cdef double[::1] below = np.zeros(width), so_far = np.zeros(width)
    cdef const Py_ssize_t[::1] order
    filled = edges_before.copy()
    for panel in range(bounds.shape[0] - 1):
        PyErr_CheckSignals()
        order = dealt_weights[bounds[panel]:bounds[panel + 1]].argsort()
        for rank in range(order.shape[0]):
            e = bounds[panel] + order[rank]
            v = dealt_column[e]
            at = take_place(filled, v)
            so_far[v] += (dealt[e] - below[v]) * (starts[v + 1] - at)
            below[v], dealt[e] = dealt[e], so_far[v]
            if ascending is not None:
                ascending[at] = below[v]
            if covered is not None:
                covered[at] = so_far[v]

    filled = np.array(bounds)
    for e in range(count):
        weight[e] = dealt[take_place(filled, <Py_ssize_t>column[e] >> shift)]
    return edges_before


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
