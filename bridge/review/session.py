"""A review: the questions about many images, their answers, and the model that they teach."""

import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import dpm
from bridge.review.annotations import (
    VERDICTS,
    Annotations,
    Box,
    Change,
    Proposal,
    one_for_each_object,
)
from bridge.review.appearance import varied
from bridge.review.labelling import Labelling
from bridge.review.proposer import Proposer
from bridge.review.questions import Questions
from bridge.review.teacher import Quality, Teacher
from dpm.arguments import check_count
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


class Review(Labelling):
    """Marks the objects in images. Get one from `bridge.teach` or `Detector.review`.

    It asks and learns. Drawing, finishing and exporting are those of `Labelling`, which also says
    how an `image` is named. Every edit is in the log before its call returns.

    Attributes:
        failures: Why an image could not be read, by its index. The review goes on without it.
        pending: The question that `ask` gave or `undo` brought back, until it is answered.
    """

    def __init__(
        self,
        proposer: Proposer,
        labels: Sequence[str],
        budget: int | None = None,
        log: StrPath | None = None,
        **options: Any,
    ) -> None:
        if budget is not None:
            check_count(budget, "budget", 0)
        super().__init__(proposer.photos, labels, log)
        self.budget, self.teacher = budget, proposer.teacher or Teacher(self.photos, "dinov2")
        self.pending: Proposal | None = None
        self._offered: weakref.WeakSet[Proposal] = weakref.WeakSet()
        self._asked: dict[Change, Proposal] = {}
        self.questions = Questions(proposer, self.labels, budget, **options)
        self.failures = self.questions.failures
        self._stop = weakref.finalize(self, self.questions.searches.close)
        self.questions.hear(self.annotations)

    @property
    def answers(self) -> list[Answer]:
        """Those that stand, oldest first."""
        return [
            Answer(self._proposal_of(each), VERDICTS[each.kind])
            for each in self.annotations.answers
        ]

    @property
    def answers_left(self) -> int | None:
        """How many more the budget allows; None without one."""
        return None if self.budget is None else max(self.budget - len(self.annotations.answers), 0)

    @property
    def spent(self) -> bool:
        """Whether the budget allows no more questions."""
        return self.answers_left == 0

    def ask(self, *, wait: bool = True) -> Proposal | None:
        """The next question, which stays the same until it is answered. None if there is none.

        Images are searched in the background, and this waits only while they offer no good
        question. With `wait=False` it never does; `progress().finished` then tells a None that
        means "not yet" from the end.
        """
        self._check_open()
        while not (self.pending and self.questions.readable(self.pending.index)):
            self.pending = None if self.spent else self.questions.next(wait=wait)
            if self.pending is None:
                break
        return self.pending

    def proposals(self, image: Any = None, least: float = 0.05) -> list[Proposal]:
        """The best open proposals with a probability of at least `least`, in one `image` or in all.

        There is one for each object, best first. They can be answered until the next edit.
        """
        index = None if image is None else self.photos.index(image)
        likely = self.questions.likely(least, index)
        usable = set(filter(self.questions.readable, {proposal.index for proposal in likely}))
        offered = [p for p in one_for_each_object(likely) if p.index in usable][: self.answers_left]
        self._offered.update(offered)
        return offered

    def propose(
        self, image: Any, xyxy: ArrayLike, label: str | None = None, probability: float = math.nan
    ) -> Proposal:
        """A proposal for `tell`: the box `xyxy` of `label` in `image`, with its `probability`.

        Use it for a box of your own, or for one that was shown before the last edit or refit.
        """
        index = self.photos.index(image)
        proposal = self._proposal(index, self._box(index, xyxy, label), probability)
        self._offered.add(proposal)
        return proposal

    def tell(
        self,
        proposal: Proposal,
        accepted: bool | None,
        xyxy: ArrayLike | None = None,
        label: str | None = None,
    ) -> None:
        """Answer a `proposal`: `accepted` is True, False, or None to skip its spot.

        With a yes, `xyxy` and `label` correct the box. A box that it all but repeats is replaced.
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

    def undo(self) -> Proposal | None:
        """Take back the last edit. If that was one answer, return its proposal, to ask it again."""
        step = self._move_last(self.history.steps, "undo")
        self._move_to(self.annotations.without(len(step)))
        answers = [change for change in step if change.kind in VERDICTS]
        if len(answers) != 1:
            return None
        self.pending = self._proposal_of(answers[0])
        return self.pending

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
            self.questions.catch_up()
        left = float(self.questions.left().sum())
        total, in_play, found = len(self.images), self.questions.in_play, self.annotations.count()
        early = sum(len(said.boxes) for i, said in self.annotations.photos.items() if in_play[i])
        elsewhere = (left + early) * int((~in_play).sum()) / max(int(in_play.sum()), 1)
        finished = self.pending is None and (self.spent or self.questions.exhausted())
        asked, scored = len(self.annotations.answers), self.questions.scored
        left += max(elsewhere - found + early, 0)
        return Progress(asked, found, left, scored, total, finished)

    def unmarked(self) -> float:
        """How many objects further questions would confirm in the images that have boxes."""
        return float(
            sum(n for i, n in enumerate(self.questions.left()) if self.annotations[i].boxes)
        )

    def model(self, label: str | None = None) -> Any:
        """Fit a `dpm.Model` of `label` to all the annotations.

        With several labels and no `label`, a list with a model for each that has boxes.
        `bridge.Detector` takes either.
        """
        if label is None and len(self.labels) > 1:
            return self.teacher.fit_all(self.annotations, self.labels)
        return self.teacher.fit(self.annotations, self._label(label))

    def quality(self, label: str | None = None) -> Quality | None:
        """How a model of `label` does in marked photos left out; None under 8 with its boxes."""
        return self.teacher.quality(self.annotations, self._label(label))

    def close(self) -> None:
        """Stop the work in the background and let go of the log. Exports still work."""
        super().close()
        self._stop()

    def _change_for(self, proposal: Proposal, accepted: Any) -> Change:
        self._check_open()
        if accepted is not None and not (np.isscalar(accepted) and accepted in (True, False)):
            raise dpm.InputError(f"the answer must be True, False or None, not {accepted!r}")
        if proposal is None or not (proposal is self.pending or proposal in self._offered):
            raise dpm.InputError("only a proposal from ask() or proposals() can be answered, once")
        probability = None if math.isnan(proposal.probability) else proposal.probability
        kind = _KINDS[None if accepted is None else bool(accepted)]
        return Change(kind, proposal.index, proposal.box, probability=probability)

    def _answer_all(self, proposals: dict[Change, Proposal]) -> None:
        replacements = [
            Change("change", change.image, change.box, twin)
            for change in proposals
            for twin in self.annotations[change.image].twins(change.box)
            if change.kind == "yes" and twin != change.box
        ]
        self.apply([*proposals, *replacements])
        self._asked |= proposals

    def _proposal_of(self, answer: Change) -> Proposal:
        if answer not in self._asked:
            probability = math.nan if answer.probability is None else answer.probability
            asked = answer.old or answer.box
            self._asked[answer] = self._proposal(answer.image, asked, probability)
        return self._asked[answer]

    def _proposal(self, index: int, box: Box, probability: float) -> Proposal:
        size = self.photos.size(index)
        return Proposal(self.images[index], np.array(box.xyxy), probability, index, size, box.label)

    def _move_to(self, annotations: Annotations) -> None:
        before, self.annotations = self.annotations, annotations
        self._offered.clear()
        self.questions.hear(annotations)
        # A box that is drawn beside the question leaves it as it is.
        if (asked := self.pending) and (
            annotations.answers != before.answers
            or np.isinf(annotations[asked.index].needed(asked.label, asked.xyxy[None])[0])
        ):
            self.pending = None
