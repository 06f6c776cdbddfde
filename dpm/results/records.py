"""What the results formats exchange with the rest of the library."""

from collections.abc import Sequence
from typing import NamedTuple

from dpm.boxes.detections import Detections


class ImageResult(NamedTuple):
    """The detections in one image, to be written.

    `name` is the image's path inside its folder, `stem` the same without extension (distinct among
    the images), `id` its COCO id and `size` its (width, height).
    """

    name: str
    stem: str
    id: int | str
    size: tuple[int, int]
    detections: Detections

    def rows(self) -> list[tuple[str, float, list[float]]]:
        """The label, confidence and box of each detection."""
        found = self.detections
        columns = map(str, found.label.tolist()), found.confidence.tolist(), found.xyxy.tolist()
        return list(zip(*columns, strict=True))


Entry = tuple[int | None, str, float, Sequence[float]]
"""A detection in a file: its image's position in the dataset if any, label, confidence and box."""
