"""Splitting delimited text into rows, ids and numbers without a Python object for each cell."""

from cpython.conversion cimport PyOS_string_to_double
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memchr, memcmp

import numpy as np

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*)

cdef enum:
    BATCH = 64
    MAX_CELLS = 1024
    MAX_NUMBER_LENGTH = 400

MAX_COLUMNS = MAX_CELLS

cdef struct Cell:
    const char* text
    Py_ssize_t size

cdef struct Slot:
    uint64_t key
    int64_t start  # of the id's first appearance
    int32_t size  # 0 marks a free slot
    int32_t code

cdef uint64_t MIXER = 0x9E3779B97F4A7C15ULL
cdef uint64_t SALT = hash("salt") & 0xFFFFFFFFFFFFFFFF  # differs from process to process
cdef double[16] POWERS = [10.0 ** exponent for exponent in range(16)]


class RowError(Exception):
    """Its arguments are a line number, what is wrong there, and the column or else None."""


cdef inline bint is_digit(char c) noexcept:
    return c'0' <= c <= c'9'


cdef inline bint is_end(char c) noexcept:
    return c == c'\n' or c == 0


cdef inline uint64_t mix(uint64_t key) noexcept:
    key = (key ^ SALT) * MIXER
    key = (key ^ (key >> 32)) * MIXER
    return key ^ (key >> 32)


cdef inline uint64_t key_of(Cell cell) noexcept:
    """The id itself if it fits in 8 bytes, and otherwise a hash of it."""
    cdef uint64_t key = 0
    cdef Py_ssize_t i
    for i in range(cell.size):
        if i and i % 8 == 0:
            key = mix(key)
        key ^= <uint64_t><unsigned char>cell.text[i] << 8 * (i % 8)
    return key


cdef class Interner:
    """Numbers the distinct ids of a text in the order of their first appearance."""

    cdef list names
    cdef const char* text
    cdef Slot[::1] slots

    def __cinit__(self):
        self.names = []
        self.slots = self.free_slots(1024)

    cdef free_slots(self, Py_ssize_t count):
        return np.zeros(count, [("key", "u8"), ("start", "i8"), ("size", "i4"), ("code", "i4")])

    cdef inline Slot* home(self, uint64_t key) noexcept:
        return &self.slots[mix(key) & (self.slots.shape[0] - 1)]

    cdef int encode(self, const Cell* cells, Py_ssize_t count, int32_t* codes) except -1:
        """Nearly every look-up misses the cache, so a batch asks for its memory ahead."""
        cdef uint64_t[BATCH] keys
        cdef Py_ssize_t i
        for i in range(count):
            keys[i] = key_of(cells[i])
            prefetch(self.home(keys[i]))
        for i in range(count):
            if cells[i].size > 8:
                prefetch(self.text + self.home(keys[i]).start)
        for i in range(count):
            codes[i] = self.code(cells[i], keys[i])
        return 0

    cdef inline int32_t code(self, Cell cell, uint64_t key) except -1:
        cdef Slot* slot = self.find(cell, key)
        if slot.size:
            return slot.code
        slot[0] = Slot(key, cell.text - self.text, cell.size, len(self.names))
        self.names.append(cell.text[:cell.size].decode())
        if 2 * len(self.names) > self.slots.shape[0]:
            self.grow()
        return len(self.names) - 1

    cdef inline Slot* find(self, Cell cell, uint64_t key) noexcept:
        """The id's slot, or the free one that it would take."""
        cdef Slot* slot = self.home(key)
        while slot.size and not (
            slot.key == key
            and slot.size == cell.size
            and (cell.size <= 8 or memcmp(self.text + slot.start, cell.text, cell.size) == 0)
        ):
            slot = slot + 1 if slot < &self.slots[self.slots.shape[0] - 1] else &self.slots[0]
        return slot

    cdef int grow(self) except -1:
        cdef Slot[::1] old = self.slots
        self.slots = self.free_slots(2 * old.shape[0])
        cdef Py_ssize_t i
        for i in range(old.shape[0]):
            if old[i].size:
                self.find(Cell(self.text + old[i].start, old[i].size), old[i].key)[0] = old[i]
        return 0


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


cdef class Scanner:
    """An iterator over the rows of `text` after its first `skip` lines.

    A `separator` of " " stands for any run of blanks. Blank rows, blank cells at the end of a row
    and lines that start with one of the characters of `comments` are dropped. Lines end in "\\n",
    and the text ends at its first NUL.
    """

    cdef str text  # owns the bytes
    cdef bytes comments
    cdef const char* at
    cdef const char* end
    cdef char separator
    cdef Py_ssize_t lines_read, count
    cdef Cell[MAX_CELLS] cells
    cdef readonly Py_ssize_t line  # where the latest row starts, from 1

    def __cinit__(self, str text not None, str separator not None, str comments not None,
                  Py_ssize_t skip=0):
        cdef Py_ssize_t size
        self.text, self.comments = text, comments.encode()
        self.at = PyUnicode_AsUTF8AndSize(text, &size)
        self.end = self.at + size
        self.separator = ord(separator)
        while self.lines_read < skip and self.at[0]:
            self.finish_line()

    cdef inline void finish_line(self) noexcept:
        while not is_end(self.at[0]):
            self.at += 1
        self.at += self.at[0] != 0
        self.lines_read += 1

    cdef inline bint is_padding(self, char c) noexcept:
        return c == c' ' or (c == c'\t' and self.separator != c'\t')

    cdef inline bint ends_cell(self, char c) noexcept:
        return c == self.separator or is_end(c) or (c == c'\t' and self.separator == c' ')

    cdef inline const char* skip_padding(self, const char* at) noexcept:
        while self.is_padding(at[0]):
            at += 1
        return at

    cdef inline int read_cell(self, Cell* cell) except -1:
        cdef const char* at = self.at
        cdef const char* start = at
        cdef const char* stop
        if at[0] == c'"':
            at += 1
            while at[0] != c'"' or at[1] == c'"':
                if at[0] == 0:
                    raise RowError(self.line, "a quote is never closed", None)
                self.lines_read += at[0] == c'\n'
                at += 2 if at[0] == c'"' else 1
            start, stop = self.skip_padding(start + 1), at
            at = at + 1 if self.separator == c' ' else self.skip_padding(at + 1)
            if not self.ends_cell(at[0]):
                raise RowError(self.line, "text follows a closing quote", None)
        else:
            while not self.ends_cell(at[0]):
                at += 1
            stop = at
        while stop > start and self.is_padding((stop - 1)[0]):
            stop -= 1
        cell[0] = Cell(start, stop - start)
        self.at = at
        return 0

    cdef bint read_row(self) except -1:
        cdef Py_ssize_t column
        cdef const char* comments = self.comments
        cdef Py_ssize_t markers = len(self.comments)
        self.count = 0
        while self.count == 0:
            if self.at[0] == 0:
                return False
            self.line = self.lines_read + 1
            if self.line % 65536 == 0:
                PyErr_CheckSignals()
            column = 0
            while True:
                self.at = self.skip_padding(self.at)
                if is_end(self.at[0]):
                    break
                if (
                    column == 0 or (self.separator == c' ' and self.ends_cell(self.at[1]))
                ) and memchr(comments, self.at[0], markers):
                    break
                if column == MAX_CELLS:
                    raise RowError(self.line, f"a row may have at most {MAX_COLUMNS} cells", None)
                self.read_cell(&self.cells[column])
                column += 1
                if self.cells[column - 1].size:
                    self.count = column
                self.at += not is_end(self.at[0])
            self.finish_line()
        return True

    cdef inline Cell cell(self, Py_ssize_t column, Py_ssize_t width) except *:
        if self.count > width:
            raise RowError(self.line, f"has {self.count} cells, but the table has {width}", None)
        if not 0 <= column < self.count or self.cells[column].size == 0:
            raise RowError(self.line, "is empty", column)
        return self.cells[column]

    cdef Py_ssize_t lines_left(self) noexcept:
        cdef Py_ssize_t i, count = 1
        for i in range(self.end - self.at):
            count += self.at[i] == c'\n'
        return count

    def __iter__(self):
        return self

    def __next__(self):
        if not self.read_row():
            raise StopIteration
        return [self.cells[i].text[:self.cells[i].size].decode() for i in range(self.count)]

    def ids(self, Py_ssize_t column, Py_ssize_t width):
        """The column's codes in the remaining rows, and the id for which each code stands."""
        cdef Interner interner = Interner()
        cdef int32_t[::1] codes = np.empty(self.lines_left(), dtype=np.int32)
        cdef Cell[BATCH] batch
        cdef Py_ssize_t rows = 0, count
        interner.text = self.at
        while self.at[0]:
            count = 0
            while count < BATCH and self.read_row():
                batch[count] = self.cell(column, width)
                count += 1
            interner.encode(batch, count, &codes[rows])
            rows += count
        return np.asarray(codes)[:rows], interner.names

    def numbers(self, Py_ssize_t column, Py_ssize_t width, str decimal not None):
        """The column's numbers in the remaining rows."""
        cdef double[::1] values = np.empty(self.lines_left())
        cdef Py_ssize_t rows = 0
        cdef char mark = ord(decimal)
        cdef Cell cell
        while self.read_row():
            cell = self.cell(column, width)
            if not parse_number(cell, mark, &values[rows]):
                shown = cell.text[:cell.size].decode()[:40]
                raise RowError(self.line, f"holds {shown!r}, which is not a finite number", column)
            rows += 1
        return np.asarray(values)[:rows]
