"""Annotated images, the same whichever format they were read from, and their labels."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from dpm.arguments import check_count
from dpm.errors import InputError
from dpm.io.video import is_video

#: The label of a region that was left unannotated for every class, such as KITTI's DontCare.
ANY_LABEL = "*"

_VOC_NAMES = {
    "airplane": "aeroplane",
    "couch": "sofa",
    "motorcycle": "motorbike",
    "pedestrian": "person",
    "tv": "tvmonitor",
}

_COCO_IDS = {
    "person": 1, "bicycle": 2, "car": 3, "motorbike": 4, "aeroplane": 5, "bus": 6, "train": 7,
    "boat": 9, "bird": 16, "cat": 17, "dog": 18, "horse": 19, "sheep": 20, "cow": 21, "bottle": 44,
    "chair": 62, "sofa": 63, "pottedplant": 64, "diningtable": 67, "tvmonitor": 72,
}  # fmt: skip


class Annotation(NamedTuple):
    """One object: a row of an `AnnotatedImage`.

    Attributes:
        label: Its class.
        xyxy: Its box.
        difficult: Finding it is neither right nor wrong.
        crowd: It is a region of objects that are not annotated one by one.
        truncated: It goes on outside its box.
    """

    label: str
    xyxy: Sequence[float]
    difficult: bool = False
    crowd: bool = False
    truncated: bool = False


@dataclass(frozen=True)
class IgnoreRules:
    """What a benchmark counts as neither right nor wrong, besides difficult objects and crowds.

    Attributes:
        min_height: Detections of fewer pixels are ignored.
        lookalikes: For a label in lower case, the labels whose objects may be taken for it.
    """

    min_height: float = 0
    lookalikes: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    """An image file and its objects, as parallel arrays.

    Sizes and boxes are in the pixels of the image as `load_image` returns it.

    Attributes:
        path: The image file.
        id: The dataset's own name or number for the image.
        size: Its (width, height).
        xyxy: The `(n, 4)` boxes.
        labels: Each object's class.
        difficult: Objects that it is neither right nor wrong to find.
        crowd: Regions in which it is neither right nor wrong to find something.
        truncated: Objects that go on outside their box.
        rules: What else the image's benchmark ignores, if anything.
    """

    path: Path
    id: int | str
    size: tuple[int, int]
    xyxy: NDArray[np.float64]
    labels: NDArray[np.str_]
    difficult: NDArray[np.bool_]
    crowd: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    rules: IgnoreRules | None = None

    @classmethod
    def of(
        cls, path: Path, id: int | str, size: tuple[int, int], objects: Iterable[Annotation] = ()
    ) -> "AnnotatedImage":
        """Build one from its `path`, `id`, (width, height) `size` and `objects` as rows."""
        rows = list(objects)
        return cls(
            Path(path),
            id,
            size,
            np.array([row.xyxy for row in rows], np.float64).reshape(len(rows), 4),
            np.array([row.label for row in rows], np.str_),
            np.array([row.difficult for row in rows], bool),
            np.array([row.crowd for row in rows], bool),
            np.array([row.truncated for row in rows], bool),
        )

    @property
    def objects(self) -> list[Annotation]:
        """The objects as rows."""
        columns = self.labels, self.xyxy, self.difficult, self.crowd, self.truncated
        return [Annotation(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]

    @property
    def required(self) -> NDArray[np.bool_]:
        """Which objects a detector has to find: those neither difficult nor a crowd."""
        return ~(self.difficult | self.crowd)

    def only(self, label: str) -> "AnnotatedImage":
        """The same image with the objects of `label`, and the regions that apply to any.

        Lookalikes by the image's `rules`, such as KITTI's vans for cars, stay as difficult objects.
        """
        alike = np.zeros(len(self.labels), bool)
        if self.rules and len(alike):
            alike = np.isin(
                np.char.lower(self.labels), self.rules.lookalikes.get(label.lower(), ())
            )
        keep = (self.labels == label) | (self.labels == ANY_LABEL) | alike
        return replace(
            self,
            xyxy=self.xyxy[keep],
            labels=(np.where(alike, label, self.labels) if alike.any() else self.labels)[keep],
            difficult=(self.difficult | alike if self.rules else self.difficult)[keep],
            crowd=self.crowd[keep],
            truncated=self.truncated[keep],
        )


def frame_number(image: AnnotatedImage) -> int:
    """The place of a MOT dataset's image in its sequence, which ends its id."""
    return int(str(image.id).rpartition("/")[2])


class Dataset(Sequence[AnnotatedImage]):
    """A sequence of annotated images. A slice is a `Dataset` too.

    Args:
        images: The images, in order.
        label_ids: Each label's number in the source: a COCO category id, or a YOLO class index.
            Without it, `has_label_ids` is false, and the labels that occur are numbered from 1
            in alphabetical order.
        files: The annotation files that were read.

    Attributes:
        format: The layout that it was read from, such as `"coco"`, or else `""`.
        image_ids: The ids of all the images that were read, as text. A slice keeps them all.
    """

    format = ""

    def __init__(
        self,
        images: Iterable[AnnotatedImage],
        label_ids: Mapping[str, int] | None = None,
        files: Iterable[Path] = (),
    ) -> None:
        self._images = tuple(images)
        self.files = tuple(files)
        self.image_ids = frozenset(str(image.id) for image in self._images)
        self.has_label_ids = label_ids is not None
        if label_ids is None:
            labels = {label for image in self._images for label in image.labels.tolist()}
            label_ids = {label: n for n, label in enumerate(sorted(labels - {ANY_LABEL}), 1)}
        self.label_ids = dict(label_ids)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of the dataset."""
        return tuple(self.label_ids)

    @property
    def labels_with_objects(self) -> tuple[str, ...]:
        """The labels that have a required object: those that a mean AP covers."""
        present = {label for image in self for label in image.labels[image.required].tolist()}
        return tuple(label for label in self.label_ids if label in present)

    def matching_label(self, label: str) -> str | None:
        """The dataset's name for `label`, if it has one: `person` also finds `Pedestrian`."""
        if label in self.label_ids:
            return label
        alike = [known for known in self.labels if same_label(known, label)]
        return alike[0] if len(alike) == 1 else None

    def find_label(self, label: str) -> str:
        """The `matching_label` of `label`, or an error that lists the dataset's labels."""
        found = self.matching_label(label)
        if found is None:
            known = ", ".join(self.labels) or "none"
            raise InputError(f"the dataset has no label {label!r}; its labels are: {known}")
        return found

    def containing(self, label: str) -> "Dataset":
        """The images that hold at least one required object of `label`."""
        label = self.find_label(label)
        return self._subset(image for image in self if image.only(label).required.any())

    def every(self, step: int) -> "Dataset":
        """Of MOT sequences, frames 1, 1 + `step`, 1 + 2 * `step` and so on."""
        check_count(step, "step", 1)
        if self.format != "mot":
            raise InputError("`every` is for the frames of a video or a MOT sequence")
        return self._subset(image for image in self if (frame_number(image) - 1) % step == 0)

    def missing_images(self) -> list[Path]:
        """The paths that are neither a file nor a frame of a video, as `clip.mp4/000001.jpg` is."""
        paths = (image.path for image in self if not os.path.exists(image.path))  # noqa: PTH110
        return [path for path in paths if not (is_video(path.parent) and path.parent.exists())]

    def __len__(self) -> int:
        return len(self._images)

    def __iter__(self) -> Iterator[AnnotatedImage]:
        return iter(self._images)

    @overload
    def __getitem__(self, index: int) -> AnnotatedImage: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: int | slice) -> "AnnotatedImage | Dataset":
        if isinstance(index, slice):
            return self._subset(self._images[index])
        return self._images[index]

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} images and {len(self.labels)} labels>"

    def _subset(self, images: Iterable[AnnotatedImage]) -> "Dataset":
        subset = copy(self)
        subset._images = tuple(images)
        return subset


def same_label(a: str, b: str) -> bool:
    """Whether two labels differ only in case, in spacing, or as VOC's, COCO's and KITTI's do."""
    return _plain(a) == _plain(b)


def number_labels(labels: Sequence[str]) -> dict[str, int]:
    """COCO's category ids if all labels are among VOC's twenty, or else 1, 2, 3 and so on."""
    labels = list(dict.fromkeys(labels))
    ids = {label: _COCO_IDS[_plain(label)] for label in labels if _plain(label) in _COCO_IDS}
    if len(set(ids.values())) == len(labels):
        return ids
    return {label: number for number, label in enumerate(labels, 1)}


def plain_spelling(label: str) -> str:
    """A label without what typing it varies: its case, its kind of spaces and of accents."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _plain(label: str) -> str:
    squeezed = plain_spelling(label).replace(" ", "").replace("_", "")
    return _VOC_NAMES.get(squeezed, squeezed)
