from libc.stdint cimport uint32_t


cdef extern from "inputs/sketch.h" nogil:
    enum: GROUP

    ctypedef struct Coding:
        double anchor, scale
        float low, high
        uint32_t mask
        int shift

    void put_half(uint32_t* halves, Py_ssize_t column, float number, int upwards)
    void note_level(
        Coding coding, bint single, Py_ssize_t column, double level, uint32_t* halves,
        uint32_t* codes,
    )
    double most_above(
        Coding coding, Py_ssize_t groups, const uint32_t* row, const uint32_t* next,
        const uint32_t* level, const uint32_t* weight,
    )
    Py_ssize_t list_reaching(
        Py_ssize_t groups, const uint32_t* row, const uint32_t* next, const uint32_t* level,
        Py_ssize_t room, int* column,
    )
