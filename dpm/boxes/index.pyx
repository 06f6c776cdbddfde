"""The spatial index that every selection method finds overlapping boxes with."""

cimport cython
from libc.math cimport INFINITY

import numpy as np

from dpm.errors import InputError


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll" (unsigned long long bits)

# A sort key holds a box's row in its low bits and its place on the curve above them.
cdef enum:
    ROW_BITS = 31
    ROW_MASK = 0x7FFFFFFF


cdef inline Py_ssize_t every_fourth_bit(double byte) noexcept nogil:
    cdef Py_ssize_t bits = <Py_ssize_t>byte
    bits = (bits | bits << 12) & 0x000F000F
    bits = (bits | bits << 6) & 0x03030303
    return (bits | bits << 3) & 0x11111111


cdef int arrange(
    const double[:, ::1] boxes, Py_ssize_t[::1] keys, Py_ssize_t start, Py_ssize_t stop,
    double outer,
) except -1:
    """Sort some keys along a Z curve through the four coordinates.

    That brings boxes of like place and size together. Boxes that crowd into one step of the curve
    are sorted again on a curve of their own, if their extent is well under the `outer` one.
    """
    if stop - start <= FAN:
        return 0
    cdef double left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY
    cdef const double* box
    cdef Py_ssize_t at, first = start
    for at in range(start, stop):
        box = &boxes[keys[at] & ROW_MASK, 0]
        left, right = min(left, box[0]), max(right, box[2])
        top, bottom = min(top, box[1]), max(bottom, box[3])
    cdef double extent = max(right - left, bottom - top, 1e-300), scale = 255 / extent
    if not extent < outer / 2:
        return 0
    for at in range(start, stop):
        box = &boxes[keys[at] & ROW_MASK, 0]
        keys[at] = keys[at] & ROW_MASK | (
            every_fourth_bit((box[0] - left) * scale) << 3
            | every_fourth_bit((box[2] - left) * scale) << 2
            | every_fourth_bit((box[1] - top) * scale) << 1
            | every_fourth_bit((box[3] - top) * scale)
        ) << ROW_BITS
    keys.base[start:stop].sort()
    for at in range(start + 1, stop + 1):
        if at == stop or keys[at] >> ROW_BITS != keys[first] >> ROW_BITS:
            if at - first > FAN:
                arrange(boxes, keys, first, at, extent)
            first = at
    return 0


cdef inline void store(Node* level, size_t at, const double* box, double area) noexcept nogil:
    cdef Node* node = level + at // FAN
    at %= FAN
    node.x1[at], node.y1[at], node.x2[at], node.y2[at] = box[0], box[1], box[2], box[3]
    node.area[at] = area


cdef inline void measure(
    const Node* node, const double* box, double share, double* surplus
) noexcept nogil:
    """For each entry, the area that it shares with a box, less a share of its own."""
    cdef double x1 = box[0], y1 = box[1], x2 = box[2], y2 = box[3], width, height
    cdef int i
    for i in range(FAN):
        width = min(x2, node.x2[i]) - max(x1, node.x1[i])
        height = min(y2, node.y2[i]) - max(y1, node.y1[i])
        surplus[i] = max(width, 0.0) * max(height, 0.0) - share * node.area[i]


@cython.final
cdef class BoxIndex:
    """A packed R-tree. A search takes time in proportion to its height and to what is found.

    Entry `i` of level 0 is the box at place `i`, and of any other level the hull of entries
    `FAN * i` onwards of the level below. Searches share their memory, so use it on one thread.

    Args:
        boxes: finite, with their corners in order.
        ends: where each group of rows ends. A group's places are the range of its rows, and a
            search can be kept to one by setting `start` and `stop`.
    """

    def __cinit__(self, const double[:, ::1] boxes not None, ends=None):
        cdef Py_ssize_t count = boxes.shape[0], level, at, start = 0, stop
        if boxes.shape[1] != 4 or count > ROW_MASK:
            raise InputError(f"boxes must have four columns and at most {ROW_MASK:,} rows")
        self.count = self.stop = count
        sizes = [count // FAN + 1]
        while sizes[len(sizes) - 1] > 1:
            sizes.append((sizes[len(sizes) - 1] + FAN - 1) // FAN)
        self.height = len(sizes)

        cdef double[::1] nodes = np.zeros(sum(sizes) * sizeof(Node) // sizeof(double))
        cdef Py_ssize_t[::1] keys = np.arange(count + 1, dtype=np.intp)
        cdef Py_ssize_t[:, ::1] lists = np.empty((2, count + 2 * FAN), np.intp)
        cdef unsigned long long[::1] marks = np.zeros(count // 64 + count // 4096 + 2, np.ulonglong)
        self.memory = nodes.base, keys.base, lists.base, marks.base
        self.order, self.marks = &keys[0], &marks[0]
        self.found, self.spare = &lists[0, 0], &lists[1, 0]
        self.levels[0] = <Node*>&nodes[0]
        for level in range(1, self.height):
            self.levels[level] = self.levels[level - 1] + <Py_ssize_t>sizes[level - 1]

        for stop in [count] if ends is None else ends:
            if not start <= stop <= count:
                raise InputError("ends must ascend, up to the number of boxes")
            arrange(boxes, keys, start, stop, INFINITY)
            start = stop
        with nogil:
            for at in range(count):
                keys[at] &= ROW_MASK
            self.pack(boxes)

    cdef void pack(self, const double[:, ::1] boxes) noexcept nogil:
        """Fill the levels. Entries that are left over have no extent, so nothing meets them."""
        cdef Py_ssize_t entries = self.count, level, at, i
        cdef const double* box
        cdef const Node* below
        cdef double[4] hull
        cdef double least
        for at in range(entries):
            box = &boxes[self.order[at], 0]
            store(self.levels[0], at, box, area_of(box))
        for level in range(1, self.height):
            for at in range((entries + FAN - 1) // FAN):
                below = self.levels[level - 1] + at
                hull[0] = hull[1] = least = INFINITY
                hull[2] = hull[3] = -INFINITY
                for i in range(min(FAN, entries - FAN * at)):
                    hull[0], hull[1] = min(hull[0], below.x1[i]), min(hull[1], below.y1[i])
                    hull[2], hull[3] = max(hull[2], below.x2[i]), max(hull[3], below.y2[i])
                    least = min(least, below.area[i])
                store(self.levels[level], at, hull, least)
            entries = (entries + FAN - 1) // FAN

    cdef Py_ssize_t search(self, const double* box, Need need, int level) noexcept nogil:
        """List in `found` the entries of a level that may meet the need, ascending. Count them."""
        cdef double[FAN] surplus
        cdef Py_ssize_t count = self.start < self.stop, parents, first, last, at, child, i, down
        cdef Py_ssize_t* above
        cdef Py_ssize_t* found
        cdef const Node* node
        self.found[0] = 0
        for down in range(self.height - 1, level - 1, -1):
            above, found = self.found, self.spare
            parents, count = count, 0
            for at in range(parents):
                node, child = self.levels[down] + above[at], FAN * above[at]
                measure(node, box, need.share, surplus)
                for i in range(FAN):
                    found[count] = child + i
                    count += surplus[i] > need.fixed
            # Only the first and the last node can reach outside the range searched.
            first, last = self.start >> FAN_BITS * down, (self.stop - 1) >> FAN_BITS * down
            while count and found[count - 1] > last:
                count -= 1
            if count and found[0] < first:
                parents, count = count, 0
                for at in range(parents):
                    found[count] = found[at]
                    count += found[at] >= first
            self.found, self.spare = found, above
        return count

    cdef Py_ssize_t rows(self, const double* box, Need need) noexcept nogil:
        """List in `found` the rows of the boxes that meet the need, ascending. Count them."""
        cdef Py_ssize_t count = self.search(box, need, 0), at, row, word, size = 0
        cdef Py_ssize_t* found = self.found
        # They are sorted by setting a bit for each row, and another for each word of such bits.
        cdef unsigned long long* marks = self.marks
        cdef unsigned long long* used = marks + self.count // 64 + 1
        cdef unsigned long long words, bits
        for at in range(count):
            row = self.order[found[at]]
            marks[row >> 6] |= 1ULL << (row & 63)
            used[row >> 12] |= 1ULL << (row >> 6 & 63)
        at = self.start >> 12
        while size < count:
            words, used[at] = used[at], 0
            while words:
                word = 64 * at + lowest_bit(words)
                words &= words - 1
                bits, marks[word] = marks[word], 0
                while bits:
                    found[size] = 64 * word + lowest_bit(bits)
                    bits &= bits - 1
                    size += 1
            at += 1
        return count

    def overlapping(self, box):
        """The rows of the boxes that share any area with this one, ascending."""
        cdef double[4] corners = box
        cdef Py_ssize_t count = self.rows(corners, Need(0, 0)), at
        cdef Py_ssize_t[::1] rows = np.empty(count, np.intp)
        for at in range(count):
            rows[at] = self.found[at]
        return rows.base
