"""The loops over a vote graph's edges. Callers pass the arrays of one `VoteGraph`."""

import numpy as np


cdef class Edges:
    """The votes for each hypothesis, as compressed sparse rows."""

    cdef const double[:, ::1] boxes
    cdef const double[::1] weights
    cdef const Py_ssize_t[::1] rows, indptr
    cdef const int[::1] columns
    cdef double[::1] iou, vote
    cdef readonly object votes

    def __init__(self, boxes, weights, pairs, double inside, double low, double high):
        """Weigh the result of `distinct_pairs`, whose shared areas are overwritten."""
        self.boxes, self.weights = boxes, weights
        self.rows, self.indptr, self.columns, self.iou = pairs
        self.vote = self.votes = np.empty(self.columns.shape[0])
        cdef double[::1] area = np.empty(self.boxes.shape[0])
        cdef double share, slope = 1 / (high - low)
        cdef Py_ssize_t row, at, h, v
        with nogil:
            for v in range(self.boxes.shape[0]):
                area[v] = (self.boxes[v, 2] - self.boxes[v, 0]) * (
                    self.boxes[v, 3] - self.boxes[v, 1]
                )
            for row in range(self.rows.shape[0]):
                h = self.rows[row]
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v = self.columns[at]
                    share = self.iou[at] / area[v]
                    self.iou[at] /= area[h] + area[v] - self.iou[at]
                    share = (inside * share + (1 - inside) * self.iou[at] - low) * slope
                    self.vote[at] = min(self.weights[h], self.weights[v]) * min(max(share, 0), 1)

    def merge(self, const Py_ssize_t[::1] picks, double overlap):
        """`(best, gains, boxes)` for the picks that are not repeats of earlier ones.

        A pick's core is the voters whose IoU with it is above `overlap`. It is a repeat if they
        lie, on the whole, more than `overlap` times as close to earlier picks as to it. Otherwise
        it claims those that are still free: `best` is the first of them and the box their mean.
        """
        cdef Py_ssize_t count = picks.shape[0], voters = self.boxes.shape[0], kept = 0
        cdef Py_ssize_t[::1] best = np.empty(count, np.intp)
        cdef double[::1] gains = np.zeros(count), level = np.zeros(voters), near = np.zeros(voters)
        cdef double[:, ::1] fused = np.zeros((count, 4))
        cdef Py_ssize_t place, row, at, v, side
        cdef double own, earlier, total
        with nogil:
            for place in range(count):
                row = picks[place]
                own = earlier = total = 0
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    if self.iou[at] > overlap:
                        own += self.vote[at] * self.iou[at]
                        earlier += self.vote[at] * near[self.columns[at]]
                if earlier > overlap * own or near[self.rows[row]] > overlap:
                    continue
                for at in range(self.indptr[row], self.indptr[row + 1]):
                    v = self.columns[at]
                    if self.iou[at] > overlap >= near[v]:
                        if total == 0:
                            best[kept] = v
                        total += self.weights[v]
                        # Offsets from one box keep a pile of equal boxes exactly in place.
                        for side in range(4):
                            fused[kept, side] += self.weights[v] * (
                                self.boxes[v, side] - self.boxes[best[kept], side]
                            )
                    gains[kept] += max(self.vote[at] - level[v], 0)
                    level[v], near[v] = max(level[v], self.vote[at]), max(near[v], self.iou[at])
                for side in range(4):
                    fused[kept, side] = self.boxes[best[kept], side] + fused[kept, side] / total
                kept += 1
        return best.base[:kept], gains.base[:kept], fused.base[:kept]
