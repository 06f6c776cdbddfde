"""What the results formats exchange with the rest of the library."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from dpm.boxes.detections import Detections
from dpm.io.fields import whole_number
from dpm.io.video import is_video_name


class ImageResult(NamedTuple):
    """The detections in one image or frame, to be written.

    Attributes:
        name: The path of the image or video inside its folder.
        stem: The same without its extension, but distinct among the files.
        id: Its COCO image id.
        size: Its (width, height).
        detections: What was found.
        frame: For a video, the frame's number, from 1.
        time: For a video, the seconds since its first frame.
    """

    name: str
    stem: str
    id: int | str
    size: tuple[int, int]
    detections: Detections
    frame: int | None = None
    time: float | None = None

    def rows(self) -> list[tuple[str, float, list[float]]]:
        """The label, confidence and box of each detection."""
        found = self.detections
        columns = map(str, found.label.tolist()), found.confidence.tolist(), found.xyxy.tolist()
        return list(zip(*columns, strict=True))


ImageKey = tuple[Literal["name", "id", "either", "frame"], str]
"""How a file refers to an image: by name, by id, by one of the two, or as a frame."""

ClassNumber = tuple[Literal["category", "index"], int]
"""A COCO `category_id`, or a YOLO class index."""

ResultRow = tuple[ImageKey, str | ClassNumber, float, Sequence[float]]
"""A detection as its file gives it: the image, the class, the confidence and the box."""


def frame_key(sequence: str, number: int) -> ImageKey:
    """The key of a frame of the video or folder with this name."""
    return "frame", f"{sequence}/{number}"


def image_key(name: object, frame: object, row: Mapping[str, object]) -> ImageKey:
    """The key of a row, by its file's name and any frame in it, or else by its `image_id`."""
    if frame not in (None, "") and (is_video_name(str(name)) if name else not row.get("image_id")):
        return frame_key(str(name or "").rpartition(".")[0], whole_number(frame))
    return ("name", str(name)) if name else ("id", str(row["image_id"]))
