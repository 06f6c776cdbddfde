"""The loops over every node and edge of a networkx graph."""

cimport cython
from cpython.long cimport PyLong_AsLongAndOverflow

import numpy as np


cdef inline long as_index(label) noexcept:
    """The label if it is a small int, and otherwise -1."""
    cdef int overflow
    return PyLong_AsLongAndOverflow(label, &overflow) if type(label) is int else -1


@cython.final
cdef class Finder:
    """Finds a label among distinct ones. Those numbered from 0 are their own positions."""

    cdef tuple labels
    cdef dict position
    cdef Py_ssize_t numbered

    def __cinit__(self, labels):
        self.labels = tuple(labels)
        for label in self.labels:
            if as_index(label) != self.numbered:
                break
            self.numbered += 1

    cdef inline int find(self, label) except -2:
        cdef long number = as_index(label)
        if 0 <= number < self.numbered:
            return number
        if self.position is None:
            self.position = {each: at for at, each in enumerate(self.labels)}
        return self.position.get(label, -1)


def positions(labels, among):
    """The position of each label `among` distinct ones as an int32, or -1 if it has none."""
    if labels is among:
        return np.arange(len(labels), dtype=np.intc)
    cdef Finder finder = Finder(among)
    return np.array([finder.find(label) for label in labels], dtype=np.intc)


@cython.boundscheck(True)
def neighbours(list rows not None, among):
    """For each key of these mappings: the number of its mapping, and its `positions`."""
    cdef Finder finder = Finder(among)
    cdef Py_ssize_t at = 0, count = 0
    cdef int number = 0
    cdef dict keys
    for row in rows:
        count += len(row)
    found = np.empty((2, count), dtype=np.intc)
    cdef int[:, ::1] edges = found
    for row in rows:
        keys = row if type(row) is dict else dict.fromkeys(row)
        for label in keys:
            edges[0, at], edges[1, at] = number, finder.find(label)
            at += 1
        number += 1
    return found[0, :at], found[1, :at]


def values_at(pairs, nodes):
    """The value of each of `nodes` among pairs of a node and a value."""
    cdef list keys = [], values = []
    for key, value in pairs:
        keys.append(key)
        values.append(value)
    if isinstance(nodes, tuple) and tuple(keys) == nodes:
        return values
    cdef dict value_of = dict(zip(keys, values))
    return [value_of[node] for node in nodes]


def all_values(list rows not None):
    """The values of these mappings, in the order of `neighbours`."""
    cdef list values = []
    for row in rows:
        for value in row.values():
            values.append(value)
    return values


def attributes(list data not None, name, default):
    """One value from each of these mappings."""
    return [
        (<dict>each).get(name, default) if type(each) is dict else each.get(name, default)
        for each in data
    ]


def copies(list data not None):
    """A copy of each of these mappings. The empty ones share theirs."""
    cdef dict empty = {}
    return [each.copy() if each else empty for each in data]
