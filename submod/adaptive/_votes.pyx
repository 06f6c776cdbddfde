"""Gains of the objectives of chapter 5, kept up to date edge by edge.

Each edge has a weight, which the "no"s in its cluster discount to rho, and the accepted edges of
its element cover some of that. An answer only marks the clusters that it changes. They are swept
when a gain or the value is next read, so replaying many answers costs one sweep. Sweeps add in edge
order, which makes every gain a function of the answers alone and not of when it was asked for.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


cpdef enum Rule:
    # How an accepted edge of weight `a` covers a neighbour of weight w, discounted to rho.
    NO_COVER  # 5.6, 5.7
    FULL_WEIGHTS  # 5.8, 5.10, 5.12R: sigma min(a, w)
    DISCOUNTED_TARGET  # 5.12: sigma min(a, rho)
    DISCOUNTED_BOTH  # 5.13: min(discounted a, rho)


cdef class VoteKernel:
    """The `rho` and the `cover` of every edge of `ClusteredVotes` under the answers so far."""

    cdef:
        const int32_t[::1] element_start, element, cluster, item
        const int32_t[::1] item_start, item_edges, cluster_start, cluster_edges
        const int32_t[::1] item_cluster_start, item_clusters
        const double[::1] weight, multiplicity
        double zeta
        Rule rule
        bint counts_discount, own, swept

        double[::1] rho, cover  # by edge
        double[::1] kept, loss, covered  # by cluster: zeta^n, the gain of one more "no", the value
        uint8_t[::1] is_pending, is_marked
        # The accepted edges of each element and of each cluster, as lists that end at -1.
        int32_t[::1] element_accepted, next_in_element, cluster_accepted, next_in_cluster
        # An item's `yes` gain holds until one of its elements changes.
        double[::1] sigma, yes
        int64_t[::1] yes_time, element_time
        int64_t time

    def __init__(self, graph, Rule rule, sigma, double zeta, bint counts_discount, bint own):
        self.element_start, self.element = graph.element_start, graph.element
        self.cluster, self.item = graph.cluster, graph.item
        self.item_start, self.item_edges = graph.item_start, graph.item_edges
        self.cluster_start, self.cluster_edges = graph.cluster_start, graph.cluster_edges
        self.item_cluster_start, self.item_clusters = graph.item_cluster_start, graph.item_clusters
        self.weight, self.multiplicity, self.sigma = graph.weight, graph.multiplicity, sigma.copy()
        self.rule, self.zeta, self.counts_discount, self.own = rule, zeta, counts_discount, own

        edges, elements = len(graph.weight), len(graph.multiplicity)
        clusters = len(graph.cluster_start) - 1
        self.rho, self.cover = np.zeros((2, edges))
        self.kept, self.loss, self.covered = np.ones((3, clusters))
        self.is_pending, self.is_marked = np.ones(clusters, np.uint8), np.zeros(clusters, np.uint8)
        self.element_accepted = np.full(elements, -1, np.int32)
        self.cluster_accepted = np.full(clusters, -1, np.int32)
        self.next_in_element, self.next_in_cluster = np.empty((2, edges), np.int32)
        self.yes, self.yes_time = np.zeros(len(sigma)), np.full(len(sigma), -1, np.int64)
        self.element_time = np.zeros(elements, np.int64)

    def accept(self, Py_ssize_t item):
        cdef Py_ssize_t k, edge, v, c
        self.check(item)
        if self.rule == NO_COVER:
            return
        self.swept = False
        for k in range(self.item_start[item], self.item_start[item + 1]):
            edge = self.item_edges[k]
            v, c = self.element[edge], self.cluster[edge]
            self.next_in_element[edge], self.element_accepted[v] = self.element_accepted[v], edge
            self.next_in_cluster[edge], self.cluster_accepted[c] = self.cluster_accepted[c], edge
            self.touch_element(v)

    def reject(self, Py_ssize_t item):
        cdef Py_ssize_t k, c, edge
        self.check(item)
        self.swept = False
        for k in range(self.item_cluster_start[item], self.item_cluster_start[item + 1]):
            c = self.item_clusters[k]
            self.kept[c] *= self.zeta
            self.is_pending[c] = True
            edge = self.cluster_accepted[c] if self.rule == DISCOUNTED_BOTH else -1
            while edge >= 0:
                self.touch_element(self.element[edge])
                edge = self.next_in_cluster[edge]
        if self.own:  # Its edges cover themselves, and nothing else.
            self.sigma[item] = 0
            self.accept(item)

    def gain_table(self, indices):
        """The gains of a "yes" and of a "no", one row an item."""
        cdef const Py_ssize_t[::1] items = np.ascontiguousarray(indices, np.intp)
        result = np.empty((items.shape[0], 2))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t k
        self.sweep()
        for k in range(items.shape[0]):
            PyErr_CheckSignals()
            self.check(items[k])
            out[k, 0] = 0 if self.rule == NO_COVER else self.yes_gain(items[k])
            out[k, 1] = self.no_gain(items[k])
        return result

    def gained(self):
        self.sweep()
        return float(np.sum(self.covered))

    cdef int check(self, Py_ssize_t item) except -1:
        if not 0 <= item < self.yes.shape[0]:
            raise IndexError(f"there is no item at position {item}")
        return 0

    cdef void touch_element(self, Py_ssize_t v) noexcept:
        cdef Py_ssize_t edge
        for edge in range(self.element_start[v], self.element_start[v + 1]):
            self.is_pending[self.cluster[edge]] = True

    cdef inline double discounted(self, Py_ssize_t edge, bint once_more) noexcept:
        """rho, now or after one more "no" in the edge's cluster."""
        return self.kept[self.cluster[edge]] * (self.zeta if once_more else 1.0) * self.weight[edge]

    cdef inline double cover_of(self, Py_ssize_t edge, double rho, bint weakened=False) noexcept:
        """How much of `rho` is covered. If `weakened`, marked clusters have had one more "no"."""
        cdef double reach, cover = 0
        cdef double target = self.weight[edge] if self.rule == FULL_WEIGHTS else rho
        cdef Py_ssize_t other = self.element_accepted[self.element[edge]]
        while other >= 0 and other != edge:
            reach = self.weight[other]
            if self.rule == DISCOUNTED_BOTH:
                reach = self.discounted(other, weakened and self.is_marked[self.cluster[other]])
            cover = max(cover, self.sigma[self.item[other]] * min(reach, target))
            other = self.next_in_element[other]
        return rho if other == edge else min(cover, rho)

    cdef void sweep(self) noexcept:
        cdef Py_ssize_t c, at
        if self.swept:
            return
        self.swept, self.time = True, self.time + 1
        for c in range(self.kept.shape[0]):
            if self.is_pending[c]:
                self.is_pending[c], self.loss[c], self.covered[c] = False, 0, 0
                for at in range(self.cluster_start[c], self.cluster_start[c + 1]):
                    self.settle(self.cluster_edges[at], c)

    cdef inline void settle(self, Py_ssize_t edge, Py_ssize_t c) noexcept:
        """Update an edge, and add it to its cluster's sums."""
        cdef Py_ssize_t v = self.element[edge]
        cdef double rho = self.discounted(edge, False), lower = self.discounted(edge, True)
        cdef double loss, cover = self.cover_of(edge, rho), next_cover = self.cover_of(edge, lower)
        if rho != self.rho[edge] or cover != self.cover[edge]:
            self.rho[edge], self.cover[edge], self.element_time[v] = rho, cover, self.time
        if self.counts_discount:
            loss = (rho - cover) - (lower - next_cover)
            cover += self.weight[edge] - rho
        else:
            loss = next_cover - cover
        self.loss[c] += self.multiplicity[v] * loss
        self.covered[c] += self.multiplicity[v] * cover

    cdef double yes_gain(self, Py_ssize_t item) noexcept:
        cdef Py_ssize_t k, edge, first = self.item_start[item], last = self.item_start[item + 1]
        cdef double gain = 0
        for k in range(first, last):
            if self.element_time[self.element[self.item_edges[k]]] > self.yes_time[item]:
                break
        else:
            return self.yes[item]
        for k in range(first, last):
            edge = self.item_edges[k]
            gain += self.multiplicity[self.element[edge]] * self.edge_gain(edge, self.sigma[item])
        self.yes[item], self.yes_time[item] = gain, self.time
        return gain

    cdef inline double edge_gain(self, Py_ssize_t edge, double sigma) noexcept:
        """What an accepted edge would newly cover of itself and of its neighbours."""
        cdef Py_ssize_t i, v = self.element[edge]
        cdef const double* rho = &self.rho[0]
        cdef const double* cover = &self.cover[0]
        cdef const double* target = &self.weight[0] if self.rule == FULL_WEIGHTS else rho
        cdef double reach = rho[edge] if self.rule == DISCOUNTED_BOTH else self.weight[edge]
        cdef double gain = rho[edge] - cover[edge]
        for i in range(self.element_start[v], self.element_start[v + 1]):
            if i != edge:
                gain += max(min(sigma * min(reach, target[i]), rho[i]), cover[i]) - cover[i]
        return gain

    cdef double no_gain(self, Py_ssize_t item) except? -1:
        cdef Py_ssize_t k, edge
        cdef double gain = 0
        for k in range(self.item_cluster_start[item], self.item_cluster_start[item + 1]):
            gain += self.loss[self.item_clusters[k]]
        if self.own:
            for k in range(self.item_start[item], self.item_start[item + 1]):
                edge = self.item_edges[k]
                gain += self.multiplicity[self.element[edge]] * max(
                    self.discounted(edge, True) - self.cover[edge], 0
                )
        return gain - self.uncovered_by_no(item) if self.rule == DISCOUNTED_BOTH else gain

    cdef double uncovered_by_no(self, Py_ssize_t item) except? -1:
        """What 5.13 loses because a "no" also weakens accepted edges."""
        cdef Py_ssize_t first = self.item_cluster_start[item]
        cdef Py_ssize_t last = self.item_cluster_start[item + 1]
        cdef Py_ssize_t k, i, v, edge
        cdef double rho, lost = 0
        cdef set elements = set()
        for k in range(first, last):
            self.is_marked[self.item_clusters[k]] = True
            edge = self.cluster_accepted[self.item_clusters[k]]
            while edge >= 0:
                elements.add(self.element[edge])
                edge = self.next_in_cluster[edge]
        for v in sorted(elements):
            for i in range(self.element_start[v], self.element_start[v + 1]):
                rho = self.discounted(i, self.is_marked[self.cluster[i]])
                lost += self.multiplicity[v] * (self.cover_of(i, rho) - self.cover_of(i, rho, True))
        for k in range(first, last):
            self.is_marked[self.item_clusters[k]] = False
        return lost
