cimport cython


cdef class Allowance:
    # Callers promise that the item exists, and has not been added yet.
    cdef bint c_admits(self, Py_ssize_t index) except -1 nogil
    cdef int c_add(self, Py_ssize_t index) except -1 nogil


cdef struct Use:
    Py_ssize_t row
    double amount


@cython.final
cdef class Uses:
    cdef list blocks
    cdef Py_ssize_t size
    cdef const Py_ssize_t[::1] starts
    cdef Use* entries
    cdef double[::1] memory, room

    cdef refuse_repeats(self)


@cython.final
cdef class Ledger:
    cdef Uses table
    cdef readonly Py_ssize_t size
    cdef const Py_ssize_t[::1] starts
    cdef const Use* uses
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
    cdef void expect(self, Py_ssize_t index) noexcept nogil
    cdef bint fits(self, Py_ssize_t index) noexcept nogil
    cpdef bint admits(self, Py_ssize_t index) except -1
    cpdef add(self, Py_ssize_t index)
