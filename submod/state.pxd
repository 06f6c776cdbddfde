cdef class State:
    cdef readonly Py_ssize_t size
    cdef public Py_ssize_t sweep_after
    # Whether the function's properties are proved, and not only declared by a user.
    cdef bint trusted

    # Callers promise 0 <= index < size, and that the item has not been added yet.
    cdef double c_gain(self, Py_ssize_t index) except? -1 nogil
    cdef int c_add(self, Py_ssize_t index) except -1 nogil
    # A hint that this gain will be asked for soon, so that its memory can be fetched meanwhile.
    cdef void c_expect(self, Py_ssize_t index) noexcept nogil
    # No less than the gain and much cheaper to find, or else infinity.
    cdef double c_bound(self, Py_ssize_t index) noexcept nogil


cdef class CompiledState(State):
    cdef int check(self, Py_ssize_t index) except -1
