# Area-averaging resize, a strip of rows at a time.
#
# It keeps the releases' order of operations, in float64: resized 8-bit images are full of ties
# between orientations, and the last bit of a pixel decides them.

cdef enum:
    STRIP = WIDE_LANES
    RING = 3 * STRIP  # halving a strip reads two, and perhaps a row of the one before


cdef class Planes:
    """An RGB image, with each row split into its three colours."""

    cdef Buffer buffer
    cdef Py_ssize_t height, width, stride

    def __cinit__(self, const unsigned char[:, :, ::1] pixels not None):
        self.height, self.width = pixels.shape[0], pixels.shape[1]
        self.stride = round_up(self.width, WIDE_LANES)
        self.buffer = Buffer(3 * self.height * self.stride)
        cdef unsigned char* red = <unsigned char*>self.buffer.data
        cdef Py_ssize_t y, stride = self.stride
        with nogil:
            for y in range(self.height):
                split_colours(&pixels[y, 0, 0], red, red + stride, red + 2 * stride, self.width)
                red += 3 * stride


cdef inline void split_colours(
    const unsigned char* rgb, unsigned char* red, unsigned char* green, unsigned char* blue,
    Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        red[x] = rgb[3 * x]
        green[x] = rgb[3 * x + 1]
        blue[x] = rgb[3 * x + 2]


# Shrinking by at most a half, an output sample covers at most three input samples.
cdef struct Taps:
    Py_ssize_t[3] sample
    double[3] weight


# A resized image, laid out like `Planes`, of which only the latest rows exist.
cdef struct Scaled:
    Py_ssize_t height, width, stride
    Py_ssize_t ready  # how many rows have been made
    double* ring
    const Taps* down
    const Taps* across


ctypedef fused Sample:
    unsigned char
    double


cdef const Taps* find_taps(
    Scratch scratch, Py_ssize_t before, Py_ssize_t after, Py_ssize_t ring
) except NULL nogil:
    # The taps that round the count up to whole vectors weigh nothing.
    cdef Taps* taps = <Taps*>scratch.take(round_up(after, WIDE_LANES) * sizeof(Taps), True)
    cdef double span = <double>before / after, share = <double>after / before
    cdef double low, high, covered
    cdef Py_ssize_t output, sample, used
    for output in range(after):
        low = output * span
        high = low + span
        used = 0
        for sample in range(<Py_ssize_t>floor(low), min(<Py_ssize_t>ceil(high), before)):
            covered = min(high, sample + 1.0) - max(low, <double>sample)
            if covered > 1e-3 and used < 3:
                taps[output].sample[used] = sample if sample < ring else sample % ring
                taps[output].weight[used] = covered * share
                used += 1
    return taps


cdef int start_scaled(
    Scaled* image, Scratch scratch, Py_ssize_t height, Py_ssize_t width, Py_ssize_t rows_kept
) except -1 nogil:
    """Prepare `image`, whose own size is set, to be made from a source of this size."""
    image.stride = round_up(image.width, WIDE_LANES)
    image.ring = <double*>scratch.take(RING * 3 * image.stride * sizeof(double), False)
    image.down = find_taps(scratch, height, image.height, rows_kept)
    image.across = find_taps(scratch, width, image.width, width)
    return 0


cdef inline double* row_of(const Scaled* image, Py_ssize_t y) noexcept nogil:
    return image.ring + y % RING * 3 * image.stride


cdef inline wide widen(const Sample* first) noexcept nogil:
    if Sample is double:
        return wide_load(first)
    else:
        return wide_load_bytes(first)


cdef inline wide blend(const Taps* taps, const Sample* first, Py_ssize_t stride) noexcept nogil:
    return (
        widen(first + taps.sample[0] * stride) * wide_splat(taps.weight[0])
        + widen(first + taps.sample[1] * stride) * wide_splat(taps.weight[1])
        + widen(first + taps.sample[2] * stride) * wide_splat(taps.weight[2])
    )


cdef void add_strip(
    Scaled* image, const Sample* source, Py_ssize_t source_stride, double* columns
) noexcept nogil:
    # With the strip transposed, the horizontal pass is the same vector blend as the vertical one.
    cdef wide[STRIP] block
    cdef Taps[STRIP] down  # a copy, which no store can change
    cdef const Taps* across = image.across
    cdef double* output = row_of(image, image.ready)
    cdef Py_ssize_t chunk, x, stride = image.stride
    cdef int _colour, i
    for i in range(STRIP):
        down[i] = image.down[image.ready + i]
    for _colour in range(3):
        for chunk in range(source_stride // WIDE_LANES):
            x = chunk * WIDE_LANES
            for i in range(STRIP):
                block[i] = blend(&down[i], source + x, 3 * source_stride)
            wide_transpose(block)
            for i in range(WIDE_LANES):
                wide_store(columns + (x + i) * STRIP, block[i])
        for chunk in range(stride // WIDE_LANES):
            x = chunk * WIDE_LANES
            for i in range(WIDE_LANES):
                block[i] = blend(&across[x + i], columns, STRIP)
            wide_transpose(block)
            for i in range(STRIP):
                wide_store(output + 3 * i * stride + x, block[i])
        source += source_stride
        output += stride
    image.ready = min(image.ready + STRIP, image.height)


cdef void copy_strip(Scaled* image, const unsigned char* source) noexcept nogil:
    """`add_strip` for a source of the image's own size."""
    cdef Py_ssize_t i, rows = min(<Py_ssize_t>STRIP, image.height - image.ready)
    cdef double* output = row_of(image, image.ready)
    source += 3 * image.ready * image.stride
    for i in range(3 * rows * image.stride // WIDE_LANES):
        wide_store(output + i * WIDE_LANES, wide_load_bytes(source + i * WIDE_LANES))
    image.ready += rows
