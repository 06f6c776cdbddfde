"""What the other picks of an image say of each. `evidence.CONTEXT` names the columns."""

from libc.math cimport exp, log, log1p

from dpm.boxes.index cimport BoxIndex, Need, area_of, shared_area

import numpy as np

cdef enum:  # the columns of `describe_context`
    ODDS, HEIGHT, OBJECTS, BEST, APART, ALIKE, LEVEL_TOP, LEVEL_BOTTOM, UNLIKE, TWIN, TALLER
    BETTER_IOU, BETTER_SAME, BETTER_INSIDE, BETTER_AROUND, WORSE_IOU
    RIVAL_SAME, RIVAL_BETTER, RIVAL_INSIDE, RIVAL_AROUND, RIVAL_BEST, CONTEXT

cdef double LIKELY = 0.03  # a less probable pick says nothing of the others
cdef double NEARBY = 3     # in a box's heights


cdef inline double ramp(double value, double low, double high) noexcept nogil:
    return min(max((value - low) / (high - low), 0), 1)


cdef inline void lift(float* feature, double value) noexcept nogil:
    feature[0] = max(feature[0], <float>value)


cdef void relate(
    float* out, const double* box, const double* other, double p, bint same_kind, bint better
) noexcept nogil:
    """Add what another pick, of probability `p`, says of this one."""
    cdef double common = shared_area(box, other)
    cdef double own = area_of(box) + 1e-9, theirs = area_of(other) + 1e-9
    cdef double iou = common / (own + theirs - common)
    if not same_kind:
        lift(out + RIVAL_SAME, p * ramp(iou, 0.4, 0.9))
        lift(out + RIVAL_BETTER, better * ramp(iou, 0.4, 0.9))
        lift(out + RIVAL_INSIDE, p * common / theirs * (1 - iou))
        lift(out + RIVAL_AROUND, p * common / own * (1 - iou))
        return
    if better:
        lift(out + BETTER_IOU, p * iou)
        lift(out + BETTER_SAME, ramp(iou, 0.4, 0.8))
        lift(out + BETTER_INSIDE, p * common / theirs)
        lift(out + BETTER_AROUND, p * common / own)
    else:
        lift(out + WORSE_IOU, p * iou)
    p *= 1 - ramp(common / min(own, theirs), 0.4, 0.9)
    if p == 0:
        return
    cdef double height = max(box[3] - box[1], 1), their_height = max(other[3] - other[1], 1)
    cdef double scale = log(height / their_height), unit = 1 / (height * their_height)
    cdef double alike = exp(-6 * scale * scale)
    cdef double top = exp(-12 * (box[1] - other[1]) * (box[1] - other[1]) * unit)
    cdef double bottom = exp(-12 * (box[3] - other[3]) * (box[3] - other[3]) * unit)
    out[APART] += p
    out[TALLER] += p * scale
    out[ALIKE] += p * alike
    out[LEVEL_TOP] += p * top
    out[LEVEL_BOTTOM] += p * alike * bottom
    out[UNLIKE] += p * (1 - alike) * bottom
    lift(out + TWIN, p * alike * max(top, bottom))


def describe_context(const double[:, ::1] boxes, const float[:] odds, kinds):
    """A row for each pick: its own log-odds, and what the other likely picks say of it."""
    cdef const Py_ssize_t[::1] kind = kinds
    cdef Py_ssize_t count = boxes.shape[0], i, j, at
    cdef float[:, ::1] table = np.zeros((count, CONTEXT), np.float32)
    cdef double[:, ::1] totals = np.zeros((kinds.max(initial=0) + 1, 2))  # the sum, the greatest
    cdef double[::1] p = np.empty(count)
    cdef BoxIndex index = BoxIndex(boxes)
    cdef double[4] around
    cdef double height, best = 0
    cdef float* out
    cdef int c
    with nogil:
        for i in range(count):
            p[i] = 1 / (1 + exp(-odds[i]))
            totals[kind[i], 0] += p[i] * p[i]
            totals[kind[i], 1] = max(totals[kind[i], 1], p[i])
            best = max(best, p[i])
        for i in range(count):
            out, height = &table[i, 0], max(boxes[i, 3] - boxes[i, 1], 1)
            for c in range(4):
                around[c] = boxes[i, c] + (NEARBY if c >= 2 else -NEARBY) * height
            for at in range(index.rows(around, Need(0, 0))):
                j = index.found[at]
                if j != i and p[j] > LIKELY:
                    relate(
                        out, &boxes[i, 0], &boxes[j, 0], p[j], kind[j] == kind[i], odds[j] > odds[i]
                    )
            out[ODDS], out[HEIGHT] = odds[i], log(height)
            out[OBJECTS] = log1p(max(totals[kind[i], 0] - p[i] * p[i], 0))
            out[BEST], out[RIVAL_BEST] = totals[kind[i], 1] - p[i], best - totals[kind[i], 1]
            out[TALLER] /= out[APART] + 0.3
            for c in range(APART, UNLIKE + 1):
                out[c] = log1p(out[c])
    return table.base
