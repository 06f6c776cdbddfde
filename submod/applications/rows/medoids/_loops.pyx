"""The compiled loops of the search for medoids."""

from cython cimport floating

from submod.inputs._distances cimport fetch_next, measure

import numpy as np


def list_nearest(
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] owner,
    const double[::1] distance,
    Py_ssize_t[:, :] lists,
):
    """Write each owner's nearest rows over the start of its list. An owner of -1 has no list."""
    cdef Py_ssize_t i, j, own, last = lists.shape[1] - 1
    cdef double[:, ::1] listed = np.full((lists.shape[0], last + 1), np.inf)
    with nogil:
        for i in range(rows.shape[0]):
            own, j = owner[i], last
            if own < 0 or distance[i] >= listed[own, last]:
                continue
            while j and distance[i] < listed[own, j - 1]:
                listed[own, j], lists[own, j] = listed[own, j - 1], lists[own, j - 1]
                j -= 1
            listed[own, j], lists[own, j] = distance[i], rows[i]


def add_costs(
    const floating[:, ::1] points,
    const floating[:, :, ::1] lists,
    bint root,
    const Py_ssize_t[::1] owner,
    const double[::1] level,
    const double[::1] weights,
    double[:, ::1] costs,
):
    """Add what each point would cost if each target in its owner's list served it."""
    cdef Py_ssize_t i, j
    cdef double distance
    with nogil:
        for i in range(points.shape[0]):
            fetch_next(&points[i, 0], points.shape[1], i + 1 < points.shape[0])
            for j in range(0 if owner[i] < 0 else lists.shape[1]):
                distance = measure(&points[i, 0], &lists[owner[i], j, 0], points.shape[1], root)
                costs[owner[i], j] += weights[i] * min(distance, level[i])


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
