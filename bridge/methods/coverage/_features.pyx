"""The loops that fill a row of features for each pick. `evidence` names them."""

from libc.math cimport exp, fabs, log, log1p, pow, sqrt

from dpm.boxes.index cimport BoxIndex, Need, area_of, shared_area

import numpy as np

cdef enum:  # as in `OverlapVotes.explain`
    ALL, NEW, CORE, OWN, SAME, AROUND, WITHIN, BESIDE, CIRCLES

cdef int[4] PULLING = [ALL, NEW, AROUND, WITHIN]


cdef inline float* put(float* out, double value) noexcept nogil:
    out[0] = value
    return out + 1


cdef inline float* put_offsets(
    float* out, const double* corners, const double* box, const double* size, double most
) noexcept nogil:
    cdef int side
    for side in range(4):
        out = put(out, min(max((corners[side] - box[side]) / size[side], -most), most))
    return out


cdef Py_ssize_t nearest_before(
    BoxIndex index, const double[:, ::1] boxes, const Py_ssize_t[::1] kind, Py_ssize_t i,
    double* overlaps,
) noexcept nogil:
    """The earlier box of its kind that box `i` overlaps most, or itself.

    `overlaps` gets its greatest IoU with one, share of one inside it, and share of it inside one.
    """
    cdef double own = area_of(&boxes[i, 0]), best = 0, common, other, iou
    cdef Py_ssize_t nearest = i, at, j
    overlaps[0] = overlaps[1] = overlaps[2] = 0
    for at in range(index.rows(&boxes[i, 0], Need(0, 0))):
        j = index.found[at]
        if j >= i:
            break
        if kind[j] == kind[i]:
            common, other = shared_area(&boxes[i, 0], &boxes[j, 0]), area_of(&boxes[j, 0])
            iou = common / (own + other - common)
            overlaps[0] = max(overlaps[0], iou)
            overlaps[1] = max(overlaps[1], common / other)
            overlaps[2] = max(overlaps[2], common / own)
            if iou + common / min(own, other) > best:
                best, nearest = iou + common / min(own, other), j
    return nearest


def describe_picks(tuple explained, tuple picks, tuple voters, tuple settings, float[:, ::1] table):
    """Fill the first columns of `table`, and return each pick's fused box.

    Args:
        explained: what `OverlapVotes.explain` gave.
        picks: each one's row among the voters, and its class.
        voters: their boxes, anchors and scores, and the best score of each one's class.
        settings: the image's width and height, the floor, the weights' power, the sparseness.
    """
    cdef const double[:, :, ::1] sums = explained[0]
    cdef const double[:, ::1] peaks = explained[1], xyxy = voters[0], anchors = voters[1]
    cdef const Py_ssize_t[::1] place = explained[2][0], voter = explained[2][1]
    cdef const double[::1] share = explained[2][2], score = voters[2], top = voters[3]
    cdef const Py_ssize_t[::1] row = picks[0], kind = picks[1]
    cdef double[2] frame
    cdef double floor, power, sparseness
    frame[0], frame[1], floor, power, sparseness = settings
    cdef Py_ssize_t count = row.shape[0], i, at = 0, nearest
    cdef double[:, ::1] boxes = sums.base[:, CORE, :4] / sums.base[:, CORE, 4:]
    cdef double[:, ::1] mass = np.log(sums.base[:, :, 4] * sparseness + 0.01)
    cdef Py_ssize_t[::1] first = np.full(picks[1].max(initial=0) + 1, -1, np.intp)
    cdef BoxIndex index = BoxIndex(boxes)
    cdef double[4] size, squares, anchor
    cdef double[3] overlaps
    cdef const double* box
    cdef const double* circle
    cdef float* out
    cdef int c, side
    with nogil:
        for i in range(count):
            box, out = &boxes[i, 0], &table[i, 0]
            nearest = nearest_before(index, boxes, kind, i, overlaps)
            if first[kind[i]] < 0:
                first[kind[i]] = i
            for side in range(4):
                size[side] = max(box[2 + side % 2] - box[side % 2], 1)
                squares[side] = anchor[side] = 0
            while at < place.shape[0] and place[at] == i:
                for side in range(4):
                    squares[side] += share[at] * xyxy[voter[at], side] * xyxy[voter[at], side]
                    anchor[side] += share[at] * anchors[voter[at], side]
                at += 1

            for c in range(CIRCLES):
                out = put(out, mass[i, c])
            for c in range(OWN, CIRCLES):
                out = put(out, pow(peaks[i, c], 1 / power))
            for c in range(3):
                out = put(out, overlaps[c])
            out = put(out, score[row[i]])
            out = put(out, pow(peaks[i, OWN], 1 / power) + floor)
            out = put(out, top[row[i]])
            out = put(out, sums[i, NEW, 4] / sums[i, ALL, 4])
            out = put(out, mass[i, NEW] - mass[first[kind[i]], NEW])
            out = put(out, mass[nearest, NEW] - mass[i, NEW])
            out = put(out, overlaps[0] > 0.5)

            for c in range(4):
                circle = &sums[i, PULLING[c], 0]
                for side in range(4):
                    # A faint circle's mean box is drawn towards the pick's own.
                    out = put(out, (circle[side] - circle[4] * box[side])
                              / (circle[4] + 0.1 * sums[i, ALL, 4]) / size[side])
            for side in range(4):
                out = put(out, sqrt(max(squares[side] - box[side] * box[side], 0)) / size[side])
            out = put_offsets(out, &xyxy[row[i], 0], box, size, 1e9)
            out = put_offsets(out, &boxes[nearest, 0], box, size, 2)
            out = put_offsets(out, anchor, box, size, 1e9)
            out = put(out, log(size[0] / size[1]))
            out = put(out, log(size[1]))

            for side in range(4):
                out = put(out, box[side] / frame[side % 2])
            for side in range(4):
                out = put(
                    out, exp(-10 * fabs(box[side] - side // 2 * frame[side % 2]) / size[side])
                )
            for side in range(2):
                out = put(out, log(size[side] / frame[side]))
            for side in range(2):
                out = put(out, fabs((box[side] + box[2 + side]) / frame[side] - 1))
    return boxes.base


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
