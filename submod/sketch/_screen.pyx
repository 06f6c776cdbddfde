"""A sketch, held against the levels of one search."""

cimport cython
from libc.math cimport INFINITY, exp

import numpy as np

from submod.sketch.coding import EVEN_SHIFT, blank_words

# Even steps divide the images from 2 to 4. Rounding moves an image by far under 1% of one.
cdef double EVEN_STEP = 2.0 / 256, SLACK = 1.01


cdef double rounding(Py_ssize_t terms) noexcept:
    """A factor that makes up for all that a float32 sum of so many terms can lose."""
    return exp(1e-5 + 1e-7 * terms)


@cython.final
cdef class Screen:
    """Bounds a row's gain by its codes, and lists the columns in which it is worth reading."""

    def __cinit__(
        self, sketch, const double[::1] level, const double[::1] weights, single, contiguous
    ):
        cdef Py_ssize_t j, width = level.shape[0]
        cdef double heaviest = 1
        self.coding, self.words, self.beyond = sketch
        self.groups, self.single = self.words.shape[1] // LANES, single
        # Above this many entries, it is quicker to read the whole row.
        self.room = width // ((32 if single else 16) if contiguous else 2)
        self.listed = -1
        self.columns = np.empty(self.room + GROUP, dtype=np.intc)
        self.images = blank_words(1, width, 2)[0]
        self.codes = blank_words(1, width, 1)[0]
        for j in range(self.groups * GROUP):
            self.note(j, level[j] if j < width else INFINITY)
        self.weights = None
        if weights is not None:
            # As shares of the heaviest, and none too small, they suit a float32.
            heaviest = np.max(weights, initial=1e-200)
            self.weights = blank_words(1, width, 2)[0]
            self.weights[:] = 0
            for j in range(width):
                put_half(&self.weights[0], j, max(weights[j] / heaviest, 1e-20), True)
        self.unit = heaviest * rounding(self.groups) / self.coding.scale
        self.unit_beyond = heaviest * rounding(width) / self.coding.scale
        if self.coding.shift == EVEN_SHIFT and weights is None:
            self.step = SLACK * EVEN_STEP / self.coding.scale
            self.level, self.lacking = level, INFINITY
            self.note_pick()

    cdef void note(self, Py_ssize_t column, double level) noexcept nogil:
        note_level(self.coding, self.single, column, level, &self.images[0], &self.codes[0])

    cdef void note_pick(self) noexcept nogil:
        """Call this once the levels have risen."""
        cdef Py_ssize_t j
        cdef double image, lacking = 0
        if not self.lacking:
            return
        for j in range(self.level.shape[0]):
            image = (self.level[j] - self.coding.anchor) * self.coding.scale
            if image < self.coding.low - EVEN_STEP:
                lacking += self.coding.low - EVEN_STEP - image
        self.lacking = SLACK * lacking / self.coding.scale

    cdef double bound(self, Py_ssize_t index) noexcept nogil:
        cdef const uint32_t* row = &self.words[index, 0]
        cdef const uint32_t* next = &self.words[self.upcoming, 0]
        cdef double coded
        if self.step:
            coded = self.step * steps_above(self.groups, row, next, &self.codes[0]) + self.lacking
        else:
            coded = self.unit * most_above(
                self.coding, self.groups, row, next, &self.images[0],
                NULL if self.weights is None else &self.weights[0],
            )
        return coded + self.unit_beyond * self.beyond[index]

    cdef bint matches(self, Py_ssize_t index, const double* values) noexcept nogil:
        """Whether these entries of the listed columns still have their codes."""
        cdef Py_ssize_t j
        for j in range(self.count):
            if not has_code(
                self.coding, self.single, &self.words[index, 0], self.columns[j], values[j]
            ):
                return False
        return True

    cdef bint narrow(self, Py_ssize_t index) noexcept nogil:
        """List the columns in which a row may be above the level, if they are few."""
        if index != self.listed:
            self.listed, self.count = index, list_reaching(
                self.groups, &self.words[index, 0], &self.words[self.upcoming, 0], &self.codes[0],
                self.room, &self.columns[0],
            )
        return self.count <= self.room
