"""The default method in one call, on what any detector returns."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import dpm
from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.method import Coverage
from bridge.methods.coverage.storage import calibration_of
from bridge.methods.coverage.voters import classes_of
from dpm.arguments import check_count, check_number
from dpm.boxes import Floats, Ints, as_boxes, as_floats
from dpm.errors import some
from dpm.io import StrPath
from dpm.sources import complete_cut_boxes, scale_of

_UNLIKELY = {"probability": 0.001, "order": math.log(0.001)}


def suppress(
    boxes: ArrayLike,
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    names: Sequence[str] | Mapping[int, str] | None = None,
    min_score: float | None = None,
    tiles: ArrayLike | None = None,
    calibration: Calibration | StrPath | None = None,
    image_size: tuple[int, int] | None = None,
    overlap: float | None = None,
    fuse: bool = True,
    max_detections: int | None = None,
) -> dpm.Detections:
    """One box for each object, most confident first: a replacement for non-maximum suppression.

    This is `Coverage` on any detector's boxes. Boxes vote for the boxes that they overlap, and
    greedy facility location picks those that explain the votes. Probabilities and logits both
    work. Among equal scores the earlier box counts as the better.

    Args:
        boxes: `(n, 4)`, as `x1 y1 x2 y2`. Lists, NumPy arrays and CPU tensors all work.
        scores: one for each box, or `(n, classes)`. Higher is better.
        labels: with one score a box, its class, as a number or text.
        names: the name of each class number, or of each column of `scores`.
        min_score: lower scores are left out. By default none are; but of a score for each class,
            probabilities under 0.001 and logits under -6.9.
        tiles: for boxes from overlapping tiles, `(n, 4)`: each one's tile. Both are in the whole
            image's pixels. A box that its tile cut short is completed from the next tile.
        calibration: what `calibrate_boxes` or `dpm calibrate --results` fitted, or its file.
        image_size: `(width, height)` in pixels, which a calibration needs.
        overlap: no two results of a class have a greater IoU. By default the votes decide: from
            0.5 to 0.7, a second object needs a tight pile of boxes of its own.
        fuse: report the weighted mean of an object's boxes instead of one of them.
        max_detections: the most to return, over all classes.

    Returns:
        Detections whose `index` is a row of `boxes`, and whose `score` is that row's. With a
        calibration, `confidence` is a probability. Without one it is the object's best score,
        lowered if the IoU with a better result is above 0.5, and classes do not affect each other.

    Raises:
        InputError: if a box is out of order, a number is not finite, the lengths differ, or the
            calibration was fitted on other classes or another kind of score.

    Example:
        >>> boxes = [[0, 0, 10, 10], [1, 0, 11, 10], [50, 0, 60, 10]]
        >>> suppress(boxes, [0.8, 0.9, 0.3]).index.tolist()
        [1, 2]
        >>> suppress(boxes, [[0.8, 0], [0.9, 0], [0, 0.3]], names=["cat", "dog"]).label.tolist()
        ['cat', 'dog']
    """
    if max_detections is not None:
        check_count(max_detections, "max_detections", 0)
    xyxy, values = as_boxes(_plain(boxes)), as_floats(_plain(scores), "scores")
    scale, count = scale_of(values), len(xyxy)
    if labels is not None and values.shape == (count, 1):
        values = values[:, 0]
    if isinstance(names, str):
        raise dpm.InputError(f"`names` must be a list of names, not {names!r}")
    # One name too many is usually a background class, which would shift all the others.
    if values.ndim == 2 and names is not None and len(names) != values.shape[1]:
        raise dpm.InputError(f"scores has {values.shape[1]} columns, but `names` has {len(names)}")
    if min_score is None:
        min_score = _UNLIKELY[scale] if values.ndim == 2 else -math.inf
    check_number(min_score, "min_score", -math.inf, math.inf)
    rows, values, label = _scored_rows(xyxy, values, _plain(labels), min_score)
    xyxy, label = xyxy[rows], _named(label, names)
    if tiles is not None:
        if len(regions := as_boxes(_plain(tiles), "tiles")) != count:
            raise dpm.InputError(f"there are {count} boxes, but {len(regions)} tiles")
        kind = classes_of(label, len(xyxy))[1]
        xyxy = complete_cut_boxes(xyxy, values, kind, regions[rows])
    found = dpm.Candidates(
        label=label,
        image_size=_size(image_size, xyxy) if calibration else (0, 0),
        xyxy=xyxy,
        score=values,
        scale=scale,
        calibration=calibration,
    )
    if (fitted := calibration_of(found)) and len(found):
        _check_classes(label, fitted.classes)
    kept = Coverage(overlap, fuse).select(dpm.Scene(found, -math.inf), max_detections)
    kept.index[:] = rows[kept.index]
    return kept


def _plain(values: Any) -> Any:
    """A tensor as an array: NumPy refuses one with a gradient, or of 16-bit floats."""
    if not hasattr(values, "detach"):
        return values
    values = values.detach().cpu()
    return (values.double() if values.is_floating_point() else values).numpy()


def _scored_rows(
    xyxy: Floats, scores: Floats, labels: ArrayLike | None, least: float
) -> tuple[Ints, Floats, Any]:
    """The rows of the boxes that count, with a score and a label for each."""
    if scores.ndim == 2 and len(scores) == len(xyxy):
        if labels is not None:
            raise dpm.InputError("scores has a column for each class: pass `names`, not `labels`")
        rows, columns = np.nonzero(scores >= least)
        return rows, scores[rows, columns], columns
    if scores.shape != xyxy.shape[:1]:
        raise dpm.InputError(f"there are {len(xyxy)} boxes, but scores has shape {scores.shape}")
    label = "" if labels is None else np.asarray(labels)
    if not isinstance(label, str) and label.shape != scores.shape:
        raise dpm.InputError(f"there are {len(xyxy)} boxes, but labels has shape {label.shape}")
    rows = np.flatnonzero(scores >= least)
    return rows, scores[rows], label if isinstance(label, str) else label[rows]


def _named(label: Any, names: Sequence[str] | Mapping[int, str] | None) -> str | NDArray[Any]:
    if names is None:
        return label
    known = names if isinstance(names, Mapping) else dict(enumerate(names))
    numbers, kind = classes_of(label, 0)
    if unknown := [repr(number) for number in numbers.tolist() if number not in known]:
        raise dpm.InputError(f"`names` has no name for the labels {some(unknown)}")
    return np.array([known[number] for number in numbers.tolist()], str)[kind]


def _size(size: Any, xyxy: Floats) -> tuple[int, int]:
    if np.shape(size) != (2,) or as_floats(size, "image_size").min() < 1:
        raise dpm.InputError(f"a calibration needs image_size as (width, height), not {size!r}")
    if len(xyxy) and xyxy.max() <= 1.5 < min(size) / 10:
        raise dpm.InputError("a calibration needs boxes in pixels, not as shares of the image")
    return int(size[0]), int(size[1])


def _check_classes(label: Any, classes: tuple[str, ...]) -> None:
    """A class that was not annotated is ordinary. Numbers in place of names are a mistake."""
    unnamed = isinstance(label, str) or label.dtype.kind in "iuf"
    if classes and unnamed and not all(name.isdigit() for name in classes):
        raise dpm.InputError(
            f"the calibration knows its classes by name ({some(classes)}): "
            "pass `labels` as text, or `names` for their numbers"
        )
