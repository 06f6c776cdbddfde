"""Exact gains on the window graph and the pixel graph, from the boxes alone."""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.math cimport INFINITY
from libc.stddef cimport ptrdiff_t
from libc.string cimport memcpy

from dpm.boxes.index cimport BoxIndex, Need
from submod.state cimport CompiledState

import numpy as np


cdef extern from "coverage.h" nogil:
    enum: BLOCK

    ctypedef struct Piece:
        double x1, y1, x2, y2, density

    ctypedef struct Block:
        double[BLOCK] x1, y1, x2, y2, density

    ctypedef struct Cover:
        double density, sigma

    double window_excess(
        const Piece* own, ptrdiff_t owned, double sigma, const Block* blocks, ptrdiff_t depth,
        const ptrdiff_t* near, ptrdiff_t count, const double* direct, double* level, bint accept
    )
    double pixel_excess(
        Piece piece, double sigma, const Cover* covers, ptrdiff_t covered, double floor,
        const Block* blocks, const Piece* hulls, const ptrdiff_t* near, ptrdiff_t count,
        ptrdiff_t* kept
    )


include "tiling.pxi"


cdef inline void store(Block* block, Py_ssize_t at, Piece p) noexcept nogil:
    block.x1[at], block.y1[at], block.x2[at], block.y2[at] = p.x1, p.y1, p.x2, p.y2
    block.density[at] = p.density


cdef class BoxState(CompiledState):
    """Hypotheses that own items, each of `depth` pieces.

    The items lie in blocks in the order of an index, so a block is an entry of its level 1.
    """

    cdef object memory
    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] sigma
    cdef const Piece* pieces
    cdef Py_ssize_t depth, block_count
    cdef Block* blocks
    cdef BoxIndex index
    cdef Py_ssize_t[::1] place

    def __init__(self, const double[:, :, ::1] pieces, const Py_ssize_t[::1] starts, sigma):
        super().__init__(starts.shape[0] - 1)
        cdef Py_ssize_t count = pieces.shape[0], depth = pieces.shape[1], item, at, d
        self.starts, self.sigma, self.depth = starts, sigma, depth
        self.block_count = count // BLOCK + 1
        cdef double[::1] room = np.zeros(5 * BLOCK * self.block_count * depth + 8)
        self.memory = pieces, room
        self.pieces = <const Piece*>&pieces[0, 0, 0] if count else NULL
        self.blocks = <Block*>((<size_t>&room[0] + 63) // 64 * 64)
        cdef double[:, ::1] hulls = np.empty((count, 4))
        cdef Piece hull, piece
        for item in range(count):
            hull = hull_of(self.pieces + item * depth, depth)
            memcpy(&hulls[item, 0], &hull.x1, 4 * sizeof(double))
        self.index = BoxIndex(hulls)
        self.place = np.empty(count, np.intp)
        for at in range(count):
            item = self.index.order[at]
            self.place[item] = at
            for d in range(depth):
                piece = self.pieces[item * depth + d]
                store(self.blocks + at // BLOCK * depth + d, at % BLOCK, piece)

    cdef inline Py_ssize_t find(self, Piece box) noexcept nogil:
        """List the blocks that meet a box in `index.found`, and count them."""
        return self.index.search(&box.x1, Need(0, 0), 1)


@cython.final
cdef class WindowState(BoxState):
    """Keeps each window's best vote so far. The items are the windows."""

    cdef double[::1] direct, level, saved

    def __init__(self, pieces, starts, sigma, direct):
        super().__init__(pieces, starts, sigma)
        columns = np.zeros((3, self.block_count * BLOCK))
        columns[0, self.place] = direct
        self.direct, self.level, self.saved = columns

    cdef double excess(self, Py_ssize_t index, bint accept) noexcept nogil:
        cdef Py_ssize_t first = self.starts[index], last = self.starts[index + 1], i, at, near
        cdef Py_ssize_t owned = (last - first) * self.depth
        cdef const Piece* own = self.pieces + first * self.depth
        cdef double gain = 0
        # Its own windows cast their direct votes. Raised to those, they add nothing in the loop.
        for i in range(first, last):
            at = self.place[i]
            gain += self.direct[at] - self.level[at]
            self.saved[i - first], self.level[at] = self.level[at], self.direct[at]
        if owned:
            near = self.find(hull_of(own, owned))
            gain += window_excess(
                own, owned, self.sigma[index], self.blocks, self.depth,
                <ptrdiff_t*>self.index.found, near, &self.direct[0], &self.level[0], accept,
            )
        if not accept:
            for i in range(first, last):
                self.level[self.place[i]] = self.saved[i - first]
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


# Up to this many blocks under a piece, sifting them for each cell is quicker than a new search.
cdef Py_ssize_t FEW_BLOCKS = 150


cdef struct Link:
    Cover cover
    Py_ssize_t below


@cython.final
cdef class PixelState(BoxState):
    """Tiles the image into cells whose pixels all lie under the same accepted hypotheses.

    The items are pieces. In one cell every edge of a piece is covered alike, so the piece's share
    of a gain is an area times a weight. Without `neighbours` only a hypothesis's own edges count.
    """

    cdef bint neighbours
    cdef Tiling tiling
    cdef Link* links
    cdef Py_ssize_t linked, link_room
    cdef Cover* covers
    cdef Piece* hulls  # of each block

    def __init__(self, pieces, starts, sigma, bint neighbours):
        super().__init__(pieces[:, None], starts, sigma)
        self.neighbours = neighbours
        self.covers = <Cover*>grown(self.covers, (self.size + 1) * sizeof(Cover))
        self.hulls = <Piece*>grown(self.hulls, self.block_count * sizeof(Piece))
        cdef Py_ssize_t at
        for at in range(self.block_count):
            self.hulls[at] = NOWHERE
        for at in range(self.place.shape[0]):
            self.hulls[self.place[at] // BLOCK] = join(
                self.hulls[self.place[at] // BLOCK], self.pieces[at]
            )
        self.tiling = Tiling()
        self.tiling.append(hull_of(self.pieces, len(pieces)), -1)

    def __dealloc__(self):
        PyMem_RawFree(self.links)
        PyMem_RawFree(self.covers)
        PyMem_RawFree(self.hulls)

    cdef inline double floor(self, Py_ssize_t link, double sigma) noexcept nogil:
        """The density up to which a hypothesis with this sigma covers nothing new in a cell."""
        cdef double floor = 0
        while link >= 0:
            if self.links[link].cover.sigma >= sigma:
                floor = max(floor, self.links[link].cover.density)
            link = self.links[link].below
        return floor

    cdef inline Py_ssize_t gather(self, Py_ssize_t link) noexcept nogil:
        cdef Py_ssize_t count = 0
        self.covers[0] = Cover(0, 0)
        while link >= 0:
            self.covers[count] = self.links[link].cover
            count += 1
            link = self.links[link].below
        return count

    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil:
        cdef double gain = 0, sigma = self.sigma[index], floor, taken
        cdef Py_ssize_t i, at, c, covered, count
        cdef Piece piece, inner
        cdef Cell* cell
        cdef bint wide = False
        for i in range(self.starts[index], self.starts[index + 1]):
            piece, count = self.pieces[i], -1
            for at in range(self.tiling.find(piece)):
                cell = self.tiling.cells + self.tiling.found[at]
                inner, covered = within(piece, cell.box), self.gather(cell.top)
                # The loop over neighbours includes the piece itself, but only at sigma.
                taken = sigma * piece.density if self.neighbours else 0
                for c in range(covered):
                    taken = max(
                        taken, self.covers[c].sigma * min(self.covers[c].density, piece.density)
                    )
                gain += (inner.x2 - inner.x1) * (inner.y2 - inner.y1) * (piece.density - taken)
                floor = self.floor(cell.top, sigma)
                if self.neighbours and floor < piece.density:
                    if count < 0:
                        count = self.find(piece)
                        wide = count > FEW_BLOCKS
                    if wide:
                        count = self.find(inner)
                    gain += pixel_excess(
                        inner, sigma, self.covers, covered, floor, self.blocks, self.hulls,
                        <ptrdiff_t*>self.index.found, count, <ptrdiff_t*>self.index.spare,
                    )
        return gain

    cdef int c_add(self, Py_ssize_t index) except -1 nogil:
        cdef Py_ssize_t i, at, top
        cdef Cover cover
        cdef Cell* inside
        for i in range(self.starts[index], self.starts[index + 1]):
            cover = Cover(self.pieces[i].density, self.sigma[index])
            # Its own edges are now covered in full, whatever its sigma.
            self.blocks[self.place[i] // BLOCK].density[self.place[i] % BLOCK] = 0
            for at in range(self.tiling.find(self.pieces[i])):
                top = self.tiling.cells[self.tiling.found[at]].top
                if self.floor(top, cover.sigma) < cover.density:
                    inside = self.tiling.split(self.tiling.found[at], self.pieces[i])
                    inside.top = self.lay(cover, top)
        return 0

    cdef Py_ssize_t lay(self, Cover cover, Py_ssize_t below) except -1 nogil:
        """A new link on top of `below`, less the covers that it makes redundant."""
        while below >= 0 and (
            self.links[below].cover.density <= cover.density
            and self.links[below].cover.sigma <= cover.sigma
        ):
            below = self.links[below].below
        if self.linked == self.link_room:
            self.links = <Link*>grown(self.links, (2 * self.link_room + 64) * sizeof(Link))
            self.link_room = 2 * self.link_room + 64
        self.links[self.linked].cover, self.links[self.linked].below = cover, below
        self.linked += 1
        return self.linked - 1
