"""Maximizing an expectation: pick on random samples, and measure the picks on fresh ones."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from submod import Function, ResultWarning, Selection, maximize
from submod.inputs import as_count, as_number

FIRST_SAMPLES = 32
CHEAP_ENTRIES = 1 << 18  # so few take no time, however little precision is asked for
MAX_ENTRIES = 1 << 25  # in all the samples, which then take about half a gigabyte
BATCH = 1 << 20
Maker = Callable[[Any], "Samples"]  # takes a seed


class Measurement(NamedTuple):
    """What each pick adds on fresh samples, the standard error of the sum, and other means."""

    gains: np.ndarray
    error: float
    more: Mapping[str, Any] = {}


@dataclass(frozen=True, eq=False)
class SampledResult(Selection):
    """A result whose `value` and `gains` were measured on samples that had no say in the picks.

    Its `items`, `cost`, `indices`, `stopped` and `evaluations` are as in any `Selection`. Its
    `function` and `guarantee` are about the samples on which the picks were made. Unless those
    were given, its `bound` holds with 99.9% confidence, and so it is never called `optimal`.

    Attributes:
        error: The standard error of `value`.
        samples: On how many samples the picks were made.
    """

    error: float = field(kw_only=True)
    samples: int = field(kw_only=True)
    _redraw: "Callable[[], Samples] | None" = field(kw_only=True, repr=False)

    @property
    def optimal(self) -> bool:
        return self._redraw is None and super().optimal

    @property
    def uncovered(self) -> list[Hashable]:
        """None are listed, since the elements are samples."""
        return []

    @property
    def share(self) -> None:
        """None, since the elements are samples."""

    def upper_bound(self, steps: int | None = None, confidence: float = 0.999) -> float:
        """A value that the true expectation of no set within the same limits exceeds.

        It bounds the best value on new samples, and adds what Chernoff's inequality allows for
        their having been unkind to the best set (Tang, Tang, Xiao and Yuan, 2018).

        Args:
            steps: Each reads the samples once, and more of them give a tighter bound.
                By default as many as for any `Selection`.
            confidence: The least probability, over the random samples, that the bound holds.

        Returns:
            The bound, which is never below `value`.
        """
        risk = 1 - as_number(confidence, "confidence", high=1)
        effort = () if steps is None else (steps,)
        if self._redraw is None:  # The samples are the problem itself.
            return Selection.upper_bound(self, *effort)
        samples = self._redraw().grow_to(self.samples)
        if not risk or not samples.count:
            return samples.most
        function = samples.function()
        on_new = replace(self, function=function, value=function.value(self.indices.tolist()))
        slack = -math.log(risk) / 2 * samples.most / samples.count
        bound = (math.sqrt(Selection.upper_bound(on_new, *effort) + slack) + math.sqrt(slack)) ** 2
        return max(min(bound, samples.most), self.value)


class Samples:
    """Independent random samples, each of which is worth from 0 to `most` to a set of picks.

    Attributes:
        count: How many have been drawn.
        entries: How many numbers they hold together.
    """

    most: float
    result_type: Any = SampledResult
    count = 0
    entries = 0

    def draw(self, count: int) -> None:
        """Add this many samples."""
        raise NotImplementedError

    def function(self) -> Function:
        """The mean worth of the samples."""
        raise NotImplementedError

    def noise(self, result: Selection, fresh: Measurement) -> float:
        """About the standard error of the value of some picks on these samples."""
        return fresh.error

    def measure(self, picks: np.ndarray, precision: float) -> Measurement:
        """The picks on fresh samples, if possible with this relative standard error."""
        raise NotImplementedError

    def grow_to(self, count: int) -> "Samples":
        while self.count < count:
            self.draw(min(count - self.count, BATCH))
        return self


def maximize_expectation(
    make: Maker, k: int | None, precision: float = 0.02, seed: int | None = 0, **options: Any
) -> SampledResult:
    """Draw ever more samples, until the picks are as good on fresh ones to within `precision`."""
    precision = as_number(precision, "precision", low=1e-4, high=1)
    streams = np.random.SeedSequence(None if seed is None else as_count(seed, "seed")).spawn(2)
    samples = make(streams[0])
    while samples.most and samples.entries < CHEAP_ENTRIES:
        samples.grow_to(max(FIRST_SAMPLES, 2 * samples.count))
    # The search for a better answer waits for the last samples. Limits are read more than once.
    quick: dict[str, Any] = options | {"improve": False, "time_limit": None}
    for name, value in options.items():
        if isinstance(value, Iterator):
            options[name] = quick[name] = list(value)
    while True:
        result = maximize(samples.function(), k, **quick)
        fresh = samples.measure(result.indices, precision / 4)
        value = float(fresh.gains.sum())
        # Picks that are fitted to the samples' noise are worth less on fresh samples.
        excess = max(result.value - value, 3 * samples.noise(result, fresh)) if result.value else 0
        room = MAX_ENTRIES / max(samples.entries, 1)
        if excess <= precision * result.value or room < 1.5:
            break
        needed = 1.5 * (excess / (precision * result.value)) ** 2
        del result
        samples.grow_to(int(samples.count * min(max(needed, 2), 16, room)))
    if excess > precision * result.value:
        warnings.warn(
            f"stopped at the limit of {samples.count:,} samples, short of the precision asked "
            f"for: they rate the picks to within {excess / result.value:.1%}",
            ResultWarning,
            stacklevel=3,
        )
    if options.get("improve") or options.get("time_limit") is not None:
        result = maximize(result.function, k, **options)
        fresh = samples.measure(result.indices, precision / 4)
    return estimate(result, samples, fresh, partial(make, streams[1]))


def estimate(
    result: Selection, samples: Samples, measured: Measurement, again: Callable[[], Samples] | None
) -> SampledResult:
    """The result with its measured value. `again` starts new samples, if there can be any."""
    found = {each.name: getattr(result, each.name) for each in fields(Selection)}
    if again:
        # What is optimal on the samples is not proved so in expectation.
        found.update(gains=measured.gains, value=math.fsum(measured.gains), _bound=None)
    return samples.result_type(
        **found, **measured.more, error=measured.error, samples=samples.count, _redraw=again
    )


def spaced_draws(cumulative: np.ndarray, count: int, random: "np.random.Generator") -> np.ndarray:
    """Positions drawn by their weights: one from each equal part, which lowers the variance."""
    spots = (np.arange(count) + random.random(count)) * (cumulative[-1] / count)
    return cumulative[:-1].searchsorted(spots, "right")
