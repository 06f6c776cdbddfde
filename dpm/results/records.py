"""What the results formats exchange with the rest of the library."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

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


ImageKey = tuple[Literal["name", "id", "either"], str]
"""How a file refers to an image: by its file's name, by its id, or by one of the two."""

ClassNumber = tuple[Literal["category", "index"], int]
"""A COCO `category_id`, or a YOLO class index."""

Entry = tuple[ImageKey, str | ClassNumber, float, Sequence[float]]
"""A detection as its file gives it: the image, the class, the confidence and the box."""
