"""Any detector's boxes, from before its suppression: as a source, and joined across tiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from dpm.boxes import Floats, Ints, area, intersection, iou
from dpm.boxes.detections import Detections
from dpm.io.images import load_image, read_header
from dpm.sources.candidates import Candidates, Scale, Scene, Source

_EDGE = 0.02  # a box that ends within this share of its tile's side may have been cut there
_SAME = 0.5  # the IoU of two views of one object, within what both tiles show
_ROUNDS = 4  # an object may reach over several tiles
_OUTWARDS = np.array([-1, -1, 1, 1])


@dataclass(frozen=True, eq=False, kw_only=True)
class _RawCandidates(Candidates):
    others: Candidates | None = None

    def rivals(self) -> Candidates | None:
        return self.others


class RawBoxes(Source):
    """Another detector as a source, so that `bridge.Detector` selects and reviews its boxes.

    Args:
        boxes_of: given an image as the user gave it, the boxes of all classes before suppression.
        labels: the classes to find. Each gets a scene.
        calibration: what `bridge.calibrate_boxes` fitted for this detector, or its file.
        scale: what the scores are, as in `Candidates`. By default those of an image count as
            probabilities if they all lie from 0 to 1.

    Example:
        >>> raw = dpm.Detections([[0, 0, 9, 9], [1, 0, 9, 9]], [0.8, 0.9], "cat")
        >>> detector = bridge.Detector(RawBoxes(lambda image: raw, ["cat"]))
        >>> detector.detect([[0] * 10] * 10).confidence.tolist()
        [0.9]
    """

    reads_pixels = False

    def __init__(
        self,
        boxes_of: Callable[[Any], Detections],
        labels: Sequence[str],
        calibration: Any = None,
        scale: Scale | None = None,
    ) -> None:
        self.boxes_of = boxes_of
        self.labels = (labels,) if isinstance(labels, str) else tuple(dict.fromkeys(labels))
        self.calibration, self.scale = calibration, scale

    def scan(self, image: Any, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each of `labels`."""
        raw = self.boxes_of(image).ranked()
        found = _RawCandidates(
            label=raw.label.astype(str),
            image_size=_size(image),
            xyxy=raw.xyxy,
            score=raw.confidence,
            scale=self.scale or scale_of(raw.confidence),
            calibration=self.calibration,
        )
        least = (
            0 if found.scale == "probability" else np.nextafter(found.score.min(initial=0), -np.inf)
        )
        rows = {label: found.label == label for label in self.labels}
        return [
            Scene(replace(found[own], label=label, others=found[~own]), float(least))
            for label, own in rows.items()
        ]


def scale_of(scores: Floats) -> Scale:
    """Scores that all lie from 0 to 1 count as probabilities."""
    return "probability" if 0 <= scores.min(initial=0) <= scores.max(initial=0) <= 1 else "order"


def _size(image: Any) -> tuple[int, int]:
    if isinstance(image, str | PathLike):
        return read_header(image).size
    height, width = load_image(image).shape[:2]
    return width, height


def complete_cut_boxes(xyxy: Floats, score: Floats, kind: Ints, tiles: Floats) -> Floats:
    """The boxes, with each side that its tile cut off moved to where a neighbouring tile sees it.

    A piece of an object has little IoU with the whole, and would be reported beside it.

    Args:
        xyxy: the boxes, in the whole image's pixels.
        score: higher is better.
        kind: each box's class.
        tiles: for each box, the tile that it was found in.
    """
    distinct, tile = np.unique(tiles, axis=0, return_inverse=True)
    by_tile = np.lexsort((-score, tile))
    members = np.split(by_tile, np.bincount(tile).cumsum()[:-1])
    slack = _EDGE * np.tile(tiles[:, 2:] - tiles[:, :2], 2)
    cut = (tiles - xyxy) * _OUTWARDS <= slack
    links = []
    for a, b in np.argwhere(intersection(distinct, distinct) > 0).tolist():
        low, high = np.maximum(*distinct[[a, b], :2]), np.minimum(*distinct[[a, b], 2:])
        # The sides of the first tile beyond which the second goes on.
        onwards = (distinct[b] - distinct[a]) * _OUTWARDS > 0
        rows = members[a][(cut[members[a]] & onwards).any(axis=1)]
        ours, theirs = (
            xyxy[each].clip(np.tile(low, 2), np.tile(high, 2)) for each in (rows, members[b])
        )
        others, theirs = members[b][area(theirs) > 0], theirs[area(theirs) > 0]
        if len(rows) and len(others):
            same = (iou(ours, theirs) > _SAME) & (kind[rows, None] == kind[others])
            found = same.any(axis=1)
            links.append((rows[found], others[same.argmax(axis=1)[found]], onwards))
    whole = xyxy * _OUTWARDS
    for rows, others, onwards in _ROUNDS * links:
        sides = cut[rows] & onwards
        whole[rows] = np.where(sides, np.maximum(whole[rows], whole[others]), whole[rows])
    return whole * _OUTWARDS + 0.0
