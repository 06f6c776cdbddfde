"""Whether an item may still be added: the interface between constraints and the algorithms."""

cimport cython
from libc.float cimport DBL_EPSILON

import numpy as np

from submod.errors import InputError

cdef extern from * nogil:
    void __builtin_prefetch(const void* address)

# Decimal amounts that add up to a limit can exceed it, as floats, by up to this share.
ROUNDING = 1e-14
USE = np.dtype([("row", np.intp), ("amount", np.float64)])


def with_slack(limits):
    """What amounts may add up to: the limits plus rounding, but no cent more if floats can tell."""
    room = np.minimum(limits, 1e308)
    cdef double[::1] most = room
    cdef double share = ROUNDING
    cdef Py_ssize_t row
    for row in range(most.shape[0]):
        most[row] += max(min(share * most[row], 0.004), DBL_EPSILON * most[row])
    return room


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


def by_item(list blocks, Py_ssize_t size):
    """Check some `Inequalities`, and give the `starts`, `uses` and `most` of a ledger for all."""
    most = np.concatenate([block.most for block in blocks] or [np.zeros(0)])
    starts = np.zeros(size + 2, dtype=np.intp)
    cdef Py_ssize_t[::1] start = starts
    cdef const Py_ssize_t[::1] items, rows
    cdef const double[::1] amounts, limit = most
    cdef Py_ssize_t at, count, first = 0
    for block in blocks:
        items = block.items
        for at in range(items.shape[0]):
            if not 0 <= items[at] < size:
                raise InputError(f"a constraint has an item outside 0 to {size - 1}")
            start[items[at] + 2] += 1
    for at in range(size + 1):
        start[at + 1] += start[at]
    uses = np.empty(start[size + 1], USE)
    cdef Use[::1] use = uses
    for block in blocks:
        items, rows, amounts, count = block.items, block.rows, block.amounts, len(block.most)
        for at in range(items.shape[0]):
            if not (0 <= rows[at] < count and amounts[at] >= 0 and limit[first + rows[at]] >= 0):
                raise InputError("each row needs a limit, and no limit or amount may be negative")
            use[start[items[at] + 1]] = Use(first + rows[at], amounts[at])
            start[items[at] + 1] += 1
        first += count
    cdef Py_ssize_t[::1] last_item = np.zeros(len(most), dtype=np.intp)
    cdef Py_ssize_t item
    for item in range(size):
        for at in range(start[item], start[item + 1]):
            if last_item[use[at].row] == item + 1:
                raise InputError(f"a constraint has item {item} twice in one row")
            last_item[use[at].row] = item + 1
    return starts[:size + 1], uses, most


@cython.final
cdef class Ledger:
    """What is left of all linear rows, and the allowances of the constraints that have their own.

    Item `i` has the entries `uses[starts[i]:starts[i + 1]]`.
    """

    def __cinit__(self, const Py_ssize_t[::1] starts, const Use[::1] uses, most, list others):
        self.size, self.starts, self.uses = starts.shape[0] - 1, starts, uses
        self.left, self.error = with_slack(most), np.zeros(len(most))
        self.others, self.need = others, None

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
        if self.uses.shape[0] == self.size:  # most likely one entry an item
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
