# Score tables, and the generalized distance transform between them.
#
# The transform tries every displacement within reach, a vector of anchors at a time. For the few
# cells that a part can profitably move, that is far quicker than the lower-envelope algorithm.

cdef struct Table:
    float* data                        # NULL if the table is not needed in this octave
    Py_ssize_t rows, columns, stride   # beyond `columns`, a row holds minus infinity
    Py_ssize_t top, left               # the cell of entry (0, 0)
    Py_ssize_t finite_rows, finite_columns
    float spread                       # at least the greatest finite entry less the least


cdef struct Axis:
    double square, linear
    const float* cost                  # indexed by placement minus anchor


cdef struct Move:
    Axis down, across
    Py_ssize_t limit                   # negative for none


cdef void start_axis(
    Axis* axis, double square, double linear, float* costs, Py_ssize_t extent
) noexcept nogil:
    """`costs` has room for `2 * extent + 1` floats."""
    cdef Py_ssize_t shift
    axis.square = square
    axis.linear = linear
    axis.cost = costs + extent
    for shift in range(-extent, extent + 1):
        costs[extent + shift] = (square * shift - linear) * shift


cdef Py_ssize_t reach(
    const Axis* axis, Py_ssize_t limit, Py_ssize_t size, Py_ssize_t finite, float spread
) noexcept nogil:
    """How far a best placement can be: further on, the cost outweighs any gain in score."""
    if limit >= 0:
        return min(limit, size)
    if axis.square <= 0:
        return size
    cdef double gap = size - finite, slope = fabs(axis.linear)
    cdef double gain = spread + (axis.square * gap + slope) * gap
    cdef double root = (slope + sqrt(slope * slope + 4 * axis.square * gain)) / (2 * axis.square)
    return <Py_ssize_t>(root + 0.01) if root < size - 1 else size


cdef inline Py_ssize_t reach_down(const Move* move, const Table* table) noexcept nogil:
    return reach(&move.down, move.limit, table.rows, table.finite_rows, table.spread)


cdef inline Py_ssize_t reach_across(const Move* move, const Table* table) noexcept nogil:
    return reach(&move.across, move.limit, table.columns, table.finite_columns, table.spread)


cdef void fill(Table* table, float value) noexcept nogil:
    """`value` in the finite rows and columns, and minus infinity in the rest."""
    cdef Py_ssize_t y, chunk, chunks = table.stride // LANES, whole = table.finite_columns // LANES
    cdef vec nothing = splat(-INFINITY)
    cdef vec edge = between(0, table.finite_columns % LANES, splat(value), nothing)
    cdef float* row
    for y in range(table.rows):
        row = table.data + y * table.stride
        for chunk in range(chunks):
            if y >= table.finite_rows or chunk > whole:
                store(row + chunk * LANES, nothing)
            else:
                store(row + chunk * LANES, splat(value) if chunk < whole else edge)


cdef void measure_spread(Table* table) noexcept nogil:
    cdef vec value, high = splat(-INFINITY), low = splat(INFINITY)
    cdef float[LANES] highs, lows
    cdef Py_ssize_t i
    for i in range(table.finite_rows * table.stride // LANES):
        value = load(table.data + i * LANES)
        high = maximum(high, value)
        low = minimum(low, if_greater(value, splat(-INFINITY), value, splat(INFINITY)))
    store(highs, high)
    store(lows, low)
    for i in range(1, LANES):
        highs[0] = max(highs[0], highs[i])
        lows[0] = min(lows[0], lows[i])
    table.spread = max(highs[0] - lows[0], 0)


cdef inline vec best_shift(
    const float* anchor, Py_ssize_t stride, const float* cost, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    cdef vec even = load(anchor + last * stride) - splat(cost[last]), odd = even
    # Two running maxima hide each other's latency. Trying a shift twice does no harm.
    while first < last:
        even = maximum(even, load(anchor + first * stride) - splat(cost[first]))
        odd = maximum(odd, load(anchor + (first + 1) * stride) - splat(cost[first + 1]))
        first += 2
    return maximum(even, odd)


cdef inline vec best_of_alternate(
    const float* even, const float* odd, const float* cost, Py_ssize_t reach
) noexcept nogil:
    """The best shift along a row that is split in two. `even` starts at the leftmost shift."""
    cdef vec best = load(even + reach) - splat(cost[reach]), other = best
    cdef Py_ssize_t i
    for i in range(reach):
        best = maximum(best, load(even + i) - splat(cost[2 * i - reach]))
        other = maximum(other, load(odd + i) - splat(cost[2 * i + 1 - reach]))
    return maximum(best, other)


cdef inline vec best_down(
    const Table* part, const Move* move, Py_ssize_t down, Py_ssize_t row, Py_ssize_t x
) noexcept nogil:
    if x >= part.stride or not 0 <= row < part.rows:
        return splat(-INFINITY)
    return best_shift(
        part.data + row * part.stride + x, part.stride, move.down.cost,
        max(-down, -row), min(down, part.rows - 1 - row),
    )


cdef int add_part(
    Table* total, const Table* part, const Move* move, Py_ssize_t step, Py_ssize_t top,
    Py_ssize_t left,
) except -1 nogil:
    """To `total[y, x]`, add the transform of `part` at `(top + step*y, left + step*x)`.

    With a step of 2, each row's even and odd columns are kept apart between the two passes, so
    that every lane of the second lies on an anchor.
    """
    cdef Py_ssize_t down = reach_down(move, part), across = reach_across(move, part)
    cdef Py_ssize_t stride = round_up((part.columns + across) // step + 1, LANES)
    cdef Py_ssize_t ends = round_up(across, LANES) + 2 * LANES, size = step * total.rows * stride
    cdef Py_ssize_t start = (max(-left, 0) + step - 1) // step
    cdef Py_ssize_t stop = (max(part.columns - left, 0) + step - 1) // step
    cdef Py_ssize_t y, x, chunk, row, leftmost = left - across
    cdef Py_ssize_t even = (leftmost & 1) * stride + (leftmost >> 1)
    cdef Py_ssize_t odd = (leftmost + 1 & 1) * stride + (leftmost + 1 >> 1)
    cdef const float* cost = move.across.cost
    cdef float* line
    cdef float* output
    cdef vec best, beside, nothing = splat(-INFINITY)
    cdef char* memory = <char*>malloc((size + 2 * ends + LANES) * sizeof(float))
    if memory == NULL:
        raise MemoryError()
    cdef float* vertical = <float*>round_up(<Py_ssize_t>memory, sizeof(vec)) + ends

    for chunk in range(ends // LANES):
        store(vertical - (chunk + 1) * LANES, nothing)
        store(vertical + size + chunk * LANES, nothing)
    for y in range(total.rows):
        row, line = top + step * y, vertical + step * y * stride
        for chunk in range(stride // LANES):
            x = chunk * LANES
            best = best_down(part, move, down, row, step * x)
            if step == 2:
                beside = best_down(part, move, down, row, 2 * x + LANES)
                store(line + stride + x, odds(best, beside))
                best = evens(best, beside)
            store(line + x, best)

    for y in range(total.rows):
        for chunk in range(total.stride // LANES):
            x = chunk * LANES
            output = total.data + y * total.stride + x
            if x >= stop or x + LANES <= start or not 0 <= top + step * y < part.rows:
                store(output, nothing)
                continue
            line = vertical + step * y * stride + x
            if step == 2:
                best = best_of_alternate(line + even, line + odd, cost, across)
            else:
                best = best_shift(line + left, 1, cost, -across, across)
            if x < start or x + LANES > stop:
                best = between(start - x, stop - x, best, nothing)
            store(output, load(output) + best)
    free(memory)
    return 0


cdef (Py_ssize_t, Py_ssize_t) best_placement(
    const Table* part, const Move* move, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    """The entry that gave the transform its value at an anchor; the first on a tie."""
    cdef Py_ssize_t down = reach_down(move, part), across = reach_across(move, part)
    cdef Py_ssize_t first = max(-down, -row), last = min(down, part.rows - 1 - row)
    cdef Py_ssize_t shift = max(-across, -column), stop = min(across + 1, part.columns - column)
    cdef Py_ssize_t i, dy = 0, dx = 0
    cdef const float* anchor = part.data + row * part.stride + column
    cdef float[LANES] columns
    cdef float value, best = -INFINITY
    while shift < stop:
        store(columns, best_shift(anchor + shift, part.stride, move.down.cost, first, last))
        for i in range(min(LANES, stop - shift)):
            value = columns[i] - move.across.cost[shift + i]
            dx = shift + i if value > best else dx
            best = max(best, value)
        shift += LANES
    best = -INFINITY
    for i in range(first, last + 1):
        value = anchor[i * part.stride + dx] - move.down.cost[i]
        dy = i if value > best else dy
        best = max(best, value)
    return row + dy, column + dx


def distance_transform(const float[:, ::1] scores not None, deformation, Py_ssize_t limit):
    """The transform of a whole map at every anchor. A negative `limit` is none."""
    cdef Py_ssize_t rows = scores.shape[0], columns = scores.shape[1]
    cdef Py_ssize_t stride = round_up(columns, LANES), extent = max(rows, columns)
    if rows == 0 or columns == 0:
        return np.array(scores)
    tables = np.full((2, rows, stride), -np.inf, np.float32)
    tables[0, :, :columns] = scores
    tables[1, :, :columns] = 0
    cdef float[:, :, ::1] view = tables
    cdef float[:, ::1] costs = np.empty((2, 2 * extent + 1), np.float32)
    cdef Table part = Table(&view[0, 0, 0], rows, columns, stride, 0, 0, rows, columns, INFINITY)
    cdef Table total = part
    cdef Move move
    total.data = &view[1, 0, 0]
    move.limit = limit
    start_axis(&move.across, deformation[0], deformation[1], &costs[0, 0], extent)
    start_axis(&move.down, deformation[2], deformation[3], &costs[1, 0], extent)
    if np.isfinite(scores).all():
        measure_spread(&part)
    with nogil:
        add_part(&total, &part, &move, 1, 0, 0)
    return tables[1, :, :columns].copy()
