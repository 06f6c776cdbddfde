"""What a person has said about the photos. It follows from the changes that stand, and no more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, iou

VERDICTS = {"yes": True, "no": False, "skip": None}
KINDS = (*VERDICTS, "add", "change", "remove", "finish", "reopen")

SAME_OBJECT = 0.5
"""The IoU above which two boxes of one label are taken for one object."""

# A box under another label or a rejected one rules out only its near copies; a skip, its spot.
_SAME_PLACE, _SAME_SPOT = 0.7, 0.3


@dataclass(frozen=True, eq=False)
class Proposal:
    """A box to say yes or no to.

    Attributes:
        image: As it was given; a `Path` for an image found in a folder.
        xyxy: The box, in the image's pixels.
        probability: The estimated chance of a "yes"; NaN if a log does not tell.
        index: The image's position in `Review.images`.
        size: The image's `(width, height)`.
        label: What the box is thought to hold.
    """

    image: Any
    xyxy: Floats
    probability: float
    index: int
    size: tuple[int, int] = field(repr=False)
    label: str

    def __post_init__(self) -> None:
        xyxy = np.array(self.xyxy, np.float64)
        xyxy.flags.writeable = False
        object.__setattr__(self, "xyxy", xyxy)

    @property
    def box(self) -> "Box":
        """The label and the corners as a plain value."""
        return Box(self.label, tuple(self.xyxy.tolist()))


class Box(NamedTuple):
    """A `label`, and the corners `xyxy` in the image's pixels."""

    label: str
    xyxy: tuple[float, ...] = ()


class Change(NamedTuple):
    """One thing that a person said about the image with this index.

    Attributes:
        kind: One of `KINDS`. To finish or reopen a photo, `box` holds only a label.
        old: The box that `box` replaces: an accepted one, or a proposal that was corrected.
        probability: For an answer, the chance that the proposal was given.
    """

    kind: str
    image: int
    box: Box
    old: Box | None = None
    probability: float | None = None

    def verdicts(self) -> list[tuple[Box, bool | None]]:
        """The boxes that this shows to be right (True) or wrong (False), or passes over (None)."""
        if self.kind in ("finish", "reopen"):
            return []
        if self.old and not _same_object(self.old, self.box):
            return [(self.old, False), (self.box, True)]
        if self.kind == "change":
            return []
        return [(self.box, VERDICTS.get(self.kind, self.kind == "add"))]


Step = tuple[Change, ...]
"""The changes that are saved, undone and redone together."""


@dataclass(frozen=True)
class PhotoMarks:
    """All that was said about one photo.

    Attributes:
        boxes: The accepted ones.
        drawn: Those of them that were placed by hand.
        finished: The labels of which every object is marked.
    """

    boxes: tuple[Box, ...] = ()
    drawn: tuple[Box, ...] = ()
    rejected: tuple[Box, ...] = ()
    skipped: tuple[Box, ...] = ()
    finished: frozenset[str] = frozenset()

    def after(self, change: Change) -> "PhotoMarks":
        kind, box = change.kind, change.box
        if kind == "finish":
            return replace(self, finished=self.finished | {box.label})
        if kind == "reopen":
            return replace(self, finished=self.finished - {box.label})
        gone = {"remove": box, "change": change.old}.get(kind)
        new = (box,) if kind in ("yes", "add", "change") else ()
        return PhotoMarks(
            tuple(each for each in self.boxes if each != gone and each not in new) + new,
            tuple(each for each in self.drawn if each != gone)
            + (new if kind == "add" or change.old else ()),
            tuple(each for each in self.rejected if each not in new)
            + tuple(each for each, verdict in change.verdicts() if verdict is False),
            self.skipped + ((box,) if kind == "skip" else ()),
            self.finished,
        )

    def settled_by_hand(self, label: str, xyxy: Floats) -> NDArray[np.bool_]:
        """Which of these boxes need no question because of drawing, skipping or finishing."""
        return (
            _near(xyxy, corners(self.drawn, label), SAME_OBJECT)
            | _near(xyxy, corners(self.skipped, label), _SAME_SPOT)
            | _near(xyxy, corners(b for b in self.boxes if b.label != label), _SAME_PLACE)
            | (label in self.finished)
        )

    def settled(self, label: str, xyxy: Floats) -> NDArray[np.bool_]:
        """Which of these boxes need no question, for any reason."""
        return (
            self.settled_by_hand(label, xyxy)
            | _near(xyxy, corners(self.boxes, label), SAME_OBJECT)
            | _near(xyxy, corners(self.rejected, label), _SAME_PLACE)
        )


_UNTOUCHED = PhotoMarks()


@dataclass(frozen=True, eq=False)
class Marks:
    """The marks on all photos. It never changes, so other threads can read it.

    Attributes:
        photos: Those that were touched, by index, in the order of their first change.
        changes: All that stand, oldest first.
        answers: Those of them that answer a question.
    """

    photos: dict[int, PhotoMarks] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    answers: tuple[Change, ...] = ()

    def __getitem__(self, index: int) -> PhotoMarks:
        return self.photos.get(index, _UNTOUCHED)

    def after(self, changes: Sequence[Change]) -> "Marks":
        photos = dict(self.photos)
        for change in changes:
            photos[change.image] = photos.get(change.image, _UNTOUCHED).after(change)
        answers = (change for change in changes if change.kind in VERDICTS)
        return Marks(photos, (*self.changes, *changes), (*self.answers, *answers))

    def without(self, count: int) -> "Marks":
        """The marks before the last `count` changes."""
        kept, touched = self.changes[:-count], {change.image for change in self.changes[-count:]}
        anew = Marks().after([change for change in kept if change.image in touched]).photos
        photos = {i: m for i, m in (self.photos | anew).items() if i in anew or i not in touched}
        return Marks(photos, kept, tuple(change for change in kept if change.kind in VERDICTS))

    def differences(self, other: "Marks") -> list[int]:
        """The photos whose marks are not those in `other`."""
        return [i for i in self.photos.keys() | other.photos.keys() if self[i] is not other[i]]

    def unshared(self, other: "Marks") -> tuple[Change, ...]:
        """The changes of both since they parted."""
        common = min(len(self.changes), len(other.changes))
        while common and self.changes[common - 1] is not other.changes[common - 1]:
            common -= 1
        return self.changes[common:] + other.changes[common:]

    def count(self, label: str | None = None) -> int:
        """How many boxes are accepted: of one label, or of any."""
        return sum(label in (None, box.label) for m in self.photos.values() for box in m.boxes)


def corners(boxes: Iterable[Box], label: str | None = None) -> Floats:
    """The `(n, 4)` array of these boxes, or of those with one label."""
    rows = [box.xyxy for box in boxes if label in (None, box.label)]
    return np.array(rows, np.float64).reshape(-1, 4)


def _near(xyxy: Floats, others: Floats, overlap: float) -> NDArray[np.bool_]:
    return (iou(xyxy, others).max(axis=1) if len(others) else np.zeros(len(xyxy))) > overlap


def _same_object(first: Box, second: Box) -> bool:
    return bool(_near(corners([first]), corners([second], first.label), SAME_OBJECT)[0])
