"""Local search for facility location, which tries one item against all picks at once.

Whitaker (1983), in the form of Schubert and Rousseeuw's FasterPAM, with annealing.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from submod.exact.facility._offers cimport Offers

import numpy as np

cdef enum:
    NONE = -1


cdef struct Served:
    double best, second
    # If the offers are flat, `owner` is the xor of all that serve, and `runner` is their number.
    int32_t owner, runner


cdef class Swaps:
    """A set of at most `k` items that moves towards `table @ set <= room`, and then keeps to it.

    Attributes:
        value: What the set is worth.
        best_value: The most that an allowed set on the way was worth.
        moves: How often the set has changed.
    """

    cdef Offers offers
    cdef Py_ssize_t k, count, weakest, record_count
    cdef const double[:, ::1] columns
    cdef const double[::1] prices
    cdef double[::1] room, loss, regained
    cdef int32_t[::1] chosen, place, touched, record
    cdef unsigned char[::1] memory
    cdef Served* served
    cdef double work, excess, noise
    cdef readonly double value, best_value
    cdef readonly Py_ssize_t moves

    def __init__(self, Offers offers, Py_ssize_t k, table, room, start, double noise):
        offers.transpose()
        self.offers, self.k, self.noise = offers, k, noise
        self.columns, self.room = np.ascontiguousarray(table.T), room.copy()
        self.loss, self.regained, self.prices = np.zeros((3, offers.items + 1))
        self.chosen, self.place, self.touched, self.record = np.full(
            (4, offers.items + 1), NONE, dtype=np.int32
        )
        self.memory = np.zeros((offers.elements + 1) * sizeof(Served), dtype=np.uint8)
        self.served = <Served*>&self.memory[0]
        if not offers.flat:
            for j in range(offers.elements):
                self.served[j].owner = self.served[j].runner = offers.items
        self.value, self.best_value = offers.constant, -INFINITY
        for item in start:
            self.open(item)
        self.settle()

    @property
    def best(self):
        """The items of the best allowed set on the way."""
        return np.array(self.record[:self.record_count], dtype=np.intp)

    def levels(self):
        """What each element gets from its best pick and from its second best."""
        both = np.asarray(self.memory).view(np.float64).reshape(-1, 3)[:self.offers.elements]
        return both[:, 0].copy(), both[:, 1].copy()

    def sweep(self, const Py_ssize_t[::1] items, const double[::1] slack, prices):
        """Try each item, and make its best move among those that lose little enough.

        A move may lose the item's `slack` times what the leaving pick is worth, so crowded and
        empty regions settle alike. Each item is taken to cost its price. Returns the work.
        """
        cdef Py_ssize_t at, item
        self.prices, self.work = prices, 10 * items.shape[0]
        self.settle()
        with nogil:
            for at in range(items.shape[0]):
                item = items[at]
                if self.place[item] == NONE:
                    self.try_adding(item, slack[at])
                elif self.room.shape[0] or self.offers.own[item] < 0:
                    self.try_dropping(item, slack[at])
        return self.work

    cdef void try_dropping(self, Py_ssize_t item, double slack) noexcept nogil:
        cdef double excess = self.excess_after(NONE, item)
        cdef bint cheap = self.net_loss(item) < slack * self.loss[item] - self.noise
        if excess < self.excess or (excess == 0 and cheap):
            self.close(item)
            self.settle()

    cdef void try_adding(self, Py_ssize_t item, double slack) noexcept nogil:
        cdef Py_ssize_t count = 0, at, other, leaving = NONE
        cdef double gain = self.gain(item, &count) - self.prices[item]
        cdef double change = -INFINITY, trial, excess, least_excess = self.excess
        cdef const int32_t* others = &self.touched[0]
        cdef Py_ssize_t tries = count
        cdef bint fair
        if self.room.shape[0]:
            others, tries = &self.chosen[0], self.count
        elif self.count:
            self.touched[count] = self.weakest
            tries += 1
        for at in range(-1 if self.count < self.k else 0, tries):
            other = NONE if at < 0 else others[at]
            trial = gain if at < 0 else gain + self.regained[other] - self.net_loss(other)
            fair = trial > self.noise - slack * (0 if at < 0 else self.loss[other])
            if self.excess == 0 and not (fair and trial > change):
                continue
            excess = self.excess_after(item, other)
            if excess == self.excess and not fair:
                continue
            if excess < least_excess or (excess == least_excess and trial > change):
                change, leaving, least_excess = trial, other, excess
        for at in range(count):
            self.regained[self.touched[at]] = 0
        self.work += 20 + 2 * tries
        if change > -INFINITY:
            self.open(item)
            if leaving != NONE:
                self.close(leaving)
            self.settle()

    cdef double gain(self, Py_ssize_t item, Py_ssize_t* touched) noexcept nogil:
        """What the item adds. `regained` gets how much less each `touched` pick would then lose."""
        cdef Py_ssize_t begin = self.offers.item_first[item], end = self.offers.item_first[item + 1]
        cdef Py_ssize_t at, j, count = 0
        cdef double gain = self.offers.own[item], worth
        cdef Served* served
        cdef bint flat = self.offers.flat
        for at in range(begin, end):
            j = self.offers.element[at]
            served = &self.served[j]
            worth = self.offers.top[j] if flat else self.offers.item_worth[at]
            gain += max(worth - served.best, 0.0)
            worth = min(worth, served.best) - served.second
            if worth > 0:
                self.touched[count] = served.owner
                count += self.regained[served.owner] == 0
                self.regained[served.owner] += worth
        self.work += 2.5 * (end - begin)
        touched[0] = count
        return gain

    cdef inline double net_loss(self, Py_ssize_t item) noexcept nogil:
        return self.loss[item] + self.offers.own[item] - self.prices[item]

    cdef double excess_after(self, Py_ssize_t entering, Py_ssize_t leaving) noexcept nogil:
        """By how much the rows would be broken."""
        cdef Py_ssize_t row
        cdef double excess = 0, use
        for row in range(self.room.shape[0]):
            use = 0 if entering == NONE else self.columns[entering, row]
            use -= 0 if leaving == NONE else self.columns[leaving, row]
            excess += max(use - self.room[row], 0.0)
        self.work += self.room.shape[0]
        return excess

    cdef void settle(self) noexcept nogil:
        """Take stock after a move."""
        cdef Py_ssize_t at
        cdef double least = INFINITY
        for at in range(self.count):
            if self.net_loss(self.chosen[at]) < least:
                self.weakest = self.chosen[at]
                least = self.net_loss(self.weakest)
        self.work += 2 * self.count
        self.excess = self.excess_after(NONE, NONE)
        if self.excess == 0 and self.value > self.best_value:
            self.best_value, self.record_count = self.value, self.count
            for at in range(self.count):
                self.record[at] = self.chosen[at]

    cdef void open(self, Py_ssize_t item) noexcept nogil:
        cdef Py_ssize_t at
        self.chosen[self.count], self.place[item] = item, self.count
        self.count += 1
        self.moves += 1
        self.loss[item] = 0
        self.change(item, 1)
        for at in range(self.room.shape[0]):
            self.room[at] -= self.columns[item, at]

    cdef void close(self, Py_ssize_t item) noexcept nogil:
        cdef Py_ssize_t at
        self.count -= 1
        self.chosen[self.place[item]] = self.chosen[self.count]
        self.place[self.chosen[self.count]] = self.place[item]
        self.place[item] = NONE
        self.moves += 1
        self.change(item, -1)
        for at in range(self.room.shape[0]):
            self.room[at] += self.columns[item, at]

    cdef void change(self, Py_ssize_t item, int sign) noexcept nogil:
        """Bring the item's elements up to date after it was opened (1) or closed (-1)."""
        cdef Py_ssize_t begin = self.offers.item_first[item], end = self.offers.item_first[item + 1]
        cdef Py_ssize_t at, j
        cdef double change = sign * self.offers.own[item]
        cdef Served* served
        cdef Served was
        for at in range(begin, end):
            j = self.offers.element[at]
            served = &self.served[j]
            was = served[0]
            if self.offers.flat:
                served.owner ^= item
                served.runner += sign
                served.best = self.offers.top[j] * (served.runner > 0)
                served.second = self.offers.top[j] * (served.runner > 1)
            elif sign < 0:
                if served.owner != item and served.runner != item:
                    continue
                self.find_best_two(j, served)
            elif self.offers.item_worth[at] > served.best:
                served[0] = Served(self.offers.item_worth[at], was.best, item, was.owner)
            elif self.offers.item_worth[at] > served.second:
                served.second, served.runner = self.offers.item_worth[at], item
            else:
                continue
            change += served.best - was.best
            if was.best > was.second:
                self.loss[was.owner] -= was.best - was.second
            if served.best > served.second:
                self.loss[served.owner] += served.best - served.second
        self.value += change
        self.work += 5 * (end - begin)

    cdef void find_best_two(self, Py_ssize_t j, Served* served) noexcept nogil:
        cdef Py_ssize_t at = self.offers.first[j]
        served[0] = Served(0, 0, self.offers.items, self.offers.items)
        while at < self.offers.first[j + 1] and served.second == 0:
            if self.place[self.offers.item[at]] != NONE:
                if served.best == 0:
                    served.best, served.owner = self.offers.worth[at], self.offers.item[at]
                else:
                    served.second, served.runner = self.offers.worth[at], self.offers.item[at]
            at += 1
        self.work += at - self.offers.first[j]
