"""The secondary features of the greedy detector (section 3.4), one object each."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from dpm import InputError, Model
from dpm.arguments import Checked, check_count, check_number
from dpm.boxes import Floats

Decay = Literal["flat", "linear", "quadratic"]
Ratio = Literal["union", "larger", "smaller", "candidate", "detection"]
Combine = Literal["sum", "max"]

MAX_RADIUS = 64


@dataclass(frozen=True)
class Influence(Checked):
    """How a picked root, or part, discounts the maps of all roots, or all parts (3.4.1).

    Attributes:
        radius: of the area around the window's centre, in the cells of each level. A pair
            `(x, y)` gives an ellipse, and 0 the nearest cell alone.
        decay: how the discount falls from the centre to the edge.
        shift: the discount at the centre is `max(response + shift, 0)`. The thesis shifts its
            responses to make them non-negative (6.1.3), which makes every discount that much more.
        octaves: how far up and down the pyramid the discount reaches.
    """

    radius: tuple[float, float] | float
    decay: Decay = "flat"
    shift: float = 0.0
    octaves: Annotated[float, 0, math.inf] = math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        radii = self.radius
        for radius in radii if isinstance(radii, tuple) and len(radii) == 2 else [radii]:
            check_number(radius, "radius", 0, MAX_RADIUS)

    def stencil(self) -> NDArray[np.float32]:
        """The share of the discount that each cell around the centre takes."""
        across, down = np.broadcast_to(self.radius, 2)
        x, y = (np.arange(-int(r), int(r) + 1) / max(r, 1) for r in (across, down))
        distance = np.hypot(x, y[:, None])
        fall = {"flat": 0 * distance, "linear": distance, "quadratic": distance**2}[self.decay]
        return np.where(distance <= 1 + 1e-9, np.maximum(1 - fall, 0), 0).astype(np.float32)


@dataclass(frozen=True)
class OverlapDiscount(Checked):
    """A candidate loses `strength` x overlap x a detection's gain, for the detections (3.4.2).

    Attributes:
        strength: the thesis's kappa.
        over: what the shared area is divided by: the boxes' `"union"`, the `"larger"` or the
            `"smaller"` box, or the `"candidate"`'s or the `"detection"`'s.
        least: smaller overlaps do not count.
        combine: whether the discounts of several detections are summed, or the greatest is taken.
    """

    strength: Annotated[float, 0] = 0.6
    over: Ratio = "candidate"
    least: Annotated[float, 0, 1] = 0.4
    combine: Combine = "max"

    def shares(self, shared: Floats, candidates: Floats, detection: float) -> Floats:
        """The share of a detection's gain that each candidate loses, from the three areas."""
        divisors: dict[Ratio, Floats | float] = {
            "union": candidates + detection - shared,
            "larger": np.maximum(candidates, detection),
            "smaller": np.minimum(candidates, detection),
            "candidate": candidates,
            "detection": detection,
        }
        overlap = shared / np.maximum(divisors[self.over], 1e-12)
        return np.where(overlap >= self.least, self.strength * overlap, 0.0)


@dataclass(frozen=True)
class Expansion(Checked):
    """A pick reports the box of the best larger hypothesis that contains it (3.4.3).

    Attributes:
        max_area: how many times the pick's area the larger one may have.
        least: the share of the pick's box that must lie inside it.
        power: hypotheses are compared by their margin over the threshold times their scale to
            this power. The thesis uses 2.
        super_components: pairs `(component, one that encompasses it)`. By default a component is
            encompassed by those that are at least as tall for their width.
    """

    max_area: Annotated[float, 1] = 2.5
    least: Annotated[float, 0, 1] = 0.99
    power: Annotated[float, 0, 16] = 0.5
    super_components: tuple[tuple[int, int], ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        pairs = () if self.super_components is None else self.super_components
        if not isinstance(pairs, tuple) or any(np.shape(pair) != (2,) for pair in pairs):
            raise InputError(f"super_components must be a tuple of pairs, not {pairs!r}")

    def encompasses(self, model: Model) -> NDArray[np.bool_]:
        """`[i, j]` says whether component `i` may expand to component `j`."""
        if self.super_components is None:
            tallness = np.array([c.size[0] / c.size[1] for c in model.components])
            return tallness[:, None] <= tallness
        allowed = np.eye(len(model.components), dtype=bool)
        for pair in self.super_components:
            for component in pair:
                check_count(component, "a component in super_components", 0, len(allowed) - 1)
            allowed[tuple(pair)] = True
        return allowed


@dataclass(frozen=True)
class Clustering(Checked):
    """A picked window also discounts the candidates' windows in its cluster (3.4.4).

    Attributes:
        distance: the most pixels between the centres of two windows of one cluster. Centres are
            first rounded to a quarter of it, or more coarsely if that leaves over 4,000 places.
    """

    distance: Annotated[float, 1] = 16.0
