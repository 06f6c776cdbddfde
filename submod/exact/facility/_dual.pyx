"""The Lagrangian bound of facility location, lowered by the volume algorithm.

Each element is paid its `level` up front, and each item scores what it offers above the levels,
less the `tolls` of the linear rows. The best `k` scores then bound every allowed set
(Cornuejols, Fisher and Nemhauser, 1977; Barahona and Anbil, 2000).
"""

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t

from submod.exact.facility._offers cimport Offers

import numpy as np

# The step_size grows after a step that helps, and shrinks after this many that do not.
cdef int STALLED_STEPS = 2
cdef double GROW = 1.05, SHRINK = 0.85
# The least and the most weight of a new slope in the direction.
cdef double LEAST = 0.03, MOST = 0.4


cdef double kth_largest(double* values, Py_ssize_t size, Py_ssize_t k) noexcept nogil:
    """Hoare's selection, counting from 0. Larger values end up before place `k`."""
    cdef Py_ssize_t low = 0, high = size - 1, i, j
    cdef double pivot
    while low < high:
        i, j, pivot = low, high, values[k]
        while i <= j:
            while values[i] > pivot:
                i += 1
            while values[j] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i += 1
                j -= 1
        if j < k:
            low = i
        if k < i:
            high = j
    return values[k]


cdef class Dual:
    """Bounds on the sets of at most `k` items with `table @ set <= room`.

    Attributes:
        bound: The lowest bound so far.
        best: Its multipliers: the levels, and then the tolls.
        scores: The score of each item there.
        shares: How often each item was among the best `k` of late: nearly the linear optimum.
        if_in: For each item, a bound on the sets that hold it.
        if_out: For each item, a bound on the sets that do not.
        step_size: The length of a step, as a share of Polyak's. It shrinks as the bound settles.
    """

    cdef Offers offers
    cdef Py_ssize_t k, stalled
    cdef const double[:, ::1] table
    cdef const double[::1] room, scale
    cdef double[::1] point, slope, direction, ceiling, score, sorting
    cdef int8_t[::1] taken
    cdef double last_in, first_out, work
    cdef readonly double[::1] best, scores, shares, if_in, if_out
    cdef readonly double bound
    cdef public double step_size

    def __init__(self, Offers offers, Py_ssize_t k, table, room, scale, start, double step_size):
        self.offers, self.k, self.table, self.room, self.scale = offers, k, table, room, scale
        ceiling = np.concatenate([offers.top, np.full(len(room), np.inf)])
        self.ceiling, self.best = ceiling, np.minimum(np.maximum(start, 0), ceiling)
        self.point, self.slope, self.direction = np.zeros((3, len(ceiling)))
        self.point[:] = self.best
        self.score, self.scores, self.sorting, self.shares = np.zeros((4, offers.items))
        self.if_in, self.if_out = np.full((2, offers.items), np.inf)
        self.taken = np.zeros(offers.items, dtype=np.int8)
        self.bound, self.step_size = INFINITY, step_size
        if offers.flat:
            offers.transpose()

    def descend(self, Py_ssize_t steps, double target, double enough):
        """Step towards `target`, and stop once the bound is below `enough`. Returns the work."""
        cdef Py_ssize_t i, _step
        cdef double height, weight, agreement
        self.work = 0
        with nogil:
            for _step in range(steps):
                if self.bound <= enough:
                    break
                self.move(target)
                height = self.evaluate()
                self.find_slope()
                weight = self.blend(&agreement)
                for i in range(self.offers.items):
                    self.shares[i] += weight * (self.taken[i] - self.shares[i])
                if height < self.bound:
                    self.bound, self.stalled = height, 0
                    self.best[:] = self.point
                    self.scores[:] = self.score
                    if agreement >= 0:
                        self.step_size = min(2.0, GROW * self.step_size)
                else:
                    self.stalled += 1
                    if self.stalled % STALLED_STEPS == 0:
                        self.step_size *= SHRINK
        return self.work

    cdef inline bint blocked(self, Py_ssize_t j, double slope) noexcept nogil:
        cdef double point = self.point[j]
        return (slope > 0) & (point <= 0) | (slope < 0) & (point >= self.ceiling[j])

    cdef void move(self, double target) noexcept nogil:
        cdef Py_ssize_t j
        cdef double norm = 0, step = 0, d
        for j in range(self.best.shape[0]):
            d = self.direction[j]
            norm += self.scale[j] * d * d * (not self.blocked(j, d))
        if norm > 0:
            step = self.step_size * (self.bound - target) / norm
        for j in range(self.best.shape[0]):
            d = (self.best[j] + self.point[j]) / 2 - step * self.scale[j] * self.direction[j]
            self.point[j] = min(max(d, 0.0), self.ceiling[j])

    cdef double blend(self, double* agreement) noexcept nogil:
        """Mix the new slope into the direction so as to shorten that. Returns the slope's share."""
        cdef Py_ssize_t j
        cdef double gg = 0, gd = 0, dd = 0, weight = 1, scale, g, d
        for j in range(self.best.shape[0]):
            g, d = self.slope[j], self.direction[j]
            scale = self.scale[j] * (not self.blocked(j, d))
            gg += scale * g * g
            gd += scale * g * d
            dd += scale * d * d
        if self.bound < INFINITY:
            weight = (dd - gd) / (gg - 2 * gd + dd) if gg - 2 * gd + dd > 0 and dd > 0 else MOST
            weight = min(max(weight, LEAST), MOST)
        for j in range(self.best.shape[0]):
            self.direction[j] += weight * (self.slope[j] - self.direction[j])
        agreement[0] = gd
        return weight

    cdef double evaluate(self) noexcept nogil:
        """The bound at `point`. Marks the best items as `taken`."""
        cdef Py_ssize_t elements = self.offers.elements, items = self.offers.items, i, j, at, end
        cdef const Py_ssize_t* first = &self.offers.first[0]
        cdef const int32_t* item = &self.offers.item[0] if elements else NULL
        cdef const double* worth = NULL
        cdef double* score = &self.score[0]
        cdef double level, above, height = 0
        cdef Py_ssize_t visited = 0
        if elements and not self.offers.flat:
            worth = &self.offers.worth[0]
        self.score[:] = self.offers.own
        for j in range(elements):
            level, at, end = self.point[j], first[j], first[j + 1]
            height += level
            above = self.offers.top[j] - level
            if worth:
                while at < end and worth[at] > level:
                    score[item[at]] += worth[at] - level
                    at += 1
            elif above > 0:
                while at < end:
                    score[item[at]] += above
                    at += 1
            visited += at - first[j]
        for j in range(self.room.shape[0]):
            level = self.point[elements + j]
            height += level * self.room[j]
            for i in range(items):
                score[i] -= level * self.table[j, i]
        self.work += (2 if worth else 0.7) * visited + 15 * elements
        self.work += (15 + self.room.shape[0]) * items
        height += self.take_best() + self.offers.constant
        for i in range(items):
            if self.taken[i]:
                self.if_out[i] = min(self.if_out[i], height - score[i] + self.first_out)
            else:
                self.if_in[i] = min(self.if_in[i], height + score[i] - self.last_in)
        return height

    cdef double take_best(self) noexcept nogil:
        cdef Py_ssize_t i, count = 0, ties = self.k
        cdef double total = 0
        for i in range(self.offers.items):
            self.sorting[count] = self.score[i]
            count += self.score[i] > 0
        self.last_in = self.first_out = 0
        if count > self.k:
            self.first_out = kth_largest(&self.sorting[0], count, self.k)
            self.last_in = INFINITY
            for i in range(self.k):
                self.last_in = min(self.last_in, self.sorting[i])
                ties -= self.sorting[i] > self.first_out
        else:
            ties = 0
        for i in range(self.offers.items):
            self.taken[i] = self.score[i] > self.first_out
            if ties and self.score[i] == self.first_out:
                self.taken[i] = True
                ties -= 1
            total += self.taken[i] * self.score[i]
        return total

    cdef void find_slope(self) noexcept nogil:
        cdef Py_ssize_t elements = self.offers.elements, i, j, at, end, served
        cdef double level
        if self.offers.flat:
            self.slope[:] = 1
            for i in range(self.offers.items):
                if self.taken[i]:
                    for at in range(self.offers.item_first[i], self.offers.item_first[i + 1]):
                        self.slope[self.offers.element[at]] -= 1
        else:
            for j in range(elements):
                level, served = self.point[j], 0
                at, end = self.offers.first[j], self.offers.first[j + 1]
                # Ties count as served, so that a level at its ceiling is not pulled down in vain.
                while at < end and self.offers.worth[at] >= level:
                    served += self.taken[self.offers.item[at]]
                    at += 1
                self.slope[j] = 1 - served
        for j in range(self.room.shape[0]):
            level = self.room[j]
            for i in range(self.offers.items):
                level -= self.taken[i] * self.table[j, i]
            self.slope[elements + j] = level
