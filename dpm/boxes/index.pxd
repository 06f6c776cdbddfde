cimport cython

cdef enum:
    FAN_BITS = 4
    FAN = 16  # a search measures a node's boxes at once, in vector code
    MOST_LEVELS = 8


# FAN boxes, or the hulls of FAN nodes of the level below and the least area of a box in each.
cdef struct Node:
    double[FAN] x1, y1, x2, y2, area


# A search finds the boxes that share more than `fixed + share * their area` with its own.
cdef struct Need:
    double fixed, share


@cython.final
cdef class BoxIndex:
    cdef object memory
    cdef Py_ssize_t count, height, start, stop
    cdef Node* levels[MOST_LEVELS]
    cdef Py_ssize_t* order  # the row of the box at each place
    cdef Py_ssize_t* found  # what the last search listed
    cdef Py_ssize_t* spare
    cdef unsigned long long* marks

    cdef void pack(self, const double[:, ::1] boxes) noexcept nogil
    cdef Py_ssize_t search(self, const double* box, Need need, int level) noexcept nogil
    cdef Py_ssize_t rows(self, const double* box, Need need) noexcept nogil


cdef inline double area_of(const double* box) noexcept nogil:
    return (box[2] - box[0]) * (box[3] - box[1])


cdef inline double shared_area(const double* a, const double* b) noexcept nogil:
    cdef double width = min(a[2], b[2]) - max(a[0], b[0])
    cdef double height = min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0.0) * max(height, 0.0)


# These needs are a little slack, so that rounding is left to the caller's own test.
cdef inline Need covered_above(double least) noexcept nogil:
    return Need(0, 0.999 * least)


cdef inline Need iou_above(double least, const double* box) noexcept nogil:
    cdef double share = 0.999 * least / (1 + least)
    return Need(share * area_of(box), share)
