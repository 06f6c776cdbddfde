# Filter responses by overlap-save FFT on 16x16 tiles.
#
# Lanes are channels in the forward transform, and filter blocks in the product and the inverse,
# so no transform shuffles. Filters are real, so two tiles ride in one complex transform, and
# opposite frequencies share their weights.

cdef enum:
    TILE = 16
    PITCH = 17        # bins in a row of a spectrum; 16 would map a column to one cache set
    FREQUENCIES = 130  # up to sign
    PAIRS = 3         # of tiles in one product, whose sums then fill the registers
    BATCHES = 3       # of products that share one pass over the weights
    GROUPS = CHANNELS // LANES
    BIN = PAIRS * GROUPS
    SPECTRUM = TILE * PITCH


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
    const Block* blocks
    Py_ssize_t count, height, width  # of the blocks
    int[FREQUENCIES][2] bins         # of each frequency and its opposite


cdef class Bank:
    """Blocks of filters, with their spectra. `dpm.scoring.spectra` describes the arrays."""

    cdef Buffer weights
    cdef const Block[::1] blocks
    cdef Filters filters

    def __cinit__(self, weights, blocks, frequencies, size):
        self.weights = Buffer(weights.nbytes)
        self.weights.floats(self.weights.data, weights.shape)[:] = weights
        self.blocks = blocks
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


cdef inline void read_row(const Tile* tile, Py_ssize_t row, int group, vec* cells) noexcept nogil:
    """Into every second vector of `cells`.

    Each table starts at its filter's response to padding. Lowering the outside flag by 1 then
    makes padding all zeros, and tiles that lie wholly in it need no work.
    """
    cdef Py_ssize_t y = tile.top + row, start = max(-tile.left, 0), stop = 0, x
    cdef const float* first = tile.features + (y * tile.columns + tile.left) * CHANNELS
    cdef vec flag = between(CHANNELS - 1 - group * LANES, LANES, splat(1), splat(0))
    if 0 <= y < tile.rows:
        stop = tile.columns - tile.left
    for x in range(TILE):
        if start <= x < stop:
            cells[2 * x] = load(first + x * CHANNELS + group * LANES) - flag
        else:
            cells[2 * x] = splat(0)


cdef void transform_pair(const Tile* pair, Complex* spectrum) noexcept nogil:
    cdef Complex[TILE] cells
    cdef Complex[SPECTRUM] rows
    cdef int group, i
    for group in range(GROUPS):
        for i in range(TILE):
            read_row(&pair[0], i, group, &cells[0].re)
            read_row(&pair[1], i, group, &cells[0].im)
            fft16(cells, 1, rows + i * PITCH, 1)
        for i in range(TILE):
            fft16(rows + i, PITCH, spectrum + i * BIN + group, PITCH * BIN)


cdef void multiply(
    const Complex* weights, const Complex* spectra, Complex* products, int bin, int opposite
) noexcept nogil:
    """Each sum lands in the opposite bin, which turns the forward transform into the inverse."""
    cdef vec[PAIRS] re, im, opposite_re, opposite_im
    cdef vec weight_re, weight_im, x
    cdef const float* here
    cdef const float* there
    cdef int pair, group, lane
    for pair in range(PAIRS):
        re[pair] = im[pair] = opposite_re[pair] = opposite_im[pair] = splat(0)
    for group in range(GROUPS):
        here = <const float*>(spectra + bin * BIN + group)
        there = <const float*>(spectra + opposite * BIN + group)
        for lane in range(LANES):
            weight_re = weights[group * LANES + lane].re
            weight_im = weights[group * LANES + lane].im
            # Many classes' weights do not fit in the cache, so ask for the next frequency's.
            prefetch(&weights[CHANNELS + group * LANES + lane].re)
            prefetch(&weights[CHANNELS + group * LANES + lane].im)
            for pair in range(PAIRS):
                x = splat(here[2 * CHANNELS * pair + lane])
                re[pair] = add_product(re[pair], x, weight_re)
                im[pair] = add_product(im[pair], x, weight_im)
                x = splat(there[2 * CHANNELS * pair + lane])
                opposite_re[pair] = add_product(opposite_re[pair], x, weight_re)
                opposite_im[pair] = subtract_product(opposite_im[pair], x, weight_im)
            for pair in range(PAIRS):
                x = splat(here[2 * CHANNELS * pair + LANES + lane])
                re[pair] = subtract_product(re[pair], x, weight_im)
                im[pair] = add_product(im[pair], x, weight_re)
                x = splat(there[2 * CHANNELS * pair + LANES + lane])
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
            tiles + 2 * pair, spectra + pair // PAIRS * SPECTRUM * BIN + pair % PAIRS * GROUPS
        )
    for group in range(round_up(bank.count, LANES) // LANES):
        for frequency in range(FREQUENCIES):
            for batch in range(round_up(pairs, PAIRS) // PAIRS):
                multiply(
                    weights, spectra + batch * SPECTRUM * BIN, products + batch * PAIRS * SPECTRUM,
                    bank.bins[frequency][0], bank.bins[frequency][1],
                )
            weights += CHANNELS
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
    cdef Py_ssize_t i, count = 0, done = 0, step = BATCHES * PAIRS
    for i in range(level_count):
        count += cut_tiles(bank, levels[i], NULL)
    # An odd tile out is paired with a zeroed one, which has no cells and no tables.
    cdef Tile* tiles = <Tile*>scratch.take((count + 1) * sizeof(Tile), True)
    cdef Complex* spectra = <Complex*>scratch.take(
        BATCHES * SPECTRUM * BIN * sizeof(Complex), count < 2 * step
    )
    cdef Complex* products = <Complex*>scratch.take(step * SPECTRUM * sizeof(Complex), False)
    for i in range(level_count):
        done += cut_tiles(bank, levels[i], tiles + done)
    for i in range(round_up(count, 2 * step) // (2 * step)):
        correlate_pairs(
            bank, tiles + 2 * step * i, min(step, (count + 1) // 2 - step * i), spectra, products
        )
    scratch.release()
    return 0
