"""The choices that turn a scene's votes into a graph."""

from dataclasses import dataclass
from typing import Annotated, Literal

from dpm.arguments import Checked

Bias = Literal["root", "equal", "proportional", "direct-root", "direct-equal"]

MAX_CENTRING = 15


@dataclass(frozen=True)
class Aggregated:
    """Each hypothesis is one window, its reported box, which carries its whole score."""


@dataclass(frozen=True)
class PartLayout(Checked):
    """Roots and parts vote in two copies of the image, and never cover each other.

    Attributes:
        bias: who carries a hypothesis's bias and the shift (4.2.2): the `"root"`, all windows in
            `"equal"` shares, or all in shares `"proportional"` to their scores. `"direct-root"` and
            `"direct-equal"` put it only into the window graph's direct votes, so that overlaps
            are weighed by the filters' scores alone.
    """

    bias: Bias = "root"


class Merged(PartLayout):
    """Root and part windows all vote for the object hypotheses, in one graph (figure 4.7).

    Attributes:
        bias: which windows carry a hypothesis's bias: see `PartLayout`.
    """


class Separate(PartLayout):
    """Every window is a hypothesis of its own, and their gains are added up (equation 4.21).

    This is a heuristic: see `SeparateGraphs`.

    Attributes:
        bias: which windows carry a hypothesis's bias: see `PartLayout`.
    """


Layout = Aggregated | Merged | Separate


@dataclass(frozen=True)
class Weighting(Checked):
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
    centring: Annotated[int, 1, MAX_CENTRING] = 1
    size_corrected: bool = False
