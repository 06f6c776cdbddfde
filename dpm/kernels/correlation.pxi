# Filter responses by overlap-save FFT on 16x16 tiles.
#
# Lanes are channels in the forward transform, and filter blocks in the product and the inverse,
# so no transform shuffles. Filters are real, so two tiles ride in one complex transform, and
# opposite frequencies share their weights. Filters that span only half of the channels read
# features that are first projected onto that half, which halves the products.

cdef enum:
    TILE = 16
    PITCH = 17        # bins in a row of a spectrum; 16 would map a column to one cache set
    FREQUENCIES = 130  # up to sign
    PAIRS = 3         # of tiles in one product, whose sums then fill the registers
    BATCHES = 3       # of products that share one pass over the weights
    GROUPS = CHANNELS // LANES
    SPECTRUM = TILE * PITCH
    PLANE = SPECTRUM * PAIRS  # a batch's spectra are [group of channels][bin][pair]
    HALF = CHANNELS // 2


cdef struct Complex:
    vec re, im


cdef struct Tile:
    const float* features
    Py_ssize_t rows, columns  # of the features
    Py_ssize_t top, left
    Table* tables             # of the same octave, by node


cdef struct Block:
    int node, top, left


cdef struct Filters:
    const Complex* weights
    const float* basis               # [CHANNELS][HALF], if `channels` is HALF
    int channels
    const Block* blocks
    Py_ssize_t count, height, width  # of the blocks
    int[FREQUENCIES][2] bins         # of each frequency and its opposite


cdef class Bank:
    """Blocks of filters, with their spectra. `dpm.scoring.spectra` describes the arrays."""

    cdef Buffer weights
    cdef const Block[::1] blocks
    cdef const float[:, ::1] basis
    cdef Filters filters

    def __cinit__(self, weights, blocks, frequencies, size, basis):
        self.weights = Buffer(weights.nbytes)
        self.weights.floats(self.weights.data, weights.shape)[:] = weights
        self.blocks, self.basis = blocks, basis
        self.filters.basis, self.filters.channels = &self.basis[0, 0], basis.shape[1]
        self.filters.weights = <Complex*>self.weights.data
        self.filters.blocks, self.filters.count = &self.blocks[0], len(blocks)
        self.filters.height, self.filters.width = size
        self.filters.bins = (np.stack([frequencies, -frequencies % TILE], 1) @ [PITCH, 1]).tolist()


cdef inline void fft4(Complex* a, Complex* b, Complex* c, Complex* d) noexcept nogil:
    cdef vec sum_re = a.re + c.re, sum_im = a.im + c.im
    cdef vec less_re = a.re - c.re, less_im = a.im - c.im
    cdef vec odd_re = b.re + d.re, odd_im = b.im + d.im
    cdef vec turn_re = b.im - d.im, turn_im = d.re - b.re
    a.re, a.im = sum_re + odd_re, sum_im + odd_im
    b.re, b.im = less_re + turn_re, less_im + turn_im
    c.re, c.im = sum_re - odd_re, sum_im - odd_im
    d.re, d.im = less_re - turn_re, less_im - turn_im


cdef inline void rotate(Complex* z, float cosine, float sine) noexcept nogil:
    z.re, z.im = (
        add_product(z.re * splat(cosine), z.im, splat(sine)),
        subtract_product(z.im * splat(cosine), z.re, splat(sine)),
    )


cdef void fft16(
    const Complex* source, Py_ssize_t source_stride, Complex* target, Py_ssize_t target_stride
) noexcept nogil:
    cdef float cosine = 0.9238795325112867, sine = 0.3826834323650898, half = 0.7071067811865476
    cdef Complex[TILE] z
    cdef int i, j
    for i in range(4):
        for j in range(4):
            z[i + 4 * j].re = source[(i + 4 * j) * source_stride].re
            z[i + 4 * j].im = source[(i + 4 * j) * source_stride].im
        fft4(&z[i], &z[i + 4], &z[i + 8], &z[i + 12])
    rotate(&z[5], cosine, sine)
    rotate(&z[6], half, half)
    rotate(&z[7], sine, cosine)
    rotate(&z[9], half, half)
    z[10].re, z[10].im = z[10].im, -z[10].re
    rotate(&z[11], -half, half)
    rotate(&z[13], sine, cosine)
    rotate(&z[14], -half, half)
    rotate(&z[15], -cosine, -sine)
    for i in range(4):
        fft4(&z[4 * i], &z[4 * i + 1], &z[4 * i + 2], &z[4 * i + 3])
        for j in range(4):
            target[(i + 4 * j) * target_stride].re = z[4 * i + j].re
            target[(i + 4 * j) * target_stride].im = z[4 * i + j].im


cdef inline void project_cells(
    const float* cells, int count, const float* basis, float* half
) noexcept nogil:
    cdef vec[8] sums
    cdef vec weights
    cdef int group, channel, i
    for group in range(HALF // LANES):
        for i in range(count):
            sums[i] = -load(basis + (CHANNELS - 1) * HALF + group * LANES)
        for channel in range(CHANNELS):
            weights = load(basis + channel * HALF + group * LANES)
            for i in range(count):
                sums[i] = add_product(sums[i], splat(cells[i * CHANNELS + channel]), weights)
        for i in range(count):
            store(half + i * HALF + group * LANES, sums[i])


cdef const float* project(const Tile* level, const float* basis, Scratch scratch) except NULL nogil:
    """The level's features, with the outside flag lowered by 1, times the basis."""
    cdef Py_ssize_t count = level.rows * level.columns, i
    cdef float* half = <float*>scratch.take(count * HALF * sizeof(float), False)
    for i in range(count // 8):
        project_cells(level.features + 8 * i * CHANNELS, 8, basis, half + 8 * i * HALF)
    for i in range(count - count % 8, count):
        project_cells(level.features + i * CHANNELS, 1, basis, half + i * HALF)
    return half


cdef inline void read_row(
    const Tile* tile, Py_ssize_t row, int channels, int group, vec* cells
) noexcept nogil:
    """Into every second vector of `cells`.

    Each table starts at its filter's response to padding. Lowering the outside flag by 1 then
    makes padding all zeros, and tiles that lie wholly in it need no work.
    """
    cdef Py_ssize_t y = tile.top + row, start = max(-tile.left, 0), stop = 0, x
    cdef const float* first = tile.features + (y * tile.columns + tile.left) * channels
    cdef vec flag = between(CHANNELS - 1 - group * LANES, LANES, splat(1), splat(0))
    if 0 <= y < tile.rows:
        stop = tile.columns - tile.left
    for x in range(TILE):
        if start <= x < stop:
            cells[2 * x] = load(first + x * channels + group * LANES) - flag
        else:
            cells[2 * x] = splat(0)


cdef void transform_pair(const Tile* pair, int channels, Complex* spectrum) noexcept nogil:
    cdef Complex[TILE] cells
    cdef Complex[SPECTRUM] rows
    cdef int group, i
    for group in range(channels // LANES):
        for i in range(TILE):
            read_row(&pair[0], i, channels, group, &cells[0].re)
            read_row(&pair[1], i, channels, group, &cells[0].im)
            fft16(cells, 1, rows + i * PITCH, 1)
        for i in range(TILE):
            fft16(rows + i, PITCH, spectrum + group * PLANE + i * PAIRS, PITCH * PAIRS)


cdef void multiply(
    const Complex* weights, const Complex* spectra, Complex* products, Py_ssize_t channels,
    Py_ssize_t bin, Py_ssize_t opposite,
) noexcept nogil:
    """Each sum lands in the opposite bin, which turns the forward transform into the inverse."""
    cdef vec[PAIRS] re, im, opposite_re, opposite_im
    cdef vec weight_re, weight_im, x
    cdef const float* here
    cdef const float* there
    cdef Py_ssize_t pair, group, lane
    for pair in range(PAIRS):
        re[pair] = im[pair] = opposite_re[pair] = opposite_im[pair] = splat(0)
    for group in range(channels // LANES):
        here = <const float*>(spectra + group * PLANE + bin * PAIRS)
        there = <const float*>(spectra + group * PLANE + opposite * PAIRS)
        for lane in range(LANES):
            weight_re = weights[group * LANES + lane].re
            weight_im = weights[group * LANES + lane].im
            # Many classes' weights do not fit in the cache, so ask for the next frequency's.
            prefetch(&weights[channels + group * LANES + lane].re)
            prefetch(&weights[channels + group * LANES + lane].im)
            for pair in range(PAIRS):
                x = splat(here[2 * LANES * pair + lane])
                re[pair] = add_product(re[pair], x, weight_re)
                im[pair] = add_product(im[pair], x, weight_im)
                x = splat(there[2 * LANES * pair + lane])
                opposite_re[pair] = add_product(opposite_re[pair], x, weight_re)
                opposite_im[pair] = subtract_product(opposite_im[pair], x, weight_im)
            for pair in range(PAIRS):
                x = splat(here[2 * LANES * pair + LANES + lane])
                re[pair] = subtract_product(re[pair], x, weight_im)
                im[pair] = add_product(im[pair], x, weight_re)
                x = splat(there[2 * LANES * pair + LANES + lane])
                opposite_re[pair] = add_product(opposite_re[pair], x, weight_im)
                opposite_im[pair] = add_product(opposite_im[pair], x, weight_re)
    for pair in range(PAIRS):
        products[pair * SPECTRUM + opposite].re = re[pair]
        products[pair * SPECTRUM + opposite].im = im[pair]
        products[pair * SPECTRUM + bin].re = opposite_re[pair]
        products[pair * SPECTRUM + bin].im = opposite_im[pair]


cdef void add_tile(
    const Filters* bank, Py_ssize_t group, const Tile* tile, const vec* values
) noexcept nogil:
    """Add every second vector of `values`, whose lanes are blocks, to those blocks' tables."""
    cdef Py_ssize_t rows = TILE + 1 - bank.height, columns = TILE + 1 - bank.width
    cdef Py_ssize_t chunk, lane, y, top, left, start, stop, stride
    cdef vec[TILE * LANES] lines
    cdef vec[LANES] square
    cdef vec wanted
    cdef const Block* block
    cdef const Table* table
    cdef float* output
    for chunk in range(round_up(columns, LANES) // LANES):
        for y in range(rows):
            for lane in range(LANES):
                square[lane] = values[2 * (y * PITCH + chunk * LANES + lane)]
            transpose(square)
            for lane in range(LANES):
                lines[y * LANES + lane] = square[lane]
        for lane in range(min(LANES, bank.count - group * LANES)):
            block = bank.blocks + group * LANES + lane
            table = &tile.tables[block.node]
            top = tile.top - block.top - table.top
            left = tile.left + chunk * LANES - block.left - table.left
            start, stop = max(-left, 0), min(columns - chunk * LANES, table.finite_columns - left)
            if start >= min(stop, LANES):
                continue
            wanted = between(start, stop, splat(1), splat(0))
            stride = table.stride
            output = table.data + (top + max(-top, 0)) * stride + left
            for y in range(max(-top, 0), min(rows, table.finite_rows - top)):
                store(output, add_product(load(output), lines[y * LANES + lane], wanted))
                prefetch(output + 2 * LANES)
                output += stride


cdef void add_pair(
    const Filters* bank, Py_ssize_t group, const Tile* pair, Complex* product
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(TILE):
        fft16(product + i, PITCH, product + i, PITCH)
    for i in range(TILE + 1 - bank.height):
        fft16(product + i * PITCH, 1, product + i * PITCH, 1)
    add_tile(bank, group, &pair[0], &product.re)
    if pair[1].tables != NULL:
        add_tile(bank, group, &pair[1], &product.im)


cdef void correlate_pairs(
    const Filters* bank, const Tile* tiles, Py_ssize_t pairs, Complex* spectra, Complex* products
) noexcept nogil:
    cdef Py_ssize_t pair, group, frequency, batch
    cdef const Complex* weights = bank.weights
    for pair in range(pairs):
        transform_pair(
            tiles + 2 * pair, bank.channels,
            spectra + pair // PAIRS * GROUPS * PLANE + pair % PAIRS,
        )
    for group in range(round_up(bank.count, LANES) // LANES):
        for frequency in range(FREQUENCIES):
            for batch in range(round_up(pairs, PAIRS) // PAIRS):
                multiply(
                    weights, spectra + batch * GROUPS * PLANE, products + batch * PLANE,
                    bank.channels, bank.bins[frequency][0], bank.bins[frequency][1],
                )
            weights += bank.channels
        for pair in range(pairs):
            add_pair(bank, group, tiles + 2 * pair, products + pair * SPECTRUM)


cdef Py_ssize_t cut_tiles(const Filters* bank, Tile level, Tile* tiles) noexcept nogil:
    """Cover every place where a block touches the features. With NULL `tiles`, only count."""
    cdef Py_ssize_t count = 0
    level.top = 1 - bank.height
    while level.top < level.rows and level.rows > 0 and level.columns > 0:
        level.left = 1 - bank.width
        while level.left < level.columns:
            if tiles != NULL:
                tiles[count] = level
            count += 1
            level.left += TILE + 1 - bank.width
        level.top += TILE + 1 - bank.height
    return count


cdef int correlate(
    const Filters* bank, const Tile* levels, Py_ssize_t level_count, Scratch scratch
) except -1 nogil:
    """Add each block's responses to its table, for each of the whole `levels`."""
    cdef Py_ssize_t i, count = 0, done = 0
    # Half of the weights stay in the cache, if the tiles leave them room.
    cdef Py_ssize_t batches = 1 if bank.channels == HALF else BATCHES, step = batches * PAIRS
    cdef Tile level
    for i in range(level_count):
        count += cut_tiles(bank, levels[i], NULL)
    # An odd tile out is paired with a zeroed one, which has no cells and no tables.
    cdef Tile* tiles = <Tile*>scratch.take((count + 1) * sizeof(Tile), True)
    cdef Complex* spectra = <Complex*>scratch.take(
        batches * GROUPS * PLANE * sizeof(Complex), count < 2 * step
    )
    cdef Complex* products = <Complex*>scratch.take(step * SPECTRUM * sizeof(Complex), False)
    for i in range(level_count):
        level = levels[i]
        if bank.channels == HALF:
            level.features = project(&level, bank.basis, scratch)
        done += cut_tiles(bank, level, tiles + done)
    for i in range(round_up(count, 2 * step) // (2 * step)):
        correlate_pairs(
            bank, tiles + 2 * step * i, min(step, (count + 1) // 2 - step * i), spectra, products
        )
    scratch.release()
    return 0
