"""The compiled loops of set cover: a local search, and finding the sets that lie within others."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np

# Of more picks than this, only a sample is looked at to find one to drop.
cdef Py_ssize_t SAMPLE = 256


@cython.final
cdef class Bag:
    """Some of the numbers below `size`, in no order."""

    cdef int[::1] members, places
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t size):
        self.members, self.places = np.zeros((2, size), dtype=np.intc)

    cdef inline void put(self, int member) noexcept nogil:
        self.members[self.count], self.places[member] = member, self.count
        self.count += 1

    cdef inline void take(self, int member) noexcept nogil:
        self.count -= 1
        cdef int last = self.members[self.count]
        self.members[self.places[member]], self.places[last] = last, self.places[member]


@cython.final
cdef class RowWeighting:
    """Local search in which uncovered elements weigh ever more (Gao, Yao, Weise and Li).

    The sets always cost less than the best cover, so they leave some elements short. Each step
    covers one of those, and drops the sets that are missed least. `score` is the weight that a set
    would cover if added, or leave short if dropped.
    """

    cdef const int[::1] set_start, elements, element_start, sets
    cdef const double[::1] costs, per_cost
    cdef double[::1] weight, score
    cdef int[::1] spare  # how many more picks hold each element than it needs
    cdef int64_t[::1] holders  # the sum of those picks, which names the pick if there is only one
    cdef int64_t[::1] moved_at
    cdef const unsigned char[::1] single
    cdef unsigned char[::1] picked
    # The upper limits: what each set uses of which rows, and what is left of each row.
    cdef const int[::1] use_start, rows
    cdef const double[::1] amounts
    cdef double[::1] room
    cdef Bag picks, short
    cdef double cost
    cdef int64_t step
    cdef uint64_t random
    cdef readonly int64_t work

    def __cinit__(self, table, needs, costs, uses, room, start, uint64_t seed):
        """`table` and `uses` are CSR arrays with a row for each set, and enough for the `needs`."""
        cdef int index
        turned, (count, width) = table.tocsc(), table.shape
        self.set_start, self.elements = table.indptr.astype(np.intc), table.indices.astype(np.intc)
        self.element_start = turned.indptr.astype(np.intc)
        self.sets = turned.indices.astype(np.intc)
        self.use_start, self.rows = uses.indptr.astype(np.intc), uses.indices.astype(np.intc)
        self.amounts, self.room = uses.data, room.copy()
        self.costs, self.per_cost = costs, 1 / np.maximum(costs, 1e-100)
        self.weight, self.score = np.ones(width), table @ np.ones(width)
        self.spare, self.single = -needs.astype(np.intc), (needs == 1).view(np.uint8)
        self.holders, self.moved_at = np.zeros(width, np.int64), np.zeros(count, np.int64)
        self.picked = np.zeros(count, np.uint8)
        self.picks, self.short = Bag(count), Bag(width)
        self.random, self.step = 2 * seed + 1, 10
        for index in range(width):
            self.short.put(index)
        for index in start:
            self.add(index)
            self.make_room(index)

    cdef inline Py_ssize_t draw(self, Py_ssize_t count) noexcept nogil:
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.random >> 32) * <uint64_t>count >> 32

    cdef inline void credit(self, int element, bint picked, double weight) noexcept nogil:
        """Add to the scores of an element's sets that are picked, or of those that are not."""
        cdef Py_ssize_t at, first = self.element_start[element]
        cdef Py_ssize_t end = self.element_start[element + 1]
        cdef double* score = &self.score[0]
        cdef const int* sets = &self.sets[0]
        self.work += end - first
        for at in range(first, end):
            score[sets[at]] += weight * (self.picked[sets[at]] == picked)

    cdef inline void credit_picks(self, int element, double weight) noexcept nogil:
        if self.single[element]:
            self.score[self.holders[element]] += weight
        else:
            self.credit(element, True, weight)

    cdef void add(self, int index) noexcept nogil:
        cdef Py_ssize_t at
        cdef int element
        cdef double score = self.score[index]
        for at in range(self.set_start[index], self.set_start[index + 1]):
            element = self.elements[at]
            self.spare[element] += 1
            if self.spare[element] == 0:
                self.short.take(element)
                self.credit(element, False, -self.weight[element])
            elif self.spare[element] == 1:
                self.credit_picks(element, -self.weight[element])
            self.holders[element] += index
        self.picks.put(index)
        self.moved(index, score, 1)

    cdef void drop(self, int index) noexcept nogil:
        cdef Py_ssize_t at
        cdef int element
        cdef double score = self.score[index]
        for at in range(self.set_start[index], self.set_start[index + 1]):
            element = self.elements[at]
            self.spare[element] -= 1
            self.holders[element] -= index
            if self.spare[element] == -1:
                self.short.put(element)
                self.credit(element, False, self.weight[element])
            elif self.spare[element] == 0:
                self.credit_picks(element, self.weight[element])
        self.picks.take(index)
        self.moved(index, score, -1)

    cdef inline void moved(self, int index, double score, int sign) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(self.use_start[index], self.use_start[index + 1]):
            self.room[self.rows[at]] -= sign * self.amounts[at]
        self.picked[index] ^= 1
        self.score[index], self.moved_at[index] = score, self.step
        self.cost += sign * self.costs[index]
        self.work += 40 + 3 * (self.set_start[index + 1] - self.set_start[index])

    cdef int best_to_add(self, int element) noexcept nogil:
        """The set that covers most for its cost. One that was just dropped comes last."""
        cdef Py_ssize_t at
        cdef int index, best = -1
        cdef int64_t recent = self.step - 1 - self.draw(3)
        cdef double worth, most = -2
        for at in range(self.element_start[element], self.element_start[element + 1]):
            index = self.sets[at]
            if not self.picked[index]:
                worth = -1 if self.moved_at[index] >= recent else (
                    self.score[index] * self.per_cost[index]
                )
                if worth > most or (worth == most and self.moved_at[index] < self.moved_at[best]):
                    best, most = index, worth
        self.work += 2 * (self.element_start[element + 1] - self.element_start[element])
        return best

    cdef inline bint uses(self, int index, int row) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(self.use_start[index], self.use_start[index + 1]):
            if self.rows[at] == row:
                return True
        return False

    cdef void make_room(self, int index) noexcept nogil:
        """Drop picks from the rows that this one has overfilled."""
        cdef Py_ssize_t at
        cdef int leaving
        for at in range(self.use_start[index], self.use_start[index + 1]):
            while self.room[self.rows[at]] < 0:
                leaving = self.best_to_drop(self.rows[at])
                if leaving < 0:
                    break
                self.drop(leaving)

    cdef int best_to_drop(self, int row) noexcept nogil:
        """The pick, in a row unless that is -1, that is missed least for its cost.

        One that was just added comes last.
        """
        cdef Py_ssize_t at, count = self.picks.count
        cdef Py_ssize_t looks = min(count, SAMPLE) if row < 0 else count
        cdef int index, best = -1
        cdef double loss, least = 0
        for at in range(looks):
            index = self.picks.members[at if looks == count else self.draw(count)]
            if row >= 0 and not self.uses(index, row):
                continue
            loss = 1e300 if self.moved_at[index] == self.step else (
                self.score[index] * self.per_cost[index]
            )
            if best < 0 or loss < least or (
                loss == least and self.moved_at[index] < self.moved_at[best]
            ):
                best, least = index, loss
        self.work += 2 * looks
        return best

    def search(self, double limit, double margin, int64_t work):
        """The last of ever cheaper covers under `limit`, each by more than `margin`, or None."""
        cdef Py_ssize_t at, size = -1
        cdef int element, index
        cdef int[::1] found = np.array(self.picks.members)
        self.work = 0
        self.cost = np.take(self.costs, found[:self.picks.count]).sum()  # without past rounding
        with nogil:
            while True:
                while self.cost >= limit and self.picks.count:
                    self.drop(self.best_to_drop(-1))
                if not self.short.count and self.cost < limit:
                    size, limit = self.picks.count, self.cost - margin
                    for at in range(size):
                        found[at] = self.picks.members[at]
                    continue
                if not self.short.count or self.work >= work or limit <= 0:
                    break
                for at in range(self.short.count):
                    element = self.short.members[at]
                    self.weight[element] += 1
                    self.credit(element, False, 1)
                    if not self.single[element]:
                        self.credit(element, True, 1)
                self.step += 1
                index = self.best_to_add(self.short.members[self.draw(self.short.count)])
                self.add(index)
                self.make_room(index)
        return None if size < 0 else np.asarray(found)[:size]


def nested(rows, costs, double work):
    """Which rows lie within one that costs no more, and which hold one that costs no less.

    Of equal rows the first is marked in neither way. Empty rows are not marked. After about this
    much `work` the rest is left unmarked too. Also returns the work done.
    """
    columns = rows.tocsc()
    cdef const Py_ssize_t[::1] first = rows.indptr.astype(np.intp)
    cdef const Py_ssize_t[::1] column_first = columns.indptr.astype(np.intp)
    cdef const int32_t[::1] column = np.asarray(rows.sorted_indices().indices, np.int32)
    cdef const int32_t[::1] row = np.asarray(columns.indices, np.int32)
    cdef const double[::1] cost = costs
    cdef unsigned char[::1] inner, outer
    inner, outer = np.zeros((2, rows.shape[0]), dtype=np.uint8)
    cdef uint64_t[::1] sketch = np.zeros(rows.shape[0], dtype=np.uint64)
    cdef Py_ssize_t a, b, at, rarest, size, more
    cdef bint alike
    cdef double done = 5.0 * column.shape[0]
    with nogil:
        for a in range(inner.shape[0]):
            for at in range(first[a], first[a + 1]):
                sketch[a] |= (<uint64_t>1) << (column[at] & 63)
        for a in range(inner.shape[0]):
            size = first[a + 1] - first[a]
            if not size or done > work:
                continue
            rarest = column[first[a]]
            for at in range(first[a], first[a + 1]):
                if length(column_first, column[at]) < length(column_first, rarest):
                    rarest = column[at]
            for at in range(column_first[rarest], column_first[rarest + 1]):
                b = row[at]
                more = length(first, b) - size
                if more < 0 or b == a or cost[b] > cost[a] or sketch[a] & ~sketch[b]:
                    continue
                if (inner[a] and outer[b]) or not holds(
                    &column[first[b]], more, &column[first[a]], size, &done
                ):
                    continue
                alike = more == 0 and cost[b] == cost[a]
                inner[a] |= not alike or b < a
                outer[b] |= not alike or a < b
            done += 3 * length(column_first, rarest)
    return np.asarray(inner).view(bool), np.asarray(outer).view(bool), done


cdef inline Py_ssize_t length(const Py_ssize_t[::1] first, Py_ssize_t at) noexcept nogil:
    return first[at + 1] - first[at]


cdef inline bint holds(
    const int32_t* whole, Py_ssize_t more, const int32_t* part, Py_ssize_t size, double* work
) noexcept nogil:
    """Whether a sorted list that has `more` entries than another holds all of those."""
    cdef Py_ssize_t found = 0, skipped = 0
    while found < size and skipped <= more and whole[found + skipped] <= part[found]:
        if whole[found + skipped] == part[found]:
            found += 1
        else:
            skipped += 1
    work[0] += 10 + 3 * (found + skipped)
    return found == size
