"""Many small searches of one graph, each costing only as much as what it reaches."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from submod.state cimport CompiledState

import numpy as np

from submod.inputs.grouping import group


cdef class Traversal:
    """A directed graph of `size` nodes, with a length on each edge.

    A search goes on only where it is shorter than a node's `limits`, and leaves the `count` nodes
    that it has `found`. It sums 1 / the distance less 1 / the limit, and its start counts `own`.
    """

    cdef Py_ssize_t size, count
    cdef const int32_t[::1] first, heads
    cdef const double[::1] lengths
    cdef double[::1] limits
    cdef int32_t[::1] found
    cdef Frontier frontier
    cdef double own
    cdef bint hops

    def __cinit__(self, Py_ssize_t size, tails, heads, lengths):
        self.size, self.frontier, self.found = size, Frontier(size), np.empty(size, dtype=np.int32)
        self.first, order = group(self.checked(tails), size)
        self.heads, self.lengths = self.checked(heads)[order], np.asarray(lengths, float)[order]
        self.limits, self.hops = np.full(size, np.inf), np.all(np.equal(lengths, 1))

    cdef checked(self, nodes):
        nodes = np.ascontiguousarray(nodes, dtype=np.int32)
        if nodes.size and not 0 <= nodes.min() <= nodes.max() < self.size:
            raise IndexError("no such node")
        return nodes

    def balls(self, starts, double radius, Py_ssize_t most):
        """`indptr` and `indices` of the nodes within `radius` of each start, until over `most`."""
        cdef Py_ssize_t total = 0
        self.limits[:] = np.nextafter(radius, np.inf)
        found, rows, indptr = np.asarray(self.found), [np.empty(0, dtype=np.int32)], [0]
        for start in self.checked(starts).tolist():
            PyErr_CheckSignals()
            self.search(start, 0, False)
            rows.append(np.sort(found[:self.count]))
            total += self.count
            indptr.append(total)
            if total > most:
                break
        return np.array(indptr), np.concatenate(rows)

    cdef inline double worth(self, double distance) noexcept nogil:
        return 1 / distance if distance else self.own

    cdef double search(self, int32_t node, double floor, bint keep) noexcept nogil:
        """The sum, or a bound as soon as one lies under `floor`. `keep` lowers the limits."""
        cdef double* distances = &self.frontier.distances[0]
        cdef Py_ssize_t at = 0, count = 0, edge, fan_out = 0, unseen
        cdef int32_t head
        cdef double gain = 0, level = 0, distance, further, rest = 0
        if self.hops:  # Then `found` is the queue.
            distances[node], self.found[0], count = 0, node, 1
        else:
            self.frontier.lower(node, 0)
        while at < count or self.frontier.count:
            if not self.hops:
                self.found[count] = self.frontier.pop()
                count += 1
            node = self.found[at]
            distance = distances[node]
            if floor and distance > level:
                level, unseen = distance, self.size - count
                rest = (count - at + unseen) / distance
                if self.hops:  # The next level has no more nodes than this one has edges.
                    rest -= unseen / distance - unseen / (distance + 2)
                    rest += min(fan_out, unseen) * (1 / (distance + 1) - 1 / (distance + 2))
                if gain + rest < floor:
                    gain += rest
                    break
                fan_out = 0
            gain += self.worth(distance) - self.worth(self.limits[node])
            at += 1
            for edge in range(self.first[node], self.first[node + 1]):
                head = self.heads[edge]
                further = distance + (1 if self.hops else self.lengths[edge])
                if not further < min(self.limits[head], distances[head]):
                    continue
                if self.hops:
                    distances[head], self.found[count] = further, head
                    count += 1
                    fan_out += self.first[head + 1] - self.first[head]
                else:
                    self.frontier.lower(head, further)
        for at in range(self.frontier.count):
            distances[self.frontier.heap[at]] = INFINITY
        self.frontier.count = 0
        for at in range(count):
            if keep:
                self.limits[self.found[at]] = distances[self.found[at]]
            distances[self.found[at]] = INFINITY
        self.count = count
        return gain


cdef class ClosenessState(CompiledState):
    """The sum over all nodes of 1 / their distance from the picks. A pick itself counts `own`.

    A search from a candidate goes on only where it beats the picks, so nothing but the graph is
    stored (Angriman, Becker, D'Angelo, Gilbert, van der Grinten and Meyerhenke, 2021).
    """

    cdef Traversal graph
    cdef const int32_t[::1] candidates
    cdef double record
    cdef bint started

    def __init__(self, Traversal graph not None, candidates, double own):
        super().__init__(len(candidates))
        self.graph, self.candidates, graph.own = graph, graph.checked(candidates), own

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.graph.search(self.candidates[index], 0, False)

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        if self.started:
            return INFINITY
        cdef double bound = self.graph.search(self.candidates[index], self.record, False)
        self.record = max(self.record, bound)
        return bound * (1 + 1e-12)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.started = True
        self.graph.search(self.candidates[index], 0, True)
        return 0


cdef class Frontier:
    """A binary heap of nodes by distance, in which a node's distance can be lowered."""

    cdef double[::1] distances
    cdef int32_t[::1] heap, places
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t size):
        self.distances = np.full(size, np.inf)
        self.heap, self.places = np.zeros((2, size), dtype=np.int32)

    cdef inline void put(self, Py_ssize_t place, int32_t node) noexcept nogil:
        self.heap[place] = node
        self.places[node] = place

    cdef inline double distance_at(self, Py_ssize_t place) noexcept nogil:
        return self.distances[self.heap[place]]

    cdef inline void lower(self, int32_t node, double distance) noexcept nogil:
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

    cdef inline int32_t pop(self) noexcept nogil:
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
