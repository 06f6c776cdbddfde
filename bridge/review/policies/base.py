"""What a policy is, and the bookkeeping that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.review.annotations import Annotations
from dpm.boxes import Floats, Ints, iou

SAME_BOX = 0.9
"""The IoU above which an answer, perhaps from an earlier run, is about this very box."""

MOST_LISTED = 200
"""The most proposals that are listed at once, unless they are all of one image."""

PAYING = 0.25
"""Drawing a box takes about four times as long as an answer, so rarer yeses do not pay."""

Origin = Literal["given", "taught", "counted"]


class ScoredImage(NamedTuple):
    """What was found of one label in one image.

    Attributes:
        picks: Ranked, with the probability of being right as their confidence.
        origin: A detector that was given, a model that is being taught, or the counting of
            objects like those drawn in this image.
        backbone: That of the taught models, if they have one.
    """

    pixels: NDArray[np.uint8]
    scene: dpm.Scene
    picks: dpm.Detections
    origin: Origin = "given"
    backbone: "dpm.Backbone | None" = None


@dataclass(frozen=True, eq=False)
class Shortlist:
    """All that is kept of an image: the boxes that could be asked about, and their priors."""

    size: tuple[int, int]
    xyxy: Floats
    probability: Floats


class BoxAnswer(NamedTuple):
    """An answer about a box in the image with this index; `accepted` is None for a skip."""

    image: int
    xyxy: Floats
    accepted: bool | None


class BoxQuestion(NamedTuple):
    image: int
    xyxy: Floats
    probability: float


class Policy(ABC):
    """A way to choose questions. Subclasses are frozen dataclasses whose fields are options."""

    needs_responses: ClassVar[bool] = False
    """Whether it reads a part model's votes. Its objective is then rebuilt for each new image, and
    a quota is a share of those votes."""

    @abstractmethod
    def shortlist(self, scored: ScoredImage) -> Shortlist:
        """Reduce one image to what the policy needs. It runs on the scoring threads."""

    @abstractmethod
    def start(self, quota: float | None, lazy: bool) -> "PolicyState[Any]":
        """The state of a new review, for one label."""


S = TypeVar("S", bound=Shortlist)


class PolicyState(Generic[S]):
    """One label's shortlists and answers. As it stands, it asks from the likeliest box down.

    Its items are the rows of all shortlists, end to end, and its arrays run over them.
    """

    def __init__(self) -> None:
        self.shortlists: dict[int, S] = {}
        self.rows: dict[int, slice] = {}
        self.answers: list[BoxAnswer] = []
        self.annotations, self.label = Annotations(), ""
        self.image_of = np.empty(0, np.intp)
        self.prior, self._needed = np.empty((2, 0))

    def add(self, shortlists: Mapping[int, S]) -> None:
        """Bring images into play. What an earlier model found in them must be removed first."""
        lengths = [len(shortlist.xyxy) for shortlist in shortlists.values()]
        self.shortlists |= shortlists
        self.rows |= _spans(list(shortlists), lengths, len(self.prior))
        self.image_of = np.r_[self.image_of, np.repeat(list(shortlists), lengths)].astype(np.intp)
        self.prior = np.concatenate([self.prior, *(s.probability for s in shortlists.values())])
        self._needed = np.pad(self._needed, (0, sum(lengths)))
        for image in shortlists.keys() & self.annotations.photos.keys():
            self.reconsider(image)

    def remove(self, indices: Iterable[int]) -> None:
        """Take these images out of play. The answers about them stay."""
        if images := list(self.shortlists.keys() & indices):
            self.keep(~np.isin(self.image_of, images))
            for image in images:
                del self.shortlists[image]
            lengths = [len(shortlist.xyxy) for shortlist in self.shortlists.values()]
            self.rows = _spans(list(self.shortlists), lengths, 0)

    def keep(self, items: NDArray[np.bool_]) -> None:
        """Cut every array down to these items."""
        self.image_of, self.prior = self.image_of[items], self.prior[items]
        self._needed = self._needed[items]

    def hear(self, annotations: Annotations, label: str) -> None:
        """Follow the annotations, which only ever grow or shrink at their end."""
        before, self.annotations, self.label = self.annotations, annotations, label
        for change in before.changes[len(annotations.changes) :]:
            for _ in change.verdicts(label):
                self.withdraw()
        for change in annotations.changes[len(before.changes) :]:
            for box, verdict in change.verdicts(label):
                self.tell(BoxAnswer(change.image, np.array(box.xyxy), verdict))
        for image in self.shortlists.keys() & annotations.differences(before):
            self.reconsider(image)

    def tell(self, answer: BoxAnswer) -> None:
        self.answers.append(answer)

    def withdraw(self) -> BoxAnswer:
        """Take back the last answer."""
        return self.answers.pop()

    def complete(self) -> None:
        """Called once, when every image has come into play."""

    def reconsider(self, image: int) -> None:
        """Work out which of an image's items its annotations leave open."""
        needed = self.annotations[image].needed(self.label, self.shortlists[image].xyxy)
        self._needed[self.rows[image]] = needed

    def urgency(self) -> float:
        """Among several labels, the one for which this is greatest gets the next question."""
        return float(self.open_probabilities().max(initial=0))

    def choose(self) -> BoxQuestion | None:
        """The best question, or None if none is left."""
        probabilities = self.open_probabilities()
        best = self.ranked(probabilities, probabilities == probabilities.max(initial=0))
        return self.question(int(best[0]), probabilities) if len(best) else None

    def likely(self, least: float, image: int | None = None) -> list[BoxQuestion]:
        """The likeliest open question on each spot that has this probability, best first."""
        probabilities = self.open_probabilities()
        wanted = (probabilities >= least) & (image is None or self.image_of == image)
        items = self.ranked(probabilities, wanted)
        items = items[np.sort(np.unique(self.spots(items), return_index=True)[1])]
        listed = items[:MOST_LISTED] if image is None else items
        return [self.question(item, probabilities) for item in listed.tolist()]

    def ranked(self, probabilities: Floats, wanted: NDArray[np.bool_]) -> Ints:
        """The open items that are wanted, best first. Ties go to the first image."""
        items = np.flatnonzero(wanted & (probabilities > 0))
        return items[np.lexsort((self.image_of[items], -probabilities[items]))]

    def spots(self, items: Ints) -> Ints:
        """For each of these items, the object that it stands for."""
        return items

    def probabilities(self) -> Floats:
        """Each item's probability of a "yes"."""
        return self.prior

    def open_probabilities(self) -> Floats:
        """The same, but 0 for the items that will not be asked about."""
        probabilities = self.probabilities()
        return probabilities * (probabilities >= self._needed)

    def left(self, images: int) -> Floats:
        """For each of so many images, how many more objects questions are expected to find."""
        return np.bincount(self.image_of, self.open_probabilities(), images).astype(np.float64)

    def question(self, item: int, probabilities: Floats) -> BoxQuestion:
        image, probability = int(self.image_of[item]), float(probabilities[item])
        xyxy = self.shortlists[image].xyxy[item - self.rows[image].start]
        return BoxQuestion(image, xyxy, probability)

    def item_of(self, answer: BoxAnswer, overlap: float = SAME_BOX) -> int | None:
        """The item that an answer is about, if one has this IoU with its box."""
        if answer.image not in self.shortlists:
            return None
        overlaps = iou(answer.xyxy[None], self.shortlists[answer.image].xyxy)[0]
        if overlaps.max(initial=0) <= overlap:
            return None
        return self.rows[answer.image].start + int(overlaps.argmax())


@dataclass(frozen=True)
class Ranked(Policy):
    """The passive baseline: down one list of all images' detections, whatever the answers."""

    def shortlist(self, scored: ScoredImage) -> Shortlist:
        size = scored.scene.candidates.image_size
        return Shortlist(size, scored.picks.xyxy, scored.picks.confidence)

    def start(self, quota: float | None, lazy: bool) -> PolicyState[Shortlist]:
        return PolicyState()


def logit(probability: Any) -> Floats:
    bounded = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.log(bounded / (1 - bounded))


def _spans(images: list[int], lengths: list[int], start: int) -> dict[int, slice]:
    ends = pairwise(np.cumsum([start, *lengths]).tolist())
    return {image: slice(*span) for image, span in zip(images, ends, strict=True)}
