"""Any detector's boxes, from before its suppression, as a source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from dpm.boxes import Floats
from dpm.boxes.detections import Detections
from dpm.io.images import load_image, read_header
from dpm.sources.candidates import Candidates, Scale
from dpm.sources.protocol import Scene, Source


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
