# Arithmetic on pieces, and cutting them into disjoint ones. `_coverage.pyx` includes this.

cdef Piece NOWHERE = Piece(INFINITY, INFINITY, -INFINITY, -INFINITY, 0)


cdef inline Piece join(Piece a, Piece b) noexcept nogil:
    return Piece(
        min(a.x1, b.x1), min(a.y1, b.y1), max(a.x2, b.x2), max(a.y2, b.y2),
        max(a.density, b.density),
    )


cdef inline Piece within(Piece a, Piece b) noexcept nogil:
    return Piece(max(a.x1, b.x1), max(a.y1, b.y1), min(a.x2, b.x2), min(a.y2, b.y2), a.density)


cdef inline bint is_empty(Piece p) noexcept nogil:
    return (p.x2 <= p.x1) | (p.y2 <= p.y1)


cdef inline Piece hull_of(const Piece* pieces, Py_ssize_t count) noexcept nogil:
    cdef Piece hull = NOWHERE
    cdef Py_ssize_t i
    for i in range(count):
        hull = join(hull, pieces[i])
    return hull


cdef struct Cell:
    Piece box
    Py_ssize_t top  # the last link laid on it
    Py_ssize_t first, last  # the cells that it was split into


cdef void* grown(void* memory, size_t size) except NULL nogil:
    cdef void* larger = PyMem_RawRealloc(memory, size)
    if larger == NULL:
        with gil:
            raise MemoryError
    return larger


@cython.final
cdef class Tiling:
    """Disjoint rectangles that fill a box. They are the leaves of the tree of splits."""

    cdef Cell* cells
    cdef Py_ssize_t* found
    cdef Py_ssize_t count, room

    def __dealloc__(self):
        PyMem_RawFree(self.cells)
        PyMem_RawFree(self.found)

    cdef int append(self, Piece box, Py_ssize_t top) except -1 nogil:
        if is_empty(box):
            return 0
        if self.count == self.room:
            self.cells = <Cell*>grown(self.cells, (2 * self.room + 64) * sizeof(Cell))
            self.found = <Py_ssize_t*>grown(self.found, (2 * self.room + 65) * sizeof(Py_ssize_t))
            self.room = 2 * self.room + 64
        cdef Cell* cell = self.cells + self.count
        cell.box, cell.top, cell.first, cell.last = box, top, 0, 0
        self.count += 1
        return 0

    cdef Py_ssize_t find(self, Piece box) noexcept nogil:
        """Put the leaves that meet a box into `found`, and count them."""
        cdef Py_ssize_t leaves = 0, read = 0, queued = 0, at, child
        if self.count and not is_empty(within(box, self.cells[0].box)):
            self.found[0], queued = 0, 1
        while read < queued:
            at = self.found[read]
            read += 1
            self.found[leaves] = at
            leaves += self.cells[at].last == 0
            for child in range(self.cells[at].first, self.cells[at].last):
                self.found[queued] = child
                queued += not is_empty(within(box, self.cells[child].box))
        return leaves

    cdef Cell* split(self, Py_ssize_t at, Piece by) except NULL nogil:
        """Cut a leaf along a box that meets it, and return the new leaf inside that box."""
        cdef Piece box = self.cells[at].box, inner = within(box, by)
        cdef Py_ssize_t top = self.cells[at].top, first = self.count
        self.append(Piece(box.x1, box.y1, inner.x1, box.y2, box.density), top)
        self.append(Piece(inner.x2, box.y1, box.x2, box.y2, box.density), top)
        self.append(Piece(inner.x1, box.y1, inner.x2, inner.y1, box.density), top)
        self.append(Piece(inner.x1, inner.y2, inner.x2, box.y2, box.density), top)
        if self.count == first:
            return self.cells + at
        self.append(inner, top)
        self.cells[at].first, self.cells[at].last = first, self.count
        return self.cells + self.count - 1


def disjoint_pieces(const double[:, ::1] pieces, const Py_ssize_t[::1] starts):
    """Cut each hypothesis's pieces so that none overlap, adding the densities where they did."""
    cdef Tiling tiling = Tiling(), cut = Tiling()
    cdef Py_ssize_t[::1] new_starts = np.zeros(starts.shape[0], np.intp)
    cdef Py_ssize_t h, i, at
    cdef const Piece* given = <const Piece*>&pieces[0, 0] if pieces.shape[0] else NULL
    cdef Piece hull
    cdef Cell* inside
    for h in range(starts.shape[0] - 1):
        hull = hull_of(given + starts[h], starts[h + 1] - starts[h])
        tiling.count, hull.density = 0, 0
        tiling.append(hull, 0)
        for i in range(starts[h], starts[h + 1]):
            for at in range(tiling.find(given[i])):
                inside = tiling.split(tiling.found[at], given[i])
                inside.box.density += given[i].density
        for at in range(tiling.count):
            if tiling.cells[at].last == 0 and tiling.cells[at].box.density > 0:
                cut.append(tiling.cells[at].box, 0)
        new_starts[h + 1] = cut.count
    cdef double[:, ::1] result = np.empty((cut.count, 5))
    for i in range(cut.count):
        (<Piece*>&result[i, 0])[0] = cut.cells[i].box
    return np.asarray(result), np.asarray(new_starts)
