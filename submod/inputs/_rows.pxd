cimport cython

from submod.state cimport CompiledState


cdef extern from "kernels.h" nogil:
    enum: LANES
    double fold(double* lane)
    void fetch(const void* start, Py_ssize_t size)


cdef struct Row:
    Py_ssize_t size
    const int* column
    const double* value


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t count, width
    cdef bint dense, single, contiguous, is_wide
    cdef const float[:, :] floats
    cdef const double[:, :] doubles
    cdef const Py_ssize_t[::1] indptr
    cdef const int[::1] narrow
    cdef const long long[::1] wide
    cdef int[::1] column_buffer
    cdef double[::1] value_buffer
    cdef unsigned char[::1] block
    cdef Py_ssize_t block_start, block_end
    # How many strided rows have been read out of order.
    cdef Py_ssize_t lone_reads

    # A Row is good until the next read.
    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil
    # A dense row of one column or more, contiguous and in its own type.
    cdef const void* read_dense(self, Py_ssize_t index) noexcept nogil
    cdef int read_columns(self, Py_ssize_t index, Row* row) except -1 nogil


cdef class RowState(CompiledState):
    cdef Rows rows
    # How many strided rows cost as much to read out of order as all do in order, or else 0.
    cdef Py_ssize_t lone_limit
