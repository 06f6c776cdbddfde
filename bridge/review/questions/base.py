"""What a review needs of its questions."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from bridge.review.marks import Marks, Proposal
from bridge.review.teacher import Course
from dpm.boxes import Floats


class Questions(ABC):
    """Scores images in the background, and chooses among the boxes that the marks leave open.

    Attributes:
        failures: Why an image could not be read, by its index.
        courses: What has been learned of each label, if models are being taught.
        first_boxes: How many boxes should be drawn before the questions begin.
        fault: What ended the work in the background, if anything did.
    """

    failures: dict[int, str]
    courses: Sequence[Course] = ()
    first_boxes = 0
    fault: BaseException | None = None

    @property
    def fitting(self) -> bool:
        """Whether a refit is due or under way."""
        return False

    @property
    @abstractmethod
    def scored(self) -> int:
        """How many images have been looked at."""

    @property
    @abstractmethod
    def in_play(self) -> Collection[int]:
        """The images that questions are chosen from, and that `left` counts."""

    @abstractmethod
    def hear(self, marks: Marks) -> None:
        """Take note of the marks as they now are."""

    @abstractmethod
    def drop(self, index: int, reason: str) -> None:
        """Ask no more about an image, and count it among the failures."""

    @abstractmethod
    def next(self, *, wait: bool) -> Proposal | None:
        """The best question. Without `wait`, None may also mean that there is none yet."""

    @abstractmethod
    def likely(self, least: float, index: int | None = None) -> list[Proposal]:
        """Open proposals with at least this chance, best first: of one image, or of all."""

    @abstractmethod
    def left(self) -> Floats:
        """For each image index, how many more objects further questions are expected to find."""

    @abstractmethod
    def exhausted(self) -> bool:
        """Whether there is no question, and none will come unless the marks change."""

    @abstractmethod
    def catch_up(self, *, wait: bool) -> None:
        """Bring the images that are due into play, even though no question is wanted."""

    @abstractmethod
    def wait(self) -> None:
        """Return once every image is in play."""

    @abstractmethod
    def close(self) -> None:
        """Stop the work in the background."""
