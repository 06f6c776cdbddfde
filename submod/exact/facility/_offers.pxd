from libc.stdint cimport int32_t


cdef class Offers:
    cdef readonly Py_ssize_t items, elements, entries
    cdef bint flat
    cdef double constant
    cdef const Py_ssize_t[::1] first, item_first
    cdef const int32_t[::1] item, element
    cdef const double[::1] worth, item_worth, top, own

    cdef int transpose(self) except -1
