# The vector types of vectors.h.

from libc.math cimport INFINITY, ceil, fabs, floor, sqrt, sqrtf

import numpy as np

from dpm.errors import InputError


cdef extern from "vectors.h" nogil:
    enum: LANES, WIDE_LANES

    # Declared as scalars so that Cython writes their arithmetic as it is.
    ctypedef float vec
    ctypedef double wide
    ctypedef float quad

    vec load "vec_load"(const float*)
    void store "vec_store"(float*, vec)
    vec splat "vec_splat"(float)
    vec if_greater "vec_if_greater"(vec a, vec b, vec yes, vec no)
    vec maximum "vec_max"(vec, vec)
    vec minimum "vec_min"(vec, vec)
    vec evens "vec_evens"(vec, vec)
    vec odds "vec_odds"(vec, vec)
    vec add_product "vec_add_product"(vec, vec, vec)
    vec subtract_product "vec_subtract_product"(vec, vec, vec)
    void transpose "vec_transpose"(vec*)

    wide wide_load(const double*)
    wide wide_load_bytes(const unsigned char*)
    void wide_store(double*, wide)
    void wide_store_floats(float*, wide)
    void wide_store_ints(int*, wide)
    wide wide_splat(double)
    wide wide_if_greater(wide a, wide b, wide yes, wide no)
    wide wide_max(wide, wide)
    wide wide_abs(wide)
    void wide_transpose(wide*)

    void prefetch "__builtin_prefetch"(const void*)
    int usable_builds()


cdef enum:
    CHANNELS = 32

CELL_CHANNELS = CHANNELS
VECTOR_LANES = LANES
USABLE_BUILDS = usable_builds()


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline vec between(Py_ssize_t start, Py_ssize_t stop, vec inside, vec outside) noexcept nogil:
    """`inside` in lanes `start` to `stop - 1`, and `outside` in the rest."""
    cdef float[LANES] ramp
    cdef int lane
    for lane in range(LANES):
        ramp[lane] = lane
    cdef vec lanes = load(ramp)
    inside = if_greater(splat(stop), lanes, inside, outside)
    return if_greater(splat(start), lanes, outside, inside)
