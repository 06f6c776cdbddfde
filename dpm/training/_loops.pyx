"""Training's inner loops: products with the cached examples, and the search of score maps."""

from libc.stdint cimport int32_t, uint8_t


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


cdef struct Span:
    double low
    double high


cdef struct Placement:
    double score
    int component
    int level
    int y
    int x


cdef inline double shared(Span span, double low, double high) noexcept nogil:
    return max(min(span.high, high) - max(span.low, low), 0.0)


cdef inline double length(Span span) noexcept nogil:
    return span.high - span.low


cdef inline Span visible(int cell, int cells, double side, double limit) noexcept nogil:
    cdef Span span
    span.low = min(max(cell * side, 0.0), limit)
    span.high = min(max((cell + cells) * side, 0.0), limit)
    return span


cdef inline double overlap(Span across, Span down, const double *box, bint crowd) noexcept nogil:
    """Intersection over union; with a crowd, the share of the window that lies in it."""
    cdef double common = shared(across, box[0], box[2]) * shared(down, box[1], box[3])
    cdef double whole = length(across) * length(down)
    if not crowd:
        whole += (box[2] - box[0]) * (box[3] - box[1]) - common
    return common / whole if common > 0 else 0.0


cdef inline void keep_better(double *best, Placement found) noexcept nogil:
    if found.score > best[0]:
        best[0], best[1], best[2] = found.score, found.component, found.level
        best[3], best[4] = found.y, found.x


cdef class MapSearch:
    """One component's scores at one level, whose windows count as clipped to the image.

    Both searches update rows of `score, component, level, y, x` where they find a better score.
    """

    cdef readonly const float[:, :] values
    cdef readonly int component, level
    cdef int top, left, rows, columns, margin
    cdef double cell_height, cell_width, width, height

    def __init__(self, scores, int component, int level, size, geometry):
        self.values, (self.top, self.left) = scores
        self.component, self.level, self.margin = component, level, geometry.margin
        self.cell_height, self.cell_width = geometry.sides[level]
        self.rows, self.columns = size
        self.width, self.height = geometry.image_size

    cdef inline Placement at(self, int i, int j) noexcept nogil:
        return Placement(self.values[i, j], self.component, self.level, self.top + i, self.left + j)

    cdef inline Span down(self, int i) noexcept nogil:
        return visible(self.margin + self.top + i, self.rows, self.cell_height, self.height)

    cdef inline Span across(self, int j) noexcept nogil:
        return visible(self.margin + self.left + j, self.columns, self.cell_width, self.width)

    def objects(
        self, const double[:, ::1] boxes, double least, double least_visible, double[:, ::1] best
    ):
        """For each box, the best window that overlaps it by `least`."""
        cdef int b, i, j
        cdef Span down, across
        cdef const double *box
        cdef double smallest = least_visible * self.rows * self.columns * self.cell_width
        smallest *= self.cell_height
        for b in range(boxes.shape[0]):
            box = &boxes[b, 0]
            if self.columns * self.cell_width < least * (box[2] - box[0]):
                continue
            for i in range(self.values.shape[0]):
                down = self.down(i)
                if shared(down, box[1], box[3]) < least * max(length(down), box[3] - box[1]):
                    continue
                for j in range(self.values.shape[1]):
                    across = self.across(j)
                    if (
                        length(across) * length(down) >= smallest
                        and overlap(across, down, box, False) >= least
                    ):
                        keep_better(&best[b, 0], self.at(i, j))

    def background(
        self,
        const double[:, ::1] boxes,
        const uint8_t[::1] crowd,
        double most,
        float floor,
        double site_side,
        double[:, :, ::1] best,
    ):
        """For each square site, the best window centred in it that overlaps no box by `most`."""
        cdef int b, i, j, row, column
        cdef Span down, across
        for i in range(self.values.shape[0]):
            down = self.down(i)
            row = min(<int>((down.low + down.high) / (2 * site_side)), best.shape[0] - 1)
            for j in range(self.values.shape[1]):
                if self.values[i, j] <= floor:
                    continue
                across = self.across(j)
                column = min(<int>((across.low + across.high) / (2 * site_side)), best.shape[1] - 1)
                if self.values[i, j] <= best[row, column, 0]:
                    continue
                for b in range(boxes.shape[0]):
                    if overlap(across, down, &boxes[b, 0], crowd[b]) >= most:
                        break
                else:
                    keep_better(&best[row, column, 0], self.at(i, j))
