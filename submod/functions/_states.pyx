"""The states of the functions that are not sums over elements."""

from cpython.set cimport PyFrozenSet_New
from libc.math cimport isfinite

from submod.state cimport CompiledState

from submod.errors import InputError


cdef extern from "Python.h":
    int PySet_Add(object new_set, object item) except -1


cpdef double evaluate(function, frozenset items) except? -1:
    """Call a user's function, and refuse an answer that is not a finite number."""
    answer = function(items)
    cdef double value
    try:
        value = answer
        if isfinite(value):
            return value
    except (TypeError, OverflowError):
        pass
    raise InputError(f"the function gave {answer!r}, not a finite number, for {set(items)}")


cdef class CallableState(CompiledState):
    """Takes the GIL back, and calls a Python function once for each gain."""

    cdef object function
    cdef tuple ground
    cdef set chosen
    cdef double value

    def __init__(self, function, tuple ground, double empty_value):
        super().__init__(len(ground))
        self.function, self.ground, self.value = function, ground, empty_value
        self.chosen = set()

    cdef double value_with(self, Py_ssize_t index) except? -1:
        items = PyFrozenSet_New(self.chosen) if self.chosen else None
        if items is None:
            items = frozenset((self.ground[index],))
        else:
            PySet_Add(items, self.ground[index])
        return evaluate(self.function, items)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        with gil:
            return self.value_with(index) - self.value

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        with gil:
            self.value = self.value_with(index)
            self.chosen.add(self.ground[index])
        return 0
