"""Random cascades in a graph, each costing only as much as what it reaches."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, uint32_t, uint64_t

import numpy as np

from submod.inputs.grouping import group

# Above this probability, trying each edge is quicker than a logarithm for each jump.
cdef double JUMP_BELOW = 0.2
cdef uint64_t STEP = 0x9E3779B97F4A7C15ULL


cdef inline double scramble(uint64_t bits) noexcept nogil:
    """A number in [0, 1), as SplitMix64 makes it of its state."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return ((bits ^ (bits >> 31)) >> 11) / 9007199254740992.0


cdef inline double uniform(uint64_t* state) noexcept nogil:
    state[0] += STEP
    return scramble(state[0])


cdef packed struct Node:
    int32_t first, end  # its edges
    float top, stride  # their highest probability, and 1 / log(1 - top)


cdef packed struct Edge:
    int32_t head
    float probability


cdef longer(const int32_t[::1] values, Py_ssize_t count, Py_ssize_t size):
    copy = np.empty(size, dtype=np.int32)
    copy[:count] = values[:count]
    return copy


@cython.final
cdef class Cascades:
    """A directed graph of `size` nodes, in which each edge is open with its probability.

    Without `lows` the edges are independent. With them, each node draws one number in [0, 1), and
    of the edges into it only the one whose interval [low, low + probability) holds that is open.
    This is the linear threshold model (Kempe, Kleinberg and Tardos, 2003). A node's lows ascend.
    Cascades that run `backwards` follow the edges from head to tail.
    """

    cdef Node[::1] nodes
    cdef Edge[::1] edges
    cdef const double[::1] lows
    cdef bint has_thresholds, backwards
    cdef uint32_t[::1] reached_in
    cdef int32_t[::1] found, steps
    cdef Py_ssize_t count
    cdef uint32_t run
    cdef uint64_t state

    def __cinit__(self, Py_ssize_t size, tails, heads, probabilities, lows, bint backwards, seed):
        self.reached_in, self.state = np.zeros(size, np.uint32), seed
        self.has_thresholds, self.backwards = lows is not None, backwards
        tails, heads = (heads, tails) if backwards else (tails, heads)
        first, order = group(self.checked(tails), size)
        self.lows = np.asarray(lows, dtype=float)[order] if self.has_thresholds else None
        edges = np.empty(len(order), [("head", "i4"), ("probability", "f4")])
        edges["head"] = self.checked(heads)[order]
        edges["probability"] = np.asarray(probabilities)[order]
        nodes = np.zeros(size, [("first", "i4"), ("end", "i4"), ("top", "f4"), ("stride", "f4")])
        nodes["first"], nodes["end"] = first[:size], first[1:]
        busy = nodes["first"] < nodes["end"]
        nodes["top"][busy] = np.maximum.reduceat(edges["probability"], nodes["first"][busy])
        with np.errstate(divide="ignore", over="ignore"):
            nodes["stride"] = 1 / np.log1p(-nodes["top"].astype(float))
        self.nodes, self.edges = nodes, edges

    cdef checked(self, nodes):
        nodes = np.ascontiguousarray(nodes, dtype=np.int32)
        if nodes.size and not 0 <= nodes.min() <= nodes.max() < len(self.reached_in):
            raise IndexError("no such node")
        return nodes

    cdef int begin(self) except -1:
        """Start a cascade, with room for all nodes after those found so far."""
        cdef Py_ssize_t room = self.count + self.nodes.shape[0]
        PyErr_CheckSignals()
        if room > self.found.shape[0]:
            self.found = longer(self.found, self.count, 2 * room)
            self.steps = longer(self.steps, self.count, 2 * room)
        self.state += STEP * self.nodes.shape[0]  # past the nodes' numbers of the last cascade
        self.run += 1
        return 0

    cdef inline void visit(self, int32_t node) noexcept:
        if self.reached_in[node] != self.run:
            self.reached_in[node] = self.run
            self.found[self.count] = node
            self.count += 1

    cdef inline void pass_on(self, Node node) noexcept:
        """Visit the heads of a node's open edges."""
        cdef Py_ssize_t at
        cdef double place = node.first
        cdef Edge edge
        if node.top >= JUMP_BELOW:
            for at in range(node.first, node.end):
                if uniform(&self.state) < self.edges[at].probability:
                    self.visit(self.edges[at].head)
            return
        # Jump to the next edge that the node's highest probability would open, then thin out.
        while place < node.end:
            place += log(1 - uniform(&self.state)) * node.stride
            if not place < node.end:
                return
            at = <Py_ssize_t>place
            edge, place = self.edges[at], at + 1
            if edge.probability == node.top or uniform(&self.state) * node.top < edge.probability:
                self.visit(edge.head)

    cdef inline void tip_over(self, Node node) noexcept:
        """Visit the heads whose own numbers fall on an edge from this node."""
        cdef Py_ssize_t at
        cdef double number
        for at in range(node.first, node.end):
            number = scramble(self.state + STEP * <uint64_t>self.edges[at].head) - self.lows[at]
            if (0 <= number) & (number < self.edges[at].probability):
                self.visit(self.edges[at].head)

    cdef inline void trace_back(self, Node node) noexcept:
        """Visit the one node, if any, that this node listens to."""
        cdef double number = uniform(&self.state)
        cdef Py_ssize_t low = node.first, high = node.end, middle
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.lows[middle] <= number else (low, middle)
        if low < high and number - self.lows[low] < self.edges[low].probability:
            self.visit(self.edges[low].head)

    cdef inline void spread(self, int32_t start, double horizon) noexcept:
        """Add to the cascade what it reaches from one more node, in up to `horizon` steps."""
        cdef Py_ssize_t at = self.count, end, place, step = 0
        self.visit(start)
        while at < self.count:
            end = self.count
            for place in range(at, end):
                self.steps[place] = step
                if step + 1 > horizon:
                    continue
                if not self.has_thresholds:
                    self.pass_on(self.nodes[self.found[place]])
                elif self.backwards:
                    self.trace_back(self.nodes[self.found[place]])
                else:
                    self.tip_over(self.nodes[self.found[place]])
            at, step = end, step + 1

    def reach(self, starts, double horizon=INFINITY, Py_ssize_t together=1):
        """How many nodes each start adds to its cascade, those nodes, and the step of each.

        A cascade has `together` of the starts.
        """
        cdef const int32_t[::1] roots = self.checked(starts)
        cdef int32_t[::1] sizes = np.zeros(roots.shape[0], dtype=np.int32)
        cdef Py_ssize_t row, before
        self.found = self.steps = np.empty(0, dtype=np.int32)
        self.count = 0
        for row in range(roots.shape[0]):
            if row % together == 0:
                self.begin()
            before = self.count
            self.spread(roots[row], horizon)
            sizes[row] = self.count - before
        found = np.asarray(self.found)[:self.count], np.asarray(self.steps)[:self.count]
        self.found = self.steps = None
        return np.asarray(sizes), *found
