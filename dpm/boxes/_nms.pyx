"""The loop of hard and soft non-maximum suppression. A pick acts only on the boxes near it."""

from libc.math cimport INFINITY, exp

from dpm.boxes.index cimport BoxIndex, Need, area_of, covered_above, iou_above, shared_area

import numpy as np


cdef struct Entrant:
    double score
    Py_ssize_t row


cdef inline void replay(Entrant* bracket, Py_ssize_t* changed, Py_ssize_t count) noexcept nogil:
    """Play a knockout again above some entrants, which ascend. Match `i` is `2i` against `2i+1`."""
    cdef Py_ssize_t at, match, matches
    cdef Entrant a, b
    while count and changed[0] > 1:
        matches = 0
        for at in range(count):
            changed[matches] = changed[at] >> 1
            matches += at + 1 == count or changed[at + 1] >> 1 != changed[matches]
        for at in range(matches):
            match = changed[at]
            a, b = bracket[2 * match], bracket[2 * match + 1]
            bracket[match] = bracket[
                2 * match + ((b.score > a.score) | ((b.score == a.score) & (b.row < a.row)))
            ]
        count = matches


cdef inline double overlap(const double* kept, const double* other, bint over_union) noexcept nogil:
    cdef double shared = shared_area(kept, other), divisor = area_of(other)
    if over_union:
        divisor += area_of(kept) - shared
    return shared / divisor


def pick(
    const double[:, ::1] boxes, const double[::1] scores, Py_ssize_t limit, bint over_union,
    double most=0, double sigma=0, double floor=-INFINITY,
):
    """`(rows, scores)`: take the best box above `floor`, penalize its neighbours, and repeat.

    A neighbour overlaps it by more than `most`. Its score decays by `sigma`; if that is 0, it goes.
    """
    cdef BoxIndex index = BoxIndex(boxes)
    cdef Py_ssize_t count = 0, changed = boxes.shape[0], leaves = 1, at
    while leaves < changed:
        leaves *= 2
    cdef Py_ssize_t[::1] picks = np.empty(limit, np.intp), seat = np.empty(changed, np.intp)
    cdef double[::1] picked_scores = np.empty(limit), memory = np.full(4 * leaves, -INFINITY)
    cdef Entrant* bracket = <Entrant*>&memory[0]
    cdef Entrant* other
    cdef Entrant best
    cdef const double* box
    cdef Need need
    cdef double share
    with nogil:
        # Entrants sit in the order of the index, so those that a pick changes share most matches.
        for at in range(changed):
            seat[index.order[at]] = index.found[at] = leaves + at
            bracket[leaves + at] = Entrant(scores[index.order[at]], index.order[at])
        replay(bracket, index.found, changed)
        while count < limit and bracket[1].score > floor:
            best = bracket[1]
            picks[count], picked_scores[count], box = best.row, best.score, &boxes[best.row, 0]
            count += 1
            bracket[seat[best.row]].score, index.found[0] = -INFINITY, seat[best.row]
            replay(bracket, index.found, 1)
            need = iou_above(most, box) if over_union else covered_above(most)
            changed = 0
            for at in range(index.search(box, need, 0)):
                other = bracket + leaves + index.found[at]
                share = overlap(box, &boxes[other.row, 0], over_union) if other.score > floor else 0
                if share > most:
                    other.score = other.score * exp(-share * share / sigma) if sigma else -INFINITY
                    index.found[changed] = other - bracket
                    changed += 1
            replay(bracket, index.found, changed)
    return picks.base[:count], picked_scores.base[:count]
