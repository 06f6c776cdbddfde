from cython cimport floating
from libc.math cimport sqrt


cdef extern from "inputs/distances.h" nogil:
    double square_float(const float* x, const float* y, Py_ssize_t n)
    double square_double(const double* x, const double* y, Py_ssize_t n)
    double move_float(const float* x, const float* y, Py_ssize_t n, float scale, float* out)
    double move_double(const double* x, const double* y, Py_ssize_t n, double scale, float* out)
    void fetch(const void* start, Py_ssize_t size)
    Py_ssize_t first_below(const float* x, Py_ssize_t start, Py_ssize_t n, float limit)


cdef inline void fetch_next(const floating* row, Py_ssize_t n, bint more) noexcept nogil:
    """Have the next row arrive from memory while this one is measured."""
    if more and n >= 16:
        fetch(row + n, n * sizeof(floating))


cdef inline double measure(
    const floating* x, const floating* y, Py_ssize_t n, bint root
) noexcept nogil:
    cdef double square
    if floating is float:
        square = square_float(x, y, n)
    else:
        square = square_double(x, y, n)
    return sqrt(square) if root else square
