"""The loops over a vote graph's edges. Callers pass the arrays of one `OverlapGraph`."""

from libc.math cimport log

from dpm.boxes.index cimport area_of

import numpy as np

# The circles of voters around a pick; `OverlapVotes.explain` says who is in each.
cdef enum:
    ALL, NEW, CORE, OWN, SAME, AROUND, WITHIN, BESIDE, CIRCLES

cdef enum:  # the rows of `rank`
    MARGIN, STANDING, LEAD

cdef double CORE_IOU = 0.4, SAME_IOU = 0.6, MOSTLY = 0.7, TIGHT_REPEAT = 0.85


cdef inline void join(double* circle, const double* box, double weight) noexcept nogil:
    cdef int side
    for side in range(4):
        circle[side] += weight * box[side]
    circle[4] += weight


cdef class OverlapVotes:
    """The votes for each hypothesis, as compressed sparse rows."""

    cdef const double[:, ::1] boxes
    cdef const double[::1] weights
    cdef const Py_ssize_t[::1] rows, indptr
    cdef const int[::1] columns
    cdef double[::1] iou, vote, area
    cdef readonly object votes

    def __init__(self, boxes, weights, pairs, double inside, double low, double high):
        """Weigh the result of `distinct_pairs`, whose shared areas are overwritten."""
        self.boxes, self.weights = boxes, weights
        self.rows, self.indptr, self.columns, self.iou = pairs
        self.vote = self.votes = np.empty(self.columns.shape[0])
        self.area = np.empty(self.boxes.shape[0])
        cdef double[::1] area = self.area
        cdef double share, slope = 1 / (high - low)
        cdef Py_ssize_t row, at, h, v
        with nogil:
            for v in range(self.boxes.shape[0]):
                area[v] = area_of(&self.boxes[v, 0])
            for row in range(self.rows.shape[0]):
                h = self.rows[row]
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v = self.columns[at]
                    share = self.iou[at] / area[v] if inside else 0
                    self.iou[at] /= area[h] + area[v] - self.iou[at]
                    share = (inside * share + (1 - inside) * self.iou[at] - low) * slope
                    self.vote[at] = min(self.weights[h], self.weights[v]) * min(max(share, 0), 1)

    def spreads(self, const Py_ssize_t[::1] groups, Py_ssize_t count):
        """For each group of boxes, how far a vote's IoU falls short of 1, among those above 1/2."""
        cdef double[:, ::1] sums = np.zeros((2, count))
        cdef Py_ssize_t row, at, h
        cdef double vote, short, total
        with nogil:
            for row in range(self.rows.shape[0]):
                h, short, total = self.rows[row], 0, 0
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    vote = self.vote[at] * ((self.iou[at] > 0.5) & (self.columns[at] != h))
                    short += vote * (1 - self.iou[at])
                    total += vote
                sums[0, groups[h]] += short
                sums[1, groups[h]] += total
        return sums.base[0] / (sums.base[1] + 1e-300)

    def merge(
        self, const Py_ssize_t[::1] picks, double overlap, const Py_ssize_t[::1] groups,
        const double[::1] reach, const double[:, ::1] ranking,
    ):
        """`(best, gains, boxes, shared)` for the picks that are not repeats of earlier ones.

        A pick's core is the voters whose IoU with it is above its group's `reach`. It claims those
        that are still free, and `best` is the first of them. It is a repeat if earlier picks have
        claimed a voter better than itself, and its core lies nearly as close to them as to it.

        Of two picks whose IoU is above `overlap`, the one with the worse `best` gets that IoU as
        `shared`, or 1 if it has claimed nothing but itself.

        The box is the mean of the voters within `overlap`, weighted by what `rank` gave. In a group
        with a greater `reach`, their closeness counts in place of their margin.
        """
        cdef Py_ssize_t count = picks.shape[0], voters = self.boxes.shape[0], kept = 0
        cdef Py_ssize_t[:, ::1] places = np.empty((3, voters), np.intp)
        cdef Py_ssize_t[::1] best = places[0], claims = places[1], nearest = places[2]
        cdef double[:, ::1] memory = np.zeros((4, voters)), fused = np.zeros((count, 4))
        cdef double[::1] gains = memory[0], shared = memory[1], level = memory[2], near = memory[3]
        cdef Py_ssize_t place, row, at, h, v, side, free, worse
        cdef double own, earlier, total, weight, core, iou, margin
        cdef bint outranked
        with nogil:
            for place in range(count):
                row = picks[place]
                h, outranked, free = self.rows[row], False, 0
                core, own, earlier, total = reach[groups[h]], 0, 0, 0
                if near[h] > core:
                    continue
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v = self.columns[at]
                    outranked |= (v < h) & (near[v] > core)
                    if self.iou[at] > core:
                        own += self.vote[at] * self.iou[at]
                        earlier += self.vote[at] * near[v]
                        if near[v] <= core:
                            best[kept] = best[kept] if free else v
                            free += 1
                earlier /= TIGHT_REPEAT if core > overlap else core
                if outranked and earlier > own:
                    continue
                claims[kept] = free
                if near[h] > overlap:
                    worse = kept if best[kept] > best[nearest[h]] else nearest[h]
                    shared[worse] = max(shared[worse], near[h] if claims[worse] > 1 else 1)
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v, iou = self.columns[at], self.iou[at]
                    if iou > overlap and near[v] <= core and v >= best[kept]:
                        margin = ranking[MARGIN, v]
                        weight = (iou * iou) ** 2 if core > overlap else margin * margin * margin
                        # Rank alone would let a crowd of near-zero scores drag a sure box.
                        weight *= ranking[STANDING, v] + 1e-3
                        total += weight
                        # Offsets from one box keep a pile of equal boxes exactly in place.
                        for side in range(4):
                            fused[kept, side] += weight * (
                                self.boxes[v, side] - self.boxes[h, side]
                            )
                    gains[kept] += max(self.vote[at] - level[v], 0)
                    nearest[v] = kept if iou > near[v] else nearest[v]
                    level[v], near[v] = max(level[v], self.vote[at]), max(near[v], iou)
                for side in range(4):
                    fused[kept, side] = self.boxes[h, side] + fused[kept, side] / total
                kept += 1
        gained, overlaps = memory.base[:2, :kept]
        return places.base[0, :kept], gained, fused.base[:kept], overlaps

    def explain(self, const Py_ssize_t[::1] picks):
        """`(sums, peaks, shares)`: what each pick's voters say, given the picks before it.

        For each pick and circle, `sums` holds the weighted sum of the boxes and then the total
        weight, and `peaks` the greatest weight of a voter. The circles are: all votes; what they
        newly add; that, in the core; the core's voters that mostly count for this pick; and the
        voters that are nearly the same box, around it, within it and beside it. `shares` lists
        `(pick, voter, share)` for the core; a pick's shares add up to 1.
        """
        cdef Py_ssize_t count = picks.shape[0], size = 0, place, row, at, h, v
        for place in range(count):
            size += self.indptr[picks[place] + 1] - self.indptr[picks[place]]
        cdef double[:, :, ::1] sums = np.zeros((count, CIRCLES, 5))
        cdef double[:, ::1] peaks = np.zeros((count, CIRCLES))
        cdef double[::1] level = np.zeros(self.boxes.shape[0]), shares = np.empty(size)
        cdef Py_ssize_t[:, ::1] pairs = np.empty((2, size), np.intp)
        cdef double[CIRCLES] weight
        cdef double new, iou, common
        cdef int circle
        size = 0
        with nogil:
            for place in range(count):
                row = picks[place]
                h = self.rows[row]
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v, iou = self.columns[at], self.iou[at]
                    new = max(self.vote[at] - level[v], 0)
                    level[v] += new
                    for circle in range(CIRCLES):
                        weight[circle] = 0
                    weight[ALL], weight[NEW] = self.vote[at], new
                    common = iou * (self.area[h] + self.area[v]) / (1 + iou)
                    if iou > CORE_IOU:
                        # A pick that adds nothing to its core keeps its own box.
                        weight[CORE] = new + 1e-9 * self.vote[at] * (v == h)
                        weight[OWN] = self.weights[v] * (2 * new > self.vote[at])
                        weight[SAME] = self.weights[v] * (iou > SAME_IOU)
                        pairs[0, size], pairs[1, size], shares[size] = place, v, weight[CORE]
                        size += weight[CORE] > 0
                    elif common > MOSTLY * self.area[h]:
                        weight[AROUND] = self.weights[v]
                    elif common > MOSTLY * self.area[v]:
                        weight[WITHIN] = self.weights[v]
                    else:
                        weight[BESIDE] = self.weights[v]
                    for circle in range(CIRCLES):
                        if weight[circle] > 0:
                            join(&sums[place, circle, 0], &self.boxes[v, 0], weight[circle])
                            peaks[place, circle] = max(peaks[place, circle], self.weights[v])
            for at in range(size):
                shares[at] /= sums[pairs[0, at], CORE, 4]
        return sums.base, peaks.base, (*pairs.base[:, :size], shares.base[:size])


def rank(const double[::1] score, const Py_ssize_t[::1] sizes):
    """Three rows that say how good each score is in its group, whose best come first.

    They are what its margin would be if the scores had an exponential tail; where it stands from
    the worst, at 0, to the best, at 1; and half of its lead over the worst, which cannot overflow.
    """
    cdef double[:, ::1] ranking = np.empty((3, score.shape[0]))
    cdef Py_ssize_t group, at, start = 0
    cdef double margin = 0, lead
    for group in range(sizes.shape[0]):
        for at in range(start, start + sizes[group]):
            if at == start or score[at] != score[at - 1]:
                margin = log((sizes[group] + 1.0) / (at - start + 1))
            lead = score[at] / 2 - score[start + sizes[group] - 1] / 2
            ranking[MARGIN, at], ranking[LEAD, at] = margin, lead
            ranking[STANDING, at] = lead / ranking[LEAD, start] if lead > 0 else 0
        start += sizes[group]
    return ranking.base


def pool(tuple shares, const int[:, :] keys, const double[:, :, ::1] values, double[:, :, ::1] out):
    """Add each voter's `values`, times its share, to its pick's row of `out`, slot by slot.

    A slot's key says where; keys wrap around, and slots with a negative one are empty.
    """
    cdef const Py_ssize_t[::1] place = shares[0], voter = shares[1]
    cdef const double[::1] share = shares[2]
    cdef Py_ssize_t at, slot, j
    cdef int key, width = out.shape[1]
    with nogil:
        for at in range(share.shape[0]):
            for slot in range(keys.shape[1]):
                key = keys[voter[at], slot]
                if key >= 0:
                    key %= width
                    for j in range(values.shape[2]):
                        out[place[at], key, j] += share[at] * values[voter[at], slot, j]
