"""Box prediction: from where the filters landed to the box of the object.

The box is `origin + unit * (inputs @ weights)`. This is compiled because it is many small steps
for each image, which would hold the GIL against the other images' threads.
"""

import numpy as np

from dpm.errors import InputError


cdef struct Frame:
    double[4] origin, unit


cdef void find_centres(
    const double* window, const double* votes, Py_ssize_t count, const double* image_size,
    double* inputs, Frame* frame,
) noexcept:
    cdef Py_ssize_t axis, vote
    cdef double low, high, side
    for axis in range(2):
        low = frame.origin[axis] = min(max(window[axis], 0), image_size[axis])
        high = frame.origin[axis + 2] = min(max(window[axis + 2], 0), image_size[axis])
        side = frame.unit[axis] = frame.unit[axis + 2] = max(high - low - 1, 1)
        for vote in range(count):
            inputs[2 * vote + axis] = (
                votes[4 * vote + axis] + votes[4 * vote + axis + 2] - (low + high)
            ) / (2 * side)
    inputs[2 * count] = 1


cdef void find_corners(
    const double* window, const double* votes, Py_ssize_t count, double* inputs, Frame* frame
) noexcept:
    # The published predictors were fitted to 1-based boxes that include both ends.
    cdef Py_ssize_t vote
    frame.origin[:] = [-1, -1, 0, 0]
    frame.unit[:] = [1, 1, 1, 1]
    inputs[0] = window[2] - window[0] - 1
    for vote in range(count):
        inputs[2 * vote + 1] = votes[4 * vote] + 1
        inputs[2 * vote + 2] = votes[4 * vote + 1] + 1


def predict(
    components, const int[::1] component, const double[:, ::1] window,
    const double[:, :, ::1] votes, image_size,
):
    """Each candidate's box, by its component's predictor. Without one, that is its window."""
    boxes = np.array(window)
    cdef double[:, ::1] predicted = boxes
    cdef double[::1] inputs = np.empty(2 * votes.shape[1] + 1)
    cdef double[2] size = image_size
    cdef const double[:, ::1] weights
    cdef Py_ssize_t index, row, count, edge, i
    cdef bint centres
    cdef double total
    cdef Frame frame
    for index, each in enumerate(components):
        if each.predictor is None:
            continue
        weights = np.ascontiguousarray(each.predictor.weights, np.float64)
        count, centres = len(each.parts), each.predictor.inputs == "centres"
        if weights.shape[0] != 2 * count + 1 or weights.shape[1] != 4 or count > votes.shape[1]:
            raise InputError("a box predictor or its parts were changed after the model was made")
        for row in range(component.shape[0]):
            if component[row] != index:
                continue
            if centres:
                find_centres(&window[row, 0], &votes[row, 0, 0], count, size, &inputs[0], &frame)
            else:
                find_corners(&window[row, 0], &votes[row, 0, 0], count, &inputs[0], &frame)
            for edge in range(4):
                total = 0
                for i in range(2 * count + 1):
                    total += inputs[i] * weights[i, edge]
                predicted[row, edge] = frame.origin[edge] + frame.unit[edge] * total
    return boxes


def centre_inputs(const double[:, ::1] window, const double[:, :, ::1] votes, image_size):
    """`(inputs, origin, unit)` of each candidate, for a predictor of the "centres" kind.

    The inputs are each vote's centre relative to the clipped window, then a 1. To fit a
    predictor, regress `(true_box - origin) / unit` on them.
    """
    cdef Py_ssize_t row, count = votes.shape[1]
    all_inputs, all_frames = np.empty((len(window), 2 * count + 1)), np.empty((len(window), 2, 4))
    cdef double[:, ::1] inputs = all_inputs
    cdef double[:, :, ::1] frames = all_frames
    cdef double[2] size = image_size
    for row in range(window.shape[0]):
        find_centres(
            &window[row, 0], &votes[row, 0, 0], count, size, &inputs[row, 0],
            <Frame*>&frames[row, 0, 0],
        )
    return all_inputs, all_frames[:, 0], all_frames[:, 1]
