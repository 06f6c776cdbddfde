"""What each item offers each element, laid out for the searches of facility location."""

from libc.stdint cimport int8_t, int32_t

import numpy as np

cdef enum:
    FREE = 0
    GIVEN = 1


cdef class Offers:
    """`f(A) = constant + sum of own over A + sum over elements of the best offer from A`.

    Element `j` has the offers `first[j]` to `first[j + 1]`, the best first, and at least one.
    If `flat`, as in a cover, they are all worth `top[j]`, and `worth` is not stored.
    """

    def __init__(self, first, item, worth, top, own, double constant):
        self.first, self.item, self.top, self.own = first, item, top, own
        self.flat = worth is None
        self.worth = np.empty(0) if self.flat else worth
        self.items, self.elements, self.entries = len(own), len(top), len(item)
        self.constant = constant
        self.item_first = None

    cdef int transpose(self) except -1:
        """Lay the offers out by item too, unless that has been done."""
        if self.item_first is not None:
            return 0
        cdef Py_ssize_t[::1] first = np.zeros(self.items + 2, dtype=np.intp)
        cdef int32_t[::1] element = np.empty(self.entries, dtype=np.int32)
        cdef double[::1] worth = np.empty(self.worth.shape[0])
        cdef Py_ssize_t i, j, at, to
        for at in range(self.entries):
            first[self.item[at] + 2] += 1
        for i in range(self.items):
            first[i + 2] += first[i + 1]
        for j in range(self.elements):
            for at in range(self.first[j], self.first[j + 1]):
                to = first[self.item[at] + 1]
                first[self.item[at] + 1] = to + 1
                element[to] = j
                if not self.flat:
                    worth[to] = self.worth[at]
        self.item_first, self.element, self.item_worth = first, element, worth
        return 0

    def restricted(self, const int8_t[::1] status):
        """The function of the free items (status 0), with those of status 1 in and the rest out.

        Returns it, the elements that are left in it, and what the given items pay each of those.
        """
        free = np.asarray(status) == FREE
        cdef const int32_t[::1] number = (np.cumsum(free) - 1).astype(np.int32)
        cdef double[::1] own = np.asarray(self.own)[free]
        cdef Py_ssize_t[::1] first = np.zeros(self.elements + 1, dtype=np.intp)
        cdef Py_ssize_t[::1] kept = np.empty(self.elements, dtype=np.intp)
        cdef int32_t[::1] item = np.empty(self.entries + 1, dtype=np.int32)
        cdef double[::1] worth = np.empty(self.worth.shape[0] + 1)
        cdef double[::1] top = np.empty(self.elements), floors = np.empty(self.elements)
        cdef double floor, best
        cdef double constant = self.constant + np.asarray(self.own) @ (np.asarray(status) == GIVEN)
        cdef Py_ssize_t j, at, begin, end = 0, count = 0
        cdef int32_t i
        for j in range(self.elements):
            begin, floor = end, 0
            for at in range(self.first[j], self.first[j + 1]):
                i = self.item[at]
                if status[i] == GIVEN:
                    floor = self.top[j] if self.flat else self.worth[at]
                    break
                item[end] = number[i]
                if not self.flat:
                    worth[end] = self.worth[at]
                end += status[i] == FREE
            constant += floor
            if self.flat:
                best = self.top[j] - floor
                end = end if best > 0 else begin
            else:
                while end > begin and worth[end - 1] <= floor:
                    end -= 1
                for at in range(begin, end):
                    worth[at] -= floor
                best = worth[begin]
            if end == begin + 1:  # Nothing competes for this element.
                own[item[begin]] += best
                end = begin
            if end > begin:
                kept[count], top[count], floors[count] = j, best, floor
                count += 1
                first[count] = end
        part = Offers(
            first[:count + 1], item[:end], None if self.flat else worth[:end], top[:count], own,
            constant,
        )
        return part, np.asarray(kept[:count]), np.asarray(floors[:count])

    @property
    def most(self):
        """The sum of each element's best offer."""
        return float(np.sum(self.top))

    @property
    def whole(self):
        """Whether every set is worth a whole number."""
        numbers = self.top, self.worth, self.own, [self.constant]
        return all((np.rint(each) == each).all() for each in numbers)

    def spans(self):
        """For each element, its best offer less its worst, or its best if they are all alike."""
        top = np.asarray(self.top)
        if self.flat:
            return top
        span = top - np.asarray(self.worth)[np.asarray(self.first)[1:] - 1]
        return np.where(span > 0, span, top)


def offers_of(matrix, own, double constant):
    """The offers of a CSR array of items by elements, whose entries are all above 0."""
    cdef const Py_ssize_t[::1] row_first = matrix.indptr.astype(np.intp)
    cdef const int32_t[::1] column = np.asarray(matrix.indices, np.int32)
    cdef const double[::1] value = np.asarray(matrix.data, float)
    cdef Py_ssize_t[::1] to = np.zeros(matrix.shape[1], dtype=np.intp)
    cdef double[::1] top = np.zeros(matrix.shape[1])
    cdef Py_ssize_t i, j, at
    cdef bint flat = True
    for at in range(column.shape[0]):
        j = column[at]
        to[j] += 1
        flat &= (top[j] == 0) | (top[j] == value[at])
        top[j] = max(top[j], value[at])
    used = np.flatnonzero(to)
    first = np.concatenate([[0], np.asarray(to)[used].cumsum()])
    np.asarray(to)[used] = first[:len(used)]
    items, worths = np.empty(len(column), np.int32), np.empty(0 if flat else len(column))
    cdef int32_t[::1] item = items
    cdef double[::1] worth = worths
    for i in range(row_first.shape[0] - 1):
        for at in range(row_first[i], row_first[i + 1]):
            j = column[at]
            item[to[j]] = i
            if not flat:
                worth[to[j]] = value[at]
            to[j] += 1
    for j in range(0 if flat else len(used)):
        part = slice(first[j], first[j + 1])
        order = np.argsort(-worths[part])
        items[part], worths[part] = items[part][order], worths[part][order]
    return Offers(first, items, None if flat else worths, np.asarray(top)[used], own, constant)
