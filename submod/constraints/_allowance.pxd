cimport cython


cdef class Allowance:
    # Callers promise that the item exists, and has not been added yet.
    cdef bint c_admits(self, Py_ssize_t index) except -1 nogil
    cdef int c_add(self, Py_ssize_t index) except -1 nogil


cdef struct Use:
    Py_ssize_t row
    double amount


@cython.final
cdef class Ledger:
    cdef readonly Py_ssize_t size
    cdef const Py_ssize_t[::1] starts
    cdef const Use[::1] uses
    # What is left of a row is `left + error`, so that rounding does not pile up.
    cdef double[::1] left, error
    cdef list others

    cdef void expect(self, Py_ssize_t index) noexcept nogil
    cdef bint fits(self, Py_ssize_t index) noexcept nogil
    cpdef bint admits(self, Py_ssize_t index) except -1
    cpdef add(self, Py_ssize_t index)
