"""What a source gives for one image: scored boxes, and what else it may say about them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import Floats
from dpm.boxes.detections import Detections
from dpm.errors import InputError

Scale = Literal["margin", "probability", "order"]

TILE = 500 * 375
"""The pixels of a usual photo, by which selection measures an image's size."""


class Measures(NamedTuple):
    """Named features of each candidate. A calibration learns from their means over a pick's votes.

    Attributes:
        names: one for each feature, such as `"parts.score_3"`.
        values: `(n, features)`; with `keys`, `(n, slots, d)`.
        keys: for features that are mostly 0. Slot `j` of row `i` adds its `d` values to the
            features from `d * keys[i, j]` on. Keys wrap around, and a negative one is no slot.
    """

    names: Sequence[str]
    values: Floats
    keys: NDArray[np.int32] | None = None


class VoteMatrix(NamedTuple):
    """The votes that a source's own voters cast, as sparse rows with one for each candidate.

    Attributes:
        indptr: where each candidate's votes start, and where the last one's end.
        voter: who casts each vote.
        weight: each vote's positive weight.
        xyxy: `(voters, 4)` where each voter lies in the image.
        cost: by default a detection must explain this much weight that no better one does.
    """

    indptr: NDArray[np.integer]
    voter: NDArray[np.integer]
    weight: Floats
    xyxy: Floats
    cost: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates:
    """Scored boxes in one image, as parallel arrays. Index it with a slice, mask or list.

    A source with more to say subclasses this, adds arrays with a row for each candidate, and
    overrides a method or a property.

    Attributes:
        label: the class. Only the default method also takes an array with a class for each row.
        image_size: `(width, height)` in pixels.
        xyxy: `(n, 4)` the boxes to report.
        score: higher is better, and the best come first.
        scale: what a score is: an SVM's `"margin"`, a `"probability"`, or a number of which only
            the `"order"` counts.
        calibration: what `bridge.calibrate` fitted for this source, if anything.
    """

    label: Any
    image_size: tuple[int, int]
    xyxy: Floats
    score: Floats
    scale: Scale = "order"
    calibration: Any = None

    competes: ClassVar[bool] = False
    """Whether a box goes to the likeliest class, among sources that say so."""

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: Any) -> Self:
        if not isinstance(rows, slice):
            rows = np.atleast_1d(np.arange(len(self))[rows])
        fields = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return replace(self, **{k: v[rows] for k, v in fields if isinstance(v, np.ndarray)})

    def detections(
        self,
        picks: ArrayLike,
        *,
        confidence: ArrayLike | None = None,
        gain: ArrayLike | None = None,
        xyxy: ArrayLike | None = None,
    ) -> Detections:
        """The rows `picks` as detections, by default with their own scores and boxes."""
        rows, parts = np.asarray(picks, dtype=np.intp), self.parts
        return Detections(
            xyxy=self.xyxy[rows] if xyxy is None else xyxy,
            confidence=self.score[rows] if confidence is None else confidence,
            label=self.label if isinstance(self.label, str) else self.label[rows],
            score=self.score[rows],
            gain=gain,
            index=rows,
            parts=None if parts is None else parts[rows],
        )

    def measures(self) -> list[Measures]:
        """What a calibration may learn from, beyond the boxes and scores."""
        return []

    def vote_matrix(self) -> VoteMatrix | None:
        """The votes that the default method explains. With None, boxes vote for each other."""
        return None

    def rivals(self) -> "Candidates | None":
        """The same detector's boxes of other classes, which a calibration weighs too."""
        return None

    def second_opinion(self) -> "tuple[Candidates, float] | None":
        """Another detector's detections of this class, and their weight from 0 to 1.

        Their scores are probabilities. The default method averages its own picks with them.
        """
        return None

    @property
    def floor(self) -> float:
        """The score from which margins are measured. It is the same in every image."""
        return -1.0 if self.scale == "margin" else 0.0

    @property
    def tiles(self) -> float:
        """The area that was searched, in units of `TILE`."""
        return math.prod(self.image_size) / TILE

    @property
    def sparseness(self) -> float:
        """By how much to multiply these votes to match a pyramid of ten levels an octave."""
        return 1.0

    @property
    def anchors(self) -> Floats:
        """The boxes before any regression or clipping."""
        return self.xyxy

    @property
    def nms_boxes(self) -> Floats:
        """The boxes that the source's own non-maximum suppression compares."""
        return self.xyxy

    @property
    def parts(self) -> Floats | None:
        """`(n, p, 4)` boxes to draw inside each detection, if there are any."""
        return None


@dataclass(frozen=True, eq=False)
class Scene:
    """What a source found of one class in one image.

    Attributes:
        candidates: everything that scores above `threshold`, best first.
        threshold: the score that a candidate had to beat.
        responses: a part model's `Responses`, if they were kept.
    """

    candidates: Candidates
    threshold: float
    responses: Any = None


@runtime_checkable
class Source(Protocol):
    """Anything that finds scored boxes in an image. `bridge.Detector` takes one as its model.

    To write one, subclass this, set `labels` and define `scan`.

    Attributes:
        labels: the class of each scene that `scan` returns.
        reads_pixels: if False, `scan` gets an image as the user gave it, such as its path.
    """

    labels: Sequence[str]
    reads_pixels: bool = True

    def scan(self, image: Any, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each of `labels`, with boxes in the image's own pixels."""

    def configured(self, **settings: Any) -> "Source":
        """This source with some of `Scanner`'s `threads`, `min_size`, `max_size` and `threshold`.

        Raises:
            InputError: for a setting that the source does not have. Any may ignore `threads`.
        """
        for name in settings.keys() - {"threads"}:
            raise InputError(f"{name} does not apply to {type(self).__name__}")
        return self
