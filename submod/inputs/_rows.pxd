cimport cython

from submod.state cimport CompiledState


cdef extern from "kernels.h" nogil:
    enum: LANES
    double fold(double* lane)
    double dot(const double* x, const double* y, Py_ssize_t n)
    void fetch(const void* start, Py_ssize_t size)


cdef struct Row:
    Py_ssize_t size
    const int* column
    const double* value


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t count, width
    cdef bint dense, single, contiguous
    cdef const float[:, :] floats
    cdef const double[:, :] doubles
    cdef const Py_ssize_t[::1] indptr
    cdef const int[::1] indices
    cdef int[::1] column_buffer
    cdef double[::1] value_buffer
    cdef unsigned char[::1] block
    cdef Py_ssize_t block_start, block_end
    # Each row's sum when the matrix was checked, if the user can still change it.
    cdef const double[::1] sums
    cdef str complaint

    # An entry of the stored table, which for a sparse matrix is one row of all its values.
    cdef const void* address(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil
    cdef double stored(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil
    # A Row is good until the next read.
    cdef int read(self, Py_ssize_t index, Row* row) except -1 nogil
    # A dense row of one column or more, contiguous and in its own type.
    cdef const void* read_dense(self, Py_ssize_t index) noexcept nogil
    # The values of a dense row in the columns that `row` lists.
    cdef void read_some(self, Py_ssize_t index, Row* row) noexcept nogil
    cdef double entry(self, Py_ssize_t index, Py_ssize_t column) noexcept nogil
    cdef int read_columns(self, Py_ssize_t index, Row* row) except -1 nogil
    # Raises if a row has changed. States call it for each pick, as their value rests on that row.
    cdef int verify(self, Py_ssize_t index) except -1 nogil


cdef class RowState(CompiledState):
    cdef Rows rows
    # The gains from the empty set, if known. A state that has them sets `started` in `c_add`.
    cdef object first_gains
    cdef bint started
    # No less than any gain of each item, if known.
    cdef const double[::1] ceilings
