"""Training's inner loops: products with the cached examples, and the search of score maps."""

from libc.stdint cimport int32_t, uint8_t

from dpm.boxes.index cimport area_of, shared_area


cdef extern from "rows.h" nogil:
    double row_dot(const uint8_t *row, const float *weights, Py_ssize_t length)
    void row_add(const uint8_t *row, float factor, float *total, Py_ssize_t length)


def dot_rows(
    const uint8_t[:, ::1] cells,
    const int32_t[::1] pair,
    const Py_ssize_t[::1] rows,
    const float[:, ::1] weights,
    double[::1] out,
):
    """`out[i] = cells[rows[i]] @ weights[pair[rows[i]]]`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            out[i] = row_dot(&cells[rows[i], 0], &weights[pair[rows[i]], 0], cells.shape[1])


def add_rows(
    const uint8_t[:, ::1] cells,
    const int32_t[::1] pair,
    const Py_ssize_t[::1] rows,
    const double[::1] factors,
    float[:, ::1] totals,
):
    """`totals[pair[rows[i]]] += factors[i] * cells[rows[i]]`."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            row_add(&cells[rows[i], 0], factors[i], &totals[pair[rows[i]], 0], cells.shape[1])


cdef inline double overlap(const double* window, const double* box, bint crowd) noexcept:
    """Intersection over union; with a crowd, the share of the window that lies in it."""
    cdef double common = shared_area(window, box), whole = area_of(window)
    if not crowd:
        whole += area_of(box) - common
    return common / whole if common > 0 else 0.0


cdef class MapSearch:
    """One component's scores at one level, whose windows count as clipped to the image.

    Both searches update rows of `score, component, level, y, x` where they find a better score.
    """

    cdef readonly const float[:, :] values
    cdef readonly int component, level
    cdef int[2] origin, size  # these pairs are (down, across)
    cdef double[2] cell, image
    cdef int margin
    cdef double[4] window

    def __init__(self, scores, int component, int level, size, geometry):
        self.values, self.origin = scores.values, scores.origin
        self.component, self.level, self.size, self.margin = component, level, size, geometry.margin
        self.cell, self.image = geometry.sides[level], geometry.image_size[::-1]

    cdef inline void move(self, int axis, int entry) noexcept:
        """Put the window at an entry of the map, along one axis."""
        cdef int first = self.margin + self.origin[axis] + entry, last = first + self.size[axis]
        self.window[1 - axis] = min(max(first * self.cell[axis], 0.0), self.image[axis])
        self.window[3 - axis] = min(max(last * self.cell[axis], 0.0), self.image[axis])

    cdef inline void keep(self, double* best, int i, int j) noexcept:
        best[0], best[1], best[2] = self.values[i, j], self.component, self.level
        best[3], best[4] = self.origin[0] + i, self.origin[1] + j

    def objects(
        self, const double[:, ::1] boxes, double least, double least_visible, double[:, ::1] best
    ):
        """For each box, the best window that overlaps it by `least`."""
        cdef int b, i, j
        cdef const double* window = self.window
        cdef double whole = self.size[0] * self.size[1] * self.cell[0] * self.cell[1], shared
        for b in range(boxes.shape[0]):
            for i in range(self.values.shape[0]):
                self.move(0, i)
                shared = min(window[3], boxes[b, 3]) - max(window[1], boxes[b, 1])
                if shared < least * max(window[3] - window[1], boxes[b, 3] - boxes[b, 1]):
                    continue
                for j in range(self.values.shape[1]):
                    self.move(1, j)
                    if (
                        self.values[i, j] > best[b, 0]
                        and area_of(window) >= least_visible * whole
                        and overlap(window, &boxes[b, 0], False) >= least
                    ):
                        self.keep(&best[b, 0], i, j)

    def background(
        self, const double[:, ::1] boxes, const uint8_t[::1] crowd, double most, float floor,
        double site_side, double[:, :, ::1] best,
    ):
        """For each square site, the best window centred in it that overlaps no box by `most`."""
        cdef int b, i, j, row, column
        cdef const double* window = self.window
        for i in range(self.values.shape[0]):
            self.move(0, i)
            row = min(<int>((window[1] + window[3]) / (2 * site_side)), best.shape[0] - 1)
            for j in range(self.values.shape[1]):
                if self.values[i, j] <= floor:
                    continue
                self.move(1, j)
                column = min(<int>((window[0] + window[2]) / (2 * site_side)), best.shape[1] - 1)
                if self.values[i, j] <= best[row, column, 0]:
                    continue
                for b in range(boxes.shape[0]):
                    if overlap(window, &boxes[b, 0], crowd[b]) >= most:
                        break
                else:
                    self.keep(&best[row, column, 0], i, j)
