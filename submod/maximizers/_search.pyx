"""The compiled loops of the greedy algorithms."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic
from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from submod.constraints._allowance cimport Ledger
from submod.state cimport State

import numpy as np

from submod.errors import InputError

cdef extern from * nogil:
    void __builtin_prefetch(const void* address)

cdef double SECONDS_BETWEEN_SIGNAL_CHECKS = 0.05
# A gain that grew by more than this share of the value did not grow by rounding, even in float32.
cdef double ROUNDING = 1e-5
# How many items of a sample are fetched before their turn.
cdef Py_ssize_t AHEAD = 4


@cython.final
cdef class Search:
    """A state, the picks made so far, and the last gain seen for each item.

    If `lazy`, an old gain is trusted as an upper bound, which is right for a submodular function.
    `open` marks the items that can still be picked. After reopening one, `rebuild` the `Queue`.
    `watch`, if set, is called after each pick and often in between. It may raise to end the search.
    """

    cdef State state
    cdef bint lazy, watchful
    cdef readonly object open
    cdef public object watch
    cdef readonly list picks, gains
    cdef readonly double value
    cdef readonly Py_ssize_t evaluations
    cdef unsigned char[::1] is_open
    cdef object last_gains
    cdef double[::1] last
    cdef int[::1] seen_at, bounded_at
    cdef int round
    cdef double checked_at

    def __cinit__(self, State state not None, double empty_value, bint lazy):
        self.state, self.value, self.lazy = state, empty_value, lazy
        self.watchful = lazy and not state.trusted
        self.picks, self.gains = [], []
        self.is_open = self.open = np.empty(state.size, bool)
        self.last = self.last_gains = np.empty(state.size)
        self.is_open[:], self.last[:] = True, INFINITY
        cdef int[:, ::1] rounds = np.zeros((2, state.size), np.intc)
        self.seen_at, self.bounded_at = rounds[0], rounds[1]
        self.round = 1
        self.checked_at = monotonic()

    cdef int allow_interrupt(self) except -1 nogil:
        if monotonic() - self.checked_at > SECONDS_BETWEEN_SIGNAL_CHECKS:
            with gil:
                PyErr_CheckSignals()
                if self.watch is not None:
                    self.watch()
            self.checked_at = monotonic()
        return 0

    cdef inline double fresh(self, Py_ssize_t index) except? -1 nogil:
        cdef double gain, old = self.last[index]
        if self.seen_at[index] == self.round:
            return old
        gain = self.state.c_gain(index)
        if not fabs(gain) < INFINITY:
            with gil:
                raise InputError("a gain overflows a float64; scale the numbers down")
        if self.watchful and gain > old + ROUNDING * (fabs(self.value) + fabs(old)):
            with gil:
                raise InputError(
                    f"the function is declared submodular, but the gain of the item at position "
                    f"{index} grew from {old} to {gain}"
                )
        self.last[index], self.seen_at[index] = gain, self.round
        self.evaluations += 1
        if self.evaluations % 32 == 0 or not self.state.trusted:
            self.allow_interrupt()
        return gain

    cdef inline void expect(self, Py_ssize_t index) noexcept nogil:
        self.state.c_expect(index)
        __builtin_prefetch(&self.is_open[index])
        __builtin_prefetch(&self.last[index])
        __builtin_prefetch(&self.seen_at[index])
        __builtin_prefetch(&self.bounded_at[index])

    cdef inline bint tighten(self, Py_ssize_t index) noexcept nogil:
        """Lower an old gain to the state's bound, if that is lower."""
        if self.seen_at[index] == self.round or self.bounded_at[index] == self.round:
            return False
        cdef double bound = self.state.c_bound(index)
        self.bounded_at[index] = self.round
        if not bound < self.last[index]:
            return False
        self.last[index] = bound
        return True

    cdef inline bint is_under(self, Py_ssize_t index, double gain) noexcept nogil:
        """Whether an item is known to gain less than this, without finding its gain."""
        if self.lazy and self.last[index] >= gain:
            self.tighten(index)
        return self.lazy and self.last[index] < gain

    cdef int refresh(self, bint exactly) except -1:
        """Find the gain of every open item. Unless `exactly`, a bound on it will do."""
        cdef Py_ssize_t index
        swept = self.state.sweep()
        if swept is None:
            with nogil:
                for index in range(self.state.size):
                    if not self.is_open[index]:
                        continue
                    if not exactly and self.tighten(index):
                        self.evaluations += 1
                        self.state.c_expect(min(index + 2, self.state.size - 1))
                    elif exactly or self.last[index] == INFINITY:
                        self.fresh(index)
            return 0
        cdef const double[:] gains = np.asarray(swept, dtype=float)
        if gains.shape[0] != self.state.size:
            raise InputError(f"a sweep gave {gains.shape[0]} gains for {self.state.size} items")
        for index in range(self.state.size):
            if self.is_open[index]:
                if not fabs(gains[index]) < INFINITY:
                    raise InputError(f"a sweep gave {gains[index]} at position {index}: overflow?")
                self.last[index], self.seen_at[index] = gains[index], self.round
                self.evaluations += 1
        return 0

    def all_gains(self):
        """A new array of the gain of each open item, with 0 for the others."""
        self.refresh(True)
        return np.where(self.open, self.last_gains, 0.0)

    cpdef double gain(self, Py_ssize_t index) except? -1:
        """The gain of one item that has not been picked."""
        if not 0 <= index < self.state.size:
            raise InputError(f"there is no item {index} among {self.state.size}")
        return self.fresh(index)

    def best_among(self, const Py_ssize_t[::1] sample):
        """The open item of the sample that gains most, or -1."""
        cdef Py_ssize_t at, index, best = -1
        cdef double gain, most = -INFINITY
        with nogil:
            for at in range(sample.shape[0]):
                if at + 4 * AHEAD < sample.shape[0]:
                    __builtin_prefetch(&self.last[sample[at + 4 * AHEAD]])
                if at + AHEAD < sample.shape[0] and self.last[sample[at + AHEAD]] >= most:
                    self.expect(sample[at + AHEAD])
                index = sample[at]
                if not self.is_open[index] or self.is_under(index, most):
                    continue
                gain = self.fresh(index)
                if gain > most or (gain == most and index < best):
                    best, most = index, gain
        return best

    cpdef add(self, Py_ssize_t index):
        """Pick an item."""
        cdef double gain = self.gain(index)
        self.state.c_add(index)
        self.is_open[index] = False
        self.round += 1
        self.value += gain
        self.picks.append(index)
        self.gains.append(gain)
        if self.watch is not None:
            self.watch()


cdef struct Entry:
    int64_t key
    Py_ssize_t index


cdef inline int64_t ordered(double number) noexcept nogil:
    """An integer that compares as the number does, and several times as quickly."""
    cdef int64_t bits
    memcpy(&bits, &number, sizeof(bits))
    return -(bits & INT64_MAX) if bits < 0 else bits


cdef inline bint before(Entry a, Entry b) noexcept nogil:
    return a.key + (a.index < b.index) > b.key


@cython.final
cdef class Queue:
    """The open items of a search in a heap, by last gain or by last gain for each unit of cost.

    Items that the `ledger` refuses are closed as they come up. A gain above `cap` counts as
    `cap`, which may only fall from one pick to the next.
    """

    cdef Search search
    cdef Ledger ledger
    cdef const double[::1] costs
    cdef bint per_cost
    cdef double cap
    cdef double[::1] memory
    cdef Entry* heap
    cdef Py_ssize_t length
    cdef int built_at

    def __cinit__(self, Search search not None, const double[::1] costs=None, Ledger ledger=None):
        self.search, self.ledger = search, ledger
        self.costs, self.per_cost = costs, costs is not None
        self.memory = np.empty(2 * search.state.size + 1)
        self.heap = <Entry*>&self.memory[0]

    cdef inline int64_t key(self, Py_ssize_t index) noexcept nogil:
        cdef double gain = min(self.search.last[index], self.cap)
        return ordered(gain / self.costs[index] if self.per_cost and gain > 0 else gain)

    cdef inline void sink(self, Py_ssize_t at, Entry entry) noexcept nogil:
        cdef Entry* heap = self.heap
        cdef Py_ssize_t child = 2 * at + 1, length = self.length
        while child < length:
            # The eight entries two levels further down, of which one pair will be compared.
            __builtin_prefetch(heap + 4 * child + 3)
            __builtin_prefetch(heap + 4 * child + 7)
            __builtin_prefetch(heap + 4 * child + 10)
            if child + 1 < length:
                child += before(heap[child + 1], heap[child])
            if not before(heap[child], entry):
                break
            heap[at] = heap[child]
            at, child = child, 2 * child + 1
        heap[at] = entry

    cdef inline Py_ssize_t third(self) noexcept nogil:
        """The item that comes up after the next one, in a heap of seven or more."""
        cdef Entry* heap = self.heap
        cdef Py_ssize_t second = 1 + before(heap[2], heap[1]), other = 3 - second
        cdef Py_ssize_t child = 2 * second + 1 + before(heap[2 * second + 2], heap[2 * second + 1])
        return heap[other + (child - other) * before(heap[child], heap[other])].index

    cpdef int rebuild(self, bint refresh) except -1:
        """Put all the open items in order, by their last gains unless `refresh` is set."""
        cdef Py_ssize_t index
        for index in range(0 if self.ledger is None else self.search.state.size):
            self.search.is_open[index] &= self.ledger.fits(index)
        if refresh:
            self.search.refresh(self.built_at or not self.search.lazy)
        self.length = 0
        for index in range(self.search.state.size):
            if self.search.is_open[index]:
                self.heap[self.length] = Entry(self.key(index), index)
                self.length += 1
        for index in range(self.length // 2 - 1, -1, -1):
            self.sink(index, self.heap[index])
        self.built_at = self.search.round
        return 0

    cpdef Py_ssize_t best(self, double cap=INFINITY) except -2:
        """The best open item that fits the linear rows, or -1."""
        cdef Py_ssize_t index, upcoming, refused = 0, start = self.search.evaluations
        cdef Py_ssize_t patience = self.search.state.sweep_after
        cdef int64_t key
        self.cap = cap
        if not self.built_at or (not self.search.lazy and self.built_at != self.search.round):
            self.rebuild(True)
            patience = 0
        with nogil:
            while self.length:
                index = self.heap[0].index
                if self.ledger is not None and not self.ledger.fits(index):
                    self.search.is_open[index] = False
                    refused += 1
                    if refused > 16 + self.length // 64:
                        # One pass in order is quicker than taking them off the heap one by one.
                        with gil:
                            self.rebuild(False)
                        refused = 0
                        continue
                if not self.search.is_open[index]:
                    self.length -= 1
                    self.sink(0, self.heap[self.length])
                    continue
                if 0 < patience <= self.search.evaluations - start:
                    with gil:
                        self.rebuild(True)
                    patience = 0
                    continue
                if self.length > 6:
                    upcoming = self.third()
                    self.search.expect(upcoming)
                    if self.per_cost:
                        __builtin_prefetch(&self.costs[upcoming])
                if self.search.tighten(index):
                    self.sink(0, Entry(self.key(index), index))
                    continue
                self.search.fresh(index)
                key = self.key(index)
                if key >= self.heap[0].key:
                    break
                self.sink(0, Entry(key, index))
        return self.heap[0].index if self.length else -1

    cpdef Py_ssize_t next(self, double least_gain, double cap=INFINITY) except -2:
        """The best item that gains enough and that every constraint admits, or -1."""
        cdef double gain
        cdef Py_ssize_t index
        while (index := self.best(cap)) >= 0:
            gain = self.search.fresh(index)
            if gain >= least_gain and (self.ledger is None or self.ledger.admits(index)):
                break
            if gain < least_gain and (gain <= 0 or not self.per_cost):
                return -1
            # Others may still gain enough: they only come later by gain for their cost.
            self.search.is_open[index] = False
        return index

    cpdef add(self, Py_ssize_t index):
        """Pick an item that `next` gave."""
        self.search.add(index)
        if self.ledger is not None:
            self.ledger.add(index)

    def steps(self, Py_ssize_t most, double least_gain, on_pick=None):
        """Yield each `next` item just before picking it, until there are `most` picks."""
        cdef Py_ssize_t index
        while len(self.search.picks) < most and (index := self.next(least_gain)) >= 0:
            yield index
            self.add(index)
            if on_pick is not None:
                on_pick()
