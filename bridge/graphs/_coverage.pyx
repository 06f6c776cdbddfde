"""Exact gains on the window graph and the pixel graph, from the boxes alone.

Neighbouring boxes are stored together in blocks, and a loop over a block's lanes becomes vector
code. Sums run in fixed lanes, so every CPU gives the same bits.
"""

cimport cython
from libc.math cimport INFINITY

from dpm.boxes.index cimport FAN, BoxIndex, Need
from submod.state cimport CompiledState

import numpy as np


cdef struct Piece:  # a rectangle whose pixels all cast the vote `density`
    double x1, y1, x2, y2, density


cdef struct Block:
    double[FAN] x1, y1, x2, y2, density


cdef double[FAN] ZEROS


cdef inline double shared_area(Piece p, const Block* block, int lane) noexcept nogil:
    cdef double width = min(p.x2, block.x2[lane]) - max(p.x1, block.x1[lane])
    cdef double height = min(p.y2, block.y2[lane]) - max(p.y1, block.y1[lane])
    return max(width, 0.0) * max(height, 0.0)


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
    """Hypotheses that own items, each of `depth` pieces.

    An item's `place` is in the order of an index, so a block is an entry of that index's level 1.
    """

    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] sigma
    cdef const double[:, :, ::1] pieces
    cdef double[:, :, :, ::1] blocks  # by block, piece, field of `Block` and lane
    cdef BoxIndex index
    cdef Py_ssize_t[::1] place

    def __init__(self, pieces, starts, sigma):
        super().__init__(len(starts) - 1)
        self.pieces, self.starts, self.sigma = pieces, starts, sigma
        self.index = BoxIndex(np.hstack([pieces[..., :2].min(1), pieces[..., 2:4].max(1)]))
        self.place = np.empty(len(pieces), np.intp)
        for at in range(self.place.shape[0]):
            self.place[self.index.order[at]] = at
        self.blocks = blocks = np.zeros((len(pieces) // FAN + 1, pieces.shape[1], 5, FAN))
        block, lane = np.divmod(self.place, FAN)
        blocks[block, :, :, lane] = pieces

    cdef inline const Piece* pieces_of(self, Py_ssize_t item) noexcept nogil:
        return <const Piece*>&self.pieces[item, 0, 0]

    cdef inline Py_ssize_t find(self, Piece box) noexcept nogil:
        """List the blocks that meet a box in `index.found`, and count them."""
        return self.index.search(&box.x1, Need(0, 0), 1)


@cython.final
cdef class WindowState(BoxState):
    """Keeps each window's best vote so far, its level. The items are the windows."""

    cdef double[::1] direct, level, saved

    def __init__(self, pieces, starts, sigma, direct):
        super().__init__(pieces, starts, sigma)
        columns = np.zeros((3, self.blocks.shape[0] * FAN))
        columns[0, self.place] = direct
        self.direct, self.level, self.saved = columns

    cdef double excess(self, Py_ssize_t index, bint accept) noexcept nogil:
        """By how much a hypothesis's votes exceed the levels, which rise to them if `accept`."""
        cdef Py_ssize_t first = self.starts[index], last = self.starts[index + 1], i, at, near
        if first == last:
            return 0
        cdef Py_ssize_t depth = self.pieces.shape[1], owned = (last - first) * depth
        cdef const Piece* own = self.pieces_of(first)
        cdef const Block* block
        cdef Piece hull = own[0], p
        cdef double[FAN] gains = ZEROS, votes
        cdef double sigma = self.sigma[index], gain = 0, vote
        cdef int lane
        for p in own[:owned]:
            hull.x1, hull.y1 = min(hull.x1, p.x1), min(hull.y1, p.y1)
            hull.x2, hull.y2 = max(hull.x2, p.x2), max(hull.y2, p.y2)
        # Its own windows cast their direct votes. Raised to those, they add nothing in the loop.
        for i in range(first, last):
            at = self.place[i]
            gain += self.direct[at] - self.level[at]
            self.saved[i], self.level[at] = self.level[at], self.direct[at]
        for i in range(self.find(hull)):
            near, votes = self.index.found[i], ZEROS
            for at in range(depth):
                block = <const Block*>&self.blocks[near, at, 0, 0]
                for p in own[:owned]:
                    for lane in range(FAN):
                        vote = min(p.density, block.density[lane])
                        votes[lane] += shared_area(p, block, lane) * vote
            at = near * FAN
            for lane in range(FAN):
                vote = min(sigma * votes[lane], self.direct[at + lane])
                votes[lane] = max(vote, self.level[at + lane])
                gains[lane] += votes[lane] - self.level[at + lane]
            if accept:
                for lane in range(FAN):
                    self.level[at + lane] = votes[lane]
        if not accept:
            for i in range(first, last):
                self.level[self.place[i]] = self.saved[i]
        for lane in range(FAN):
            gain += gains[lane]
        return gain

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        return self.excess(index, False)

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        self.excess(index, True)
        return 0

    def take_levels(self):
        """Each window's best vote so far. The state is then empty again."""
        levels = np.asarray(self.level)[self.place]
        self.level[:] = 0
        return levels


@cython.final
cdef class PixelState(BoxState):
    """Cuts a piece into cells whose pixels all lie under the same covers, or accepted pieces.

    The items are pieces. In one cell every edge of a piece is covered alike, so the piece's share
    of a gain is an area times a weight. Without `neighbours` only a hypothesis's own edges count.
    """

    cdef bint neighbours
    cdef double[::1] peak  # each block's greatest density
    cdef double[::1] covering  # by place: the sigma of a piece's hypothesis, once it is accepted
    cdef Py_ssize_t[::1] nearby, over  # the covers that meet the piece at hand, and the cell
    cdef Py_ssize_t nearby_count

    def __init__(self, pieces, starts, sigma, bint neighbours):
        super().__init__(pieces[:, None], starts, sigma)
        self.neighbours, self.peak = neighbours, self.blocks.base[:, 0, 4].max(axis=1)
        self.covering = np.zeros(self.blocks.shape[0] * FAN)
        self.nearby, self.over = np.empty((2, len(pieces)), np.intp)

    cdef inline Piece at_place(self, Py_ssize_t place) noexcept nogil:
        return self.pieces_of(self.index.order[place])[0]

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double gain = 0
        cdef Py_ssize_t item, i, at
        for item in range(self.starts[index], self.starts[index + 1]):
            piece, self.nearby_count = self.pieces_of(item)[0], 0
            for i in range(self.find(piece)):
                for at in range(self.index.found[i] * FAN, (self.index.found[i] + 1) * FAN):
                    if self.covering[at] and meets(piece, self.at_place(at)):
                        self.nearby[self.nearby_count] = at
                        self.nearby_count += 1
            gain += self.excess(piece, self.sigma[index], 0, 0)
        return gain

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        for item in range(self.starts[index], self.starts[index + 1]):
            self.covering[self.place[item]] = self.sigma[index]
            # Its own edges are now covered in full, whatever its sigma.
            self.blocks[self.place[item] // FAN, 0, 4, self.place[item] % FAN] = 0
        return 0

    cdef inline double floor(self, Py_ssize_t layers, double sigma) noexcept nogil:
        """The density up to which a piece with this sigma covers nothing new in the cell."""
        cdef double floor = 0
        for i in range(layers):
            if self.covering[self.over[i]] >= sigma:
                floor = max(floor, self.at_place(self.over[i]).density)
        return floor

    cdef double excess(
        self, Piece p, double sigma, Py_ssize_t first, Py_ssize_t layers
    ) noexcept nogil:
        """The gain of a rectangle that lies under `over[:layers]`, cut along `nearby[first:]`."""
        cdef double gain = 0
        cdef Piece[4] outside
        cdef Py_ssize_t i, at, side
        for i in range(first, self.nearby_count):
            at = self.nearby[i]
            cover = self.at_place(at)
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
        cdef double[FAN] gains = ZEROS, levels
        cdef Py_ssize_t near, i, lane
        cdef const Block* block
        # The loop over neighbours includes the piece itself, but only at sigma.
        cdef double taken = sigma * p.density if self.neighbours else 0, share, density, vote
        for i in range(layers):
            share, density = self.covering[self.over[i]], self.at_place(self.over[i]).density
            taken = max(taken, share * min(density, p.density))
        cdef double gain = (p.x2 - p.x1) * (p.y2 - p.y1) * (p.density - taken)
        cdef double floor = self.floor(layers, sigma)
        if not self.neighbours or floor >= p.density:
            return gain
        for near in range(self.find(p)):
            if self.peak[self.index.found[near]] <= floor:
                continue
            block, levels = <const Block*>&self.blocks[self.index.found[near], 0, 0, 0], ZEROS
            for i in range(layers):
                share, density = self.covering[self.over[i]], self.at_place(self.over[i]).density
                for lane in range(FAN):
                    levels[lane] = max(levels[lane], share * min(density, block.density[lane]))
            for lane in range(FAN):
                vote = sigma * min(p.density, block.density[lane])
                gains[lane] += shared_area(p, block, lane) * max(vote - levels[lane], 0.0)
        for lane in range(FAN):
            gain += gains[lane]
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
