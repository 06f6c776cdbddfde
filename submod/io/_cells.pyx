"""Reading one column of a table as ids or as numbers, without a Python object for each cell."""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport isfinite
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*)

cdef enum:
    BATCH = 64
    MAX_NUMBER_LENGTH = 400

cdef struct Cell:
    const char* text
    Py_ssize_t size

cdef struct Slot:
    uint64_t key  # 0 marks a free slot
    uint32_t start  # of the id's first appearance
    int32_t code

cdef uint64_t MIXER = 0x9E3779B97F4A7C15ULL
cdef uint64_t SALT = hash("salt") & 0xFFFFFFFFFFFFFFFF  # differs from process to process
cdef double[16] POWERS = [10.0 ** exponent for exponent in range(16)]


class CellError(Exception):
    """Its arguments are a row's number, and what is wrong with its cell."""


@cython.final
cdef class Column:
    """Cells of `text`. Each row of `spans` is the start and the size of one, in UTF-8 bytes."""

    cdef str text  # owns the bytes
    cdef const char* first
    cdef Py_ssize_t size
    cdef const uint32_t[:, ::1] spans

    def __cinit__(self, str text not None, const uint32_t[:, ::1] spans not None):
        self.text, self.spans = text, spans
        self.first = PyUnicode_AsUTF8AndSize(text, &self.size)

    cdef inline Cell cell(self, Py_ssize_t row) except *:
        cdef Py_ssize_t start = self.spans[row, 0], size = self.spans[row, 1]
        if size == 0 or start + size > self.size:
            raise CellError(row, "is empty")
        if row % 65536 == 0:
            PyErr_CheckSignals()
        # The cells lie far apart, and the text is larger than any cache.
        prefetch(self.first + self.spans[min(row + BATCH, self.spans.shape[0] - 1), 0])
        return Cell(self.first + start, size)

    def ids(self):
        """A code for each row, and the distinct ids in the order of their first appearance."""
        cdef Interner interner = Interner()
        cdef int32_t[::1] codes = np.empty(self.spans.shape[0], dtype=np.int32)
        cdef Cell[BATCH] batch
        cdef Py_ssize_t row = 0, count, i
        interner.text = self.first
        while row < codes.shape[0]:
            count = min(<Py_ssize_t>BATCH, codes.shape[0] - row)
            for i in range(count):
                batch[i] = self.cell(row + i)
            interner.encode(batch, count, &codes[row])
            row += count
        return np.asarray(codes), interner.names

    def numbers(self, str decimal not None):
        """The number in each row."""
        cdef double[::1] values = np.empty(self.spans.shape[0])
        cdef char mark = ord(decimal)
        cdef Py_ssize_t row
        cdef Cell cell
        for row in range(values.shape[0]):
            cell = self.cell(row)
            if not parse_number(cell, mark, &values[row]):
                shown = cell.text[:cell.size].decode()[:40]
                raise CellError(row, f"holds {shown!r}, which is not a finite number")
        return np.asarray(values)


cdef inline uint64_t mix(uint64_t key) noexcept:
    key = (key ^ SALT) * MIXER
    key = (key ^ (key >> 32)) * MIXER
    return key ^ (key >> 32)


cdef inline uint64_t key_of(Cell cell) noexcept:
    """An id of under 8 bytes itself. Of a longer one, a set top bit, a hash and its size."""
    cdef uint64_t key = 0, word
    cdef Py_ssize_t i
    if cell.size < 8:
        for i in range(cell.size):
            key = key << 8 | <unsigned char>cell.text[i]
        return key
    for i in range(0, cell.size, 8):
        memcpy(&word, cell.text + min(i, cell.size - 8), 8)
        key = mix(key ^ word)
    return (key | 1ULL << 31) << 32 | cell.size


@cython.final
cdef class Interner:
    """Numbers the distinct ids of a text in the order of their first appearance."""

    cdef list names
    cdef const char* text
    cdef Slot[::1] slots

    def __cinit__(self):
        self.names = []
        self.slots = self.free_slots(1024)

    cdef free_slots(self, Py_ssize_t count):
        return np.zeros(count, [("key", "u8"), ("start", "u4"), ("code", "i4")])

    cdef inline Slot* home(self, uint64_t key) noexcept:
        return &self.slots[mix(key) & (self.slots.shape[0] - 1)]

    cdef inline Slot* after(self, Slot* slot) noexcept:
        return slot + 1 if slot < &self.slots[self.slots.shape[0] - 1] else &self.slots[0]

    cdef inline Slot* probe(self, Slot* slot, uint64_t key) noexcept:
        """The first slot from this one on that has the key or is free."""
        while slot.key and slot.key != key:
            slot = self.after(slot)
        return slot

    cdef int encode(self, const Cell* cells, Py_ssize_t count, int32_t* codes) except -1:
        """Nearly every look-up misses the cache, so a batch asks for its memory ahead."""
        cdef uint64_t[BATCH] keys
        cdef Slot* slots[BATCH]
        cdef Py_ssize_t i
        if 2 * (len(self.names) + count) > self.slots.shape[0]:
            self.grow()
        for i in range(count):
            keys[i] = key_of(cells[i])
            slots[i] = self.home(keys[i])
            prefetch(slots[i])
        for i in range(count):
            if cells[i].size >= 8:
                slots[i] = self.probe(slots[i], keys[i])
                prefetch(self.text + slots[i].start)
                prefetch(self.text + slots[i].start + cells[i].size - 1)
        for i in range(count):
            codes[i] = self.code(cells[i], keys[i], self.probe(slots[i], keys[i]))
        return 0

    cdef inline int32_t code(self, Cell cell, uint64_t key, Slot* slot) except -1:
        while slot.key and cell.size >= 8 and memcmp(self.text + slot.start, cell.text, cell.size):
            slot = self.probe(self.after(slot), key)
        if not slot.key:
            slot[0] = Slot(key, cell.text - self.text, len(self.names))
            self.names.append(cell.text[:cell.size].decode())
        return slot.code

    cdef int grow(self) except -1:
        cdef Slot[::1] old = self.slots
        self.slots = self.free_slots(2 * old.shape[0])
        cdef Py_ssize_t i
        for i in range(old.shape[0]):
            if old[i].key:
                self.probe(self.home(old[i].key), 0)[0] = old[i]
        return 0


cdef inline bint is_digit(char c) noexcept:
    return c'0' <= c <= c'9'


cdef bint parse_number(Cell cell, char decimal, double* value) except -1:
    """Read a finite number whose whole part may be grouped in thousands."""
    cdef char[MAX_NUMBER_LENGTH + 1] plain
    cdef char grouping = c',' if decimal == c'.' else c'.'
    cdef Py_ssize_t i = 0, size = 0, digits = 0, decimals = 0, run = 0
    cdef uint64_t mantissa = 0
    cdef bint grouped = False, fraction = False
    cdef char c
    cdef char* stop
    if not 0 < cell.size <= MAX_NUMBER_LENGTH:
        return False
    if cell.text[0] == c'-' or cell.text[0] == c'+':
        i = 1
    plain[0] = c'-' if cell.text[0] == c'-' else c'+'
    size = 1
    while i < cell.size:
        c = cell.text[i]
        if is_digit(c):
            mantissa = 10 * mantissa + (c - c'0')
            digits += 1
            decimals += fraction
            run += not fraction
        elif c == decimal and not fraction:
            c, fraction = c'.', True
        elif (c == grouping or c == c' ') and not fraction and mantissa and (
            run == 3 if grouped else run <= 3
        ):
            grouped, run = True, 0
            i += 1
            continue
        else:
            break
        plain[size] = c
        size += 1
        i += 1
    if digits == 0 or (grouped and run != 3):
        return False
    if i == cell.size and digits <= 15:  # both operands are exact, so this rounds correctly
        value[0] = (-1.0 if plain[0] == c'-' else 1.0) * mantissa / POWERS[decimals]
        return True
    if i < cell.size and cell.text[i] != c'e' and cell.text[i] != c'E':
        return False
    if size + cell.size - i > MAX_NUMBER_LENGTH:
        return False
    for i in range(i, cell.size):
        plain[size] = cell.text[i]
        size += 1
    plain[size] = 0
    value[0] = PyOS_string_to_double(plain, &stop, NULL)
    return stop[0] == 0 and isfinite(value[0])


def is_number(str text not None):
    """Whether `text` is a number, with either decimal mark."""
    cdef Cell cell
    cdef double value
    cell.text = PyUnicode_AsUTF8AndSize(text, &cell.size)
    return parse_number(cell, c'.', &value) or parse_number(cell, c',', &value)
