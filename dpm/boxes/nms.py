"""Non-maximum suppression: the baselines that submodular selection is measured against."""

import math
from typing import Literal

from numpy.typing import ArrayLike

from dpm.arguments import ABOVE_ZERO, check_choice, check_count, check_number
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
    """Keep the boxes that no better kept box overlaps by more than `overlap`.

    Args:
        boxes: `(n, 4)`, as `x1 y1 x2 y2`.
        scores: One for each box; higher is better.
        overlap: The most that a kept box may overlap a better one, from 0 to 1.
        measure: The intersection over the worse box's area (`"covered"`), or over the union
            (`"iou"`).
        limit: The most boxes to keep.

    Returns:
        Their indices, best first, and the lowest first on a tie.

    Raises:
        InputError: A box is reversed, a number is not finite, or an option is out of range.

    Example:
        >>> nms([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10]], [0.5, 0.9, 0.1]).tolist()
        [1, 2]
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
    """Gaussian Soft-NMS (Bodla et al. 2017), which lowers the scores of overlapping boxes.

    Args:
        boxes: `(n, 4)`, as `x1 y1 x2 y2`.
        scores: One for each box, none negative.
        sigma: Each pick multiplies the other scores by `exp(-overlap**2 / sigma)`.
        measure: The overlap, as for `nms`.
        floor: A box is dropped when its score is no longer above this.
        limit: The most boxes to pick.

    Returns:
        The picks' indices, best first, and their lowered scores.

    Raises:
        InputError: A box is reversed, a score is negative, or an option is out of range.
    """
    xyxy, values = as_scored_boxes(boxes, scores)
    if (values < 0).any():
        raise InputError("Soft-NMS would raise a negative score; shift the scores above 0 first")
    check_number(floor, "floor", -math.inf, math.inf)
    check_number(sigma, "sigma", ABOVE_ZERO)
    return pick(xyxy, values, _most(limit, xyxy), _over_union(measure), sigma=sigma, floor=floor)


def _over_union(measure: Measure) -> bool:
    check_choice(measure, "measure", Measure)
    return measure == "iou"


def _most(limit: int | None, boxes: Floats) -> int:
    if limit is None:
        return len(boxes)
    check_count(limit, "limit", 0)
    return min(limit, len(boxes))
