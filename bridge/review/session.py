"""A review: questions, drawn boxes and finished photos, over many images."""

import math
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

import dpm
from bridge.review.exports import Export
from bridge.review.log import History, Log
from bridge.review.marks import VERDICTS, Box, Change, Marks, PhotoMarks, Proposal, Step, corners
from bridge.review.photos import Photos
from bridge.review.questions.base import Questions
from bridge.review.teacher import Quality, Teacher
from bridge.review.variety import varied
from dpm.arguments import check_count
from dpm.boxes import Floats, area, as_boxes, clip
from dpm.errors import some, warn
from dpm.io import StrPath

_KINDS = {verdict: kind for kind, verdict in VERDICTS.items()}


class Answer(NamedTuple):
    """A `proposal`, and whether it was `accepted`: True, False, or None for a skip."""

    proposal: Proposal
    accepted: bool | None


class Progress(NamedTuple):
    """How far a review has come.

    Attributes:
        asked: The answers that stand.
        found: The accepted and drawn boxes.
        left: An estimate of what further questions could still find.
        scored: How many of the `images` have been searched.
        finished: Whether the questions have ended. Photos may still need a check.
    """

    asked: int
    found: int
    left: float
    scored: int
    images: int
    finished: bool


class Review:
    """Marks the objects in images. Get one from `bridge.teach` or `Detector.review`.

    An `image` is named as it was given, by any path to its file, or by its index. A `label` can
    be left out if there is only one. Every edit is in the log before its call returns; an edit
    that cannot be made or saved raises an error and changes nothing.

    Attributes:
        images: Those under review.
        labels: The classes that it is about.
        marks: All that was said. It follows from the log and the photos alone.
        failures: Why an image could not be read, by its index. The review goes on without it.
        absent: The photos in the log that are gone or changed. They count again when back.
    """

    def __init__(
        self,
        photos: Photos,
        labels: Sequence[str],
        questions: Callable[[Sequence[str]], Questions],
        teacher: Teacher | None = None,
        *,
        budget: int | None = None,
        log: StrPath | None = None,
    ) -> None:
        if budget is not None:
            check_count(budget, "budget", 0)
        self.photos, self.images, self.budget = photos, photos.given, budget
        self._teacher = teacher or Teacher(photos, "dinov2")
        self._log = None if log is None else Log(log, photos, labels)
        self.labels = tuple(self._log.labels if self._log else labels)
        self.absent = self._log.absent if self._log else []
        self.history = self._log.history if self._log else History()
        self.marks = Marks().after([c for step in self.history.steps.values() for c in step])
        self._pending: Proposal | None = None
        self._offered: weakref.WeakSet[Proposal] = weakref.WeakSet()
        self._answers: dict[Change, Answer] = {}
        self._closed = False
        self.questions = questions(self.labels)
        self.failures = self.questions.failures
        self._stop = weakref.finalize(self, self.questions.close)
        self.questions.hear(self.marks)
        if self.absent:
            warn(f"{log}: the marks on absent or changed images stay in it: {some(self.absent)}")

    @property
    def label(self) -> str:
        """The first of `labels`."""
        return self.labels[0]

    @property
    def answers(self) -> list[Answer]:
        """Those that stand, oldest first."""
        return [self._answers.get(each) or self._answer(each) for each in self.marks.answers]

    @property
    def spent(self) -> bool:
        """Whether the budget allows no more questions."""
        return self.budget is not None and len(self.marks.answers) >= self.budget

    def ask(self, *, wait: bool = True) -> Proposal | None:
        """The next question, which stays the same until it is answered. None if there is none.

        Images are searched in the background, and this waits only while they offer no good
        question. With `wait=False` it never does; `progress().finished` then tells a None that
        means "not yet" from the end.
        """
        self._check_open()
        while not (self._pending and self._still_there(self._pending.index)):
            self._pending = None if self.spent else self.questions.next(wait=wait)
            if self._pending is None:
                break
        return self._pending

    def proposals(self, image: Any = None, least: float = 0.05) -> list[Proposal]:
        """The best open proposals with a chance of at least `least`, in one `image` or in all.

        There is one for each object, best first. They can be answered until the next edit.
        """
        index = None if image is None else self.photos.index(image)
        distinct = []
        marks: dict[int, PhotoMarks] = {}
        for proposal in self.questions.likely(least, index):
            said = marks.get(proposal.index, self.marks[proposal.index])
            settled = said.settled(proposal.label, proposal.xyxy[None])[0]
            if not settled and (proposal.index in marks or self._still_there(proposal.index)):
                marks[proposal.index] = said.after(Change("yes", proposal.index, proposal.box))
                distinct.append(proposal)
        if self.budget is not None:
            del distinct[max(self.budget - len(self.marks.answers), 0) :]
        self._offered.update(distinct)
        return distinct

    def tell(
        self,
        proposal: Proposal,
        accepted: bool | None,
        xyxy: ArrayLike | None = None,
        label: str | None = None,
    ) -> None:
        """Answer a `proposal`: `accepted` is True, False, or None to skip its spot.

        With a yes, `xyxy` and `label` correct the box.
        """
        change = self._change_for(proposal, accepted)
        if xyxy is not None or label is not None:
            if not accepted:
                raise dpm.InputError("only a yes can correct a box")
            place = proposal.xyxy if xyxy is None else xyxy
            box = self._box(proposal.index, place, proposal.label if label is None else label)
            change = change if box == change.box else change._replace(box=box, old=change.box)
        self._answer_all({change: proposal})

    def tell_many(self, answers: Mapping[Proposal, bool | None]) -> None:
        """Give `answers` to several of `proposals()`, as one step for `undo`."""
        self._answer_all({self._change_for(*pair): pair[0] for pair in answers.items()})

    def add(self, image: Any, xyxy: ArrayLike, label: str | None = None) -> None:
        """Draw the box `xyxy` around an object of `label` in `image`, cut to the image."""
        index = self.photos.index(image)
        if (box := self._box(index, xyxy, label)) not in self.marks[index].boxes:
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
            if self._log:
                self._log.write_step(self.history.last + 1, step)
            self.history.do(self.history.last + 1, step)
            self._move_to(self.marks.after(step))

    def undo(self) -> Proposal | None:
        """Take back the last edit. If that was one answer, return its proposal, to ask it again."""
        number = self._last(self.history.steps, "undo")
        self.history.undo(number)
        first, *others = self.history.undone[number]
        self._move_to(self.marks.without(1 + len(others)))
        if first.kind not in VERDICTS or others:
            return None
        self._pending = self._answer(first).proposal
        return self._pending

    def redo(self) -> None:
        """Make the edit again that was last taken back, unless another was made since."""
        number = self._last(self.history.undone, "redo")
        self.history.redo(number)
        self._move_to(self.marks.after(self.history.steps[number]))

    def boxes(self, image: Any) -> list[Box]:
        """The accepted and drawn boxes of `image`, each with its `label` and `xyxy`."""
        return list(self.marks[self.photos.index(image)].boxes)

    def accepted(self, index: Any) -> Floats:
        """The corners of `boxes(index)`, as an `(n, 4)` array."""
        return corners(self.boxes(index))

    def is_finished(self, image: Any) -> bool:
        """Whether `image` was finished, and no label has joined the review since."""
        return self.marks[self.photos.index(image)].finished.issuperset(self.labels)

    def suggest(self, count: int = 6) -> list[Any]:
        """Up to `count` images to start on, which cover the variety of them all."""
        check_count(count, "count", 0)
        return [self.images[index] for index in varied(self.photos, count)]

    def wait(self) -> None:
        """Bring the model up to date and search every image, so that `ask` gives the very best."""
        self._check_open()
        self.questions.wait()

    def progress(self, *, wait: bool = True) -> Progress:
        """The counts so far. The estimate for images not yet searched is drawn from the others.

        If the log has already spent the budget, this `wait`s for the images that were in play.
        """
        if wait and self.spent and not self._closed:
            self.questions.catch_up(wait=True)
        total, in_play, found = len(self.images), self.questions.in_play, self.marks.count()
        left = float(self.questions.left().sum())
        early = sum(len(said.boxes) for i, said in self.marks.photos.items() if i in in_play)
        elsewhere = (left + early) * (total - len(in_play)) / max(len(in_play), 1) - (found - early)
        finished = self._pending is None and (self.spent or self.questions.exhausted())
        asked, scored = len(self.marks.answers), self.questions.scored
        return Progress(asked, found, left + max(elsewhere, 0), scored, total, finished)

    def unmarked(self) -> float:
        """How many objects further questions would confirm in the images that have boxes."""
        return float(sum(n for i, n in enumerate(self.questions.left()) if self.marks[i].boxes))

    def model(self, label: str | None = None) -> Any:
        """Fit a `dpm.Model` of `label` to all the marks.

        With several labels and no `label`, a list with a model for each that has boxes.
        `bridge.Detector` takes either.
        """
        if label is None and len(self.labels) > 1:
            return self._teacher.fit_all(self.marks, self.labels)
        return self._teacher.fit(self.marks, self._label(label))

    def quality(self, label: str | None = None) -> Quality | None:
        """How a model of `label` does in marked photos left out; None under 8 with its boxes."""
        return self._teacher.quality(self.marks, self._label(label))

    def dataset(self, *, finished: bool = True) -> dpm.Dataset:
        """The finished images; or with `finished=False` the others that have boxes."""
        export = Export.of(self.photos, self.marks, self.labels)
        return export.finished() if finished else export.unfinished

    def export(self, folder: StrPath, format: str = "coco") -> None:
        """Write a new `folder` in the `format` "coco", "voc" or "yolo".

        The finished images make its `train` and `val` splits. Others with boxes are kept apart,
        in `unfinished/`.
        """
        export = Export.of(self.photos, self.marks, self.labels)
        export.write(Path(folder), format)
        export.warn()

    def close(self) -> None:
        """Stop the work in the background and let go of the log. The marks can still be used."""
        self._closed = True
        if self._log:
            self._log.close()
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise dpm.InputError("this review is closed")

    def _still_there(self, index: int) -> bool:
        try:
            self.photos.check(index)
        except dpm.InputError as error:
            self.questions.drop(index, str(error))
            return False
        return True

    def _label(self, label: str | None) -> str:
        if label is None and len(self.labels) == 1:
            return self.label
        if label is None or label not in self.labels:
            raise dpm.InputError(f"label must be one of {', '.join(self.labels)}, not {label!r}")
        return str(label)

    def _box(self, index: int, xyxy: Any, label: str | None) -> Box:
        self.photos.check(index)
        inside = clip(as_boxes([xyxy], "xyxy"), size := self.photos.size(index))[0]
        if not area(inside) > 0:
            raise dpm.InputError(f"xyxy must cover a part of the image, which is {size}")
        return Box(self._label(label), tuple(inside.tolist()))

    def _standing(self, image: Any, box: Box) -> tuple[int, Box]:
        index = self.photos.index(image)
        if not isinstance(box, Box) or box not in self.marks[index].boxes:
            raise dpm.InputError("box must be one of the image's boxes()")
        return index, box

    def _change_for(self, proposal: Proposal, accepted: Any) -> Change:
        self._check_open()
        if accepted is not None and not (np.isscalar(accepted) and accepted in (True, False)):
            raise dpm.InputError(f"the answer must be True, False or None, not {accepted!r}")
        if proposal is None or not (proposal is self._pending or proposal in self._offered):
            raise dpm.InputError("only a proposal from ask() or proposals() can be answered, once")
        chance = None if math.isnan(proposal.probability) else proposal.probability
        return Change(
            _KINDS[None if accepted is None else bool(accepted)],
            proposal.index,
            proposal.box,
            probability=chance,
        )

    def _answer_all(self, proposals: dict[Change, Proposal]) -> None:
        self.apply(proposals)
        self._answers |= {
            c: Answer(proposal, VERDICTS[c.kind]) for c, proposal in proposals.items()
        }

    def _answer(self, change: Change) -> Answer:
        if change not in self._answers:
            index, (label, xyxy) = change.image, change.old or change.box
            chance = math.nan if change.probability is None else change.probability
            size = self.photos.size(index)
            proposal = Proposal(self.images[index], np.array(xyxy), chance, index, size, label)
            self._answers[change] = Answer(proposal, VERDICTS[change.kind])
        return self._answers[change]

    def _set_finished(self, images: Iterable[Any], finished: bool) -> None:
        self.apply(
            Change("finish" if finished else "reopen", index, Box(label))
            for index in dict.fromkeys(map(self.photos.index, images))
            for label in self.labels
            if (label in self.marks[index].finished) != finished
        )

    def _last(self, steps: dict[int, Step], action: str) -> int:
        self._check_open()
        if not steps:
            raise dpm.InputError(f"there is no answer or edit to {action}")
        number = next(reversed(steps))
        if self._log:
            self._log.write({action: number})
        return number

    def _move_to(self, marks: Marks) -> None:
        before, self.marks = self.marks, marks
        self._offered.clear()
        self.questions.hear(marks)
        # A box that is drawn beside the question leaves it as it is.
        if (asked := self._pending) and (
            marks.answers != before.answers
            or marks[asked.index].settled_by_hand(asked.label, asked.xyxy[None])[0]
        ):
            self._pending = None
