# HOG features, streamed row by row so that the work stays in the cache.
#
# A "gap" is the square between four cell centres. All pixels in a gap vote for the same four
# cells, so a vote is one four-wide addition. Finished rows of gaps are transposed, after which
# each lane of a vector is one cell.

cdef enum:
    BINS = 18
    GAP = 80  # floats in a gap: four corners for each bin, rounded up to whole vectors

cdef double[5] COSINE = [1.0, 0.9397, 0.7660, 0.5, 0.1736]
cdef double[5] SINE = [0.0, 0.3420, 0.6428, 0.8660, 0.9848]


cdef struct Grid:
    Py_ssize_t cell, rows, columns
    Py_ssize_t stride     # floats in a transposed row
    Py_ssize_t gap_row    # the row of gaps that is taking votes
    float* gaps           # [stride][GAP]
    float* corners        # [GAP][stride]
    float* histograms     # [3][BINS][stride], a ring
    float* energies       # [2][stride], a ring
    float* normalizers    # [2][stride], a ring
    float* features


# One pass over an image's gradients, which vote in a grid for each cell size.
cdef struct Hog:
    Grid[3] grids
    Py_ssize_t count
    Py_ssize_t overrun    # how far a grid may reach beyond the image
    Py_ssize_t row        # the last row of pixels that has voted
    float* magnitude
    int* offset


cdef void find_gradients(
    const Scaled* image, Py_ssize_t y, float* magnitude, int* offset
) noexcept nogil:
    """For each inner pixel, the strongest colour's gradient and its bin's offset in a gap."""
    cdef wide gx, gy, power, dx, dy, other, best, along, chosen
    cdef wide zero = wide_splat(0)
    cdef const double* above = row_of(image, y - 1)
    cdef const double* row = row_of(image, y)
    cdef const double* below = row_of(image, y + 1)
    cdef Py_ssize_t chunk, x, at, width = image.width, stride = image.stride
    cdef int colour, o
    for chunk in range(round_up(width - 2, WIDE_LANES) // WIDE_LANES):
        x = 1 + chunk * WIDE_LANES
        gx = gy = power = zero
        for colour in range(3):
            at = colour * stride + x
            dx = wide_load(row + at + 1) - wide_load(row + at - 1)
            dy = wide_load(below + at) - wide_load(above + at)
            other = dx * dx + dy * dy
            gx = dx if colour == 0 else wide_if_greater(other, power, dx, gx)
            gy = dy if colour == 0 else wide_if_greater(other, power, dy, gy)
            power = other if colour == 0 else wide_max(other, power)
        best = wide_abs(gx)
        chosen = zero
        for o in range(1, 9):
            dx = wide_splat(COSINE[min(o, 9 - o)]) * gx
            dy = wide_splat(SINE[min(o, 9 - o)]) * gy
            along = wide_abs(dy + dx if o < 5 else dy - dx)
            chosen = wide_if_greater(along, best, wide_splat(4 * o), chosen)
            best = wide_max(along, best)
        # Along the winning direction, the sign is gy's, unless that direction is the x axis.
        along = wide_if_greater(chosen, zero, gy, gx)
        wide_store_ints(offset + x, wide_if_greater(zero, along, chosen + wide_splat(36), chosen))
        wide_store_floats(magnitude + x, power)
    for x in range(round_up(width, LANES)):
        magnitude[x] = sqrtf(magnitude[x])


cdef inline Py_ssize_t gap_of(Py_ssize_t pixel, Py_ssize_t cell) noexcept nogil:
    return (2 * pixel + 1 + cell) // (2 * cell)


cdef inline float share_of_next(Py_ssize_t pixel, Py_ssize_t cell) noexcept nogil:
    return <float>((2 * pixel + 1 + cell) % (2 * cell)) / (2 * cell)


cdef void vote(Grid* grid, Py_ssize_t y, const float* magnitude, const int* offset) noexcept nogil:
    cdef Py_ssize_t cell = grid.cell, stop = grid.columns * cell - 1, first, x
    cdef float down = share_of_next(y, cell), right
    cdef float[4] shares
    cdef float* gap
    cdef quad weights
    # Neighbouring pixels often share a bin. Striding by a cell keeps their additions apart.
    for first in range(1, cell + 1):
        right = share_of_next(first, cell)
        shares[0] = (1 - down) * (1 - right)
        shares[1] = (1 - down) * right
        shares[2] = down * (1 - right)
        shares[3] = down * right
        weights = (<quad*>shares)[0]
        gap = grid.gaps + gap_of(first, cell) * GAP
        x = first
        while x < stop:
            (<quad*>(gap + offset[x]))[0] += weights * magnitude[x]
            gap += GAP
            x += cell


cdef void close_gap_row(Grid* grid) noexcept nogil:
    """Hand the row of gaps to the cells above and below it, which completes those above."""
    cdef Py_ssize_t stride = grid.stride, row = grid.gap_row - 1, chunk, x
    cdef float* above = grid.histograms + (row + 3) % 3 * BINS * stride
    cdef float* below = grid.histograms + (row + 1) % 3 * BINS * stride
    cdef float* place
    cdef vec[LANES] block
    cdef int group, i, o
    for chunk in range(stride // LANES):
        x = chunk * LANES
        for group in range(round_up(4 * BINS, LANES) // LANES):
            place = grid.gaps + x * GAP + group * LANES
            for i in range(LANES):
                block[i] = load(place + i * GAP)
                store(place + i * GAP, splat(0))
            transpose(block)
            for i in range(LANES):
                store(grid.corners + (group * LANES + i) * stride + x, block[i])
    for o in range(BINS):
        for chunk in range(stride // LANES):
            place = grid.corners + 4 * o * stride + chunk * LANES
            x = o * stride + chunk * LANES
            store(above + x, load(above + x) + load(place + 1) + load(place + stride))
            store(below + x, load(place + 2 * stride + 1) + load(place + 3 * stride))
    grid.gap_row += 1
    if row >= 0:
        find_normalizers(grid, row, above)
    if row >= 2:
        write_features(grid, row - 1)


cdef void find_normalizers(Grid* grid, Py_ssize_t row, const float* histogram) noexcept nogil:
    """One for each 2x2 block whose lower cells are in `row`."""
    cdef Py_ssize_t stride = grid.stride, chunk, x
    cdef float* energy = grid.energies + row % 2 * stride
    cdef const float* previous = grid.energies + (row + 1) % 2 * stride
    cdef float* normalizer = grid.normalizers + row % 2 * stride
    cdef vec total, both
    cdef int o
    for chunk in range(stride // LANES):
        x = chunk * LANES
        total = splat(0)
        for o in range(9):
            both = load(histogram + o * stride + x) + load(histogram + (o + 9) * stride + x)
            total = add_product(total, both, both)
        store(energy + x, total)
    for x in range(stride):
        normalizer[x] = <float>1 / sqrtf(
            previous[x] + previous[x + 1] + energy[x] + energy[x + 1] + <float>1e-4
        )


cdef inline vec normalized(vec count, const vec* normalizers, vec* textures) noexcept nogil:
    cdef vec term, total = splat(0)
    cdef int block
    for block in range(4):
        term = minimum(count * normalizers[block], splat(0.2))
        total = term if block == 0 else total + term
        if textures != NULL:
            textures[block] = textures[block] + term
    return total * splat(0.5)


cdef void write_features(Grid* grid, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t stride = grid.stride, width = grid.columns - 2, chunk, x
    cdef const float* histogram = grid.histograms + row % 3 * BINS * stride + 1
    cdef const float* upper = grid.normalizers + row % 2 * stride
    cdef const float* lower = grid.normalizers + (row + 1) % 2 * stride
    cdef float* output = grid.features + (row - 1) * width * CHANNELS
    cdef vec[4] normalizers, textures
    cdef vec[CHANNELS] channels
    cdef vec forward, backward
    cdef int o, i, group
    for chunk in range(round_up(width, LANES) // LANES):
        x = chunk * LANES
        normalizers[0] = load(lower + x + 1)
        normalizers[1] = load(upper + x + 1)
        normalizers[2] = load(lower + x)
        normalizers[3] = load(upper + x)
        for i in range(4):
            textures[i] = splat(0)
        for o in range(9):
            forward = load(histogram + o * stride + x)
            backward = load(histogram + (o + 9) * stride + x)
            channels[o] = normalized(forward, normalizers, textures)
            channels[o + 9] = normalized(backward, normalizers, textures)
            channels[o + BINS] = normalized(forward + backward, normalizers, NULL)
        for i in range(4):
            channels[27 + i] = textures[i] * splat(0.2357)
        channels[31] = splat(0)
        for group in range(CHANNELS // LANES):
            transpose(channels + group * LANES)
            for i in range(LANES):
                if x + i < width:
                    store(output + (x + i) * CHANNELS + group * LANES, channels[group * LANES + i])


cdef object add_grid(Hog* hog, const Scaled* image, Py_ssize_t cell):
    """The array that will hold the features for this cell size."""
    cdef Py_ssize_t rows = max((2 * image.height + cell) // (2 * cell) - 2, 0)
    cdef Py_ssize_t columns = max((2 * image.width + cell) // (2 * cell) - 2, 0)
    cdef Buffer features = Buffer(rows * columns * CHANNELS * sizeof(float))
    cdef Grid* grid = &hog.grids[hog.count]
    if rows and columns:
        grid.cell, grid.rows, grid.columns = cell, rows + 2, columns + 2
        grid.stride = round_up(columns + 3, LANES)
        grid.features = <float*>features.data
        hog.overrun = max(hog.overrun, cell)
        hog.count += 1
    return features.floats(features.data, (rows, columns, CHANNELS))


cdef int start_hog(Hog* hog, Scratch scratch, Py_ssize_t width) except -1 nogil:
    cdef Py_ssize_t i, stride
    cdef Grid* grid
    hog.magnitude = <float*>scratch.take((width + hog.overrun) * sizeof(float), True)
    hog.offset = <int*>scratch.take((width + hog.overrun) * sizeof(int), True)
    for i in range(hog.count):
        grid = &hog.grids[i]
        stride = grid.stride
        grid.gaps = <float*>scratch.take((2 * GAP + 3 * BINS + 5) * stride * sizeof(float), True)
        grid.corners = grid.gaps + GAP * stride
        grid.histograms = grid.corners + GAP * stride
        grid.energies = grid.histograms + 3 * BINS * stride
        grid.normalizers = grid.energies + 3 * stride
    return 0


cdef void vote_new_rows(Hog* hog, const Scaled* image) noexcept nogil:
    """Use the rows whose neighbours are ready. After the last, the features are complete."""
    cdef bint whole = image.ready == image.height
    cdef Py_ssize_t y, x, i, last = image.width - 2
    cdef Grid* grid
    if hog.count == 0:
        return
    for y in range(hog.row + 1, image.height + hog.overrun if whole else image.ready - 1):
        hog.row = y
        # A grid may overrun the image, where the last gradients repeat.
        if y < image.height - 1:
            find_gradients(image, y, hog.magnitude, hog.offset)
            for x in range(last + 1, image.width + hog.overrun):
                hog.magnitude[x] = hog.magnitude[last]
                hog.offset[x] = hog.offset[last]
        for i in range(hog.count):
            grid = &hog.grids[i]
            if y < grid.rows * grid.cell - 1:
                while grid.gap_row < gap_of(y, grid.cell):
                    close_gap_row(grid)
                vote(grid, y, hog.magnitude, hog.offset)
    for i in range(hog.count if whole else 0):
        while hog.grids[i].gap_row <= hog.grids[i].rows:
            close_gap_row(&hog.grids[i])
