"""Which boxes overlap which, and by how much."""

from dpm.boxes.index cimport BoxIndex, area_of, iou_above, shared_area

import numpy as np

from dpm.errors import InputError

MAX_BOXES = 1_000_000
MAX_PAIRS = 100_000_000


def distinct_pairs(
    const double[:, ::1] boxes, const Py_ssize_t[::1] ends, double min_iou, double same_iou
):
    """`(rows, indptr, columns, shared)`: the areas that boxes share, as compressed sparse rows.

    A pair is listed if its IoU is above `min_iou` and it lies within one of the groups that `ends`
    marks off. The columns of a row ascend. A box whose IoU with an earlier row is above `same_iou`
    gets no row of its own, so a pile of boxes on one object takes memory in proportion to its
    height and not to the square of it.
    """
    cdef Py_ssize_t count = boxes.shape[0], kept = 0, size = 0, room = 0, group, near, i, j, at
    if count > MAX_BOXES:
        raise InputError(f"there are {count:,} boxes; the limit is {MAX_BOXES:,}")
    cdef BoxIndex index = BoxIndex(boxes, ends)
    cdef Py_ssize_t[::1] rows = np.empty(count, np.intp), indptr = np.zeros(count + 1, np.intp)
    cdef unsigned char[::1] repeated = np.zeros(count, np.uint8)
    cdef int[::1] columns = np.empty(0, np.intc)
    cdef double[::1] shared = np.empty(0)
    cdef const double* box
    cdef double area, common, union
    cdef bint listed
    index.stop = 0
    with nogil:
        for group in range(ends.shape[0]):
            index.start, index.stop = index.stop, ends[group]
            for i in range(index.start, index.stop):
                if repeated[i]:
                    continue
                box = &boxes[i, 0]
                area, near = area_of(box), index.rows(box, iou_above(min_iou, box))
                if size + near > room:
                    with gil:
                        if size > MAX_PAIRS:
                            raise InputError(
                                f"more than {MAX_PAIRS:,} pairs of boxes overlap; pass fewer boxes"
                            )
                        room = min(4 * size, <Py_ssize_t>MAX_PAIRS) + 16 * count
                        columns = grown(columns.base[:size], room)
                        shared = grown(shared.base[:size], room)
                for at in range(near):
                    j = index.found[at]
                    common = shared_area(box, &boxes[j, 0])
                    union = area + area_of(&boxes[j, 0]) - common
                    listed = common > min_iou * union
                    columns[size], shared[size] = <int>j, common
                    size += listed
                    repeated[j] |= listed & (common > same_iou * union)
                rows[kept] = i
                kept += 1
                indptr[kept] = size
    return rows.base[:kept], indptr.base[:kept + 1], columns.base[:size], shared.base[:size]


cdef grown(filled, Py_ssize_t room):
    """A longer array. Its new part takes no memory until it is written."""
    array = np.empty(room, filled.dtype)
    array[:len(filled)] = filled
    return array
