"""Non-maximum suppression: the baselines that submodular selection is measured against."""

import math
from typing import Literal

from numpy.typing import ArrayLike

from dpm.arguments import check_choice, check_count, check_number
from dpm.boxes._nms import pick
from dpm.boxes.arithmetic import Floats, Ints, as_scored_boxes
from dpm.errors import InputError

Measure = Literal["covered", "iou"]
"""The intersection over the lower-scoring box's area, as in the releases; or over the union."""


def nms(
    boxes: ArrayLike,
    scores: ArrayLike,
    overlap: float = 0.5,
    *,
    measure: Measure = "covered",
    limit: int | None = None,
) -> Ints:
    """The indices of the boxes that no better kept box overlaps by more than `overlap`.

    They come best first, the lowest index on a tie, and there are at most `limit`.
    """
    xyxy, values = as_scored_boxes(boxes, scores)
    check_number(overlap, "overlap", 0, 1)
    return pick(xyxy, values, _most(limit, xyxy), _over_union(measure), most=overlap)[0]


def soft_nms(
    boxes: ArrayLike,
    scores: ArrayLike,
    sigma: float = 0.5,
    *,
    measure: Measure = "iou",
    floor: float = 1e-3,
    limit: int | None = None,
) -> tuple[Ints, Floats]:
    """Gaussian Soft-NMS (Bodla et al. 2017): the picks' indices, and their decayed scores.

    Each pick multiplies the other scores by `exp(-overlap**2 / sigma)`. A box is dropped when
    its score is no longer above `floor`.
    """
    xyxy, values = as_scored_boxes(boxes, scores)
    if (values < 0).any():
        raise InputError("Soft-NMS would raise a negative score; shift the scores above 0 first")
    check_number(floor, "floor", -math.inf, math.inf)
    check_number(sigma, "sigma")
    if sigma <= 0:
        raise InputError(f"sigma must be positive, not {sigma}")
    return pick(xyxy, values, _most(limit, xyxy), _over_union(measure), sigma=sigma, floor=floor)


def _over_union(measure: Measure) -> bool:
    check_choice(measure, "measure", Measure)
    return measure == "iou"


def _most(limit: int | None, boxes: Floats) -> int:
    if limit is None:
        return len(boxes)
    check_count(limit, "limit", 0)
    return min(limit, len(boxes))
