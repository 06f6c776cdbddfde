/* Reuse of a frozenset that nobody else has kept, as CPython's own iterators reuse their tuples.
 * Copying the picks for each call would cost more than many a user's function does. */
#ifndef SUBMOD_FROZENSETS_H
#define SUBMOD_FROZENSETS_H

#include <Python.h>

/* Whether adding an item would leave all the others in their slots, with room to spare. */
static inline int has_room(PyObject *items) {
    PySetObject *set = (PySetObject *)items;
    return (set->fill + 1) * 5 < set->mask * 3;
}

/* Undo the last add, of an item with this hash, and return 1. Or else change nothing and return 0:
 * if the caller's reference is not the only one, or the item is not where CPython would put it. */
static inline int take_back(PyObject *items, PyObject *item, Py_hash_t hash) {
#ifndef Py_GIL_DISABLED
    PySetObject *set = (PySetObject *)items;
    size_t mask = (size_t)set->mask, perturb = (size_t)hash, first = perturb & mask;
    if (Py_REFCNT(items) != 1 || set->weakreflist) return 0;
    for (int jump = 0; jump < 16; jump++) {
        for (size_t at = first; at <= first + 9 && at <= mask; at++)
            if (set->table[at].key == item) {
                set->table[at] = (setentry){NULL, 0};
                set->fill--, set->used--, set->hash = -1;
                Py_DECREF(item);
                return 1;
            }
        perturb >>= 5;
        first = (first * 5 + 1 + perturb) & mask;
    }
#endif
    return 0;
}

#endif
