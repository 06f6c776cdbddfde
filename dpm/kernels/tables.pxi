# The score tables of one chain of levels. `dpm.scoring.plan` builds the nodes and links.

cdef enum Kind:
    FILTER, SUM, CHOICE


cdef struct Node:
    int kind
    int first_link, links
    int filter
    int[2] padding, size, least_size
    int limit
    double[3] bias


cdef struct Link:
    int node, finer, movable
    int[2] anchor
    double[4] deformation


cdef struct Pass:
    const Filters* bank
    Py_ssize_t first_octave, octaves


cdef class Tables:
    """For each octave of a chain, the table of each node that is `live` in it."""

    cdef const Node[::1] nodes
    cdef const Link[::1] links
    cdef Py_ssize_t octaves, step, interval
    cdef Table* tables
    cdef Move* moves
    cdef Scratch memory  # of those two
    cdef Buffer values

    def __cinit__(
        self, const Node[::1] nodes not None, const Link[::1] links not None,
        const unsigned char[:, ::1] live not None, list banks not None, list levels not None,
        Py_ssize_t step, Py_ssize_t interval,
    ):
        self.nodes, self.links = nodes, links
        self.octaves, self.step, self.interval = len(levels), step, interval
        self.memory = Scratch()
        cdef Py_ssize_t octave, i, first = 0, count = 0, size = 0
        self.tables = <Table*>self.memory.take(self.octaves * len(nodes) * sizeof(Table), True)
        cdef Tile* wholes = <Tile*>self.memory.take(self.octaves * sizeof(Tile), True)
        cdef Pass* passes = <Pass*>self.memory.take(sum(map(len, banks)) * sizeof(Pass), True)
        cdef const float[:, :, ::1] features
        for octave in range(self.octaves):
            features = levels[octave]
            if features.shape[2] != CHANNELS:
                raise InputError(f"features have {features.shape[2]} channels, not {CELL_CHANNELS}")
            wholes[octave].rows, wholes[octave].columns = features.shape[0], features.shape[1]
            wholes[octave].tables = self.at(0, octave)
            if features.shape[0] and features.shape[1]:
                wholes[octave].features = &features[0, 0, 0]
            size += self.lay_out(&wholes[octave], &live[octave, 0])
        self.values = Buffer(size * sizeof(float))
        # Octaves with the same banks are correlated together, so that small ones share batches.
        for octave in range(1, self.octaves + 1):
            if octave == self.octaves or banks[octave] is not banks[first]:
                for bank in banks[first]:
                    passes[count] = Pass(&(<Bank?>bank).filters, first, octave - first)
                    count += 1
                first = octave
        cdef Scratch scratch = Scratch()
        with nogil:
            self.start_tables(live)
            self.price_moves()
            for i in range(count):
                correlate(
                    passes[i].bank, wholes + passes[i].first_octave, passes[i].octaves, scratch
                )
            for octave in range(self.octaves):
                self.combine(octave)

    cdef inline Table* at(self, Py_ssize_t node, Py_ssize_t octave) noexcept nogil:
        return self.tables + octave * self.nodes.shape[0] + node

    cdef Py_ssize_t lay_out(self, const Tile* level, const unsigned char* live) noexcept:
        """Shape an octave's tables, and count their entries."""
        cdef Py_ssize_t i, rows, columns, size = 0
        cdef const Node* node
        cdef Table* table
        for i in range(self.nodes.shape[0]):
            node, table = &self.nodes[i], &level.tables[i]
            rows = level.rows + 2 * node.padding[0] + 1
            columns = level.columns + 2 * node.padding[1] + 1
            table.top, table.left = -node.padding[0], -node.padding[1]
            table.rows = max(rows - node.least_size[0], 0) if live[i] else 0
            table.columns = max(columns - node.least_size[1], 0)
            table.finite_rows = min(max(rows - node.size[0], 0), table.rows)
            table.finite_columns = max(columns - node.size[1], 0)
            table.stride = round_up(table.columns, LANES)
            table.spread = INFINITY
            size += table.rows * table.stride
        return size

    cdef void start_tables(self, const unsigned char[:, ::1] live) noexcept nogil:
        cdef float* data = <float*>self.values.data
        cdef Py_ssize_t octave, i
        cdef Table* table
        for octave in range(self.octaves):
            for i in range(self.nodes.shape[0]):
                if live[octave, i]:
                    table = self.at(i, octave)
                    table.data = data
                    data += table.rows * table.stride
                    fill(table, self.nodes[i].bias[min(octave, 2)])

    cdef int price_moves(self) except -1 nogil:
        cdef Py_ssize_t i, extent, longest = 0
        cdef const Link* link
        cdef Move* move
        cdef float* costs
        for i in range(self.octaves * self.nodes.shape[0]):
            longest = max(longest, self.tables[i].rows, self.tables[i].columns)
        self.moves = <Move*>self.memory.take(self.links.shape[0] * sizeof(Move), True)
        costs = <float*>self.memory.take(
            self.links.shape[0] * (4 * longest + 2) * sizeof(float), False
        )
        for i in range(self.links.shape[0]):
            link, move = &self.links[i], &self.moves[i]
            move.limit = self.nodes[link.node].limit if link.movable else 0
            extent = longest if move.limit < 0 else min(move.limit, longest)
            start_axis(&move.across, link.deformation[0], link.deformation[1], costs, extent)
            costs += 2 * extent + 1
            start_axis(&move.down, link.deformation[2], link.deformation[3], costs, extent)
            costs += 2 * extent + 1
        return 0

    cdef int combine(self, Py_ssize_t octave) except -1 nogil:
        cdef Py_ssize_t i, j, k, top, left
        cdef const Node* node
        cdef const Link* link
        cdef Table* table
        cdef const Table* child
        for i in range(self.nodes.shape[0]):
            node, table = &self.nodes[i], self.at(i, octave)
            if table.data == NULL:
                continue
            if node.kind == FILTER and node.limit < 0:
                measure_spread(table)
            for j in range(node.first_link, node.first_link + node.links):
                link = &self.links[j]
                child = self.at(link.node, octave - link.finer)
                if node.kind == SUM:
                    top, left = anchor_of(link, table, child, 0, 0)
                    add_part(table, child, &self.moves[j], 1 + link.finer, top, left)
                elif child.data != NULL:
                    for k in range(table.rows * table.stride):
                        table.data[k] = max(table.data[k], child.data[k])
        return 0

    def table(self, Py_ssize_t node, Py_ssize_t octave):
        """A read-only view of a table and the cell of its first entry, or None."""
        if self.at(node, octave).data == NULL:
            return None
        cdef const Table* table = self.at(node, octave)
        values = self.values.floats(table.data, (table.rows, table.stride))
        values.flags.writeable = False
        return values[:table.finite_rows, :table.finite_columns], (table.top, table.left)


cdef inline (Py_ssize_t, Py_ssize_t) anchor_of(
    const Link* link, const Table* table, const Table* child, Py_ssize_t y, Py_ssize_t x
) noexcept nogil:
    """Where in `child` a part rests when its rule is at entry `(y, x)` of `table`."""
    cdef Py_ssize_t step = 1 + link.finer
    return (
        step * (y + table.top) + link.finer + link.anchor[0] - child.top,
        step * (x + table.left) + link.finer + link.anchor[1] - child.left,
    )
