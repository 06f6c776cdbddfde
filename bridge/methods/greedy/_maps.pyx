"""Response maps that picks discount, and votes that move to where they then score best."""

cimport cython
from libc.math cimport INFINITY, floor, sqrt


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
cdef class DiscountedMap:
    """A copy of one filter's `ScoreMap` at one level, whose cells have this `side` in pixels."""

    cdef readonly object values
    cdef float[:, ::1] cells
    cdef int top, left
    cdef double side, height, width
    cdef float peak  # no value is ever greater; infinite until a part has to move

    def __init__(self, responses, side, filter_size):
        self.cells = self.values = responses.values.copy()
        self.top, self.left = responses.origin
        self.height, self.width = filter_size
        self.side, self.peak = side, INFINITY

    cdef float* at(self, int y, int x) noexcept:
        """A cell's value; NULL outside the map."""
        if 0 <= y - self.top < self.cells.shape[0] and 0 <= x - self.left < self.cells.shape[1]:
            return &self.cells[y - self.top, x - self.left]
        return NULL

    cpdef void discount(self, int y, int x, float amount) noexcept:
        """Lower one cell, if it lies in the map."""
        if self.at(y, x):
            self.at(y, x)[0] -= amount


def discount_around(list maps, double y, double x, float amount, const float[:, ::1] stencil):
    """In each map but None, lower the cells around the window that is centred on a pixel."""
    cdef DiscountedMap each
    cdef int top, left, row, column
    for each in filter(None, maps):
        # The nudge settles a centre that lies exactly between two cells.
        top = <int>floor(y / each.side - each.height / 2 - 0.499999) - stencil.shape[0] // 2
        left = <int>floor(x / each.side - each.width / 2 - 0.499999) - stencil.shape[1] // 2
        for row in range(stencil.shape[0]):
            for column in range(stencil.shape[1]):
                each.discount(top + row, left + column, amount * stencil[row, column])


@cython.final
cdef class MovingVotes:
    """Where each candidate's filters now score best.

    Args:
        found: the candidates.
        maps: for each candidate, the map of each of its votes, or None for an empty slot.
        costs: each component's deformation by slot; infinite for a filter that does not move.
    """

    cdef readonly int[:, :, ::1] cell
    cdef readonly double[:, ::1] response
    cdef double[:, ::1] score
    cdef const int[:, :, ::1] anchor
    cdef const double[:, :, ::1] costs
    cdef list maps
    cdef int reach

    def __init__(self, found, maps, costs):
        votes, reach = found.votes, found.model.max_displacement
        self.cell, self.anchor = votes.cell.copy(), votes.cell + votes.displacement
        self.score, self.response = votes.score.copy(), votes.response.copy()
        self.maps, self.costs = maps, costs[found.component]
        self.reach = 10**9 if reach is None else reach

    @cython.boundscheck(True)
    def fall(self, Py_ssize_t i, double margin):
        """By how much candidate `i`'s score has fallen since this was last asked.

        Once that reaches `margin` the candidate is spent, and the answer is infinity.
        """
        cdef double fall = 0, before
        cdef DiscountedMap within
        cdef float* now
        cdef Py_ssize_t slot
        for slot, within in enumerate(<list>self.maps[i]):
            if within is None:
                continue
            now = within.at(self.cell[i, slot, 0], self.cell[i, slot, 1])
            if now == NULL or now[0] >= <float>self.response[i, slot]:
                continue
            before = self.score[i, slot]
            self.score[i, slot] -= self.response[i, slot] - now[0]
            self.response[i, slot] = now[0]
            if self.costs[i, slot, 0] < INFINITY:
                self.move(i, slot, within, before - (margin - fall))
            fall += max(before - self.score[i, slot], 0)
            if fall >= margin:
                return INFINITY
        return fall

    cdef void move(self, Py_ssize_t i, Py_ssize_t slot, DiscountedMap within, double least):
        """The distance transform at one anchor. Places that score under `least` may be missed."""
        if within.peak == INFINITY:
            within.peak = within.values.max()
        cdef const double* cost = &self.costs[i, slot, 0]
        cdef double ax = cost[0], bx = cost[1], ay = cost[2], by = cost[3], value
        cdef int y = self.anchor[i, slot, 0] - within.top, x = self.anchor[i, slot, 1] - within.left
        cdef Span rows = Span(max(y - within.cells.shape[0] + 1, -self.reach), min(y, self.reach))
        cdef Span across = Span(max(x - within.cells.shape[1] + 1, -self.reach), min(x, self.reach))
        cdef double best = max(self.score[i, slot], least), budget = within.peak - best
        cdef int dy, dx
        # A move along the other axis can refund as much as the least of its parabola.
        rows = affordable(ay, by, budget + (bx * bx / (4 * ax) if ax > 0 else INFINITY), rows)
        across = affordable(ax, bx, budget + (by * by / (4 * ay) if ay > 0 else INFINITY), across)
        for dy in range(rows.last, rows.first - 1, -1):
            for dx in range(across.last, across.first - 1, -1):
                value = within.cells[y - dy, x - dx] - (ay * dy + by) * dy - (ax * dx + bx) * dx
                if value > best:
                    best = self.score[i, slot] = value
                    self.response[i, slot] = within.cells[y - dy, x - dx]
                    self.cell[i, slot, 0] = self.anchor[i, slot, 0] - dy
                    self.cell[i, slot, 1] = self.anchor[i, slot, 1] - dx
