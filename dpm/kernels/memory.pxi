# Memory that is aligned for vectors, with zeros around it so that a loop's last one may overhang.

from libc.stdlib cimport free, malloc
from libc.string cimport memset


cdef enum:
    SLACK = 256  # bytes on each side
    SPARE = 3 * SLACK


cdef char* align(char* block, Py_ssize_t size) noexcept nogil:
    """Where `size` bytes start in a block with `SPARE` more."""
    cdef char* data = block + 2 * SLACK - <size_t>block % SLACK
    memset(data - SLACK, 0, SLACK)
    memset(data + size, 0, SLACK)
    return data


cdef class Buffer:
    """For results. NumPy owns it, and so backs it with huge pages when it is large."""

    cdef object array
    cdef char* start
    cdef char* data

    def __cinit__(self, Py_ssize_t size):
        self.array = np.empty(size + SPARE, np.uint8)
        self.start = <char*><size_t>self.array.__array_interface__["data"][0]
        self.data = align(self.start, size)

    cdef object floats(self, const void* first, tuple shape):
        return np.ndarray(shape, np.float32, self.array, <char*>first - self.start)


cdef class Scratch:
    """For work without the GIL. All that is taken is freed together."""

    cdef char* last  # each block starts with the address of the one before it

    cdef void* take(self, Py_ssize_t size, bint zeroed) except NULL nogil:
        cdef char* block = <char*>malloc(sizeof(char*) + size + SPARE)
        if block == NULL:
            with gil:
                raise MemoryError()
        (<char**>block)[0], self.last = self.last, block
        block = align(block + sizeof(char*), size)
        return memset(block, 0, size) if zeroed else block

    cdef void release(self) noexcept nogil:
        cdef char* block
        while self.last != NULL:
            block, self.last = self.last, (<char**>self.last)[0]
            free(block)

    def __dealloc__(self):
        self.release()
