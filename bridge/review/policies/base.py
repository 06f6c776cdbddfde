"""What a policy is, and the bookkeeping that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import submod
from dpm import Detections, Scene
from dpm.boxes import Floats, iou

SAME_BOX = 0.9
"""The IoU above which an answer, perhaps from an earlier run, is about this very box."""


class Sighting(NamedTuple):
    """What the detector saw in one image. `chance` is each pick's probability of being right."""

    pixels: NDArray[np.uint8]
    scene: Scene
    picks: Detections
    chance: Floats


@dataclass(frozen=True, eq=False)
class Sheet:
    """All that is kept of an image: the boxes that could be asked about, and their priors."""

    size: tuple[int, int]
    xyxy: Floats
    chance: Floats


class Told(NamedTuple):
    """An answer about a box in the image with this index; `accepted` is None for a skip."""

    image: int
    xyxy: Floats
    accepted: bool | None


class Question(NamedTuple):
    image: int
    xyxy: Floats
    chance: float


class Policy(ABC):
    """A way to choose questions. Subclasses are frozen dataclasses whose fields are options."""

    needs_responses: ClassVar[bool] = False
    """Whether `survey` reads the scene's HOG pyramid."""

    grows_cheaply: ClassVar[bool] = True
    """Whether images can be added between any two questions without a noticeable pause."""

    @abstractmethod
    def survey(self, sighting: Sighting) -> Sheet:
        """Reduce one image to what the policy needs. It runs on the scoring threads."""

    @abstractmethod
    def start(self, quota: float | None, lazy: bool) -> "Inquiry[Any]":
        """The state of a new review."""


S = TypeVar("S", bound=Sheet)


class Inquiry(Generic[S]):
    """A growing set of sheets and the answers so far, kept in step with an `AdaptiveGreedy`.

    Its items are the rows of all sheets, end to end. As it stands, the objective is the number of
    accepted boxes and the chances never change, which goes down the detector's list.
    """

    def __init__(self, quota: float | None, lazy: bool) -> None:
        self.quota = quota
        self.lazy = None if lazy else False
        self.sheets: dict[int, S] = {}
        self.rows: dict[int, slice] = {}
        self.image_of = np.empty(0, np.intp)
        self.told: list[Told] = []
        self.items: list[int | None] = []
        self._closed: set[int] = set()
        self._greedy: submod.AdaptiveGreedy | None = None

    def add(self, sheets: Mapping[int, S]) -> None:
        """Bring more images into play. Answers about them may have come before."""
        end = len(self.image_of)
        for image, sheet in sheets.items():
            start, end = end, end + len(sheet.xyxy)
            self.sheets[image], self.rows[image] = sheet, slice(start, end)
        lengths = [len(sheet.xyxy) for sheet in sheets.values()]
        self.image_of = np.r_[self.image_of, np.repeat(list(sheets), lengths)].astype(np.intp)
        for step, told in enumerate(self.told):
            if told.image in sheets:
                self.items[step] = self._close(told)
        self._greedy = None

    def tell(self, told: Told) -> None:
        item = self._close(told)
        self.told.append(told)
        self.items.append(item)
        if self._greedy:
            _relay(self._greedy, item, told.accepted)

    def withdraw(self) -> Told:
        """Take back the last answer."""
        if (item := self.items.pop()) is not None:
            self._closed.remove(item)
            if self._greedy:
                self._greedy.undo()
        return self.told.pop()

    def choose(self) -> Question | None:
        """The best question, or None if none is left or the quota is met."""
        if not len(self.image_of) or self.quota_met():
            return None
        if self._greedy is None:
            self._greedy = self.new_greedy()
            for item, told in zip(self.items, self.told, strict=True):
                _relay(self._greedy, item, told.accepted)
        self.revise(self._greedy)
        if (item := self._greedy.ask()) is None:
            return None
        image = int(self.image_of[item])
        xyxy = self.sheets[image].xyxy[item - self.rows[image].start]
        return Question(image, xyxy, float(self.chances()[item]))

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
        return np.concatenate([np.empty(0), *(sheet.chance for sheet in self.sheets.values())])

    def left(self) -> Floats:
        """For each image index, how many more objects further questions are expected to find."""
        chances = self.chances()
        chances[list(self._closed)] = 0
        return self.by_image(chances, slice(None))

    def by_image(self, values: Floats, items: slice | NDArray[np.intp]) -> Floats:
        """The sum of these items' values for each image index."""
        images = max(self.sheets, default=-1) + 1
        return np.bincount(self.image_of[items], values, images).astype(np.float64)

    def quota_met(self) -> bool:
        if self.quota is None:
            return False
        found = sum(told.accepted is True for told in self.told)
        return bool(found >= self.quota * (found + self.left().sum()))

    def _close(self, told: Told) -> int | None:
        if told.image not in self.sheets:
            return None
        overlaps = iou(told.xyxy[None], self.sheets[told.image].xyxy)[0]
        alike = np.flatnonzero(overlaps > SAME_BOX)
        for row in alike[np.argsort(-overlaps[alike], kind="stable")].tolist():
            if (item := self.rows[told.image].start + row) not in self._closed:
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

    def survey(self, sighting: Sighting) -> Sheet:
        return Sheet(sighting.scene.candidates.image_size, sighting.picks.xyxy, sighting.chance)

    def start(self, quota: float | None, lazy: bool) -> Inquiry[Sheet]:
        return Inquiry(quota, lazy)
