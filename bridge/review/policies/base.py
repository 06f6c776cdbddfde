"""What a policy is, and the bookkeeping that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import submod
from dpm import Detections, Scene
from dpm.boxes import Floats, iou

SAME_BOX = 0.9
"""The IoU above which an answer, perhaps from an earlier run, is about this very box."""

MOST_LISTED = 200
"""The most proposals that are listed at once."""


class ScoredImage(NamedTuple):
    """What the detector saw in one image. `chance` is each pick's probability of being right."""

    pixels: NDArray[np.uint8]
    scene: Scene
    picks: Detections
    chance: Floats


@dataclass(frozen=True, eq=False)
class Shortlist:
    """All that is kept of an image: the boxes that could be asked about, and their priors."""

    size: tuple[int, int]
    xyxy: Floats
    chance: Floats


class BoxAnswer(NamedTuple):
    """An answer about a box in the image with this index; `accepted` is None for a skip."""

    image: int
    xyxy: Floats
    accepted: bool | None

    @classmethod
    def of(cls, image: int, xyxy: Sequence[float], accepted: bool | None) -> "BoxAnswer":
        return cls(image, np.array(xyxy, np.float64), accepted)


class BoxQuestion(NamedTuple):
    image: int
    xyxy: Floats
    chance: float


class Policy(ABC):
    """A way to choose questions. Subclasses are frozen dataclasses whose fields are options."""

    needs_responses: ClassVar[bool] = False
    """Whether `shortlist` reads the scene's HOG pyramid."""

    grows_cheaply: ClassVar[bool] = True
    """Whether images can be added between any two questions without a noticeable pause."""

    @abstractmethod
    def shortlist(self, scored: ScoredImage) -> Shortlist:
        """Reduce one image to what the policy needs. It runs on the scoring threads."""

    @abstractmethod
    def start(self, quota: float | None, lazy: bool) -> "PolicyState[Any]":
        """The state of a new review."""


S = TypeVar("S", bound=Shortlist)


class PolicyState(Generic[S]):
    """A growing set of shortlists and the answers so far, kept in step with an `AdaptiveGreedy`.

    Its items are the rows of all shortlists, end to end. As it stands, the objective is the
    number of accepted boxes and the chances never change, which goes down the detector's list.
    """

    def __init__(self, quota: float | None, lazy: bool) -> None:
        self.quota = quota
        self.lazy = None if lazy else False
        self.shortlists: dict[int, S] = {}
        self.rows: dict[int, slice] = {}
        self.image_of = np.empty(0, np.intp)
        self.answers: list[BoxAnswer] = []
        self.items: list[int | None] = []
        self._closed: set[int] = set()
        self._barred = np.empty(0, bool)
        self._greedy: submod.AdaptiveGreedy | None = None

    def add(self, shortlists: Mapping[int, S]) -> None:
        """Bring more images into play. Answers about them may have come before."""
        end = len(self.image_of)
        for image, shortlist in shortlists.items():
            start, end = end, end + len(shortlist.xyxy)
            self.shortlists[image], self.rows[image] = shortlist, slice(start, end)
        lengths = [len(shortlist.xyxy) for shortlist in shortlists.values()]
        self.image_of = np.r_[self.image_of, np.repeat(list(shortlists), lengths)].astype(np.intp)
        self._barred = np.pad(self._barred, (0, end - len(self._barred)))
        for step, answer in enumerate(self.answers):
            if answer.image in shortlists:
                self.items[step] = self._close(answer)
        self._greedy = None

    def tell(self, answer: BoxAnswer) -> None:
        item = self._close(answer)
        self.answers.append(answer)
        self.items.append(item)
        if self._greedy:
            _relay(self._greedy, item, answer.accepted)

    def withdraw(self) -> BoxAnswer:
        """Take back the last answer."""
        if (item := self.items.pop()) is not None:
            self._closed.remove(item)
            if self._barred.any():  # then the greedy's last step may not be this answer
                self._greedy = None
            if self._greedy:
                self._greedy.undo()
        return self.answers.pop()

    def hear_again(self) -> None:
        """Take every answer back and give it anew, in the order in which they were given."""
        self._greedy = None
        for answer in reversed([self.withdraw() for _ in range(len(self.answers))]):
            self.tell(answer)

    def bar(self, image: int, barred: NDArray[np.bool_]) -> None:
        """Set which rows of an image are not to be asked about, although they have no answer."""
        rows = self.rows[image]
        before, self._barred[rows] = self._barred[rows].copy(), barred
        if (before & ~barred).any():
            self._greedy = None
        self._skip(rows.start + np.flatnonzero(barred & ~before))

    def choose(self) -> BoxQuestion | None:
        """The best question, or None if none is left or the quota is met."""
        if not len(self.image_of) or self.quota_met():
            return None
        if self._greedy is None:
            self._greedy = self.new_greedy()
            for item, answer in zip(self.items, self.answers, strict=True):
                _relay(self._greedy, item, answer.accepted)
            self._skip(np.flatnonzero(self._barred))
        self.revise(self._greedy)
        if (item := self._greedy.ask()) is None:
            return None
        return self._question(item, self.chances())

    def likely(self, least: float, image: int | None = None) -> list[BoxQuestion]:
        """The likeliest open question on each spot that has this chance, best first."""
        chances = self.open_chances()
        items = np.flatnonzero((chances >= least) & (image is None or self.image_of == image))
        items = items[np.argsort(-chances[items], kind="stable")]
        items = items[np.sort(np.unique(self.spots()[items], return_index=True)[1])]
        return [self._question(item, chances) for item in items[:MOST_LISTED].tolist()]

    def new_greedy(self) -> submod.AdaptiveGreedy:
        from scipy.sparse import csr_array

        spots = self.spots()
        covers = csr_array((np.ones(len(spots)), spots, np.arange(len(spots) + 1)))
        function = submod.StochasticCoverage(covers, self.chances())
        return submod.AdaptiveGreedy(function, lazy=self.lazy)

    def spots(self) -> NDArray[np.intp]:
        """For each item, the object that it stands for. One "yes" is enough for each."""
        return np.arange(len(self.image_of))

    def revise(self, greedy: submod.AdaptiveGreedy) -> None:
        """Called before each question, to pass on what the answers have taught."""

    def chances(self) -> Floats:
        """Each item's chance of a "yes"."""
        return np.concatenate([np.empty(0), *(each.chance for each in self.shortlists.values())])

    def open_chances(self) -> Floats:
        """The same, but 0 for the items that will not be asked about."""
        chances = self.chances() * ~self._barred
        chances[list(self._closed)] = 0
        return chances

    def left(self) -> Floats:
        """For each image index, how many more objects further questions are expected to find."""
        return self.by_image(self.open_chances(), slice(None))

    def by_image(self, values: Floats, items: slice | NDArray[np.intp]) -> Floats:
        """The sum of these items' values for each image index."""
        images = max(self.shortlists, default=-1) + 1
        return np.bincount(self.image_of[items], values, images).astype(np.float64)

    def quota_met(self) -> bool:
        if self.quota is None:
            return False
        found = sum(answer.accepted is True for answer in self.answers)
        return bool(found >= self.quota * (found + self.left().sum()))

    def _question(self, item: int, chances: Floats) -> BoxQuestion:
        image = int(self.image_of[item])
        xyxy = self.shortlists[image].xyxy[item - self.rows[image].start]
        return BoxQuestion(image, xyxy, float(chances[item]))

    def _skip(self, items: NDArray[np.intp]) -> None:
        if self._greedy:
            for item in set(items.tolist()) - self._closed:
                self._greedy.skip(item)

    def _close(self, answer: BoxAnswer) -> int | None:
        if answer.image not in self.shortlists:
            return None
        overlaps = iou(answer.xyxy[None], self.shortlists[answer.image].xyxy)[0]
        alike = np.flatnonzero(overlaps > SAME_BOX)
        for row in alike[np.argsort(-overlaps[alike], kind="stable")].tolist():
            if (item := self.rows[answer.image].start + row) not in self._closed:
                self._closed.add(item)
                return item
        return None


def _relay(greedy: submod.AdaptiveGreedy, item: int | None, accepted: bool | None) -> None:
    if item is not None and accepted is None:
        greedy.skip(item)
    elif item is not None:
        greedy.tell(item, accepted)


@dataclass(frozen=True)
class Ranked(Policy):
    """The passive baseline: down one list of all images' detections, whatever the answers."""

    def shortlist(self, scored: ScoredImage) -> Shortlist:
        return Shortlist(scored.scene.candidates.image_size, scored.picks.xyxy, scored.chance)

    def start(self, quota: float | None, lazy: bool) -> PolicyState[Shortlist]:
        return PolicyState(quota, lazy)
