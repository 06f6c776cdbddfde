"""A review: one question at a time over many images."""

import math
import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

import dpm
from bridge.review.exports import write_export
from bridge.review.feed import Feed
from bridge.review.intake import Intake
from bridge.review.log import AnswerLog, Entry, digest_of, located
from bridge.review.policies.base import BoxAnswer, Policy, Shortlist
from dpm.arguments import check_count
from dpm.boxes import Floats
from dpm.errors import warn
from dpm.io.files import StrPath

BACKGROUND = 0.1
"""An image without accepted boxes is exported as background if fewer objects are expected in it."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """A box to say yes or no to.

    Attributes:
        image: as it was given; a `Path` for an image found in a folder.
        xyxy: the box, in the image's pixels.
        probability: the estimated chance of a "yes"; NaN for an answer read from a log.
        index: the image's position in `Review.images`.
        size: the image's `(width, height)`.
    """

    image: Any
    xyxy: Floats
    probability: float
    index: int
    size: tuple[int, int] = field(repr=False)


class Answer(NamedTuple):
    """A proposal and what was said: True, False, or None for a skip."""

    proposal: Proposal
    accepted: bool | None


class Progress(NamedTuple):
    """How far a review has come. `left` estimates what further questions could still find."""

    asked: int
    found: int
    left: float
    scored: int
    images: int
    finished: bool


class Review:
    """Asks about one box at a time, and learns from the answers. Get one from `Detector.review`.

    Attributes:
        images: those under review.
        answers: those that stand, oldest first.
        failures: why an image could not be read, by its index. The review goes on without it.
    """

    def __init__(
        self,
        images: Sequence[Any],
        shortlist_of: Callable[[Any], Shortlist],
        policy: Policy,
        label: str,
        *,
        budget: int | None = None,
        quota: float | None = None,
        lazy: bool = True,
        log: StrPath | None = None,
        workers: int | None = None,
    ) -> None:
        if budget is not None:
            check_count(budget, "budget", 0)
        if quota is not None and not (isinstance(quota, Real) and 0 < quota <= 1):
            raise dpm.InputError(f"quota must be above 0 and at most 1, not {quota!r}")
        self.images, self.policy, self.label, self.budget = images, policy, label, budget
        self.answers: list[Answer] = []
        self._state = policy.start(quota, lazy)
        self._pending: Proposal | None = None
        self._closed = False
        self._home = Path.cwd()
        self._log = None if log is None else self._resume(log)
        self._feed = Feed(shortlist_of, images, workers)
        self._intake = Intake(
            self._feed, len(images), self._state, grows_cheaply=policy.grows_cheaply
        )
        self.failures = self._intake.failures
        weakref.finalize(self, self._feed.stop)

    def ask(self, *, wait: bool = True) -> Proposal | None:
        """The next question, which stays the same until it is answered. None at the end.

        Images are scored in the background. With `wait=False`, choose among those that are ready,
        and return None if they offer nothing yet; `progress().finished` tells that from the end.
        """
        self._check_open()
        if self._pending is None and not self._spent():
            intake, asked = self._intake, len(self.answers)
            question = (
                intake.scheduled_question(asked, self.budget) if wait else intake.ready_question()
            )
            if question:
                size = self._state.shortlists[question.image].size
                self._pending = self._proposal(question.image, question.xyxy, question.chance, size)
        return self._pending

    def tell(self, proposal: Proposal, accepted: bool | None) -> None:
        """Answer the question with True or False, or None to skip. The log is written first."""
        self._check_open()
        if accepted is not None and not (np.isscalar(accepted) and accepted in (True, False)):
            raise dpm.InputError(f"the answer must be True, False or None, not {accepted!r}")
        if proposal is None or proposal is not self._pending:
            raise dpm.InputError("only the proposal that ask() last returned can be answered, once")
        answer = Answer(proposal, None if accepted is None else bool(accepted))
        if self._log:
            self._log.append(self._entry(answer))
        self._record(answer)
        self._pending = None

    def undo(self) -> Proposal:
        """Take back the last answer. Its proposal is returned, and is the next question."""
        self._check_open()
        if not self.answers:
            raise dpm.InputError("there is no answer to undo")
        if self._log:
            self._log.withdraw(self._entry(self.answers[-1]))
        self._state.withdraw()
        self._pending = self.answers.pop().proposal
        return self._pending

    def wait(self) -> None:
        """Score every image now, so that the next question is the best of them all."""
        self._check_open()
        self._intake.admit(len(self.images))

    def accepted(self, index: int) -> Floats:
        """The accepted boxes of the image with this index."""
        boxes = [box.xyxy for box, yes in self.answers if yes and box.index == index]
        return np.reshape(boxes, (-1, 4))

    def progress(self) -> Progress:
        """The counts so far. The estimate for images not yet scored is drawn from the others."""
        total, admitted = len(self.images), self._intake.admitted
        indices = [box.index for box, yes in self.answers if yes]
        left = float(self._state.left().sum())
        early = sum(index < admitted for index in indices)
        elsewhere = (left + early) * (total - admitted) / max(admitted, 1) - (len(indices) - early)
        finished = self._pending is None and (
            self._spent() or (admitted == total and self._state.choose() is None)
        )
        scored = len(self._feed.results)
        return Progress(
            len(self.answers), len(indices), left + max(elsewhere, 0), scored, total, finished
        )

    def unmarked(self) -> float:
        """How many objects further questions would confirm in the images with accepted boxes."""
        marked = {box.index for box, yes in self.answers if yes}
        return float(sum(left for i, left in enumerate(self._state.left()) if i in marked))

    def paths(self) -> list[Path]:
        """The images as files; an error if any was given as pixels."""
        if not all(isinstance(image, str | os.PathLike) for image in self.images):
            raise dpm.InputError("logs, datasets and the page need images given as paths")
        return [self._home / image for image in self.images]

    def dataset(self, *, wait: bool = True) -> dpm.Dataset:
        """The images with accepted boxes, and as background those that most likely hold nothing.

        Doubtful images are left out, because training would take their objects for background.
        With `wait=False`, so are those that have not been scored.
        """
        paths = self.paths()
        if wait and not self._closed:
            self.wait()
        left, shortlists = self._state.left(), self._state.shortlists
        skipped = {box.index for box, verdict in self.answers if verdict is None}
        sizes = {
            i: s.size for i, s in shortlists.items() if left[i] < BACKGROUND and i not in skipped
        }
        objects: dict[int, list[dpm.Annotation]] = {}
        for box, yes in self.answers:
            if yes and box.index not in self.failures:
                sizes[box.index] = box.size
                annotation = dpm.Annotation(self.label, box.xyxy.tolist())
                objects.setdefault(box.index, []).append(annotation)
        images = (
            dpm.AnnotatedImage.of(paths[i], i + 1, sizes[i], objects.get(i, ()))
            for i in sorted(sizes)
        )
        return dpm.Dataset(images, {self.label: 1})

    def export(self, folder: StrPath, format: str = "coco") -> None:
        """Write `dataset()` into a new folder as "coco", "voc" or "yolo"."""
        write_export(self.dataset(), Path(folder), format)

    def close(self) -> None:
        """Stop scoring and let go of the log. The answers can still be read and exported."""
        self._closed = True
        self._feed.stop()
        if self._log:
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise dpm.InputError("this review is closed")

    def _spent(self) -> bool:
        return self.budget is not None and len(self.answers) >= self.budget

    def _proposal(self, index: int, xyxy: Any, chance: float, size: tuple[int, int]) -> Proposal:
        box = np.array(xyxy, np.float64)
        box.flags.writeable = False
        return Proposal(self.images[index], box, chance, index, size)

    def _entry(self, answer: Answer) -> Entry:
        box, path = answer.proposal, self._home / answer.proposal.image
        digest = digest_of(path) if path.exists() else None
        return Entry(path, box.size, tuple(box.xyxy.tolist()), answer.accepted, digest)

    def _record(self, answer: Answer) -> None:
        self.answers.append(answer)
        self._state.tell(BoxAnswer(answer.proposal.index, answer.proposal.xyxy, answer.accepted))

    def _resume(self, path: StrPath) -> AnswerLog:
        indices = {located(image): index for index, image in enumerate(self.paths())}
        log = AnswerLog(path, self.label)
        try:
            entries = log.entries_about(indices)
        except BaseException:
            log.close()
            raise
        if missing := len(log.entries) - len(entries):
            warn(f"{path}: {missing} answers about absent or changed images stay in the log")
        for entry in entries:
            proposal = self._proposal(indices[entry.path], entry.xyxy, math.nan, entry.size)
            self._record(Answer(proposal, entry.accepted))
        return log
