"""The loops of hard and soft non-maximum suppression."""

from libc.math cimport INFINITY, exp

import numpy as np


cdef inline double overlap(const double* kept, const double* other, bint over_union) noexcept nogil:
    cdef double width = min(kept[2], other[2]) - max(kept[0], other[0])
    cdef double height = min(kept[3], other[3]) - max(kept[1], other[1])
    if width <= 0 or height <= 0:
        return 0
    cdef double divisor = (other[2] - other[0]) * (other[3] - other[1])
    if over_union:
        divisor += (kept[2] - kept[0]) * (kept[3] - kept[1]) - width * height
    return width * height / divisor


def hard(
    const double[:, ::1] boxes, const Py_ssize_t[::1] order, double most, bint over_union,
    Py_ssize_t limit,
):
    picks = np.empty(limit, np.intp)
    cdef Py_ssize_t[::1] kept = picks
    cdef double[:, ::1] kept_boxes = np.empty((limit, 4))
    cdef Py_ssize_t i, j, count = 0
    with nogil:
        for i in range(order.shape[0]):
            if count == limit:
                break
            for j in range(count):
                if overlap(&kept_boxes[j, 0], &boxes[order[i], 0], over_union) > most:
                    break
            else:
                kept[count] = order[i]
                for j in range(4):
                    kept_boxes[count, j] = boxes[order[i], j]
                count += 1
    return picks[:count]


def soft(
    const double[:, ::1] boxes, double[::1] scores, double sigma, bint over_union, double floor,
    Py_ssize_t limit,
):
    """Decays `scores` in place."""
    picks = np.empty(limit, np.intp)
    cdef Py_ssize_t[::1] kept = picks
    cdef Py_ssize_t[::1] left = np.arange(boxes.shape[0], dtype=np.intp)
    cdef Py_ssize_t i, box, best = -1, last = -1, count = 0, alive = left.shape[0], survivors
    cdef double shared, top
    with nogil:
        while count < limit:
            survivors, top = 0, -INFINITY
            for i in range(alive):
                box = left[i]
                if box == last:
                    continue
                shared = overlap(&boxes[last, 0], &boxes[box, 0], over_union) if count else 0
                if shared > 0:
                    scores[box] *= exp(-shared * shared / sigma)
                if scores[box] > floor:
                    left[survivors] = box
                    survivors += 1
                    if scores[box] > top:
                        best, top = box, scores[box]
            if survivors == 0:
                break
            kept[count] = last = best
            count += 1
            alive = survivors
    return picks[:count]
