"""Which boxes overlap which, and by how much, as compressed sparse rows."""

from libc.stdint cimport uint64_t

import numpy as np

from dpm.errors import InputError


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll" (uint64_t bits)


MAX_BOXES = 1_000_000
MAX_PAIRS = 100_000_000


cdef class _Search:
    """Finds the boxes that overlap a given one, 64 at a time, and collects a row for each query.

    Each axis is cut into bins. For each bin, one bit set marks the boxes that start no later and
    another those that end no earlier. The AND of four sets leaves few boxes to test exactly, and
    leaves them in ascending order.
    """

    cdef const double[:, ::1] boxes
    cdef uint64_t[:, :, ::1] sets
    cdef uint64_t[::1] suspects
    cdef double[2] origin, scale
    cdef Py_ssize_t bins, size
    cdef int[::1] columns
    cdef double[::1] shared

    def __init__(self, const double[:, ::1] boxes):
        cdef Py_ssize_t count = boxes.shape[0], words = (count + 63) // 64
        if count > MAX_BOXES:
            raise InputError(f"there are {count:,} boxes; the limit is {MAX_BOXES:,}")
        self.boxes = boxes
        self.bins = 64 if count < 4096 else 512
        self.sets = np.zeros((4, self.bins, words), np.uint64)
        self.suspects = np.empty(words, np.uint64)
        self.columns, self.shared = np.empty(64 * count, np.intc), np.empty(64 * count)
        with nogil:
            self.index_axis(0)
            self.index_axis(1)

    cdef void index_axis(self, int axis) noexcept nogil:
        cdef Py_ssize_t i, word, last = self.bins - 1
        cdef double centre, low = 1e308, high = -1e308
        cdef uint64_t bit
        for i in range(self.boxes.shape[0]):
            centre = (self.boxes[i, axis] + self.boxes[i, axis + 2]) / 2
            low, high = min(low, centre), max(high, centre)
        self.origin[axis] = low
        self.scale[axis] = last / (high - low) if high > low else 0
        for i in range(self.boxes.shape[0]):
            bit = <uint64_t>1 << (i & 63)
            self.sets[axis, self.bin(self.boxes[i, axis], axis), i >> 6] |= bit
            self.sets[axis + 2, self.bin(self.boxes[i, axis + 2], axis), i >> 6] |= bit
        for i in range(last):
            for word in range(self.sets.shape[2]):
                self.sets[axis, i + 1, word] |= self.sets[axis, i, word]
                self.sets[axis + 2, last - i - 1, word] |= self.sets[axis + 2, last - i, word]

    cdef inline Py_ssize_t bin(self, double value, int axis) noexcept nogil:
        cdef double place = (value - self.origin[axis]) * self.scale[axis]
        return <Py_ssize_t>min(place, self.bins - 1.0) if place > 0 else 0

    cdef int make_room(self, Py_ssize_t more) except -1:
        if self.size > MAX_PAIRS:
            raise InputError(f"more than {MAX_PAIRS:,} pairs of boxes overlap; pass fewer boxes")
        room = 4 * self.size + more
        columns, shared = np.empty(room, np.intc), np.empty(room)
        columns[:self.size], shared[:self.size] = self.found()
        self.columns, self.shared = columns, shared
        return 0

    cdef tuple found(self):
        return self.columns.base[:self.size], self.shared.base[:self.size]

    cdef int add_row(
        self, const double* box, double min_iou, Py_ssize_t start, Py_ssize_t stop
    ) except -1 nogil:
        """Append the boxes from `start` to `stop` whose IoU with `box` is above `min_iou`."""
        if self.size + stop - start > self.columns.shape[0]:
            with gil:
                self.make_room(stop - start)
        if start == stop:
            return 0
        cdef double x1 = box[0], y1 = box[1], x2 = box[2], y2 = box[3]
        cdef double area = (x2 - x1) * (y2 - y1), width, common
        # A box with that IoU reaches at least this far in from each side.
        cdef double dx = 0.999 * min_iou * (x2 - x1), dy = 0.999 * min_iou * (y2 - y1)
        cdef const uint64_t* left = &self.sets[0, self.bin(x2 - dx, 0), 0]
        cdef const uint64_t* top = &self.sets[1, self.bin(y2 - dy, 1), 0]
        cdef const uint64_t* right = &self.sets[2, self.bin(x1 + dx, 0), 0]
        cdef const uint64_t* bottom = &self.sets[3, self.bin(y1 + dy, 1), 0]
        cdef uint64_t* suspects = &self.suspects[0]
        cdef int* columns = &self.columns[0]
        cdef double* shared = &self.shared[0]
        cdef const double* other
        cdef Py_ssize_t word, j, size = self.size, first = start >> 6, last = (stop - 1) >> 6
        cdef uint64_t bits, ones = ~<uint64_t>0
        for word in range(first, last + 1):
            suspects[word] = left[word] & top[word] & right[word] & bottom[word]
        suspects[first] &= ones << (start & 63)
        suspects[last] &= ones >> (63 - ((stop - 1) & 63))
        for word in range(first, last + 1):
            bits = suspects[word]
            while bits:
                j = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                other = &self.boxes[j, 0]
                width = min(x2, other[2]) - max(x1, other[0])
                common = width * (min(y2, other[3]) - max(y1, other[1]))
                columns[size], shared[size] = <int>j, common
                size += (width > 0) & (common > max(min_iou * (area + _area(other) - common), 0.0))
        self.size = size
        return 0


cdef inline double _area(const double* box) noexcept nogil:
    return (box[2] - box[0]) * (box[3] - box[1])


def overlapping_pairs(const double[:, ::1] first, const double[:, ::1] second, double min_iou=0):
    """`(indptr, columns, shared)`: the area that each of `first` shares with each of `second`.

    Only pairs whose IoU is above `min_iou` are listed. The columns of a row ascend.
    """
    if first.shape[1] != 4 or second.shape[1] != 4:
        raise InputError("boxes must have four columns")
    cdef _Search search = _Search(second)
    cdef Py_ssize_t[::1] indptr = np.zeros(first.shape[0] + 1, np.intp)
    cdef Py_ssize_t i
    with nogil:
        for i in range(first.shape[0]):
            search.add_row(&first[i, 0], min_iou, 0, second.shape[0])
            indptr[i + 1] = search.size
    return indptr.base, *search.found()


def distinct_pairs(
    const double[:, ::1] boxes, const Py_ssize_t[::1] ends, double min_iou, double same_iou
):
    """`(rows, indptr, columns, shared)`: the pairs within each run of boxes up to one of `ends`.

    A box whose IoU with an earlier row is above `same_iou` gets no row of its own, so a pile of
    boxes on one object takes memory in proportion to its height and not to the square of it.
    """
    cdef Py_ssize_t count = boxes.shape[0], start = 0, kept = 0, run, i, j, at
    cdef _Search search = _Search(boxes)
    cdef Py_ssize_t[::1] rows = np.empty(count, np.intp), indptr = np.zeros(count + 1, np.intp)
    cdef unsigned char[::1] repeated = np.zeros(count, np.uint8)
    cdef double area, common
    with nogil:
        for run in range(ends.shape[0]):
            for i in range(start, ends[run]):
                if repeated[i]:
                    continue
                search.add_row(&boxes[i, 0], min_iou, start, ends[run])
                area = _area(&boxes[i, 0])
                for at in range(indptr[kept], search.size):
                    j, common = search.columns[at], search.shared[at]
                    repeated[j] |= common > same_iou * (area + _area(&boxes[j, 0]) - common)
                rows[kept] = i
                kept += 1
                indptr[kept] = search.size
            start = ends[run]
    return rows.base[:kept], indptr.base[:kept + 1], *search.found()
