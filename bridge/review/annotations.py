"""What a person has said about the photos. It follows from the changes that stand, and no more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats, area, intersection, iou

VERDICTS = {"yes": True, "no": False, "skip": None}
KINDS = (*VERDICTS, "add", "change", "remove", "finish", "reopen")

SAME_OBJECT = 0.5
"""The IoU above which two boxes of one label are taken for one object."""

# A box under another label or a rejected one rules out only its near copies; a skip, its spot.
_SAME_PLACE, _SAME_SPOT = 0.7, 0.3
# A box is on a marked object if this share of the smaller of the two lies in the other. It is
# asked about only with this probability of being a further object; see docs/policies.md.
_ON_AN_OBJECT, _ANOTHER = 0.6, 0.25


@dataclass(frozen=True, eq=False)
class Proposal:
    """A box to say yes or no to.

    Attributes:
        image: As it was given; a `Path` for an image found in a folder.
        xyxy: The box, in the image's pixels.
        probability: The estimated probability of a "yes"; NaN if a log does not tell.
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
        probability: For an answer, the probability that the proposal was given.
    """

    kind: str
    image: int
    box: Box
    old: Box | None = None
    probability: float | None = None

    def verdicts(self, label: str | None = None) -> list[tuple[Box, bool | None]]:
        """The boxes that this shows to be right (True) or wrong (False), or passes over (None)."""
        said: list[tuple[Box, bool | None]] = []
        if self.old and not PhotoAnnotations((self.box,)).twins(self.old, SAME_OBJECT):
            said = [(self.old, False), (self.box, True)]
        elif self.kind not in ("change", "finish", "reopen"):
            said = [(self.box, VERDICTS.get(self.kind, self.kind == "add"))]
        return [(box, verdict) for box, verdict in said if label in (None, box.label)]


Step = tuple[Change, ...]
"""The changes that are saved, undone and redone together."""


@dataclass(frozen=True)
class PhotoAnnotations:
    """All that was said about one photo.

    Attributes:
        boxes: The accepted ones.
        drawn: Those of them that were drawn, and not proposed.
        finished: The labels of which every object is marked.
    """

    boxes: tuple[Box, ...] = ()
    drawn: tuple[Box, ...] = ()
    rejected: tuple[Box, ...] = ()
    skipped: tuple[Box, ...] = ()
    finished: frozenset[str] = frozenset()

    def after(self, change: Change) -> "PhotoAnnotations":
        kind, box = change.kind, change.box
        if kind == "finish":
            return replace(self, finished=self.finished | {box.label})
        if kind == "reopen":
            return replace(self, finished=self.finished - {box.label})
        gone = {"remove": box, "change": change.old}.get(kind)
        new = (box,) if kind in ("yes", "add", "change") else ()
        # A changed box keeps its place, so that no list of boxes shifts under the user's hand.
        boxes = tuple(box if each == gone else each for each in self.boxes if new or each != gone)
        return PhotoAnnotations(
            tuple(dict.fromkeys(boxes + new)),
            tuple(each for each in self.drawn if each != gone)
            + (new if kind == "add" or gone in self.drawn else ()),
            tuple(each for each in self.rejected if each not in new)
            + tuple(each for each, verdict in change.verdicts() if verdict is False),
            self.skipped + ((box,) if kind == "skip" else ()),
            self.finished,
        )

    def needed(self, label: str, xyxy: Floats) -> Floats:
        """The probability that each of these boxes needs to be worth a question; inf for never."""
        own, others = corners(self.boxes, label), corners(b for b in self.boxes if b.label != label)
        settled = (
            _near(xyxy, own, SAME_OBJECT)
            | _near(xyxy, corners(self.skipped, label), _SAME_SPOT)
            | _near(xyxy, np.vstack([others, corners(self.rejected, label)]), _SAME_PLACE)
            | (label in self.finished)
        )
        return np.where(settled, np.inf, _ANOTHER * _nested(xyxy, own).any(axis=1))

    def twins(self, box: Box, overlap: float = _SAME_PLACE) -> list[Box]:
        """The accepted boxes that `box` would only repeat."""
        own = [each for each in self.boxes if each.label == box.label]
        return list(compress(own, _near(corners(own), corners([box]), overlap)))


_UNTOUCHED = PhotoAnnotations()


@dataclass(frozen=True, eq=False)
class Annotations:
    """The annotations on all photos. It never changes, so other threads can read it.

    Attributes:
        photos: Those that were touched, by index, in the order of their first change.
        changes: All that stand, oldest first.
        answers: Those of them that answer a question.
    """

    photos: dict[int, PhotoAnnotations] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    answers: tuple[Change, ...] = ()

    def __getitem__(self, index: int) -> PhotoAnnotations:
        return self.photos.get(index, _UNTOUCHED)

    def after(self, changes: Sequence[Change]) -> "Annotations":
        photos = dict(self.photos)
        for change in changes:
            photos[change.image] = photos.get(change.image, _UNTOUCHED).after(change)
        answers = (change for change in changes if change.kind in VERDICTS)
        return Annotations(photos, (*self.changes, *changes), (*self.answers, *answers))

    def without(self, count: int) -> "Annotations":
        """The annotations before the last `count` changes."""
        kept, touched = self.changes[:-count], {change.image for change in self.changes[-count:]}
        anew = Annotations().after([change for change in kept if change.image in touched]).photos
        photos = {i: m for i, m in (self.photos | anew).items() if i in anew or i not in touched}
        answers = tuple(change for change in kept if change.kind in VERDICTS)
        return Annotations(photos, kept, answers)

    def differences(self, other: "Annotations") -> list[int]:
        """The photos whose annotations are not those in `other`."""
        return [i for i in self.photos.keys() | other.photos.keys() if self[i] is not other[i]]

    def count(self, label: str | None = None) -> int:
        """How many boxes are accepted: of one label, or of any."""
        return sum(label in (None, box.label) for m in self.photos.values() for box in m.boxes)


def corners(boxes: Iterable[Box], label: str | None = None) -> Floats:
    """The `(n, 4)` array of these boxes, or of those with one label."""
    rows = [box.xyxy for box in boxes if label in (None, box.label)]
    return np.array(rows, np.float64).reshape(-1, 4)


def one_for_each_object(proposals: Sequence[Proposal], another: float = _ANOTHER) -> list[Proposal]:
    """Those of these ranked proposals that would stay open after a yes to each better one.

    One that lies in or around a better one needs the probability `another`.
    """
    by_photo: dict[int, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        by_photo[proposal.index].append(proposal)
    repeats: set[Proposal] = set()
    for own in (own for own in by_photo.values() if len(own) > 1):
        xyxy, labels = np.array([p.xyxy for p in own]), np.array([p.label for p in own])
        alike, unlikely = labels[:, None] == labels, [p.probability < another for p in own]
        settles = iou(xyxy, xyxy) > np.where(alike, SAME_OBJECT, _SAME_PLACE)
        settles |= alike & _nested(xyxy, xyxy) & unlikely
        for proposal, row in zip(own, np.triu(settles, 1), strict=True):
            if proposal not in repeats:
                repeats.update(own[other] for other in np.flatnonzero(row))
    return [proposal for proposal in proposals if proposal not in repeats]


def _nested(xyxy: Floats, others: Floats) -> NDArray[np.bool_]:
    smaller = np.minimum(area(xyxy)[:, None], area(others))
    return intersection(xyxy, others) > _ON_AN_OBJECT * smaller


def _near(xyxy: Floats, others: Floats, overlap: float) -> NDArray[np.bool_]:
    return (iou(xyxy, others).max(axis=1) if len(others) else np.zeros(len(xyxy))) > overlap
