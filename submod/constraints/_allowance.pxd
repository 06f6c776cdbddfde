cimport cython


cdef class Allowance:
    # Callers promise that the item exists, and has not been added yet.
    cdef bint c_admits(self, Py_ssize_t index) except -1 nogil
    cdef int c_add(self, Py_ssize_t index) except -1 nogil


@cython.final
cdef class Ledger:
    cdef readonly Py_ssize_t size
    cdef const Py_ssize_t[::1] starts, rows
    cdef const double[::1] amounts
    # What is left of a row is `left + error`, so that rounding does not pile up.
    cdef double[::1] left, error
    cdef list others
    # For lower limits: each row's block and what it lacks, and what each block lacks in all.
    cdef const Py_ssize_t[::1] block
    cdef double[::1] need, missing
    # The most that one item gives each block, and how many more items may be picked.
    cdef const double[::1] depth
    cdef Py_ssize_t places
    cdef public bint only_needed

    cdef bint leaves_places(self, Py_ssize_t index) noexcept nogil
    cdef bint fits(self, Py_ssize_t index) noexcept nogil
    cpdef bint admits(self, Py_ssize_t index) except -1
    cpdef add(self, Py_ssize_t index)
