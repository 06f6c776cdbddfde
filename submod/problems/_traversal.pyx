"""Many small searches of one graph, each costing only as much as what it reaches."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

import numpy as np

from submod.inputs._grouping import group


cdef class Traversal:
    """A directed graph of `size` nodes, with a length on each edge.

    A search returns `indptr` and `indices` of a matrix with a row for each of its `starts`.
    It stops after the first row that takes the number of entries past `limit`.
    """

    cdef Py_ssize_t size
    cdef const int32_t[::1] first, heads
    cdef const double[::1] values

    def __cinit__(self, Py_ssize_t size, tails, heads, values):
        self.size = size
        self.first, order = group(self.checked(tails), size)
        self.heads = self.checked(heads)[order]
        self.values = np.asarray(values, dtype=np.float64)[order]

    cdef checked(self, nodes):
        nodes = np.ascontiguousarray(nodes, dtype=np.int32)
        if nodes.size and not 0 <= nodes.min() <= nodes.max() < self.size:
            raise IndexError("no such node")
        return nodes

    cdef int32_t[::1] with_room(self, int32_t[::1] found, Py_ssize_t count):
        """`found`, or a longer copy, with room for all nodes after the first `count` entries."""
        PyErr_CheckSignals()
        if count + self.size <= found.shape[0]:
            return found
        cdef int32_t[::1] longer = np.empty(2 * (count + self.size), dtype=np.int32)
        longer[:count] = found[:count]
        return longer

    def balls(self, starts, double radius, Py_ssize_t limit):
        """The nodes within `radius` of each start, in ascending order, by Dijkstra's algorithm."""
        cdef const int32_t[::1] roots = self.checked(starts)
        cdef Py_ssize_t[::1] indptr = np.zeros(roots.shape[0] + 1, dtype=np.intp)
        cdef int32_t[::1] found = np.empty(1, dtype=np.int32)
        cdef Frontier frontier = Frontier(self.size)
        cdef Py_ssize_t row = 0, count = 0, at, edge
        cdef int32_t node
        cdef double distance
        while row < roots.shape[0] and count <= limit:
            found = self.with_room(found, count)
            frontier.lower(roots[row], 0)
            while frontier.count:
                node = found[count] = frontier.pop()
                count += 1
                for edge in range(self.first[node], self.first[node + 1]):
                    distance = frontier.distances[node] + self.values[edge]
                    if frontier.distances[node] <= distance <= radius:
                        frontier.lower(self.heads[edge], distance)
            for at in range(indptr[row], count):
                frontier.distances[found[at]] = INFINITY
            row += 1
            indptr[row] = count
        indices = np.asarray(found)[:count]
        for at in range(row):
            indices[indptr[at]:indptr[at + 1]].sort()
        return np.asarray(indptr)[:row + 1], indices


cdef class Frontier:
    """A binary heap of nodes by distance, in which a node's distance can be lowered."""

    cdef double[::1] distances
    cdef int32_t[::1] heap, places
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t size):
        self.distances = np.full(size, np.inf)
        self.heap, self.places = np.zeros((2, size), dtype=np.int32)

    cdef inline void put(self, Py_ssize_t place, int32_t node) noexcept:
        self.heap[place] = node
        self.places[node] = place

    cdef inline double distance_at(self, Py_ssize_t place) noexcept:
        return self.distances[self.heap[place]]

    cdef inline void lower(self, int32_t node, double distance) noexcept:
        cdef Py_ssize_t place = self.places[node]
        if distance >= self.distances[node]:
            return
        if self.distances[node] == INFINITY:
            place = self.count
            self.count += 1
        self.distances[node] = distance
        while place and self.distance_at((place - 1) // 2) > distance:
            self.put(place, self.heap[(place - 1) // 2])
            place = (place - 1) // 2
        self.put(place, node)

    cdef inline int32_t pop(self) noexcept:
        cdef int32_t nearest = self.heap[0], last = self.heap[self.count - 1]
        cdef Py_ssize_t place = 0, child = 1
        self.count -= 1
        while child < self.count:
            if child + 1 < self.count and self.distance_at(child + 1) < self.distance_at(child):
                child += 1
            if self.distance_at(child) >= self.distances[last]:
                break
            self.put(place, self.heap[child])
            place, child = child, 2 * child + 1
        self.put(place, last)
        return nearest
