"""The choices that turn a scene's votes into a graph."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from dpm import InputError
from dpm.model.validation import check_count

Bias = Literal["root", "equal", "proportional", "direct-root", "direct-equal"]

MAX_CENTRING = 15


def check_choice(value: object, name: str, choices: Any) -> None:
    """Raise `InputError` unless `value` is one of a `Literal`'s strings."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def check_number(value: object, name: str, least: float = -1e12, most: float = 1e12) -> None:
    """Raise `InputError` unless `value` is a number in the range."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}")


def check_type(value: object, name: str, *kinds: type) -> None:
    """Raise `InputError` unless `value` is an instance of one of `kinds`."""
    if not isinstance(value, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"{name} must be of type {names}, not {type(value).__name__}")


@dataclass(frozen=True)
class Aggregated:
    """Each hypothesis is one window, its reported box, which carries its whole score."""


@dataclass(frozen=True)
class PartLayout:
    """Roots and parts vote in two copies of the image, and never cover each other.

    Attributes:
        bias: who carries a hypothesis's bias and the shift (4.2.2): the `"root"`, all windows in
            `"equal"` shares, or all in shares `"proportional"` to their scores. `"direct-root"` and
            `"direct-equal"` put it only into the window graph's direct votes, so that overlaps
            are weighed by the filters' scores alone.
    """

    bias: Bias = "root"

    def __post_init__(self) -> None:
        check_choice(self.bias, "bias", Bias)


class Merged(PartLayout):
    """Root and part windows all vote for the object hypotheses, in one graph (figure 4.7)."""


class Separate(PartLayout):
    """Every window is a hypothesis of its own, and their gains are added up (equation 4.21).

    This is a heuristic: see `SeparateGraphs`.
    """


Layout = Aggregated | Merged | Separate


@dataclass(frozen=True)
class Weighting:
    """How scores become weights.

    Attributes:
        shift: a hypothesis weighs `max(score + shift, 0)` in all. The shift changes which
            hypotheses win, so it is fixed and never taken from the image. By default it is minus
            the threshold of the candidates.
        centring: a window is cut into this many steps each way, whose votes fall with the square
            of the distance from its centre. 1 gives uniform votes.
        size_corrected: whether larger windows cover their neighbours less, by `size_correction`.
    """

    shift: float | None = None
    centring: int = 1
    size_corrected: bool = False

    def __post_init__(self) -> None:
        if self.shift is not None:
            check_number(self.shift, "shift")
        check_count(self.centring, "centring", 1, MAX_CENTRING)
        check_type(self.size_corrected, "size_corrected", bool)
