"""Whether an item may still be added: the interface between constraints and the algorithms."""

cimport cython

import numpy as np

from submod.errors import InputError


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
cdef class Ledger:
    """What is left of all linear rows, and the allowances of constraints that have their own.

    Item `i` uses the `amounts` of the `rows` from `starts[i]` up to `starts[i + 1]`.
    """

    def __init__(self, starts, rows, amounts, room, list others):
        self.starts, self.rows, self.amounts = starts, rows, amounts
        self.left, self.error = room.copy(), np.zeros(len(room))
        self.size, self.others, self.need = len(starts) - 1, others, None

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
                row = self.rows[at]
                if self.block[row] == block and self.need[row] > 0:
                    missing, needed = missing - 1, True
            if missing > self.depth[block] * (self.places - 1):
                return False
        return needed or not self.only_needed

    cdef bint fits(self, Py_ssize_t index) noexcept nogil:
        """Whether the rows have room. That is far cheaper to find than a gain."""
        cdef Py_ssize_t at, row
        for at in range(self.starts[index], self.starts[index + 1]):
            row = self.rows[at]
            if self.amounts[at] - self.left[row] > self.error[row]:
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
            row = self.rows[at]
            before = self.left[row]
            self.left[row] -= self.amounts[at]
            self.error[row] += (before - self.left[row]) - self.amounts[at]
            if self.need is not None and self.need[row] > 0:
                self.need[row] -= 1
                self.missing[self.block[row]] -= 1
        self.places -= 1
        for other in self.others:
            other.c_add(index)
