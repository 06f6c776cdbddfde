"""Boxes and finished photos, edited by hand and saved step by step."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

import dpm
from bridge.review.annotations import SAME_OBJECT, Annotations, Box, Change, Step, corners
from bridge.review.exports import Export
from bridge.review.log import History, Log
from bridge.review.photos import PhotoList
from dpm.boxes import Floats, area, as_boxes, clip
from dpm.errors import some, warn
from dpm.io import StrPath


class Labelling:
    """The annotations on some images, with undo, redo and a log. A `Review` adds the questions.

    An `image` is named as it was given, by any path to its file, or by its index. A `label` can
    be left out if there is only one. Every edit is in the log before its call returns; an edit
    that cannot be made or saved raises an error and changes nothing.

    Attributes:
        images: Those under review.
        labels: The classes that it is about.
        annotations: All that was said. It follows from the log and the photos alone.
        absent: The photos in the log that are gone or changed. They count again when back.
    """

    def __init__(self, photos: PhotoList, labels: Sequence[str], log: StrPath | None) -> None:
        self.photos, self.images = photos, photos.given
        self.history = History(list(labels)) if log is None else Log(log, photos, labels)
        self.labels, self.absent = tuple(self.history.labels), self.history.absent
        self.annotations = Annotations().after(
            [c for step in self.history.steps.values() for c in step]
        )
        self._closed = False
        if self.absent:
            warn(f"{log}: the boxes of absent or changed images stay in it: {some(self.absent)}")

    @property
    def label(self) -> str:
        """The first of `labels`."""
        return self.labels[0]

    def add(self, image: Any, xyxy: ArrayLike, label: str | None = None) -> None:
        """Draw the box `xyxy` around an object of `label` in `image`, cut to the image."""
        index = self.photos.index(image)
        if (box := self._box(index, xyxy, label)) not in self.annotations[index].boxes:
            self.apply([Change("add", index, box)])

    def change(
        self, image: Any, box: Box, xyxy: ArrayLike | None = None, label: str | None = None
    ) -> None:
        """Give `box`, one of `boxes(image)`, the corners `xyxy`, another `label`, or both."""
        index, old = self._standing(image, box)
        place = old.xyxy if xyxy is None else xyxy
        if (new := self._box(index, place, old.label if label is None else label)) != old:
            self.apply([Change("change", index, new, old)])

    def remove(self, image: Any, box: Box) -> None:
        """Delete `box`, one of `boxes(image)`. It then counts as rejected."""
        self.apply([Change("remove", *self._standing(image, box))])

    def copy_boxes(self, source: Any, image: Any) -> None:
        """Add the boxes of the image `source` to `image`, such as a video's next frame.

        They are scaled to its size. Those on an object that has a box there are left out.
        """
        first, index = self.photos.index(source), self.photos.index(image)
        scale = np.tile(np.divide(self.photos.size(index), self.photos.size(first)), 2)
        copies = [self._box(index, scale * box.xyxy, box.label) for box in self.boxes(first)]
        new = [box for box in copies if not self.annotations[index].twins(box, SAME_OBJECT)]
        self.apply(Change("add", index, box) for box in new)

    def finish(self, *images: Any) -> None:
        """Say that every object in these `images` is marked. The rest of them is background."""
        self._set_finished(images, True)

    def reopen(self, *images: Any) -> None:
        """Say that these `images` may still hold unmarked objects."""
        self._set_finished(images, False)

    def apply(self, changes: Iterable[Change]) -> None:
        """Save `changes` that are known to be valid as one step. The other edits all end here."""
        self._check_open()
        if step := tuple(changes):
            self.history.do(self.history.last + 1, step)
            self._move_to(self.annotations.after(step))

    def redo(self) -> None:
        """Make the edit again that was last taken back, unless another was made since."""
        self._move_to(self.annotations.after(self._move_last(self.history.undone, "redo")))

    def boxes(self, image: Any) -> list[Box]:
        """The accepted and drawn boxes of `image`, each with its `label` and `xyxy`."""
        return list(self.annotations[self.photos.index(image)].boxes)

    def accepted(self, index: Any) -> Floats:
        """The corners of `boxes(index)`, as an `(n, 4)` array."""
        return corners(self.boxes(index))

    def is_finished(self, image: Any) -> bool:
        """Whether `image` was finished, and no label has joined the review since."""
        return self.annotations[self.photos.index(image)].finished.issuperset(self.labels)

    def dataset(self, *, finished: bool = True) -> dpm.Dataset:
        """The finished images; or with `finished=False` the others that have boxes."""
        export = Export.of(self.photos, self.annotations, self.labels)
        return export.finished() if finished else export.unfinished

    def export(self, folder: StrPath, format: str = "coco") -> None:
        """Write a new `folder` in the `format` "coco", "voc" or "yolo".

        The finished images make its `train` and `val` splits. Others with boxes are kept apart,
        in `unfinished/`.
        """
        export = Export.of(self.photos, self.annotations, self.labels)
        export.write(Path(folder), format)
        if export.lost:
            warn(f"left out of the export: {some(export.lost)}")
        if export.unfinished and not export.train:
            warn("no photo is finished, so the export has nothing to train on; see Review.finish")

    def close(self) -> None:
        """Let go of the log. The annotations can still be read and exported."""
        self._closed = True
        self.history.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise dpm.InputError("this review is closed")

    def _label(self, label: str | None) -> str:
        if label is None and len(self.labels) == 1:
            return self.label
        if label is None or label not in self.labels:
            raise dpm.InputError(f"label must be one of {', '.join(self.labels)}, not {label!r}")
        return str(label)

    def _box(self, index: int, xyxy: Any, label: str | None) -> Box:
        if problem := self.photos.problem(index):
            raise dpm.InputError(problem)
        inside = clip(as_boxes([xyxy], "xyxy"), size := self.photos.size(index))[0]
        if not area(inside) > 0:
            raise dpm.InputError(f"xyxy must cover a part of the image, which is {size}")
        return Box(self._label(label), tuple(inside.tolist()))

    def _standing(self, image: Any, box: Box) -> tuple[int, Box]:
        index = self.photos.index(image)
        if not isinstance(box, Box) or box not in self.annotations[index].boxes:
            raise dpm.InputError("box must be one of the image's boxes()")
        return index, box

    def _set_finished(self, images: Iterable[Any], finished: bool) -> None:
        self.apply(
            Change("finish" if finished else "reopen", index, Box(label))
            for index in dict.fromkeys(map(self.photos.index, images))
            for label in self.labels
            if (label in self.annotations[index].finished) != finished
        )

    def _move_last(self, steps: dict[int, Step], action: str) -> Step:
        self._check_open()
        if not steps:
            raise dpm.InputError(f"there is no answer or edit to {action}")
        number, step = next(reversed(steps.items()))
        self.history.move(action, number)
        return step

    def _move_to(self, annotations: Annotations) -> None:
        self.annotations = annotations
