"""Gains of the objectives of chapter 5, kept up to date edge by edge.

An answer only marks the clusters that it changes. They are swept when a gain or the value is
next read, so replaying many answers costs one sweep. Sweeps add in edge order, which makes every
gain a function of the answers alone and not of when it was asked for.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


cpdef enum Rule:
    # How an accepted edge of weight `a` covers a neighbour of weight w, discounted to rho.
    NO_COVER  # 5.6, 5.7
    FULL_WEIGHTS  # 5.8, 5.10, 5.12R: sigma min(a, w)
    DISCOUNTED_TARGET  # 5.12: sigma min(a, rho)
    DISCOUNTED_BOTH  # 5.13: min(discounted a, rho)


cdef inline double capped_sum(const double* x, Py_ssize_t n, double cap) noexcept nogil:
    # Independent sums let the compiler use vector instructions without reordering additions.
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t i = 0
    while i + 4 <= n:
        a += min(x[i], cap)
        b += min(x[i + 1], cap)
        c += min(x[i + 2], cap)
        d += min(x[i + 3], cap)
        i += 4
    while i < n:
        a += min(x[i], cap)
        i += 1
    return (a + b) + (c + d)


@cython.final
cdef class VoteKernel:
    """The residual of every edge of `ClusteredVotes` under the answers so far."""

    cdef:
        const int32_t[::1] element_start, element, cluster, item
        const int32_t[::1] item_start, item_edges, cluster_start, cluster_edges
        const int32_t[::1] item_cluster_start, item_clusters
        const double[::1] weight, multiplicity, sigma
        double zeta
        Rule rule
        bint scaled, counts_discount, own

        double[::1] residual, cover, target  # by edge; `target` is what a neighbour may cover
        double[::1] top  # by element: its heaviest accepted edge
        double[::1] kept, loss, covered  # by cluster: zeta^n, the gain of one more "no", the value
        int32_t[::1] element_accepted, next_in_element, cluster_accepted, next_in_cluster

        uint8_t[::1] is_pending, is_marked
        int32_t[::1] pending
        Py_ssize_t n_pending, pending_edges

        double[::1] yes
        int64_t[::1] yes_time, element_time, element_visit
        int64_t time, visit

    def __init__(self, graph, Rule rule, sigma, double zeta, bint counts_discount, bint own):
        self.element_start, self.element = graph.element_start, graph.element
        self.cluster, self.item = graph.cluster, graph.item
        self.item_start, self.item_edges = graph.item_start, graph.item_edges
        self.cluster_start, self.cluster_edges = graph.cluster_start, graph.cluster_edges
        self.item_cluster_start, self.item_clusters = graph.item_cluster_start, graph.item_clusters
        self.weight, self.multiplicity, self.sigma = graph.weight, graph.multiplicity, sigma
        self.rule, self.zeta, self.counts_discount, self.own = rule, zeta, counts_discount, own
        self.scaled = rule == DISCOUNTED_TARGET or (sigma != 1).any()

        edges, elements = len(graph.weight), len(graph.multiplicity)
        clusters = len(graph.cluster_start) - 1
        self.residual, self.cover = np.zeros(edges), np.zeros(edges)
        self.target = np.zeros(edges if rule == DISCOUNTED_TARGET else 0)
        self.top = np.zeros(elements)
        self.kept, self.loss = np.ones(clusters), np.zeros(clusters)
        self.covered = np.zeros(clusters)
        self.element_accepted = np.full(elements, -1, np.int32)
        self.cluster_accepted = np.full(clusters, -1, np.int32)
        self.next_in_element = np.empty(edges, np.int32)
        self.next_in_cluster = np.empty(edges, np.int32)

        self.is_pending, self.is_marked = np.ones(clusters, np.uint8), np.zeros(clusters, np.uint8)
        self.pending = np.arange(clusters, dtype=np.int32)
        self.n_pending, self.pending_edges = clusters, edges

        self.yes, self.yes_time = np.zeros(len(sigma)), np.full(len(sigma), -1, np.int64)
        self.element_time = np.zeros(elements, np.int64)
        self.element_visit = np.zeros(elements, np.int64)

    def accept(self, Py_ssize_t item):
        cdef Py_ssize_t k, i, edge, v
        cdef double reach
        self.check(item)
        if self.rule == NO_COVER:
            return
        self.time += 1
        for k in range(self.item_start[item], self.item_start[item + 1]):
            edge = self.item_edges[k]
            v = self.element[edge]
            if self.rule == FULL_WEIGHTS:
                self.top[v] = max(self.top[v], self.weight[edge])
                self.element_time[v] = self.time
                for i in range(self.element_start[v], self.element_start[v + 1]):
                    reach = min(self.weight[edge], self.weight[i])
                    self.raise_cover(i, reach if i == edge else self.sigma[item] * reach)
            else:
                self.next_in_element[edge] = self.element_accepted[v]
                self.element_accepted[v] = edge
                self.next_in_cluster[edge] = self.cluster_accepted[self.cluster[edge]]
                self.cluster_accepted[self.cluster[edge]] = edge
                self.touch_element(v)

    def reject(self, Py_ssize_t item):
        cdef Py_ssize_t k, c, edge
        self.check(item)
        self.time += 1
        for k in range(self.item_cluster_start[item], self.item_cluster_start[item + 1]):
            c = self.item_clusters[k]
            self.kept[c] *= self.zeta
            self.touch_cluster(c)
            if self.rule == DISCOUNTED_BOTH:
                edge = self.cluster_accepted[c]
                while edge >= 0:
                    self.touch_element(self.element[edge])
                    edge = self.next_in_cluster[edge]
        if self.own:
            for k in range(self.item_start[item], self.item_start[item + 1]):
                self.raise_cover(self.item_edges[k], self.weight[self.item_edges[k]])

    def gains(self, const Py_ssize_t[::1] items):
        """The gains of a "yes" and of a "no", one row an item."""
        result = np.empty((items.shape[0], 2))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t k, item
        for k in range(items.shape[0]):
            PyErr_CheckSignals()
            item = items[k]
            self.check(item)
            self.sweep()
            out[k, 0] = self.yes_gain(item)
            out[k, 1] = self.no_gain(item)
        return result

    def value(self):
        self.sweep()
        return float(np.sum(self.covered))

    cdef int check(self, Py_ssize_t item) except -1:
        if not 0 <= item < self.yes.shape[0]:
            raise IndexError(f"there is no item at position {item}")
        return 0

    cdef inline void touch_cluster(self, Py_ssize_t c) noexcept:
        if not self.is_pending[c]:
            self.is_pending[c] = True
            self.pending[self.n_pending] = c
            self.n_pending += 1
            self.pending_edges += self.cluster_start[c + 1] - self.cluster_start[c]

    cdef inline void raise_cover(self, Py_ssize_t edge, double cover) noexcept:
        if cover > self.cover[edge]:
            self.cover[edge] = cover
            self.touch_cluster(self.cluster[edge])

    cdef void touch_element(self, Py_ssize_t v) noexcept:
        cdef Py_ssize_t edge
        self.top[v] = self.discounted_top(v)
        self.element_time[v] = self.time
        for edge in range(self.element_start[v], self.element_start[v + 1]):
            self.touch_cluster(self.cluster[edge])

    cdef inline double discounted(self, Py_ssize_t edge) noexcept:
        """rho, after one more "no" in the marked clusters."""
        cdef Py_ssize_t c = self.cluster[edge]
        return self.kept[c] * (self.zeta if self.is_marked[c] else 1.0) * self.weight[edge]

    cdef double discounted_top(self, Py_ssize_t v) noexcept:
        cdef double top = 0
        cdef Py_ssize_t edge = self.element_accepted[v]
        while edge >= 0:
            top = max(top, self.discounted(edge))
            edge = self.next_in_element[edge]
        return top

    cdef inline double scaled_cover(self, Py_ssize_t edge, double target) noexcept:
        """How much of `target` the accepted edges cover under 5.12."""
        cdef double cover = 0
        cdef Py_ssize_t other = self.element_accepted[self.element[edge]]
        while other >= 0:
            if other == edge:
                return target
            cover = max(cover, self.sigma[self.item[other]] * min(self.weight[other], target))
            other = self.next_in_element[other]
        return cover

    cdef void sweep(self) noexcept:
        cdef Py_ssize_t k, i, c
        if not self.n_pending:
            return
        for k in range(self.n_pending):
            self.loss[self.pending[k]] = self.covered[self.pending[k]] = 0
        if self.pending_edges > self.weight.shape[0] // 8:
            # Reading every edge in order beats jumping between this many.
            for i in range(self.weight.shape[0]):
                if self.is_pending[self.cluster[i]]:
                    self.settle(i, self.cluster[i])
        else:
            for k in range(self.n_pending):
                c = self.pending[k]
                for i in range(self.cluster_start[c], self.cluster_start[c + 1]):
                    self.settle(self.cluster_edges[i], c)
        for k in range(self.n_pending):
            self.is_pending[self.pending[k]] = False
        self.n_pending = self.pending_edges = 0

    cdef inline void settle(self, Py_ssize_t edge, Py_ssize_t c) noexcept:
        """Update an edge's residual and add it to its cluster's sums."""
        cdef Py_ssize_t v = self.element[edge]
        cdef double rho = self.kept[c] * self.weight[edge]
        cdef double lower = self.kept[c] * self.zeta * self.weight[edge]
        cdef double cover, next_cover, loss
        if self.rule == DISCOUNTED_TARGET:
            self.target[edge] = rho
            self.cover[edge] = cover = self.scaled_cover(edge, rho)
            next_cover = self.scaled_cover(edge, lower)
        else:
            cover = min(self.top[v] if self.rule == DISCOUNTED_BOTH else self.cover[edge], rho)
            next_cover = min(cover, lower)
        if rho - cover != self.residual[edge]:
            self.residual[edge] = rho - cover
            self.element_time[v] = self.time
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
        if self.rule == NO_COVER:
            return 0
        for k in range(first, last):
            if self.element_time[self.element[self.item_edges[k]]] > self.yes_time[item]:
                break
        else:
            return self.yes[item]
        for k in range(first, last):
            edge = self.item_edges[k]
            gain += self.multiplicity[self.element[edge]] * (
                self.scaled_edge_gain(edge, self.sigma[item]) if self.scaled
                else self.edge_gain(edge)
            )
        self.yes[item], self.yes_time[item] = gain, self.time
        return gain

    cdef inline double edge_gain(self, Py_ssize_t edge) noexcept:
        cdef Py_ssize_t v = self.element[edge], first = self.element_start[v]
        cdef double reach = self.weight[edge]
        if self.rule == DISCOUNTED_BOTH:
            reach = self.discounted(edge)
        if reach <= self.top[v]:
            return 0
        return capped_sum(
            &self.residual[first], self.element_start[v + 1] - first, reach - self.top[v]
        )

    cdef inline double scaled_edge_gain(self, Py_ssize_t edge, double sigma) noexcept:
        cdef Py_ssize_t i, v = self.element[edge]
        cdef const double* target = &self.weight[0]
        cdef const double* cover = &self.cover[0]
        cdef const double* residual = &self.residual[0]
        cdef double weight = self.weight[edge], gain = residual[edge]
        if self.rule == DISCOUNTED_TARGET:
            target = &self.target[0]
        for i in range(self.element_start[v], self.element_start[v + 1]):
            if i != edge:
                gain += min(residual[i], max(sigma * min(weight, target[i]) - cover[i], 0))
        return gain

    cdef double no_gain(self, Py_ssize_t item) noexcept:
        cdef Py_ssize_t k, edge
        cdef double gain = 0
        for k in range(self.item_cluster_start[item], self.item_cluster_start[item + 1]):
            gain += self.loss[self.item_clusters[k]]
        if self.own:
            for k in range(self.item_start[item], self.item_start[item + 1]):
                edge = self.item_edges[k]
                gain += self.multiplicity[self.element[edge]] * max(
                    self.zeta * self.discounted(edge) - self.cover[edge], 0
                )
        if self.rule == DISCOUNTED_BOTH:
            gain -= self.uncovered_by_no(item)
        return gain

    cdef double uncovered_by_no(self, Py_ssize_t item) noexcept:
        """What 5.13 loses because a "no" also weakens accepted edges."""
        cdef Py_ssize_t first = self.item_cluster_start[item]
        cdef Py_ssize_t last = self.item_cluster_start[item + 1]
        cdef Py_ssize_t k, i, v, edge
        cdef double lost = 0, top, rho
        self.visit += 1
        for k in range(first, last):
            self.is_marked[self.item_clusters[k]] = True
        for k in range(first, last):
            edge = self.cluster_accepted[self.item_clusters[k]]
            while edge >= 0:
                v = self.element[edge]
                edge = self.next_in_cluster[edge]
                if self.element_visit[v] == self.visit:
                    continue
                self.element_visit[v] = self.visit
                top = self.discounted_top(v)
                if top < self.top[v]:
                    for i in range(self.element_start[v], self.element_start[v + 1]):
                        rho = self.discounted(i)
                        lost += self.multiplicity[v] * (min(self.top[v], rho) - min(top, rho))
        for k in range(first, last):
            self.is_marked[self.item_clusters[k]] = False
        return lost
