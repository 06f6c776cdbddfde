"""The states of Python callables, modular functions and the combinators."""

from libc.math cimport INFINITY, isfinite

from submod.state cimport CompiledState, State

import numpy as np

from submod.errors import InputError


cdef extern from "Python.h":
    # Under its own name, Cython would hand out one shared empty frozenset.
    frozenset new_frozenset "PyFrozenSet_New"(object items)
    int PySet_Add(object new_set, object item) except -1


cpdef double evaluate(function, argument) except? -1:
    """Call a user's function, and refuse an answer that is not a finite number."""
    answer = function(argument)
    cdef double value
    try:
        value = answer
        if isfinite(value):
            return value
    except (TypeError, OverflowError):
        pass
    shown = set(argument) if isinstance(argument, frozenset) else argument
    raise InputError(f"the function gave {answer!r}, not a finite number, for {shown}")


cdef class CallableState(CompiledState):
    """Takes the GIL back, and calls a Python function once for each gain."""

    cdef object function
    cdef tuple ground
    cdef set chosen
    # The value of the set, and with the item at `tried` too: to add that item takes no second call.
    cdef double value, tried_value
    cdef Py_ssize_t tried

    def __init__(self, function, tuple ground, double empty_value):
        super().__init__(len(ground))
        self.function, self.ground, self.value = function, ground, empty_value
        self.chosen, self.tried = set(), -1
        self.trusted = False

    cdef double value_with(self, Py_ssize_t index) except? -1:
        cdef frozenset items = new_frozenset(self.chosen)
        PySet_Add(items, self.ground[index])  # which may fill a frozenset that is brand new
        self.tried_value = evaluate(self.function, items)
        self.tried = index
        return self.tried_value

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        with gil:
            return self.value_with(index) - self.value

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        with gil:
            self.value = self.tried_value if index == self.tried else self.value_with(index)
            self.chosen.add(self.ground[index])
        return 0


cdef class ModularState(CompiledState):
    cdef const double[::1] values

    def __init__(self, const double[::1] values):
        super().__init__(values.shape[0])
        self.values = values

    def sweep(self):
        return self.values

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.values[index]

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        return self.values[index]

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        return 0


cdef class SumState(CompiledState):
    """`first + factor * second`. Longer sums are trees of these."""

    cdef State first, second
    cdef double factor

    def __init__(self, State first not None, double factor, State second not None):
        if first.size != second.size:
            raise InputError(f"cannot add states of {first.size} and {second.size} items")
        super().__init__(first.size)
        self.first, self.factor, self.second = first, factor, second
        self.trusted = first.trusted and second.trusted
        self.sweep_after = max(first.sweep_after, second.sweep_after)

    def sweep(self):
        first = self.first.sweep()
        second = None if first is None else self.second.sweep()
        return None if second is None else np.add(first, np.multiply(self.factor, second))

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.first.c_gain(index) + self.factor * self.second.c_gain(index)

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        if self.factor < 0:
            return INFINITY
        return self.first.c_bound(index) + self.factor * self.second.c_bound(index)

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        self.first.c_expect(index)
        self.second.c_expect(index)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.first.c_add(index)
        return self.second.c_add(index)


cdef class LeastState(CompiledState):
    """The lesser of two. `lead` is the second one's value less the first's, and may be negative."""

    cdef State first, second
    cdef double lead

    def __init__(self, State first not None, State second not None, double lead):
        if first.size != second.size:
            raise InputError(f"cannot compare states of {first.size} and {second.size} items")
        super().__init__(first.size)
        self.first, self.second, self.lead = first, second, lead
        self.trusted = first.trusted and second.trusted

    cdef inline double least(self, double first, double second) noexcept nogil:
        return min(first + max(-self.lead, 0.0), second + max(self.lead, 0.0))

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.least(self.first.c_gain(index), self.second.c_gain(index))

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        cdef double bound = self.first.c_bound(index)
        return self.least(bound, self.second.c_bound(index)) if bound < INFINITY else INFINITY

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        self.first.c_expect(index)
        self.second.c_expect(index)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.lead += self.second.c_gain(index) - self.first.c_gain(index)
        self.first.c_add(index)
        return self.second.c_add(index)


cdef class MappedState(CompiledState):
    """Item `i` is item `positions[i]` of the inner state."""

    cdef State inner
    cdef const Py_ssize_t[::1] positions

    def __init__(self, State inner not None, positions):
        if len(positions) and positions.max() >= inner.size:
            raise InputError(f"a state of {inner.size} items is smaller than its function")
        super().__init__(len(positions))
        self.inner, self.positions, self.trusted = inner, positions, inner.trusted
        self.sweep_after = inner.sweep_after

    def sweep(self):
        gains = self.inner.sweep()
        return None if gains is None else np.take(gains, self.positions)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.inner.c_gain(self.positions[index])

    cdef double c_bound(self, Py_ssize_t index) noexcept nogil:
        return self.inner.c_bound(self.positions[index])

    cdef void c_expect(self, Py_ssize_t index) noexcept nogil:
        self.inner.c_expect(self.positions[index])

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        return self.inner.c_add(self.positions[index])
