"""Finding the item of greatest expected gain for its cost, from as few new gains as can be."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, fabs, isfinite

import numpy as np

from submod.errors import InputError

# Shares of the value: what float64 rounding can amount to, and what not even float32's can.
ROUNDING = 1e-12
cdef double GROWTH = 1e-5
# In place of the number of answers at which an item was last evaluated.
cdef Py_ssize_t NEVER = -1


cdef inline bint beats(double score, Py_ssize_t index, double other, Py_ssize_t rival) noexcept:
    return (score > other) | ((score == other) & (index < rival))


@cython.final
cdef class Tournament:
    """The first of the largest keys, as they change. Node i is the winner of 2i and 2i + 1."""

    cdef double[::1] keys
    cdef Py_ssize_t[::1] winners

    def __cinit__(self, Py_ssize_t size):
        self.keys = np.zeros(max(size, 1))
        self.winners = np.arange(-len(self.keys), len(self.keys))

    cdef inline void play(self, Py_ssize_t node) noexcept:
        cdef Py_ssize_t left = self.winners[2 * node], right = self.winners[2 * node + 1]
        cdef bint left_wins = beats(self.keys[left], left, self.keys[right], right)
        self.winners[node] = left if left_wins else right

    cdef void play_all(self) noexcept:
        cdef Py_ssize_t node
        for node in range(self.keys.shape[0] - 1, 0, -1):
            self.play(node)

    cdef void put(self, Py_ssize_t index, double key) noexcept:
        cdef Py_ssize_t node = (self.keys.shape[0] + index) >> 1
        self.keys[index] = key
        while node:
            self.play(node)
            node >>= 1


@cython.final
cdef class Ranking:
    """The last gains seen for each item, and the items in order of the bounds that those give.

    The gains of each outcome are kept apart, so they bound the expected gain however the
    probabilities change. Call `reorder` after changing those or reopening an item.
    """

    cdef readonly object open, probabilities
    cdef readonly Py_ssize_t evaluations
    cdef object function, state, gains, seen
    cdef unsigned char[::1] is_open
    cdef double[:, ::1] probability, gain
    cdef const double[::1] cost
    cdef Py_ssize_t[::1] seen_at
    cdef Py_ssize_t answers
    cdef double rounding
    cdef Tournament order
    cdef bint ordered
    # The order holds while the value is at most this large, and neither room nor money grows.
    cdef double largest_value, room, money

    def __cinit__(self, function, state, const double[::1] costs not None):
        self.function, self.state, self.cost = function, state, costs
        self.probability = self.probabilities = np.array(function.probabilities, float, order="C")
        if self.probability.shape[0] != costs.shape[0]:
            raise InputError("a function needs one row of probabilities for each item")
        self.gain = self.gains = np.zeros_like(self.probabilities)
        self.open = np.ones(len(costs), dtype=bool)
        self.is_open = self.open.view(np.uint8)
        self.seen_at = self.seen = np.full(len(costs), NEVER, dtype=np.intp)
        self.rounding = 0 if function.exact_gains else ROUNDING
        self.order = Tournament(len(costs))

    def __reduce__(self):
        known = self.open, self.probabilities, self.gains, self.seen, self.answers, self.evaluations
        return Ranking, (self.function, self.state, np.asarray(self.cost)), known

    def __setstate__(self, known):
        self.open[:], self.probabilities[:], self.gains[:], self.seen[:] = known[:4]
        self.answers, self.evaluations = known[4:]

    def move_to(self, state, Py_ssize_t answers):
        """Go on from this state, which has one answer more or less than the last."""
        if answers < self.answers:
            self.seen[self.seen > answers] = NEVER
        self.state, self.answers = state, answers

    def reorder(self):
        self.ordered = False

    def expected_gain(self, size_t index, double room):
        """The item's expected gain now, if no gain counts beyond `room`."""
        self.evaluate_all(np.array([index]))
        return self.expected(index, room)

    def best(self, bint lazy, double value, double room, double money):
        """The best open item that costs at most `money`, or -1 if none is expected to gain."""
        cdef Py_ssize_t index, best = -1
        cdef double score, most = 0
        cdef list visited = []
        cdef bint grown = fabs(value) > self.largest_value or room > self.room or money > self.money
        if grown or not (lazy and self.ordered):
            self.rebuild(lazy, value, room, money)
        self.room, self.money = room, money
        self.ordered = False  # until the end, as the function may raise
        while True:
            index = self.order.winners[1]
            if not beats(self.order.keys[index], index, most, best):
                break
            self.order.put(index, 0)
            if not self.is_open[index] or self.cost[index] > money:
                continue
            visited.append(index)
            if self.seen_at[index] != self.answers:
                if not beats(self.bound(index, value), index, most, best):
                    continue
                self.refresh(index, value)
            score = self.per_cost(index, self.expected(index, room))
            if beats(score, index, most, best):
                best, most = index, score
        for index in visited:
            self.order.put(index, self.bound(index, self.largest_value))
        self.ordered = True
        return best

    cdef int rebuild(self, bint lazy, double value, double room, double money) except -1:
        cdef Py_ssize_t index
        cdef double largest_gain = 0
        candidates = self.open & (np.asarray(self.cost) <= money)
        unknown = self.seen == NEVER if lazy else self.seen != self.answers
        self.evaluate_all((candidates & unknown).nonzero()[0])
        cdef const unsigned char[::1] is_candidate = candidates.view(np.uint8)
        for index in range(is_candidate.shape[0]):
            if is_candidate[index]:
                largest_gain = max(largest_gain, fabs(self.expected(index, room)))
        # The margin spares a rebuild until the value has grown a hundredfold.
        self.largest_value, self.room = 100 * (fabs(value) + largest_gain), room
        for index in range(is_candidate.shape[0]):
            self.order.keys[index] = (
                self.bound(index, self.largest_value) if is_candidate[index] else 0
            )
        self.order.play_all()
        return 0

    cdef inline double expected(self, Py_ssize_t index, double room) noexcept:
        cdef Py_ssize_t outcome
        cdef double total = 0
        for outcome in range(self.gain.shape[1]):
            total += self.probability[index, outcome] * min(self.gain[index, outcome], room)
        return total

    cdef inline double per_cost(self, Py_ssize_t index, double gain) noexcept:
        if not gain > 0:
            return 0
        return gain / self.cost[index] if self.cost[index] else INFINITY

    cdef inline double bound(self, Py_ssize_t index, double value) noexcept:
        """The most that the item can score later, with the rounding of a value of this size."""
        cdef double gain = self.expected(index, self.room)
        if self.rounding:
            gain += self.rounding * (fabs(value) + fabs(gain))
        return self.per_cost(index, gain)

    cdef int evaluate_all(self, indices) except -1:
        self.gains[indices] = self.function.checked_gains(self.state, indices)
        self.seen[indices] = self.answers
        self.evaluations += len(indices)
        return 0

    cdef int evaluate(self, Py_ssize_t index) except -1:
        """Without numpy, if the gains are a list or a tuple of finite floats."""
        cdef Py_ssize_t outcome, outcomes = self.gain.shape[1]
        gains = self.state.gains(index)
        if not (isinstance(gains, (list, tuple)) and len(gains) == outcomes and all(
            [isinstance(gain, float) and isfinite(gain) for gain in gains]
        )):
            (gains,) = self.function.as_gains([gains], [index])
        for outcome in range(outcomes):
            self.gain[index, outcome] = gains[outcome]
        self.seen_at[index] = self.answers
        self.evaluations += 1
        return 0

    cdef int refresh(self, Py_ssize_t index, double value) except -1:
        cdef double after, before = self.expected(index, self.room)
        PyErr_CheckSignals()
        self.evaluate(index)
        after = self.expected(index, self.room)
        if after > before + GROWTH * (fabs(value) + fabs(before)):
            self.seen[:] = NEVER
            raise InputError(
                f"the function is declared submodular, but the expected gain of "
                f"{self.function.ground[index]!r} grew from {before} to {after}"
            )
        return 0
