"""Loops over blocks of Euclidean points.

A float32 matrix product gives `bounds`, which no squared distance times `unit` is below. Only the
pairs that those leave open are measured, so every result is exact whatever the product rounds.
"""

from cython cimport floating
from libc.math cimport NAN, sqrt

import numpy as np


cdef extern from "inputs/distances.h" nogil:
    double square_float(const float* x, const float* y, Py_ssize_t n)
    double square_double(const double* x, const double* y, Py_ssize_t n)
    double move_float(const float* x, const float* y, Py_ssize_t n, float scale, float* out)
    double move_double(const double* x, const double* y, Py_ssize_t n, double scale, float* out)
    void fetch(const void* start, Py_ssize_t size)
    Py_ssize_t first_below(const float* x, Py_ssize_t start, Py_ssize_t n, float limit)


cdef inline double measure(
    const floating* x, const floating* y, Py_ssize_t n, bint root
) noexcept nogil:
    cdef double square
    if floating is float:
        square = square_float(x, y, n)
    else:
        square = square_double(x, y, n)
    return sqrt(square) if root else square


cdef inline float limit(double level, double unit, bint root) noexcept nogil:
    """A bound at or above this belongs to a distance of at least `level`."""
    return <float>((level * level if root else level) * unit * (1 + 1e-6))


def bounding_rows(const floating[:, ::1] points, const floating[::1] origin, floating scale):
    """Rows `[x, |x|^2 less all that a product can round, 1]`, of the moved and scaled points."""
    cdef Py_ssize_t i, width = points.shape[1]
    rows = np.empty((points.shape[0], width + 2), dtype=np.float32)
    cdef float[:, ::1] out = rows
    cdef double norm, share = 1 - (width + 16) * 2.0 ** -22
    with nogil:
        for i in range(points.shape[0]):
            if floating is float:
                norm = move_float(&points[i, 0], &origin[0], width, scale, &out[i, 0])
            else:
                norm = move_double(&points[i, 0], &origin[0], width, scale, &out[i, 0])
            # A NaN bound rules nothing out, which is right where float32 would overflow.
            out[i, width] = <float>(norm * share - 1e-30) if norm < 1e36 else NAN
            out[i, width + 1] = 1
    return rows


def lower_levels(
    const floating[:, ::1] points,
    const floating[:, ::1] targets,
    const float[:, ::1] bounds,
    double unit,
    bint root,
    double[::1] level,
    Py_ssize_t[::1] owner,
    const double[::1] weights,
    double[::1] gains,
):
    """Lower each point's level to its distance from each target in turn, and note the last.

    Without `bounds`, every pair is measured.
    """
    cdef Py_ssize_t i, j, count = targets.shape[0]
    cdef double distance
    cdef bint bounded = bounds is not None
    with nogil:
        for i in range(points.shape[0]):
            j = 0
            if not bounded and i + 1 < points.shape[0] and points.shape[1] >= 16:
                fetch(&points[i + 1, 0], points.shape[1] * sizeof(floating))
            while j < count:
                if bounded:
                    j = first_below(&bounds[i, 0], j, count, limit(level[i], unit, root))
                    if j == count:
                        break
                distance = measure(&points[i, 0], &targets[j, 0], points.shape[1], root)
                distance = min(level[i], distance)
                gains[j] += weights[i] * (level[i] - distance)
                owner[i] += (distance < level[i]) * (j - owner[i])
                level[i] = distance
                j += 1


def savings(
    const floating[:, ::1] points,
    const floating[:, ::1] targets,
    const float[:, ::1] bounds,
    double unit,
    bint root,
    const double[::1] level,
):
    """By how much each target is nearer than each point's level, as the arrays of a CSR matrix."""
    cdef Py_ssize_t i, j, found = 0, count = targets.shape[0]
    cdef double distance
    cdef double[::1] saved = np.empty(points.shape[0] * count)
    cdef int[::1] columns = np.empty(len(saved), dtype=np.intc)
    cdef int[::1] starts = np.zeros(points.shape[0] + 1, dtype=np.intc)
    with nogil:
        for i in range(points.shape[0]):
            j = first_below(&bounds[i, 0], 0, count, limit(level[i], unit, root))
            while j < count:
                distance = measure(&points[i, 0], &targets[j, 0], points.shape[1], root)
                saved[found], columns[found] = level[i] - distance, j
                found += distance < level[i]
                j = first_below(&bounds[i, 0], j + 1, count, limit(level[i], unit, root))
            starts[i + 1] = found
    return np.array(saved[:found]), np.array(columns[:found]), np.asarray(starts)


def mend(
    double[:, :] squares,
    const double[::1] doubtful,
    const floating[:, ::1] points,
    const floating[:, ::1] targets,
):
    """Measure again the squared distances of each point that are not above its `doubtful`."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(squares.shape[0]):
            for j in range(squares.shape[1]):
                if not squares[i, j] > doubtful[i]:
                    squares[i, j] = measure(&points[i, 0], &targets[j, 0], points.shape[1], False)
