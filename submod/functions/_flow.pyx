"""The state of a transportation problem to which sites are added."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from submod.state cimport CompiledState

import numpy as np

cdef enum:
    NONE = -1

cdef double ROUNDING = 1e-13


cdef class FlowState(CompiledState):
    """The best flow from the items added, kept by successive longest paths.

    A path starts at the new item. Each of its steps serves an element in the place of another
    item, which then has as much to spare. It ends at such an item, or at unmet demand.
    """

    cdef const Py_ssize_t[::1] first
    cdef const int32_t[::1] element, item
    cdef const double[::1] worth, capacities, demands
    cdef double[::1] flow, unmet, spare, label
    # The most that a path to each element has paid, and the search in which it did.
    cdef double[::1] paid
    cdef int64_t[::1] paid_in
    cdef int64_t search
    # The edges that have carried something to an element form a list: `head`, then `after`.
    cdef int32_t[::1] head, after
    cdef int32_t[::1] forward, backward, queue, reached
    cdef unsigned char[::1] listed, waiting
    # What a trial has changed, to be put back.
    cdef int32_t[::1] changed, old_head
    cdef double[::1] old_flow, old_unmet, old_spare
    cdef unsigned char[::1] noted
    cdef Py_ssize_t changes
    # No less than what one more unit of capacity would earn at each item. It only ever falls.
    cdef double[::1] price, old_price
    cdef bint priced
    cdef double noise

    def __init__(self, edges, capacities, demands):
        super().__init__(len(capacities))
        size, width, count = self.size, len(demands), edges.nnz
        self.first, self.element = edges.indptr.astype(np.intp), edges.indices.astype(np.int32)
        self.item = np.arange(size, dtype=np.int32).repeat(np.diff(edges.indptr))
        self.worth, self.capacities, self.demands = edges.data.astype(float), capacities, demands
        self.flow, self.old_flow = np.zeros((2, count))
        self.unmet, self.old_unmet = demands.copy(), demands.copy()
        self.spare, self.old_spare = np.zeros((2, size))
        self.price, self.old_price = np.full((2, size), np.inf)
        self.label = np.full(size, -np.inf)
        self.paid, self.paid_in = np.zeros(width), np.zeros(width, dtype=np.int64)
        self.head, self.old_head = np.full((2, width), NONE, dtype=np.int32)
        self.after, self.changed = np.zeros((2, count), dtype=np.int32)
        self.forward, self.backward, self.queue, self.reached = np.zeros((4, size), dtype=np.int32)
        self.listed, self.noted = np.zeros((2, count), dtype=np.uint8)
        self.waiting = np.zeros(size, dtype=np.uint8)
        self.noise = ROUNDING * edges.data.max(initial=0)

    def flows(self):
        """How much each edge carries."""
        return np.array(self.flow)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef Py_ssize_t at, edge, j
        for at in range(0 if self.priced else self.size):
            if self.price[at] < INFINITY and self.spare[at] == 0:
                self.price[at] = self.longest_path(at, self.price[at], &edge, &j)
        self.priced = True
        self.old_spare[:] = self.spare
        self.old_price[:] = self.price
        cdef double gain = self.fill(index)
        self.spare[:] = self.old_spare
        self.price[:] = self.old_price
        for at in range(self.changes):
            edge = self.changed[at]
            j = self.element[edge]
            self.flow[edge], self.listed[edge] = self.old_flow[edge], self.noted[edge] - 1
            self.unmet[j], self.head[j], self.noted[edge] = self.old_unmet[j], self.old_head[j], 0
        return gain

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Py_ssize_t at, edge, j
        self.fill(index)
        self.priced = False
        for at in range(self.changes):
            edge = self.changed[at]
            j = self.element[edge]
            self.old_unmet[j], self.old_head[j], self.noted[edge] = self.unmet[j], self.head[j], 0
        return 0

    cdef double fill(self, Py_ssize_t new) noexcept nogil:
        """Use the new item's capacity for as long as that pays, and return what it pays."""
        cdef Py_ssize_t edge, last, end
        cdef double gain = 0, profit = 0
        self.changes, self.spare[new] = 0, self.capacities[new]
        for edge in range(self.first[new], self.first[new + 1]):
            profit = max(profit, self.worth[edge])
        for edge in range(self.first[new], self.first[new + 1]):
            if self.worth[edge] == profit and self.unmet[self.element[edge]] > 0 < self.spare[new]:
                gain += profit * self.push(new, new, edge)
        while self.spare[new] > 0:
            profit = self.longest_path(new, profit, &end, &last)
            if profit <= self.noise:
                break
            gain += profit * self.push(new, end, last)
        self.price[new] = profit
        return gain

    cdef double longest_path(
        self, Py_ssize_t new, double ceiling, Py_ssize_t* end, Py_ssize_t* last
    ) noexcept nogil:
        """Bellman-Ford over the items. No path pays more than the one before, the `ceiling`.

        Sets the item at which the path ends, and the `last` edge from that to unmet demand.
        """
        cdef Py_ssize_t front = 0, queued = 1, count = 1, item, other, edge, taken, j
        cdef double best = 0, served, relieved
        self.queue[0] = self.reached[0] = new
        self.label[new] = 0
        self.search += 1
        while queued and best < ceiling - self.noise:
            item = self.queue[front]
            front, queued, self.waiting[item] = (front + 1) % self.size, queued - 1, False
            if item != new and self.label[item] + self.price[item] <= best + self.noise:
                continue
            for edge in range(self.first[item], self.first[item + 1]):
                j, served = self.element[edge], self.label[item] + self.worth[edge]
                if served <= best or (self.paid_in[j] == self.search and served <= self.paid[j]):
                    continue
                self.paid[j], self.paid_in[j] = served + self.noise, self.search
                if self.unmet[j] > 0:
                    best, end[0], last[0] = served, item, edge
                    if best >= ceiling - self.noise:
                        break
                    continue
                taken = self.head[j]
                while taken != NONE:
                    other, relieved = self.item[taken], served - self.worth[taken]
                    if self.flow[taken] > 0 and other != new and other != item:
                        if relieved + self.price[other] <= best + self.noise:
                            break  # A unit of an element is worth the same, whoever gives it up.
                        if relieved > self.label[other] + self.noise:
                            if self.label[other] == -INFINITY:
                                self.reached[count] = other
                                count += 1
                            self.label[other] = relieved
                            self.forward[other], self.backward[other] = edge, taken
                            if relieved > best:
                                best, end[0], last[0] = relieved, other, NONE
                            # An item with room left has no use for more.
                            if self.spare[other] == 0 and not self.waiting[other]:
                                self.queue[(front + queued) % self.size] = other
                                self.waiting[other] = True
                                queued += 1
                    taken = self.after[taken]
        for j in range(count):
            item = self.reached[j]
            if j:
                self.price[item] = min(self.price[item], best - self.label[item] + self.noise)
            self.label[item], self.waiting[item] = -INFINITY, False
        return best

    cdef double push(self, Py_ssize_t new, Py_ssize_t end, Py_ssize_t last) noexcept nogil:
        """Send as much as the path takes, and return that."""
        cdef double amount = self.spare[new]
        cdef Py_ssize_t item = end, j
        if last != NONE:
            amount = min(amount, self.unmet[self.element[last]])
        while item != new:
            amount = min(amount, self.flow[self.backward[item]])
            item = self.item[self.forward[item]]
        if last == NONE:
            self.spare[end] += amount
        else:
            j = self.element[last]
            self.carry(last, amount)
            self.unmet[j] = less(self.unmet[j], amount, self.demands[j])
        item = end
        while item != new:
            self.carry(self.forward[item], amount)
            self.carry(self.backward[item], -amount)
            item = self.item[self.forward[item]]
        self.spare[new] = less(self.spare[new], amount, self.capacities[new])
        return amount

    cdef void carry(self, Py_ssize_t edge, double amount) noexcept nogil:
        cdef Py_ssize_t j = self.element[edge]
        if not self.noted[edge]:
            self.noted[edge], self.old_flow[edge] = 1 + self.listed[edge], self.flow[edge]
            self.changed[self.changes] = edge
            self.changes += 1
        if not self.listed[edge]:
            self.after[edge] = self.head[j]
            self.head[j], self.listed[edge] = edge, True
        self.flow[edge] = less(self.flow[edge], -amount, self.demands[j] * (amount < 0))


cdef inline double less(double amount, double taken, double whole) noexcept nogil:
    """The difference, or 0 if only a rounding error of the `whole` is left."""
    return amount - taken if amount - taken > ROUNDING * whole else 0
