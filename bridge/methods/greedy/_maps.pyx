"""Response maps that are discounted, and transformed again, only where they are read.

The maps themselves are never copied or changed. Each discount is filed under the squares of cells
that it reaches, and reading a cell subtracts those of its square.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY, floor, sqrt

import numpy as np

from dpm import InputError


cdef struct Map:
    bint loaded
    int kind, filter, level
    const float* values  # before any discount
    Py_ssize_t stride
    int rows, columns, top, left
    float peak  # no value is ever greater


@cython.final
@cython.no_gc
cdef class Discount:
    """A stencil around a pixel of the image, in all maps; or one cell of the map `only`."""

    cdef double y, x
    cdef float amount
    cdef Map* only


cdef float peak_of(const Map* within) noexcept:
    """The greatest value. Columns are compared side by side, which vectorizes."""
    cdef float[64] peaks = [-INFINITY] * 64
    cdef const float* row
    cdef int y, first, x
    for y in range(within.rows):
        for first in range(0, within.columns, 64):
            row = within.values + y * within.stride + first
            for x in range(min(64, within.columns - first)):
                peaks[x] = max(peaks[x], row[x])
    for x in range(64):
        peaks[0] = max(peaks[0], peaks[x])
    return peaks[0]


cdef struct Span:
    int first, last


cdef inline Span affordable(double a, double b, double budget, Span span) noexcept:
    """The displacements `d` in a span for which `a*d*d + b*d` may be within the budget."""
    cdef double square = b * b + 4 * a * budget
    if a > 0 and square < INFINITY:
        square = sqrt(max(square, 0))
        span.first = <int>max(min(floor((-b - square) / (2 * a)) + 1, 1e9), span.first)
        span.last = <int>min(max(floor((-b + square) / (2 * a)), -1e9), span.last)
    return span


@cython.final
cdef class DiscountedMaps:
    """The maps of one scene, and where each candidate's filters now score best in them.

    A kind is 0 for roots and 1 for parts. A vote is `candidate * slots + slot`.
    """

    cdef object responses
    cdef list sources  # keeps the loaded maps alive
    cdef dict squares  # the discounts of each, in the order made
    cdef Map* maps
    cdef Py_ssize_t filters, levels, slots, count
    cdef int reach, square_bits
    cdef const double[::1] side
    cdef const int[:, ::1] filter_size
    cdef const float[:, :, ::1] stencils
    cdef const double[::1] level_reach
    cdef const double[:, :, ::1] deformation
    cdef const int[::1] component, filter, level
    cdef const unsigned char[::1] kind
    cdef const int[:, ::1] first_cell, displacement
    cdef int[:, ::1] cell
    cdef double[::1] score, response
    cdef bint[2] discounted

    def __cinit__(self, responses, found, is_part, deformation, stencils, level_reach):
        model, votes = responses.model, found.votes
        self.responses = responses
        self.side = responses.pyramid.geometry.pixels_per_cell
        self.filter_size = np.array([weights.shape[:2] for weights in model.filters], np.intc)
        self.filters, self.levels = self.filter_size.shape[0], self.side.shape[0]
        self.count, self.slots = votes.filter.shape
        self.reach = 10**9 if model.max_displacement is None else model.max_displacement
        self.stencils, self.level_reach, self.deformation = stencils, level_reach, deformation
        self.component = found.component.ravel()
        self.filter, self.level = votes.filter.ravel(), votes.level.ravel()
        self.kind = is_part.ravel().view(np.uint8)
        self.first_cell = votes.cell.ravel().reshape(-1, 2)
        self.displacement = votes.displacement.ravel().reshape(-1, 2)
        self.cell = votes.cell.flatten().reshape(-1, 2)
        self.score, self.response = votes.score.flatten(), votes.response.flatten()
        self.check_arrays()
        self.sources, self.squares = [], {}
        self.square_bits = max(8, *stencils.shape[1:]).bit_length()
        self.maps = <Map*>PyMem_Calloc(2 * self.filters * self.levels, sizeof(Map))
        if self.maps == NULL:
            raise MemoryError

    cdef int check_arrays(self) except -1:
        cdef Py_ssize_t i, votes = self.count * self.slots
        cdef bint fits = self.component.shape[0] == self.count and (
            votes == self.level.shape[0] == self.kind.shape[0] == self.score.shape[0]
            == self.response.shape[0] == self.cell.shape[0] == self.displacement.shape[0]
        )
        for i in range(votes if fits else 0):
            fits &= 0 <= self.component[i // self.slots] < self.deformation.shape[0]
            if self.filter[i] >= 0:
                fits &= self.filter[i] < self.filters and 0 <= self.level[i] < self.levels
        if not fits:
            raise InputError("the scene's candidates do not come from its response maps")
        return 0

    def __dealloc__(self):
        PyMem_Free(self.maps)

    cdef Map* map(self, int kind, int filter, int level) except NULL:
        if not (0 <= filter < self.filters and 0 <= level < self.levels):
            raise IndexError(f"there is no filter {filter} at level {level}")
        cdef Map* found = self.maps + (kind * self.filters + filter) * self.levels + level
        if not found.loaded:
            found.kind, found.filter, found.level = kind, filter, level
            self.load(found, self.responses.filter(filter, level))
            found.loaded = True
        return found

    cdef int load(self, Map* into, source) except -1:
        if source is None or not source.values.size:
            return 0
        cdef const float[:, :] values = source.values
        if values.strides[1] != sizeof(float):
            values = source.values.copy()
        self.sources.append(values.base)
        into.values, into.stride = &values[0, 0], values.strides[0] // <Py_ssize_t>sizeof(float)
        into.rows, into.columns = values.shape[0], values.shape[1]
        into.top, into.left = source.origin
        into.peak = peak_of(into)
        return 0

    cdef inline object square(self, int kind, int level, Py_ssize_t down, Py_ssize_t across):
        """The key of a square. Windows are filed by their centres, so filters can share it."""
        return (((down << 24) + across) * self.levels + level) * 2 + kind

    cdef inline object square_of(self, const Map* within, int y, int x):
        return self.square(
            within.kind,
            within.level,
            (y + self.filter_size[within.filter, 0] // 2) >> self.square_bits,
            (x + self.filter_size[within.filter, 1] // 2) >> self.square_bits,
        )

    cdef inline int stencil_place(
        self, const Map* within, int axis, int cell, double centre
    ) noexcept:
        """A cell's place along one axis of the stencil around a pixel."""
        centre = centre / self.side[within.level] - 0.5 * self.filter_size[within.filter, axis]
        # The nudge settles a centre that lies exactly between two cells.
        return cell + self.stencils.shape[1 + axis] // 2 - <int>floor(centre - 0.499999)

    cdef float read(self, const Map* within, int y, int x) except? -1:
        """The value at a cell, with every discount so far; infinity outside the map."""
        if not (0 <= y - within.top < within.rows and 0 <= x - within.left < within.columns):
            return INFINITY
        cdef float value = within.values[(y - within.top) * within.stride + x - within.left]
        cdef list discounts = self.squares.get(self.square_of(within, y, x))
        cdef Discount discount
        cdef int row, column
        if discounts is None:
            return value
        for discount in discounts:
            if discount.only == NULL:
                row = self.stencil_place(within, 0, y, discount.y)
                column = self.stencil_place(within, 1, x, discount.x)
                if 0 <= row < self.stencils.shape[1] and 0 <= column < self.stencils.shape[2]:
                    value -= discount.amount * self.stencils[within.kind, row, column]
            elif discount.only == within and discount.y == y and discount.x == x:
                value -= discount.amount
        return value

    cdef int move(self, Py_ssize_t vote, Map* within, const double* cost, double least) except -1:
        """The distance transform at one anchor. Places that score under `least` may be missed."""
        cdef double ax = cost[0], bx = cost[1], ay = cost[2], by = cost[3]
        cdef int y = self.first_cell[vote, 0] + self.displacement[vote, 0] - within.top
        cdef int x = self.first_cell[vote, 1] + self.displacement[vote, 1] - within.left
        cdef Span rows = Span(max(y - within.rows + 1, -self.reach), min(y, self.reach))
        cdef Span across = Span(max(x - within.columns + 1, -self.reach), min(x, self.reach))
        cdef double best = max(self.score[vote], least), value, row_cost
        cdef double refund = bx * bx / (4 * ax) if ax > 0 else INFINITY
        cdef const float* row
        cdef float response
        cdef int dy, dx, down, right
        rows = affordable(ay, by, within.peak - best + refund, rows)
        across = affordable(
            ax, bx, within.peak - best + (by * by / (4 * ay) if ay > 0 else INFINITY), across
        )
        for dy in range(rows.last, rows.first - 1, -1):
            row, row_cost = within.values + (y - dy) * within.stride + x, (ay * dy + by) * dy
            for dx in range(across.last, across.first - 1, -1):
                if row[-dx] - row_cost - (ax * dx + bx) * dx <= best:
                    continue
                down, right = y - dy + within.top, x - dx + within.left
                response = self.read(within, down, right)
                value = response - row_cost - (ax * dx + bx) * dx
                if value > best:
                    best = self.score[vote] = value
                    self.response[vote] = response
                    self.cell[vote, 0], self.cell[vote, 1] = down, right
        return 0

    def fall(self, Py_ssize_t candidate, double margin):
        """By how much a candidate's score has fallen since this was last asked.

        Once that reaches `margin` the candidate is spent, and the answer is infinity.
        """
        if not 0 <= candidate < self.count:
            raise IndexError(f"there is no candidate {candidate}")
        cdef Py_ssize_t slot, vote
        cdef double fall = 0, before
        cdef const double* cost
        cdef Map* within
        cdef float now
        for slot in range(self.slots):
            vote = candidate * self.slots + slot
            if self.filter[vote] < 0 or not self.discounted[self.kind[vote]]:
                continue
            within = self.map(self.kind[vote], self.filter[vote], self.level[vote])
            now = self.read(within, self.cell[vote, 0], self.cell[vote, 1])
            if now >= <float>self.response[vote]:
                continue
            before = self.score[vote]
            self.score[vote] -= self.response[vote] - now
            self.response[vote] = now
            cost = &self.deformation[self.component[candidate], slot, 0]
            if cost[0] < INFINITY:
                self.move(vote, within, cost, before - (margin - fall))
            fall += max(before - self.score[vote], 0)
            if fall >= margin:
                return INFINITY
        return fall

    def placed(self, Py_ssize_t vote):
        """A vote's window as it now lies, its kind, and the filter's response there."""
        self.check(vote)
        cdef double side = self.side[self.level[vote]]
        cdef double x = (self.cell[vote, 1] + 1) * side, y = (self.cell[vote, 0] + 1) * side
        cdef const int* size = &self.filter_size[self.filter[vote], 0]
        return (x, y, x + size[1] * side, y + size[0] * side), self.kind[vote], self.response[vote]

    def discount_around(self, Py_ssize_t vote, double amount):
        """Discount every map of the vote's kind around the centre of its window."""
        cdef double x1, y1, x2, y2
        cdef int kind
        (x1, y1, x2, y2), kind, _ = self.placed(vote)
        cdef Discount discount = Discount()
        discount.y, discount.x, discount.amount = (y1 + y2) / 2, (x1 + x2) / 2, <float>amount
        cdef int height = self.stencils.shape[1] // 2, width = self.stencils.shape[2] // 2
        cdef int bits = self.square_bits, level, y, x, down, across
        for level in range(self.levels):
            if abs(level - self.level[vote]) > self.level_reach[kind]:
                continue
            # By the filter's size, the stencil is centred on this cell or on the one before.
            y = <int>floor(discount.y / self.side[level])
            x = <int>floor(discount.x / self.side[level])
            for down in range((y - 1 - height) >> bits, ((y + height) >> bits) + 1):
                for across in range((x - 1 - width) >> bits, ((x + width) >> bits) + 1):
                    key = self.square(kind, level, down, across)
                    self.squares.setdefault(key, []).append(discount)
        self.discounted[kind] = True

    def discount_cells(self, const Py_ssize_t[::1] votes, double amount):
        """Discount the cell where each of these votes was first placed."""
        cdef Py_ssize_t vote
        cdef Discount discount
        cdef int y, x
        for vote in votes:
            self.check(vote)
            y, x, discount = self.first_cell[vote, 0], self.first_cell[vote, 1], Discount()
            discount.y, discount.x, discount.amount = y, x, <float>amount
            discount.only = self.map(self.kind[vote], self.filter[vote], self.level[vote])
            self.squares.setdefault(self.square_of(discount.only, y, x), []).append(discount)

    def values(self, bint is_part, int filter, int level):
        """A copy of one map, with every discount so far."""
        cdef Map* within = self.map(is_part, filter, level)
        cdef float[:, ::1] values = np.empty((within.rows, within.columns), np.float32)
        cdef int y, x
        for y in range(within.rows):
            for x in range(within.columns):
                values[y, x] = self.read(within, within.top + y, within.left + x)
        return values.base

    cdef int check(self, Py_ssize_t vote) except -1:
        if not 0 <= vote < self.filter.shape[0] or self.filter[vote] < 0:
            raise IndexError(f"there is no vote {vote}")
        return 0
