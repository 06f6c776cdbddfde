"""Labels to positions, which is most of the work of reading a networkx graph."""

import numpy as np


def positions(labels, dict position not None):
    """The position of each label as an int32, or -1 if it has none."""
    # Two short loops let the processor wait for many scattered objects at once.
    cdef list listed = list(labels)
    found = np.empty(len(listed), dtype=np.intc)
    cdef int[::1] place = found
    cdef Py_ssize_t at
    for at in range(place.shape[0]):
        place[at] = position.get(listed[at], -1)
    return found
