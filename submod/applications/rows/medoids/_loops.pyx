"""The compiled loop of the search for medoids."""

import numpy as np


def swap(const double[:, ::1] votes, Py_ssize_t[::1] picks):
    """Swap picks for other rows while that raises the sum of each column's best vote.

    One pass over a row tries it against every pick, as in FasterPAM (Schubert and Rousseeuw, 2021).
    """
    cdef Py_ssize_t count = votes.shape[0], width = votes.shape[1], k = picks.shape[0]
    cdef Py_ssize_t row = 0, idle = 0, j, at, leaving
    cdef double[::1] best = np.empty(width), second = np.empty(width), loss = np.empty(k)
    cdef Py_ssize_t[::1] owner = np.zeros(width, dtype=np.intp)
    cdef double vote, gain
    with nogil:
        while k and idle < count:
            if not idle:
                best[:], second[:] = 0, 0
                for at in range(k):
                    for j in range(width):
                        vote = votes[picks[at], j]
                        owner[j] += (vote > best[j]) * (at - owner[j])
                        second[j] = max(second[j], min(vote, best[j]))
                        best[j] = max(best[j], vote)
            loss[:], gain, leaving = 0, 0, 0
            for j in range(width):
                vote = min(votes[row, j], best[j])
                gain += votes[row, j] - vote
                loss[owner[j]] += best[j] - max(vote, second[j])
            for at in range(k):
                leaving = at if loss[at] < loss[leaving] else leaving
            idle += 1
            if gain > loss[leaving] * (1 + 1e-9):
                picks[leaving], idle = row, 0
            row = (row + 1) % count
