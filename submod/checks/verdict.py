"""What a check returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Counterexample:
    """A negative gain, or a gain that grew.

    `given` and `later` are frozensets of items or, for an adaptive function, dicts of answers.

    Attributes:
        item: The item whose gain is at fault.
        given: What had been picked.
        gain: Its gain then. For an adaptive function the expected gain, unless `outcome` is set.
        later: For submodularity, `given` and one more.
        later_gain: For submodularity, the larger gain after `later`.
        outcome: For a pointwise check, the outcome whose gain is at fault.
    """

    item: Hashable
    given: Any
    gain: float
    later: Any = None
    later_gain: float | None = None
    outcome: Hashable = None

    def __str__(self) -> str:
        subject = repr(self.item) + ("" if self.outcome is None else f" as {self.outcome!r}")
        text = f"{subject} gains {self.gain!r} after {_braced(self.given)}"
        if self.later is None:
            return text
        return f"{text}, but {self.later_gain!r} after {_braced(self.later)}"


def _braced(picked: Any) -> str:
    if isinstance(picked, dict):
        return repr(picked)
    return "{" + ", ".join(sorted(map(repr, picked))) + "}"


@dataclass(frozen=True, repr=False)
class Verdict:
    """True unless a counterexample was found.

    Attributes:
        name: The property that was checked.
        counterexample: None, or the smallest that was found.
        exhaustive: Whether every case was open to the search. If not, passing proves nothing.
        evaluations: How many gains were computed.
        passes_with: If the counterexample may be the function's own rounding, a `tolerance` with
            which the check finds none.
    """

    name: str
    counterexample: Counterexample | None
    exhaustive: bool
    evaluations: int
    passes_with: float | None = None

    def __bool__(self) -> bool:
        return self.counterexample is None

    def __repr__(self) -> str:
        if self.passes_with is not None:
            remedy = f"it passes with tolerance={self.passes_with:g}"
            return (
                f"<not {self.name}, but perhaps by rounding alone: {self.counterexample}; {remedy}>"
            )
        if self.counterexample is not None:
            return f"<not {self.name}: {self.counterexample}>"
        extent = "every case" if self.exhaustive else f"a sample of {self.evaluations} gains"
        return f"<{self.name} in {extent}>"
