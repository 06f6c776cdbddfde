"""Exact gains on the window graph and the pixel graph, from the boxes alone."""

cimport cython
from libc.math cimport INFINITY

from dpm.boxes.index cimport BoxIndex, Need, shared_area
from submod.state cimport CompiledState

import numpy as np


cdef struct Piece:  # a rectangle whose pixels all cast the vote `density`
    double x1, y1, x2, y2, density


cdef inline bint meets(Piece a, Piece b) noexcept nogil:
    return max(a.x1, b.x1) < min(a.x2, b.x2) and max(a.y1, b.y1) < min(a.y2, b.y2)


cdef inline Piece cut(Piece p, Piece by, Piece* outside) noexcept nogil:
    """The part of `p` inside `by`. `outside` gets the four around that, which may be empty."""
    cdef double x1 = max(p.x1, by.x1), y1 = max(p.y1, by.y1)
    cdef double x2 = min(p.x2, by.x2), y2 = min(p.y2, by.y2)
    outside[0] = Piece(p.x1, p.y1, x1, p.y2, p.density)
    outside[1] = Piece(x2, p.y1, p.x2, p.y2, p.density)
    outside[2] = Piece(x1, p.y1, x2, y1, p.density)
    outside[3] = Piece(x1, y2, x2, p.y2, p.density)
    return Piece(x1, y1, x2, y2, p.density)


cdef class BoxState(CompiledState):
    """Hypotheses that own items, each of the same number of pieces."""

    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] sigma
    cdef const double[:, :, ::1] pieces
    cdef const double[:, ::1] hulls
    cdef BoxIndex index

    def __init__(self, pieces, starts, sigma):
        super().__init__(len(starts) - 1)
        self.pieces, self.starts, self.sigma = pieces, starts, sigma
        self.hulls = np.hstack([pieces[..., :2].min(1), pieces[..., 2:4].max(1)])
        self.index = BoxIndex(self.hulls)

    cdef inline const Piece* pieces_of(self, Py_ssize_t item) noexcept nogil:
        return <const Piece*>&self.pieces[item, 0, 0]

    cdef inline Py_ssize_t find(self, Py_ssize_t item) noexcept nogil:
        """Count the items that meet this one. `found` then gives each."""
        return self.index.search(&self.hulls[item, 0], Need(0, 0), 0)

    cdef inline Py_ssize_t found(self, Py_ssize_t at) noexcept nogil:
        return self.index.order[self.index.found[at]]


@cython.final
cdef class WindowState(BoxState):
    """Keeps each window's best vote so far, its level. The items are the windows."""

    cdef const double[::1] direct
    cdef double[::1] level, votes  # the votes for the hypothesis at hand
    cdef Py_ssize_t[::1] voters

    def __init__(self, pieces, starts, sigma, direct):
        super().__init__(pieces, starts, sigma)
        self.direct, self.voters = direct, np.empty(len(direct) + 1, np.intp)
        self.level, self.votes = np.zeros((2, len(direct)))

    cdef double excess(self, Py_ssize_t index, bint accept) noexcept nogil:
        """By how much a hypothesis's votes exceed the levels, which rise to them if `accept`."""
        cdef Py_ssize_t depth = self.pieces.shape[1], count = 0, own, at, window
        cdef double gain = 0, vote
        cdef Piece p, q
        for own in range(self.starts[index], self.starts[index + 1]):
            count = self.cast(own, INFINITY, count)
            for at in range(self.find(own)):
                window, vote = self.found(at), 0
                for q in self.pieces_of(window)[:depth]:
                    for p in self.pieces_of(own)[:depth]:
                        vote += shared_area(&p.x1, &q.x1) * min(p.density, q.density)
                count = self.cast(window, self.sigma[index] * vote, count)
        for at in range(count):
            window = self.voters[at]
            vote = max(min(self.votes[window], self.direct[window]), self.level[window])
            gain += vote - self.level[window]
            self.votes[window], self.level[window] = 0, vote if accept else self.level[window]
        return gain

    cdef inline Py_ssize_t cast(self, Py_ssize_t window, double vote, Py_ssize_t n) noexcept nogil:
        """Add to a window's vote. Returns the number of `voters`, which was `n`."""
        self.voters[n] = window
        n += (self.votes[window] == 0) & (vote > 0)
        self.votes[window] += vote
        return n

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.excess(index, False)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.excess(index, True)
        return 0

    def take_levels(self):
        """Each window's best vote so far. The state is then empty again."""
        levels = np.array(self.level)
        self.level[:] = 0
        return levels


@cython.final
cdef class PixelState(BoxState):
    """Cuts a piece into cells whose pixels all lie under the same covers, or accepted pieces.

    The items are pieces. In one cell every edge of a piece is covered alike, so the piece's share
    of a gain is an area times a weight. Without `neighbours` only a hypothesis's own edges count.
    """

    cdef bint neighbours
    cdef double[::1] covering  # the sigma of each piece's hypothesis once it is accepted, else -1
    cdef Py_ssize_t[::1] met, nearby  # the open pieces and the covers that meet the piece at hand
    cdef Py_ssize_t[::1] over  # the covers of the cell
    cdef Py_ssize_t met_count, nearby_count

    def __init__(self, pieces, starts, sigma, bint neighbours):
        super().__init__(pieces[:, None], starts, sigma)
        self.neighbours, self.covering = neighbours, np.full(len(pieces), -1.0)
        self.met, self.nearby, self.over = np.empty((3, len(pieces)), np.intp)

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double gain = 0
        cdef Py_ssize_t item, at
        for item in range(self.starts[index], self.starts[index + 1]):
            self.met_count = self.nearby_count = 0
            for at in range(self.find(item)):
                self.met[self.met_count] = self.nearby[self.nearby_count] = self.found(at)
                self.met_count += self.covering[self.found(at)] < 0
                self.nearby_count += self.covering[self.found(at)] > 0
            gain += self.excess(self.pieces_of(item)[0], self.sigma[index], 0, 0)
        return gain

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.covering[self.starts[index]:self.starts[index + 1]] = self.sigma[index]
        return 0

    cdef inline double floor(self, Py_ssize_t layers, double sigma) noexcept nogil:
        """The density up to which a piece with this sigma covers nothing new in the cell."""
        cdef double floor = 0
        for i in range(layers):
            if self.covering[self.over[i]] >= sigma:
                floor = max(floor, self.pieces_of(self.over[i]).density)
        return floor

    cdef inline double level(self, Py_ssize_t layers, double density) noexcept nogil:
        """How much of an edge of this density in the cell is covered."""
        cdef double level = 0
        for cover in (&self.over[0])[:layers]:
            level = max(level, self.covering[cover] * min(self.pieces_of(cover).density, density))
        return level

    cdef double excess(
        self, Piece p, double sigma, Py_ssize_t first, Py_ssize_t layers
    ) noexcept nogil:
        """The gain of a rectangle that lies under `over[:layers]`, cut along `nearby[first:]`."""
        cdef double gain = 0
        cdef Piece[4] outside
        cdef Py_ssize_t i, at, side
        for i in range(first, self.nearby_count):
            at = self.nearby[i]
            cover = self.pieces_of(at)[0]
            if meets(p, cover) and self.floor(layers, self.covering[at]) < cover.density:
                p = cut(p, cover, outside)
                for side in range(4):
                    if meets(outside[side], outside[side]):
                        gain += self.excess(outside[side], sigma, i + 1, layers)
                self.over[layers] = at
                layers += 1
        return gain + self.cell_excess(p, sigma, layers)

    cdef double cell_excess(self, Piece p, double sigma, Py_ssize_t layers) noexcept nogil:
        """How much more a cell covers of the edges under it than `over[:layers]` do."""
        # The loop over neighbours includes the piece itself, but only at sigma.
        cdef double taken = max(self.neighbours * sigma * p.density, self.level(layers, p.density))
        cdef double gain = (p.x2 - p.x1) * (p.y2 - p.y1) * (p.density - taken), vote
        if not self.neighbours or self.floor(layers, sigma) >= p.density:
            return gain
        for at in range(self.met_count):
            q = self.pieces_of(self.met[at])
            vote = sigma * min(p.density, q.density) - self.level(layers, q.density)
            gain += shared_area(&p.x1, &q.x1) * max(vote, 0.0)
        return gain


cdef paint(Piece area, const double[:, ::1] pieces, Py_ssize_t first, Py_ssize_t last, list cells):
    """Cut an area along `pieces[first:last]`, and list the cells that get a density from them."""
    cdef Piece[4] outside
    cdef Py_ssize_t at, side
    for at in range(first, last):
        piece = (<const Piece*>&pieces[at, 0])[0]
        if meets(area, piece):
            area = cut(area, piece, outside)
            for side in range(4):
                paint(outside[side], pieces, at + 1, last, cells)
            area.density += piece.density
    if area.density > 0 and meets(area, area):
        cells += area.x1, area.y1, area.x2, area.y2, area.density


def disjoint_pieces(const double[:, ::1] pieces, const Py_ssize_t[::1] starts):
    """Cut each hypothesis's pieces so that none overlap, adding the densities where they did."""
    cdef Piece plane = Piece(-INFINITY, -INFINITY, INFINITY, INFINITY, 0)
    cdef Py_ssize_t h
    cells, new_starts = [], [0]
    for h in range(starts.shape[0] - 1):
        paint(plane, pieces, starts[h], starts[h + 1], cells)
        new_starts.append(len(cells) // 5)
    return np.array(cells, float).reshape(-1, 5), np.array(new_starts, np.intp)
