"""Response maps that are discounted, and transformed again, only where they are read."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, fabs, floor, sqrt
from libc.string cimport memcpy

import numpy as np

from dpm import InputError, ScoreMap

cdef object NO_MAP = ScoreMap(np.empty((0, 0), np.float32), (0, 0))


cdef struct Map:
    float* values  # a copy, made when it is first read
    int rows, columns, top, left
    float peak  # no value is ever greater
    Py_ssize_t applied  # how many of its kind's discounts it has had


cdef struct Discount:
    double x, y, amount, level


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
    cdef Map* maps
    cdef Py_ssize_t filters, levels, slots, count
    cdef int reach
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
    cdef double[:, :, ::1] discounts
    cdef Py_ssize_t[2] issued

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
        self.discounts = np.empty((2, 16 * self.slots + 1, 4))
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
        cdef Py_ssize_t i
        for i in range(2 * self.filters * self.levels if self.maps else 0):
            PyMem_Free(self.maps[i].values)
        PyMem_Free(self.maps)

    cdef inline Discount* discount(self, int kind, Py_ssize_t turn) noexcept:
        return <Discount*>&self.discounts[kind, turn, 0]

    cdef Map* current(self, int kind, int filter, int level) except NULL:
        if not (0 <= filter < self.filters and 0 <= level < self.levels):
            raise IndexError(f"there is no filter {filter} at level {level}")
        cdef Map* found = self.maps + (kind * self.filters + filter) * self.levels + level
        if found.values == NULL:
            self.load(found, self.responses.filter(filter, level) or NO_MAP)
        while found.applied < self.issued[kind]:
            self.apply(found, kind, filter, level, self.discount(kind, found.applied))
            found.applied += 1
        return found

    cdef int load(self, Map* into, source) except -1:
        cdef const float[:, :] values = source.values
        cdef float[8] peaks = [-INFINITY] * 8
        cdef Py_ssize_t y, i, j, size = values.shape[0] * values.shape[1]
        cdef float* copy = <float*>PyMem_Malloc((size + 8) * sizeof(float))
        if copy == NULL:
            raise MemoryError
        into.values, into.rows, into.columns = copy, values.shape[0], values.shape[1]
        into.top, into.left = source.origin
        for y in range(into.rows):
            if values.strides[1] == sizeof(float):
                memcpy(copy + y * into.columns, &values[y, 0], into.columns * sizeof(float))
            else:
                for i in range(into.columns):
                    copy[y * into.columns + i] = values[y, i]
        memcpy(copy + size, peaks, sizeof(peaks))
        for i in range((size + 7) // 8):
            for j in range(8):
                peaks[j] = max(peaks[j], copy[8 * i + j])
        into.peak = -INFINITY
        for j in range(8):
            into.peak = max(into.peak, peaks[j])
        return 0

    cdef void apply(self, Map* to, int kind, int filter, int level, Discount* discount) noexcept:
        """Project a discount's centre to this map, and subtract the stencil around it."""
        if fabs(level - discount.level) > self.level_reach[kind]:
            return
        cdef int height = self.stencils.shape[1], width = self.stencils.shape[2], y, x
        # The nudge settles a centre that lies exactly between two cells.
        cdef int top = <int>floor(
            discount.y / self.side[level] - 0.5 * self.filter_size[filter, 0] - 0.499999
        ) - to.top - height // 2
        cdef int left = <int>floor(
            discount.x / self.side[level] - 0.5 * self.filter_size[filter, 1] - 0.499999
        ) - to.left - width // 2
        cdef float amount = <float>discount.amount
        cdef float* row
        cdef const float* shares
        for y in range(max(-top, 0), min(height, to.rows - top)):
            row, shares = to.values + (top + y) * to.columns + left, &self.stencils[kind, y, 0]
            for x in range(max(-left, 0), min(width, to.columns - left)):
                row[x] -= amount * shares[x]

    cdef inline float* at(self, Map* within, const int* cell) noexcept:
        cdef int y = cell[0] - within.top, x = cell[1] - within.left
        if 0 <= y < within.rows and 0 <= x < within.columns:
            return within.values + y * within.columns + x
        return NULL

    cdef void move(self, Py_ssize_t vote, Map* within, const double* cost, double least) noexcept:
        """The distance transform at one anchor. Places that score under `least` may be missed."""
        cdef double ax = cost[0], bx = cost[1], ay = cost[2], by = cost[3]
        cdef int y = self.first_cell[vote, 0] + self.displacement[vote, 0] - within.top
        cdef int x = self.first_cell[vote, 1] + self.displacement[vote, 1] - within.left
        cdef Span rows = Span(max(y - within.rows + 1, -self.reach), min(y, self.reach))
        cdef Span across = Span(max(x - within.columns + 1, -self.reach), min(x, self.reach))
        cdef double best = max(self.score[vote], least), value, row_cost
        cdef double refund = bx * bx / (4 * ax) if ax > 0 else INFINITY
        cdef const float* row
        cdef int dy, dx
        rows = affordable(ay, by, within.peak - best + refund, rows)
        across = affordable(
            ax, bx, within.peak - best + (by * by / (4 * ay) if ay > 0 else INFINITY), across
        )
        for dy in range(rows.last, rows.first - 1, -1):
            row, row_cost = within.values + (y - dy) * within.columns + x, (ay * dy + by) * dy
            for dx in range(across.last, across.first - 1, -1):
                value = row[-dx] - row_cost - (ax * dx + bx) * dx
                if value > best:
                    best = self.score[vote] = value
                    self.response[vote] = row[-dx]
                    self.cell[vote, 0] = y - dy + within.top
                    self.cell[vote, 1] = x - dx + within.left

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
        cdef float* now
        for slot in range(self.slots):
            vote = candidate * self.slots + slot
            if self.filter[vote] < 0 or not self.issued[self.kind[vote]]:
                continue
            within = self.current(self.kind[vote], self.filter[vote], self.level[vote])
            now = self.at(within, &self.cell[vote, 0])
            if now == NULL or now[0] >= <float>self.response[vote]:
                continue
            before = self.score[vote]
            self.score[vote] -= self.response[vote] - now[0]
            self.response[vote] = now[0]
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
        if self.issued[kind] == self.discounts.shape[1]:
            self.discounts = np.concatenate([self.discounts, self.discounts], axis=1)
        self.discount(kind, self.issued[kind])[0] = Discount(
            (x1 + x2) / 2, (y1 + y2) / 2, amount, self.level[vote]
        )
        self.issued[kind] += 1

    def discount_cells(self, const Py_ssize_t[::1] votes, double amount):
        """Discount the cell where each of these votes was first placed."""
        cdef Py_ssize_t vote
        cdef float* value
        for vote in votes:
            self.check(vote)
            value = self.at(
                self.current(self.kind[vote], self.filter[vote], self.level[vote]),
                &self.first_cell[vote, 0],
            )
            if value != NULL:
                value[0] -= <float>amount

    def values(self, bint is_part, int filter, int level):
        """A copy of one map, with every discount so far."""
        cdef Map* found = self.current(is_part, filter, level)
        copied = (<char*>found.values)[: found.rows * found.columns * sizeof(float)]
        return np.frombuffer(copied, np.float32).reshape(found.rows, found.columns)

    cdef int check(self, Py_ssize_t vote) except -1:
        if not 0 <= vote < self.filter.shape[0] or self.filter[vote] < 0:
            raise IndexError(f"there is no vote {vote}")
        return 0
