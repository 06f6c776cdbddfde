# The features of one resize of an image and of its halvings, in one pass.
#
# Each strip of rows is voted and halved as soon as it is made, so no resized image is ever whole.

cdef struct Stage:
    Scaled image
    Hog hog


cdef void use_strip(Stage* stage, const Stage* last, double* columns) noexcept nogil:
    cdef const Scaled* image = &stage.image
    vote_new_rows(&stage.hog, image)
    if stage == last:
        return
    cdef Scaled* half = &stage[1].image
    while half.ready < half.height and min(2 * (half.ready + STRIP), image.height) <= image.ready:
        add_strip(half, image.ring, image.stride, columns)
        use_strip(stage + 1, last, columns)


cdef int run_stages(
    Planes source, Stage* stages, Py_ssize_t count, Scratch scratch
) except -1 nogil:
    cdef double* columns = <double*>scratch.take(source.stride * sizeof(wide), False)
    cdef Py_ssize_t i, height = source.height, width = source.width
    for i in range(count):
        start_scaled(&stages[i].image, scratch, height, width, RING if i else height)
        height, width = stages[i].image.height, stages[i].image.width
        start_hog(&stages[i].hog, scratch, width)
    while stages.image.ready < stages.image.height:
        if stages.image.height == source.height and stages.image.width == source.width:
            copy_strip(&stages.image, <unsigned char*>source.buffer.data)
        else:
            add_strip(&stages.image, <unsigned char*>source.buffer.data, source.stride, columns)
        use_strip(stages, stages + count - 1, columns)
    scratch.release()
    return 0


def chain_features(Planes source not None, double scale, list cells not None):
    """The features of the image scaled by 0.5 to 1, then of half that, and so on.

    `cells` has a list of up to three cell sizes for each of those images.
    """
    if not (0.5 <= scale <= 1 and cells):
        raise ValueError(f"cannot scale by {scale} for cells {cells}")
    cdef Scratch scratch = Scratch()
    cdef Py_ssize_t i, count = len(cells), height = source.height, width = source.width
    cdef Stage* stages = <Stage*>scratch.take(count * sizeof(Stage), True)
    levels = []
    for i in range(count):
        height, width = <Py_ssize_t>(height * scale + 0.5), <Py_ssize_t>(width * scale + 0.5)
        stages[i].image.height, stages[i].image.width = height, width
        for cell in cells[i][:3]:
            levels.append(add_grid(&stages[i].hog, &stages[i].image, cell))
        scale = 0.5
    with nogil:
        run_stages(source, stages, count, scratch)
    return levels
