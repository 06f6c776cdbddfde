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
        from scipy.sparse import csc_array

        if self.item_first is not None:
            return 0
        worth = np.ones(self.entries, bool) if self.flat else np.asarray(self.worth)
        by_element = worth, np.asarray(self.item), np.asarray(self.first, np.int32)
        by_item = csc_array(by_element, (self.items, self.elements)).tocsr()
        self.item_first, self.element = by_item.indptr.astype(np.intp), by_item.indices
        self.item_worth = self.worth if self.flat else by_item.data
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
