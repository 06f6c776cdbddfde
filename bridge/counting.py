"""Counting in one photo, from a few examples in it.

A head that knows no class votes for boxes that are like the examples, and `suppress` picks the
objects among the votes. The photo itself then says which of them to believe: those that look like
its surest objects, above a threshold that follows from its own scores. The constants were chosen
with `python -m benchmarks.counting`.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

import dpm
from bridge.methods.coverage.raw_boxes import suppress
from dpm.arguments import check_type
from dpm.boxes import BoxIndex, Floats, area, as_boxes, clip, iou
from dpm.io import ImageLike

if TYPE_CHECKING:
    from dpm.fewshot import Device, ScaledPhoto

COUNTED = 0.5
"""The least confidence of an object that is counted."""

_LEAST_PROPOSED = 0.15
_LEAST_SIDE = 2  # of an example, in pixels
_SAME_OBJECT, _SAME_BOX = 0.4, 0.7  # IoUs; a rejected box may be a poor frame of a real object
_FIRST = 3  # examples, which are typical; later ones tend to be the odd objects that were missed
_RESCALE = 1.5  # the network runs again if other examples change the zoom by this factor

# Scores are measured against the mean of the photo's best few.
_BEST = 5
_LIKELY = 0.7  # objects above this score serve as further examples
_MOST_SURE = 200  # of those, to compare each box with
_EXAMPLE_WEIGHT = 2  # that of a given example, where the surest further one has 1
_LIKENESS_POWER, _SIZE_POWER, _REJECTED_POWER = 0.5, 0.9, 0.7
_OVERLAP_PENALTY = 0.7  # on the log of a score, for each unit of IoU with a surer box
_WEAK = 0.25, 0.55  # scores between these are taken to be of clutter
_CLEAN_THRESHOLD, _CLUTTERED_THRESHOLD = 0.32, 0.78
_SOFTNESS = 0.12  # a score this far above the threshold has odds of e to 1


class Counter:
    """Finds objects like some examples in one photo, and keeps its features for the next call.

    Args:
        image: a path, the bytes of an image file, a Pillow image or an RGB array.
        backbone: a `dpm.Dinov2` with options of your own.
    """

    def __init__(self, image: ImageLike, backbone: "dpm.Dinov2 | None" = None) -> None:
        self._backbone = backbone or dpm.Dinov2()
        check_type(self._backbone, "backbone", dpm.Dinov2)
        self._pixels = dpm.load_image(image)
        self._size = self._pixels.shape[1], self._pixels.shape[0]
        self._photo: ScaledPhoto | None = None

    def detect(
        self, examples: ArrayLike, rejected: ArrayLike = (), label: str = "object"
    ) -> dpm.Detections:
        """The `examples`, and the `proposals` that count, given the `rejected`, with a `label`."""
        given = self._checked_examples(examples)
        given = given[np.sort(dpm.nms(given, np.ones(len(given)), 0.9, measure="iou"))]
        others = self.proposals(given, rejected)
        others = others[others.confidence >= COUNTED]
        confidence = np.r_[np.ones(len(given)), others.confidence]
        return dpm.Detections(np.vstack([given, others.xyxy]), confidence, label)

    def proposals(self, examples: ArrayLike, rejected: ArrayLike = ()) -> dpm.Detections:
        """Further objects, best first. Those with a confidence of 0.5 or more count.

        Args:
            examples: `(n, 4)` boxes of objects. They are left out of the result.
            rejected: boxes that are known to be wrong. They are left out, and their look-alikes
                lose confidence.

        Raises:
            InputError: if there is no example, or a box has no area in the photo.
        """
        examples, rejected = self._checked_examples(examples), self._checked(rejected, "rejected")
        photo = self._scaled(examples[:_FIRST])
        votes = [photo.votes(examples[:_FIRST])]
        if len(examples) > _FIRST:
            votes.append(photo.votes(examples))
        picks = suppress(*map(np.concatenate, zip(*votes, strict=True)))
        if not len(picks):
            return dpm.Detections()
        boxes, scores = picks.xyxy, picks.confidence / picks.confidence[:_BEST].mean()
        on_example = _most_overlap(boxes, examples)
        unknown = (on_example < _SAME_OBJECT) & (_most_overlap(boxes, rejected) < _SAME_BOX)
        boxes, scores, on_example = boxes[unknown], scores[unknown], on_example[unknown]

        vectors = photo.appearance(np.vstack([boxes, examples, rejected]))
        found, right, wrong = np.split(vectors, [len(boxes), len(boxes) + len(examples)])
        scores *= _likeness(found, scores, right) ** _LIKENESS_POWER
        scores *= _size_prior(boxes, examples) ** _SIZE_POWER
        scores *= np.exp(-_OVERLAP_PENALTY * np.maximum(on_example, _overlap_with_surer(boxes)))
        scores *= _unlike_rejected(found, scores, right, wrong) ** _REJECTED_POWER
        confidence = 1 / (1 + np.exp((_threshold(scores, len(examples)) - scores) / _SOFTNESS))
        return dpm.Detections(boxes, confidence)[confidence >= _LEAST_PROPOSED].ranked()

    def _checked_examples(self, examples: ArrayLike) -> Floats:
        if not len(boxes := self._checked(examples, "examples")):
            raise dpm.InputError("give a box around at least one object; three are better")
        return boxes

    def _checked(self, boxes: ArrayLike, name: str) -> Floats:
        given = as_boxes(boxes, name)
        inside = clip(given, self._size)
        too_small = (inside[:, 2:] - inside[:, :2]).min(axis=1) < _LEAST_SIDE
        if (bad := too_small | (area(inside) < area(given) / 4)).any():
            width, height = self._size
            raise dpm.InputError(
                f"the box {given[bad][0].tolist()} is not x1 y1 x2 y2 in the pixels of this "
                f"photo of {width} x {height}, with sides of {_LEAST_SIDE} or more"
            )
        return inside

    def _scaled(self, examples: Floats) -> "ScaledPhoto":
        self._backbone.network  # noqa: B018 (it names the missing extra before torch is imported)
        from dpm.fewshot import ScaledPhoto, zoom_for

        zoom = zoom_for(examples, self._size)
        if self._photo is None or not 1 / _RESCALE < zoom / self._photo.zoom < _RESCALE:
            self._photo = ScaledPhoto(self._pixels, zoom, self._backbone)
        return self._photo


def detect_like(
    image: ImageLike,
    examples: ArrayLike,
    *,
    rejected: ArrayLike = (),
    label: str = "object",
    device: "Device" = "auto",
) -> dpm.Detections:
    """All the objects in a photo that are like a few examples in it. `len` of the result counts.

    Nothing is trained. It needs the `neural` extra. To correct a count step by step, use `Counter`.

    Args:
        image: a path, the bytes of an image file, a Pillow image or an RGB array.
        examples: `(n, 4)` boxes `x1 y1 x2 y2` in pixels, around three or so typical objects.
        rejected: boxes around things that look similar, but must not be counted.
        label: what to call the objects.
        device: `"cpu"`, `"cuda"` or `"mps"`. `"auto"` takes a GPU if torch has one.

    Returns:
        The examples, with a confidence of 1, and then the other objects, most confident first.

    Raises:
        InputError: if the image cannot be read, there is no example, a box has no area in the
            photo, or the photo has room for more than about 75,000 such objects.
        OSError: if the extra or DINOv2's weights are missing.
    """
    return Counter(image, dpm.Dinov2(device=device)).detect(examples, rejected, label)


def _most_overlap(boxes: Floats, known: Floats) -> Floats:
    """The greatest IoU of each of `boxes` with a `known` one."""
    index, most = BoxIndex(boxes), np.zeros(len(boxes))
    for box in known:
        near = index.overlapping(box)
        most[near] = np.maximum(most[near], iou(box[None], boxes[near])[0])
    return most


def _overlap_with_surer(boxes: Floats) -> Floats:
    """The greatest IoU of each of `boxes`, best first, with an earlier one."""
    index, most = BoxIndex(boxes), np.zeros(len(boxes))
    for number, box in enumerate(boxes):
        near = index.overlapping(box)
        most[number] = iou(box[None], boxes[near[near < number]]).max(initial=0)
    return most


def _size_prior(boxes: Floats, examples: Floats) -> Floats:
    """1 for a box within the examples' range of sizes, and 1/2 for half or twice their sides."""
    sides, known = np.sqrt(area(boxes)), np.sqrt(area(examples))
    return np.minimum(sides / known.min(), known.max() / sides).clip(max=1)


def _likeness(found: Floats, scores: Floats, examples: Floats) -> Floats:
    """How like the examples and the other likely objects each is: 1 if as much as those are."""
    weights = ((scores - _LIKELY) / (1 - _LIKELY)).clip(0, 1)
    total = weights @ found + _EXAMPLE_WEIGHT * examples.sum(axis=0)
    others = weights.sum() + _EXAMPLE_WEIGHT * len(examples) - weights
    cosines = ((found @ total - weights) / others).clip(0.01)  # less each one's own share
    usual = (weights + 1e-6) @ cosines / (weights + 1e-6).sum() if len(found) else 1
    return (cosines / usual).clip(max=1)


def _unlike_rejected(found: Floats, scores: Floats, examples: Floats, rejected: Floats) -> Floats:
    """1 for an object that is nearest to an example or another sure one; less if to a rejected."""
    if not len(rejected):
        return np.ones(len(found))
    sure = np.argsort(-scores)[: min(np.count_nonzero(scores > _LIKELY), _MOST_SURE)]
    cosines = found @ np.vstack([found[sure], examples]).T
    cosines[sure, np.arange(len(sure))] = 0
    to_right, to_wrong = cosines.max(axis=1), (found @ rejected.T).max(axis=1)
    return (to_right.clip(0.01) / to_wrong.clip(0.01)).clip(max=1)


def _threshold(scores: Floats, examples: int) -> float:
    """The more weak scores there are for each strong one, the higher false alarms reach."""
    weak = np.count_nonzero((_WEAK[0] < scores) & (scores < _WEAK[1]))
    clutter = weak / (weak + np.count_nonzero(scores > _LIKELY) + examples)
    return _CLEAN_THRESHOLD + clutter * (_CLUTTERED_THRESHOLD - _CLEAN_THRESHOLD)
