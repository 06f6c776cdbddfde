# Area-averaging resize.
#
# It keeps the releases' order of operations, in float64: resized 8-bit images are full of ties
# between orientations, and the last bit of a pixel decides them.


cdef class Planes:
    """An image as three float64 planes."""

    cdef Buffer buffer
    cdef readonly Py_ssize_t height, width
    cdef Py_ssize_t stride

    def __cinit__(self, Py_ssize_t height, Py_ssize_t width):
        self.height = height
        self.width = width
        self.stride = round_up(width, WIDE_LANES)
        self.buffer = allocate(3 * height * self.stride * sizeof(double))

    cdef inline double* row(self, Py_ssize_t y, int colour) noexcept nogil:
        return <double*>self.buffer.data + (3 * y + colour) * self.stride

    @staticmethod
    def from_rgb(const unsigned char[:, :, ::1] pixels not None):
        cdef Planes planes = Planes(pixels.shape[0], pixels.shape[1])
        cdef Py_ssize_t y, x, width = planes.width, stride = planes.stride
        cdef const unsigned char* source
        cdef double* red
        with nogil:
            for y in range(planes.height):
                source = &pixels[y, 0, 0]
                red = planes.row(y, 0)
                split_colours(source, red, red + stride, red + 2 * stride, width)
                for x in range(width, stride):
                    red[x] = red[stride + x] = red[2 * stride + x] = 0
        return planes

    def to_array(self):
        cdef double[:, :, ::1] rows = <double[:self.height, :3, :self.stride]>self.row(0, 0)
        return np.array(rows)[:, :, :self.width].transpose(0, 2, 1)


cdef inline void split_colours(
    const unsigned char* rgb, double* red, double* green, double* blue, Py_ssize_t count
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


cdef Buffer find_taps(Py_ssize_t before, Py_ssize_t after):
    # The taps that round the count up to whole vectors weigh nothing.
    cdef Buffer buffer = allocate(round_up(after, WIDE_LANES) * sizeof(Taps), True)
    cdef Taps* taps = <Taps*>buffer.data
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
                taps[output].sample[used] = sample
                taps[output].weight[used] = covered * share
                used += 1
    return buffer


cdef inline wide blend(const Taps* taps, const double* first, Py_ssize_t stride) noexcept nogil:
    return (
        wide_load(first + taps.sample[0] * stride) * wide_splat(taps.weight[0])
        + wide_load(first + taps.sample[1] * stride) * wide_splat(taps.weight[1])
        + wide_load(first + taps.sample[2] * stride) * wide_splat(taps.weight[2])
    )


cdef void resize_strip(
    Planes source, Planes target, Py_ssize_t top, int colour,
    const Taps* down, const Taps* across, double* columns,
) noexcept nogil:
    # With the strip transposed, the horizontal pass is the same vector blend as the vertical one.
    cdef wide[WIDE_LANES] block
    cdef const double* plane = source.row(0, colour)
    cdef double* output = target.row(top, colour)
    cdef Py_ssize_t stride = 3 * source.stride, output_stride = 3 * target.stride
    cdef Py_ssize_t chunk, x, rows = target.height - top
    cdef int i
    for chunk in range(source.stride // WIDE_LANES):
        x = chunk * WIDE_LANES
        for i in range(WIDE_LANES):
            block[i] = blend(&down[top + i], plane + x, stride)
        wide_transpose(block)
        for i in range(WIDE_LANES):
            wide_store(columns + (x + i) * WIDE_LANES, block[i])
    for chunk in range(target.stride // WIDE_LANES):
        x = chunk * WIDE_LANES
        for i in range(WIDE_LANES):
            block[i] = blend(&across[x + i], columns, WIDE_LANES)
        wide_transpose(block)
        for i in range(WIDE_LANES):
            if i < rows:
                wide_store(output + i * output_stride + x, block[i])


def resize(Planes source not None, double scale):
    """The image scaled by a factor from 0.5 to 1."""
    if not 0.5 <= scale <= 1:
        raise ValueError(f"cannot scale by {scale}")
    if scale == 1:
        return source
    cdef Planes target = Planes(
        <Py_ssize_t>(source.height * scale + 0.5), <Py_ssize_t>(source.width * scale + 0.5)
    )
    cdef Buffer down = find_taps(source.height, target.height)
    cdef Buffer across = find_taps(source.width, target.width)
    cdef Buffer columns = allocate(source.stride * sizeof(wide))
    cdef Py_ssize_t strip
    cdef int colour
    with nogil:
        for strip in range(round_up(target.height, WIDE_LANES) // WIDE_LANES):
            for colour in range(3):
                resize_strip(
                    source, target, strip * WIDE_LANES, colour,
                    <Taps*>down.data, <Taps*>across.data, <double*>columns.data,
                )
    return target
