"""The forest's two inner loops."""

from libc.math cimport expf

import numpy as np


def descend(
    const float[:, ::1] patches,
    const int[::1] roots,
    const int[::1] test,
    const float[::1] split,
    const int[:, ::1] children,
):
    """The leaf that each patch reaches in each tree."""
    leaves = np.empty((patches.shape[0], roots.shape[0]), np.int32)
    cdef int[:, ::1] out = leaves
    cdef Py_ssize_t i, tree
    cdef int node
    with nogil:
        for i in range(patches.shape[0]):
            for tree in range(roots.shape[0]):
                node = roots[tree]
                while test[node] >= 0:
                    node = children[node, <int>(patches[i, test[node]] > split[node])]
                out[i, tree] = node
    return leaves


def evidence(
    const float[:, ::1] asked,
    const Py_ssize_t[::1] voter,
    const int[:, ::1] leaves,
    const float[:, ::1] room,
    const float[::1] share,
    const int[::1] starts,
    const float[:, ::1] offsets,
    float width,
):
    """Equations 2.8 and 2.9: how strongly each `voter` votes for the offsets `asked` of it.

    The Parzen window is 1 at its peak, and `width` times as wide as the box that is asked about.
    A vote beyond the image, which is `room` away on each side, is for the image's edge.
    """
    found = np.zeros(voter.shape[0])
    cdef double[::1] out = found
    cdef Py_ssize_t pair, i, tree, at, side
    cdef int leaf
    cdef float square, miss, total
    cdef float[2] scale
    with nogil:
        for pair in range(voter.shape[0]):
            i = voter[pair]
            for side in range(2):
                scale[side] = 1 / (width * (asked[pair, side] + asked[pair, side + 2] + 1))
            for tree in range(leaves.shape[1]):
                leaf, total = leaves[i, tree], 0
                for at in range(starts[leaf], starts[leaf + 1]):
                    square = 0
                    for side in range(4):
                        miss = min(offsets[at, side], room[i, side]) - asked[pair, side]
                        square += (miss * scale[side & 1]) ** 2
                    if square < 12:
                        total += expf(-square / 2)
                if total:
                    out[pair] += total * share[leaf] / (starts[leaf + 1] - starts[leaf])
    return found / leaves.shape[1]
