from submod.inputs._rows cimport RowState


cdef class ConcaveState(RowState):
    cdef const double[::1] weights, caps
    cdef double power
    cdef double[::1] total, height

    cdef double curve(self, Py_ssize_t column, double total) noexcept nogil
