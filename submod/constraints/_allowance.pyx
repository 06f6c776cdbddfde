"""Whether an item may still be added: the interface between constraints and the algorithms."""

cimport cython
from libc.float cimport DBL_EPSILON

import numpy as np

from submod.errors import InputError

cdef extern from * nogil:
    void __builtin_prefetch(const void* address)

# Decimal amounts that add up to a limit can exceed it, as floats, by up to this share.
ROUNDING = 1e-14


cdef inline double room_of(double limit, double share) noexcept nogil:
    limit = min(limit, 1e308)
    return limit + max(min(share * limit, 0.004), DBL_EPSILON * limit)


def with_slack(limits):
    """What amounts may add up to: the limits plus rounding, but no cent more if floats can tell."""
    return np.array([room_of(limit, ROUNDING) for limit in limits], dtype=float)


cdef class Allowance:
    """What a constraint still allows, as a set grows. Items are positions in `ground`.

    To subclass it in Python, write `admits` and `add`. In Cython, write `c_admits` and `c_add`.
    An item that is refused once is not asked about again.
    """

    def admits(self, index):
        """Whether the set is still allowed with the item at `index`."""
        raise NotImplementedError(f"{type(self).__name__} has no admits method")

    def add(self, index):
        """Add the item at `index` to the set."""
        raise NotImplementedError(f"{type(self).__name__} has no add method")

    cdef bint c_admits(self, Py_ssize_t index) except -1 nogil:
        with gil:
            return bool(self.admits(index))

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        with gil:
            self.add(index)
        return 0


@cython.final
cdef class Uses:
    """The entries of some `Inequalities`, checked and sorted by item. Their rows are numbered on.

    Item `i` has the entries `starts[i]` up to `starts[i + 1]`.
    """

    def __cinit__(self, list blocks, Py_ssize_t size):
        cdef const Py_ssize_t[::1] items, rows
        cdef const double[::1] amounts, most
        cdef Py_ssize_t at, first = 0, count = 0
        self.blocks, self.size = blocks, size
        cdef Py_ssize_t[::1] start = np.zeros(size + 2, np.intp)
        for block in blocks:
            items, count = block.items, count + len(block.most)
            for at in range(items.shape[0]):
                if not 0 <= items[at] < size:
                    raise InputError(f"a constraint has an item outside 0 to {size - 1}")
                start[items[at] + 2] += 1
        for at in range(size + 1):
            start[at + 1] += start[at]
        # A buffer of plain numbers is several times as quick to open as one of structs.
        self.memory = np.empty(2 * start[size + 1] + 1)
        self.starts, self.entries, self.room = start, <Use*>&self.memory[0], np.empty(count)
        for block in blocks:
            items, rows, amounts, most = block.items, block.rows, block.amounts, block.most
            for at in range(items.shape[0]):
                if not (0 <= rows[at] < most.shape[0] and amounts[at] >= 0 and most[rows[at]] >= 0):
                    raise InputError(
                        "each row needs a limit, and no limit or amount may be negative"
                    )
                self.entries[start[items[at] + 1]] = Use(first + rows[at], amounts[at])
                start[items[at] + 1] += 1
            for at in range(most.shape[0]):
                self.room[first + at] = room_of(most[at], ROUNDING)
            first += most.shape[0]
        self.refuse_repeats()

    cdef refuse_repeats(self):
        cdef Py_ssize_t at, item
        cdef Py_ssize_t[::1] last_item = np.zeros(self.room.shape[0], np.intp)
        for item in range(self.size):
            for at in range(self.starts[item], self.starts[item + 1]):
                if last_item[self.entries[at].row] == item + 1:
                    raise InputError(f"a constraint has item {item} twice in one row")
                last_item[self.entries[at].row] = item + 1

    def __reduce__(self):
        return Uses, (self.blocks, self.size)


@cython.final
cdef class Ledger:
    """What is left of all linear rows, and the allowances of constraints that have their own."""

    def __cinit__(self, Uses table not None, list others):
        self.table, self.others, self.need = table, others, None
        self.size, self.starts, self.uses = table.size, table.starts, table.entries
        cdef double[:, ::1] sums = np.zeros((2, table.room.shape[0]))
        self.left, self.error = sums[0], sums[1]
        self.left[:] = table.room

    def reserve(self, list blocks, depths, Py_ssize_t places):
        """From now on, keep enough of the `places` free to meet the lower limits of the blocks."""
        self.need = np.concatenate([block.least for block in blocks])
        self.missing = np.array([block.least.sum() for block in blocks])
        self.block = np.repeat(np.arange(len(blocks)), [len(block.least) for block in blocks])
        self.depth, self.places = np.array(depths, dtype=float), places

    cdef bint leaves_places(self, Py_ssize_t index) noexcept nogil:
        """Whether the lower limits stay within reach. With `only_needed`, the item must help."""
        cdef Py_ssize_t at, row, block
        cdef double missing
        cdef bint needed = False
        for block in range(self.missing.shape[0]):
            missing = self.missing[block]
            for at in range(self.starts[index], self.starts[index + 1]):
                row = self.uses[at].row
                if self.block[row] == block and self.need[row] > 0:
                    missing, needed = missing - 1, True
            if missing > self.depth[block] * (self.places - 1):
                return False
        return needed or not self.only_needed

    cdef void expect(self, Py_ssize_t index) noexcept nogil:
        __builtin_prefetch(&self.starts[index])
        if self.starts[self.size] == self.size:  # most likely one entry an item
            __builtin_prefetch(&self.uses[index])

    cdef bint fits(self, Py_ssize_t index) noexcept nogil:
        """Whether the rows have room. That is far cheaper to find than a gain."""
        cdef Py_ssize_t at, row
        for at in range(self.starts[index], self.starts[index + 1]):
            row = self.uses[at].row
            if self.uses[at].amount - self.left[row] > self.error[row]:
                return False
        return self.need is None or self.leaves_places(index)

    cpdef bint admits(self, Py_ssize_t index) except -1:
        """Whether every constraint allows the set with this item."""
        cdef Allowance other
        if not 0 <= index < self.size:
            raise InputError(f"there is no item {index} among {self.size}")
        if not self.fits(index):
            return False
        for other in self.others:
            if not other.c_admits(index):
                return False
        return True

    cpdef add(self, Py_ssize_t index):
        """Count a pick that is admitted."""
        cdef Allowance other
        cdef Py_ssize_t at, row
        cdef double before
        for at in range(self.starts[index], self.starts[index + 1]):
            row = self.uses[at].row
            before = self.left[row]
            self.left[row] -= self.uses[at].amount
            self.error[row] += (before - self.left[row]) - self.uses[at].amount
            if self.need is not None and self.need[row] > 0:
                self.need[row] -= 1
                self.missing[self.block[row]] -= 1
        self.places -= 1
        for other in self.others:
            other.c_add(index)
