cimport cython
from libc.stdint cimport uint32_t


cdef extern from "sketch/codes.h" nogil:
    enum: GROUP, LANES

    ctypedef struct Coding:
        double anchor, scale
        float low, high
        uint32_t mask
        int shift

    void put_half(uint32_t* halves, Py_ssize_t column, float number, int upwards)
    void note_level(
        Coding coding, bint single, Py_ssize_t column, double level, uint32_t* halves,
        uint32_t* codes,
    )
    double most_above(
        Coding coding, Py_ssize_t groups, const uint32_t* row, const uint32_t* next,
        const uint32_t* level, const uint32_t* weight,
    )
    int steps_above(
        Py_ssize_t groups, const uint32_t* row, const uint32_t* next, const uint32_t* level
    )
    bint has_code(Coding coding, bint single, const uint32_t* row, Py_ssize_t column, double x)
    Py_ssize_t list_reaching(
        Py_ssize_t groups, const uint32_t* row, const uint32_t* next, const uint32_t* level,
        Py_ssize_t room, int* column,
    )


@cython.final
cdef class Screen:
    cdef Coding coding
    cdef const uint32_t[:, ::1] words
    cdef const double[::1] beyond
    cdef uint32_t[::1] images, codes, weights
    cdef int[::1] columns
    cdef Py_ssize_t groups, room, upcoming
    # The row that `columns` lists, and how many. Levels only rise, so the list stays good.
    cdef Py_ssize_t listed, count
    cdef bint single
    # What one unit of the images is worth, in the codes and beyond them.
    cdef double unit, unit_beyond
    # For even steps: what one is worth, and how far the levels are under the first, in all.
    cdef double step, lacking
    cdef const double[::1] level

    cdef void note(self, Py_ssize_t column, double level) noexcept nogil
    cdef void note_pick(self) noexcept nogil
    cdef bint matches(self, Py_ssize_t index, const double* values) noexcept nogil
    cdef double bound(self, Py_ssize_t index) noexcept nogil
    cdef bint narrow(self, Py_ssize_t index) noexcept nogil
