"""The loop of `dpm.evaluation.evaluator`, which states the rule and checks the arguments."""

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


def match_coco(
    const double[:, ::1] boxes,
    const Py_ssize_t[::1] image,
    const double[:, ::1] objects,
    const Py_ssize_t[::1] starts,
    const unsigned char[::1] difficult,
    const unsigned char[::1] crowd,
    const double[::1] min_ious,
):
    """Each box's outcome by COCO's rule, at each of the rising `min_ious`.

    Here a box takes the best object that is still free, and a required one before any other.
    """
    outcomes = np.zeros((len(boxes), len(min_ious)), np.int8)
    cdef signed char[:, ::1] outcome = outcomes
    cdef unsigned char[:, ::1] taken = np.zeros((len(objects), len(min_ious)), np.uint8)
    cdef double[::1] overlaps = np.empty(len(objects))
    cdef Py_ssize_t[::1] near = np.empty(len(objects), np.intp)
    cdef Py_ssize_t box, row, at, level, count, nearest
    cdef double area, shared, best
    cdef bint is_required, found_required
    with nogil:
        for box in range(boxes.shape[0]):
            area, count = area_of(&boxes[box, 0]), 0
            for row in range(starts[image[box]], starts[image[box] + 1]):
                shared = shared_area(&boxes[box, 0], &objects[row, 0])
                if shared:
                    shared /= area if crowd[row] else area + area_of(&objects[row, 0]) - shared
                if shared >= min_ious[0]:
                    near[count], overlaps[count] = row, shared
                    count += 1
            for level in range(min_ious.shape[0] if count else 0):
                nearest, best, found_required = -1, 0, False
                for at in range(count):
                    row = near[at]
                    if overlaps[at] < min_ious[level] or (taken[row, level] and not crowd[row]):
                        continue
                    is_required = not (difficult[row] or crowd[row])
                    if is_required > found_required or (
                        is_required == found_required and overlaps[at] >= best
                    ):
                        nearest, best, found_required = row, overlaps[at], is_required
                if nearest >= 0:
                    taken[nearest, level] = True
                    outcome[box, level] = TRUE if found_required else IGNORED
    return outcomes
