"""The windows through which an image votes for hypotheses, and their weights."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bridge.graphs.options import MAX_CENTRING, Aggregated, Bias, Layout, Weighting
from bridge.graphs.sigma import candidate_sigma
from dpm import InputError, Placements, Scene
from dpm.arguments import check_count, check_type
from dpm.boxes import Floats, Ints, as_boxes, as_floats, as_scored_boxes
from dpm.scoring import placements

MAX_COORDINATE = 1e9
MAX_WEIGHT = 1e100


@dataclass(frozen=True, eq=False)
class VotingWindows:
    """`m` weighted windows, which belong to `n` hypotheses. Both graphs are built from this.

    Attributes:
        xyxy: `(m, 4)` boxes.
        weight: `(m,)` the sum of the votes of each window's pixels.
        owner: `(m,)` each window's hypothesis, in ascending order.
        is_part: `(m,)` whether it lies in the parts' copy of the image, and not the roots'.
        sigma: `(n,)` the share, from 0 to 1, with which a hypothesis covers its neighbours.
        centring: see `Weighting`.
        direct: `(m,)` a window's vote for its own hypothesis in the window graph, if that is not
            its weight.
    """

    xyxy: Floats
    weight: Floats
    owner: Ints
    is_part: NDArray[np.bool_]
    sigma: Floats
    centring: int = 1
    direct: Floats | None = None

    def __post_init__(self) -> None:
        xyxy = _between(as_boxes(self.xyxy), "a coordinate", -MAX_COORDINATE, MAX_COORDINATE)
        sigma = _between(self.sigma, "sigma", 0, 1).ravel()
        columns = {
            "weight": _between(self.weight, "a weight", 0, MAX_WEIGHT),
            "owner": _between(self.owner, "an owner", 0, len(sigma) - 1).astype(np.intp),
            "is_part": np.array(self.is_part, dtype=bool),
        }
        if self.direct is not None:
            columns["direct"] = _between(self.direct, "a direct vote", 0, MAX_WEIGHT)
        for name, column in columns.items():
            if column.shape != (len(xyxy),):
                raise InputError(f"there are {len(xyxy)} boxes, but {name} is {column.shape}")
        if (columns["owner"][1:] < columns["owner"][:-1]).any():
            raise InputError("the windows must be in the order of their owners")
        check_count(self.centring, "centring", 1, MAX_CENTRING)
        for name, column in (columns | {"xyxy": xyxy, "sigma": sigma}).items():
            column.flags.writeable = False
            object.__setattr__(self, name, column)

    @staticmethod
    def from_boxes(
        boxes: ArrayLike, weights: ArrayLike, sigma: ArrayLike | None = None, centring: int = 1
    ) -> "VotingWindows":
        """One window for each hypothesis, from any detector's boxes and non-negative weights."""
        xyxy, weight = as_scored_boxes(boxes, weights)
        count = len(xyxy)
        shares = as_floats(1 if sigma is None else sigma, "sigma")
        if shares.shape not in ((), (count,)):
            raise InputError(f"there are {count} boxes, but sigma has shape {shares.shape}")
        roots = np.zeros(count, bool)
        return VotingWindows(
            xyxy, weight, np.arange(count), roots, np.full(count, shares), centring
        )

    @staticmethod
    def from_scene(scene: Scene, layout: Layout, weighting: Weighting) -> "VotingWindows":
        """The windows of a scene's candidates. Hypothesis `i` is `scene.candidates[i]`.

        Root and part weights that come out negative are raised to 0. All of a hypothesis's are then
        scaled to add up to its shifted score, so that every layout spreads the same total.
        """
        check_type(scene, "scene", Scene)
        check_type(layout, "layout", *get_args(Layout))
        check_type(weighting, "weighting", Weighting)
        found = scene.candidates
        shift = -scene.threshold if weighting.shift is None else weighting.shift
        total = np.maximum(found.score + shift, 0)
        sigma = np.ones(len(found))
        if weighting.size_corrected:
            sigma = candidate_sigma(placements(scene))
        if isinstance(layout, Aggregated):
            return VotingWindows.from_boxes(found.xyxy, total, sigma, weighting.centring)
        found = placements(scene)
        used, parts = found.votes.filter >= 0, part_votes(found)
        weight = (_shares(found, found.bias + shift, layout.bias) * total[:, None])[used]
        direct = None
        if layout.bias.startswith("direct"):
            unbiased = _normalized(np.maximum(found.votes.score, 0), used) * total[:, None]
            direct, weight = weight, unbiased[used]
        xyxy, owner = found.votes.xyxy[used], used.nonzero()[0]
        return VotingWindows(xyxy, weight, owner, parts[used], sigma, weighting.centring, direct)

    @property
    def starts(self) -> Ints:
        """Hypothesis `h` owns the windows from `starts[h]` up to `starts[h + 1]`."""
        return self.owner.searchsorted(np.arange(len(self.sigma) + 1))

    @property
    def part_offset(self) -> float:
        """How far to the right of the roots' copy of the image `pieces` lays the parts' copy."""
        return float(np.ceil(np.ptp(self.xyxy)) + 2) if self.is_part.any() else 0.0

    def pieces(self, *, whole_pixels: bool = False) -> Floats:
        """`(m, centring**2, 5)`: each window as rectangles `x1 y1 x2 y2` and their density."""
        xyxy, steps = self.xyxy, self.centring
        if whole_pixels:
            xyxy = np.floor(xyxy + 0.5)
            np.maximum(xyxy[:, 2:], xyxy[:, :2] + 1, out=xyxy[:, 2:])
        pieces = np.empty((len(xyxy), steps**2, 5))
        if steps == 1:
            pieces[:, 0, :4], profile = xyxy, np.ones(1)
        else:
            corner = np.indices((steps, steps)).reshape(2, -1).T
            cuts = np.hstack([corner, corner + 1]) / steps
            low, high = np.tile(xyxy[:, None, :2], 2), np.tile(xyxy[:, None, 2:], 2)
            exact = low + (high - low) * cuts
            pieces[..., :4] = np.floor(exact + 0.5) if whole_pixels else exact
            profile = 1 - ((cuts[:, :2] + cuts[:, 2:] - 1) ** 2).mean(axis=1)
        areas = (pieces[..., 2] - pieces[..., 0]) * (pieces[..., 3] - pieces[..., 1])
        spread = (areas * profile).sum(axis=1)
        # A window too thin to have an area covers nothing.
        density = self.weight / np.where(spread > 1e-100, spread, np.inf)
        pieces[..., 4] = density[:, None] * profile
        if offset := self.part_offset:
            pieces[self.is_part, :, 0:4:2] += offset
        return pieces


def part_votes(found: Placements) -> NDArray[np.bool_]:
    """Which votes are parts: those read at a finer level than their candidate's window."""
    return found.votes.level < found.level[:, None]


def _shares(found: Placements, bias: Floats, allocation: Bias) -> Floats:
    """The share of its hypothesis's weight that each vote carries."""
    used, scores = found.votes.filter >= 0, found.votes.score
    if allocation == "proportional":
        # A bias in proportion to the scores leaves their proportions as they were.
        return _normalized(np.maximum(scores, 0), used)
    takers = used & ~part_votes(found) if allocation.endswith("root") else used
    return _normalized(np.maximum(scores + bias[:, None] * _normalized(takers, used), 0), used)


def _normalized(amounts: NDArray[np.generic], used: NDArray[np.bool_]) -> Floats:
    """Each row over its sum. A row of zeros is shared equally among the slots in use."""
    rows = np.where(amounts.any(axis=1, keepdims=True), amounts, used).astype(np.float64)
    return rows / rows.sum(axis=1, keepdims=True)


def _between(values: ArrayLike, name: str, least: float, most: float) -> Floats:
    array = np.array(as_floats(values, name))
    if array.size and not (least <= array.min() and array.max() <= most):
        outside = array[(array < least) | (array > most)][0]
        raise InputError(f"{name} is {outside:g}; it must be from {least:g} to {most:g}")
    return array
