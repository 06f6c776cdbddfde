"""Which boxes overlap which, and by how much."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize

from dpm.boxes.index cimport BoxIndex, area_of, iou_above, shared_area

import numpy as np

from dpm.errors import InputError

MAX_BOXES = 1_000_000
MAX_PAIRS = 100_000_000


cdef void* resized(bytearray memory, Py_ssize_t size) except NULL:
    """Unlike an array's, this growth need not copy what is there or clear what is new."""
    if PyByteArray_Resize(memory, size) < 0:
        raise MemoryError
    return PyByteArray_AS_STRING(memory)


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
    column_memory, shared_memory = bytearray(), bytearray()
    cdef int* columns = NULL
    cdef double* shared = NULL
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
                        room = min(size + size // 2, <Py_ssize_t>MAX_PAIRS) + 2 * count
                        columns = <int*>resized(column_memory, room * sizeof(int))
                        shared = <double*>resized(shared_memory, room * sizeof(double))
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
    return (
        rows.base[:kept],
        indptr.base[:kept + 1],
        np.frombuffer(column_memory, np.intc, size),
        np.frombuffer(shared_memory, np.float64, size),
    )
