"""The interface between a function and the algorithms that search it."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, isfinite

import numpy as np

from submod.errors import InputError


cdef class State:
    """A growing set of items, which are the integers below `size`.

    To subclass it in Python, call `super().__init__(size)` and write `gain` and `add`.
    Neither is called for an item that has been added. To subclass it in Cython, start from
    `CompiledState` and write `c_gain` and `c_add`.

    A state that can find all gains at once for less than they cost one by one also writes
    `sweep`. Lazy greedy calls it at the start and, if `sweep_after` is positive, whenever one
    pick has taken that many single gains.
    """

    def __init__(self, Py_ssize_t size):
        if size < 0 or (self.size and size != self.size):
            raise InputError(f"a state's size is set once, to 0 or more, not to {size}")
        self.size = size

    def gain(self, index):
        """By how much adding the item at `index` would raise the value."""
        raise NotImplementedError(f"{type(self).__name__} has no gain method")

    def add(self, index):
        """Add the item at `index` to the set."""
        raise NotImplementedError(f"{type(self).__name__} has no add method")

    def sweep(self):
        """The gain of every item (anything for those added), or None if there is no shortcut."""
        return None

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double gain
        with gil:
            gain = self.gain(index)
            if not isfinite(gain):
                raise InputError(f"the gain of the item at position {index} is {gain}")
        return gain

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        with gil:
            self.add(index)
        return 0

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        pass

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        return INFINITY


cdef class CompiledState(State):
    """A state written in Cython. Its Python methods check the index and call the C ones."""

    def __cinit__(self):
        self.trusted = True

    def gain(self, Py_ssize_t index):
        """By how much adding the item at `index` would raise the value."""
        self.check(index)
        return self.c_gain(index)

    def add(self, Py_ssize_t index):
        """Add the item at `index` to the set."""
        self.check(index)
        self.c_add(index)

    cdef int check(self, Py_ssize_t index) except -1:
        if not 0 <= index < self.size:
            raise InputError(f"there is no item {index} among {self.size}")
        return 0

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        raise NotImplementedError("a CompiledState needs a c_gain method")

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        raise NotImplementedError("a CompiledState needs a c_add method")


def gains_along(State state not None, positions):
    """Add the items at these distinct positions in turn, and list what each one gains."""
    cdef Py_ssize_t index
    gains = []
    for index in positions:
        if not 0 <= index < state.size:
            raise InputError(f"there is no item {index} among {state.size}")
        gains.append(state.c_gain(index))
        state.c_add(index)
        PyErr_CheckSignals()
    return gains


def all_gains(State state not None, added=()):
    """A new array of each item's gain, with 0 for those that have been `added`."""
    skipped = np.zeros(state.size, dtype=bool)
    skipped[list(added)] = True
    if (swept := state.sweep()) is not None:
        return np.where(skipped, 0.0, swept)
    cdef double[::1] gains = np.zeros(state.size)
    cdef unsigned char[::1] skip = skipped.view(np.uint8)
    cdef Py_ssize_t start, index
    for start in range(0, state.size, 256):
        PyErr_CheckSignals()
        with nogil:
            for index in range(start, min(start + 256, state.size)):
                if not skip[index]:
                    gains[index] = state.c_gain(index)
    return np.asarray(gains)
