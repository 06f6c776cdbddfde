"""The best answer and the best bound so far, and the effort left to improve them."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

# An answer is optimal once the bound is within this share of it.
TOLERANCE = 1e-9
# Whole numbers are told apart exactly up to this size, where rounding reaches a tenth.
MAX_WHOLE = 1e12
# Work is counted in matrix entries read, of which about this many take a second.
WORK_A_SECOND = 1e9
# The first answer may take this many seconds over a time limit, so that a short one still gets it.
GRACE = 1.0
# Any other step may take this many.
OVERRUN = 0.1
# Laying a function out anew for a solver takes this much work for each of its entries.
LAYOUT_WORK = 30


class Finished(Exception):
    """Ends a solver wherever it is: the gap has closed, or the effort is spent."""


class Effort:
    """A deadline, or a fixed amount of work, which gives the same answer on every run.

    Several solvers can share one, each using what those before it have left.

    Args:
        seconds: The time allowed, from now.
        work: The work allowed.

    Attributes:
        target: If set, a solver only decides whether this value (for a cover, cost) can be had.
    """

    def __init__(self, seconds: float | None = None, work: float | None = None) -> None:
        self.started = time.monotonic()
        self.deadline = math.inf if seconds is None else self.started + seconds
        self.work = math.inf if work is None else work
        self.target: float | None = None
        self.interrupted = False

    @property
    def seconds(self) -> float:
        """The time left."""
        return self.deadline - time.monotonic()

    @property
    def used(self) -> float:
        """The time that has passed."""
        return time.monotonic() - self.started

    @property
    def overdue(self) -> bool:
        """Whether it is too late even to finish the first answer."""
        return self.seconds < -GRACE

    @property
    def left(self) -> float:
        """The work that there is still room for."""
        return min(self.work, self.seconds * WORK_A_SECOND)

    def has_time_for(self, work: float) -> bool:
        """Whether a step that cannot be interrupted would end about by the deadline."""
        return work / WORK_A_SECOND < max(self.seconds, 0) + OVERRUN

    @property
    def spent(self) -> bool:
        """Whether the time or the work has run out, or Ctrl-C was pressed."""
        return self.interrupted or self.left <= 0


class Incumbent:
    """What the solvers share. They all maximize, so a cover's value is its cost negated.

    Args:
        measure: Gives the value of some picks, or minus infinity if they are not allowed.
        effort: When to stop.

    Attributes:
        picks: The best answer.
        value: Its value, or minus infinity if there is none yet.
        whole: Whether all values are whole numbers, so that a gap under 1 is no gap.
        origin: The value of no picks. A large one does not widen the tolerance.
        noise: Differences of value below this are rounding errors.
        target: If finite, the search ends once it is known whether this value can be had.
        spent: The work done so far.
        show: Called as work goes on.
    """

    def __init__(self, measure: Callable[[list[int]], float], effort: Effort) -> None:
        self.measure, self.effort, self.tolerance = measure, effort, TOLERANCE
        self.show: Callable[[], None] = lambda: None
        self.picks, self.value = list[int](), -math.inf
        self._bound, self.target = math.inf, math.nan
        self.whole, self.origin, self.noise, self.spent = False, 0.0, 0.0, 0.0

    @property
    def bound(self) -> float:
        """A value that no allowed set exceeds."""
        if self._bound <= self._beaten_above():
            return self.value
        if self.whole and abs(self._bound) < MAX_WHOLE:
            return float(math.floor(self._bound + self._rounding(self._bound)))
        return self._bound

    @property
    def optimal(self) -> bool:
        """Whether the bound proves that there is no better answer."""
        return self.bound == self.value

    @property
    def cutoff(self) -> float:
        """Sets whose bound is no higher than this hold no answer that is of interest."""
        return max(self._beaten_above(), self._short_of_target())

    def _rounding(self, value: float) -> float:
        if self.whole and abs(value) < MAX_WHOLE:
            return max(1e-6, 0.1 * abs(value) / MAX_WHOLE, self.noise)
        return max(self.tolerance * min(abs(value), abs(value - self.origin)), self.noise)

    def _beaten_above(self) -> float:
        value = self.value
        if self.whole and abs(value) < MAX_WHOLE:
            return value + 1 - self._rounding(value)
        return value + self._rounding(value) if value > -math.inf else value

    def _short_of_target(self) -> float:
        if not self.value < self.target:
            return -math.inf
        return self.target - 2 * self._rounding(self.target) - math.ulp(0.0)

    def offer(self, picks: Sequence[int]) -> bool:
        """Keep these picks if they are allowed and better, and say whether they were."""
        picks = [int(pick) for pick in picks]
        value = self.measure(picks)
        if value <= self.value:
            return False
        self.picks, self.value = picks, value
        return True

    def prove(self, bound: float) -> None:
        """Note that no allowed set which is above the cutoff is worth more than this."""
        self._bound = min(self._bound, max(float(bound), self._short_of_target()))

    def spend(self, work: float = 0) -> None:
        """Count work done, and raise `Finished` if it is time to stop."""
        self.effort.work -= work
        self.spent += work
        self.show()
        if self._bound <= self.cutoff or self.value >= self.target or self.effort.spent:
            raise Finished

    def finish(self) -> NoReturn:
        """End the search, since no set above the cutoff is left."""
        self.prove(self.value)
        raise Finished
