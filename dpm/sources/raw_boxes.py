"""Any detector's boxes, from before its suppression, as a source."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.boxes.detections import Detections
from dpm.io.images import load_image, read_header
from dpm.sources.candidates import Candidates
from dpm.sources.protocol import Scene, Source


class RawBoxes(Source):
    """Another detector as a source, so that `bridge.Detector` selects and reviews its boxes.

    Args:
        boxes_of: given an image as the user gave it, the boxes of all classes before suppression.
        labels: the classes to find. Each gets a scene.
        calibration: what was fitted for this detector, if anything.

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
        calibration: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.boxes_of = boxes_of
        self.labels = (labels,) if isinstance(labels, str) else tuple(labels)
        self.calibration = calibration or {}

    def scan(self, image: Any, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each of `labels`."""
        raw = self.boxes_of(image).ranked()
        probable = bool(((raw.confidence >= 0) & (raw.confidence <= 1)).all())
        threshold = 0.0 if probable else float(np.nextafter(raw.confidence[-1], -np.inf))
        return [
            Scene(
                Candidates(
                    label=label,
                    image_size=_size(image),
                    xyxy=raw.xyxy[raw.label == label],
                    score=raw.confidence[raw.label == label],
                    scale="probability" if probable else "order",
                    calibration=self.calibration,
                ),
                threshold,
            )
            for label in self.labels
        ]


def _size(image: Any) -> tuple[int, int]:
    if isinstance(image, str | PathLike):
        return read_header(image).size
    height, width = load_image(image).shape[:2]
    return width, height
