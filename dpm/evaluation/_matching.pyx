"""The loop of `dpm.evaluation.matching`, which states the rule and checks the arguments."""

from dpm.boxes.index cimport area_of, shared_area

import numpy as np

cdef enum:
    IGNORED = -1
    FALSE = 0
    TRUE = 1


def match(
    const double[:, ::1] boxes,
    const Py_ssize_t[::1] image,
    const double[:, ::1] objects,
    const Py_ssize_t[::1] starts,
    const unsigned char[::1] difficult,
    const unsigned char[::1] crowd,
    double min_iou,
):
    """Each box's outcome and object. The objects of image `i` start at row `starts[i]`."""
    outcomes, rows = np.empty(len(boxes), np.int8), np.empty(len(boxes), np.intp)
    cdef signed char[::1] outcome = outcomes
    cdef Py_ssize_t[::1] lies_on = rows
    cdef unsigned char[::1] taken = np.zeros(len(objects), np.uint8)
    cdef Py_ssize_t box, row, nearest
    cdef double area, shared, overlap, best, in_crowd
    with nogil:
        for box in range(boxes.shape[0]):
            area, nearest, best, in_crowd = area_of(&boxes[box, 0]), -1, -1, 0
            for row in range(starts[image[box]], starts[image[box] + 1]):
                shared = shared_area(&boxes[box, 0], &objects[row, 0])
                if crowd[row]:
                    in_crowd = max(in_crowd, shared)
                    continue
                overlap = shared / (area + area_of(&objects[row, 0]) - shared) if shared else 0
                if overlap > best and overlap >= min_iou:
                    nearest, best = row, overlap
            lies_on[box] = nearest
            if nearest >= 0 and difficult[nearest]:
                outcome[box] = IGNORED
            elif nearest >= 0 and not taken[nearest]:
                outcome[box], taken[nearest] = TRUE, True
            else:
                outcome[box] = IGNORED if in_crowd > 0 and in_crowd >= min_iou * area else FALSE
    return outcomes, rows
