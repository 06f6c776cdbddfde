"""Splitting delimited text into rows and cells."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport UINT32_MAX, uint32_t
from libc.string cimport memchr, strchr, strcspn

import numpy as np

cdef enum:
    MAX_CELLS = 1024

cdef struct Cell:
    const char* text
    Py_ssize_t size


class RowError(Exception):
    """Its arguments are a line number, and what is wrong there."""


cdef inline bint is_end(char c) noexcept:
    return c == c'\n' or c == 0


@cython.final
cdef class Scanner:
    """An iterator over the rows of `text` after its first `skip` lines.

    A `separator` of " " stands for any run of blanks. Blank rows, blank cells at the end of a row
    and lines that start with one of the characters of `comments` are dropped. Lines end in "\\n",
    and the text ends at its first NUL.
    """

    cdef str text  # owns the bytes
    cdef bytes comments, cell_ends
    cdef const char* first
    cdef const char* at
    cdef char separator
    cdef Py_ssize_t size, lines_read, count
    cdef Cell[MAX_CELLS] cells
    cdef readonly Py_ssize_t line  # where the latest row starts, from 1

    def __cinit__(self, str text not None, str separator not None, str comments not None,
                  Py_ssize_t skip=0):
        self.text, self.comments = text, comments.encode()
        self.first = self.at = PyUnicode_AsUTF8AndSize(text, &self.size)
        self.separator = ord(separator)
        self.cell_ends = b" \t\n" if separator == " " else f"{separator}\n".encode()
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
            while True:
                at += strcspn(at, '"\n')
                if at[0] == c'"' and at[1] != c'"':
                    break
                if at[0] == 0:
                    raise RowError(self.line, "a quote is never closed")
                self.lines_read += at[0] == c'\n'
                at += 2 if at[0] == c'"' else 1
            start, stop = self.skip_padding(start + 1), at
            at = at + 1 if self.separator == c' ' else self.skip_padding(at + 1)
            if not self.ends_cell(at[0]):
                raise RowError(self.line, "text follows a closing quote")
        else:
            stop = at = at + strcspn(at, self.cell_ends)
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
                    raise RowError(self.line, f"a row may have at most {<int>MAX_CELLS} cells")
                self.read_cell(&self.cells[column])
                column += 1
                if self.cells[column - 1].size:
                    self.count = column
                self.at += not is_end(self.at[0])
            self.finish_line()
        return True

    cdef Py_ssize_t lines_left(self) noexcept:
        cdef const char* at = strchr(self.at, c'\n')
        cdef Py_ssize_t count = 1
        while at:
            at = strchr(at + 1, c'\n')
            count += 1
        return count

    def __iter__(self):
        return self

    def __next__(self):
        if not self.read_row():
            raise StopIteration
        return [self.cells[i].text[:self.cells[i].size].decode() for i in range(self.count)]

    def line_of(self, Py_ssize_t row):
        """The line on which one of the remaining rows starts."""
        while self.read_row() and row:
            row -= 1
        return self.line

    def spans(self, columns, Py_ssize_t width):
        """For each column, the start and size in UTF-8 bytes of its cell in each remaining row."""
        if self.size > UINT32_MAX:
            raise RowError(1, f"the limit for a table is {UINT32_MAX:,} bytes of UTF-8")
        cdef const Py_ssize_t[::1] wanted = np.array(columns, dtype=np.intp)
        found = np.zeros((len(wanted), self.lines_left(), 2), dtype=np.uint32)
        cdef uint32_t[:, :, ::1] span = found
        cdef Py_ssize_t i, rows = 0
        while self.read_row():
            if self.count > width:
                raise RowError(self.line, f"has {self.count} cells, but the table has {width}")
            for i in range(wanted.shape[0]):
                if 0 <= wanted[i] < self.count:
                    span[i, rows, 0] = self.cells[wanted[i]].text - self.first
                    span[i, rows, 1] = self.cells[wanted[i]].size
            rows += 1
        return found[:, :rows]
