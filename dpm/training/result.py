"""What training gives, and how good that is on photos that it has not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dpm.boxes.detections import Detections
from dpm.boxes.nms import nms
from dpm.datasets import Dataset
from dpm.evaluation import Outcome, bootstrap_ap, evaluate, match_boxes
from dpm.fewshot.training import FEWEST_OBJECTS, FEWEST_PHOTOS
from dpm.io.images import ImageLike
from dpm.model.structure import Model
from dpm.parallel import parallel_map
from dpm.scoring.scanner import Scanner

_MOST_PHOTOS = 600
_LOOSE_IOU = 0.2
_GOOD, _MUCH = 0.9, 0.15

Detect = Callable[[ImageLike], Detections]


class Estimate(NamedTuple):
    """How good a model is. `str` gives it in a sentence or two.

    Attributes:
        ap: average precision at IoU 0.5 on photos left out; None if there are too few to tell.
        interval: 9 times in 10, other photos like these would give an AP in this range.
        objects: how many it rests on.
        advice: what would help most.
    """

    ap: float | None
    interval: tuple[float, float]
    objects: int
    advice: str

    def __str__(self) -> str:
        if self.ap is None:
            return f"too few boxes to know how good it is. {self.advice}"
        low, high = self.interval
        return (
            f"AP about {self.ap:.2f} ({low:.2f} to {high:.2f}) on {self.objects} objects in photos "
            f"left out. {self.advice}"
        )


class Training(NamedTuple):
    """The result of `train`.

    Attributes:
        model: trained on all the images.
        folds: pairs of a fold model and the images that its weights were fitted without.
            It scores them as `model` scores new images, where `model` would flatter them.
            There are none if the boxes are too few.
    """

    model: Model
    folds: list[tuple[Model, Dataset]]

    def estimate(
        self, detector: Callable[[Model], Detect] | None = None, workers: int | None = None
    ) -> Estimate:
        """How good the model is, judged by its fold models on up to 600 photos.

        Args:
            detector: makes a function from an image to all its detections out of a fold model.
                None suppresses non-maxima, which understates the default method.
            workers: how many threads; None uses every core.
        """
        if self.model.provenance.get("settings", {}).get("partial"):
            advice = (
                "Photos that are only partly annotated cannot show it; evaluate on finished ones."
            )
            return Estimate(None, (0.0, 1.0), 0, advice)
        if not self.folds:
            advice = (
                f"That takes boxes in at least {FEWEST_PHOTOS} photos, and {FEWEST_OBJECTS} in all."
            )
            return Estimate(None, (0.0, 1.0), 0, advice)
        label, images = self.model.label, []
        found: list[Detections] = []
        for fold_model, unseen in self.folds:
            most = _MOST_PHOTOS // len(self.folds)
            some = [unseen[i] for i in np.random.default_rng(0).permutation(len(unseen))[:most]]
            detect = (detector or _suppressing)(fold_model)
            found += parallel_map(detect, [image.path for image in some], workers=workers)
            images += [image.only(label) for image in some]
        dataset = Dataset(images, {label: 1})
        if not (objects := sum(int(image.required.sum()) for image in images)):
            return Estimate(None, (0.0, 1.0), 0, "Leave out most of the photos without the object.")
        ap, low, high = bootstrap_ap(evaluate(dataset, found, label), level=0.9, samples=300)
        # Resampling cannot show a miss that never happened. The rule of three allows for it.
        low = min(low, ap * 0.05 ** (1 / objects))
        return Estimate(ap, (low, high), objects, _advice(dataset, found, label, ap))


def _suppressing(model: Model) -> Detect:
    scanner = Scanner(model, threads=1)

    def detect(image: ImageLike) -> Detections:
        found = scanner.scan(image)[0].candidates
        return found.detections(nms(found.xyxy, found.score, 0.3))

    return detect


def _advice(dataset: Dataset, found: list[Detections], label: str, ap: float) -> str:
    wanted = np.array([image.required.sum() for image in dataset])
    untested = "" if (wanted == 0).any() else " False alarms in photos without it were not tested."
    if ap >= _GOOD:
        return f"Add photos of any setting that these lack.{untested}"
    if evaluate(dataset, found, label, min_iou=_LOOSE_IOU).ap - ap > _MUCH:
        return (
            "It finds objects but frames them badly: add photos where they are small, touch or "
            f"are cut off, and draw every box by the same rule.{untested}"
        )
    # Of as many detections as there are objects, which are wrong, and which objects go without?
    least = np.sort(np.concatenate([[-np.inf], *(each.confidence for each in found)]))
    least = least[max(len(least) - wanted.sum(), 0)]
    outcomes = [
        match_boxes(each.xyxy[each.confidence >= least], image).outcome
        for each, image in zip(found, dataset, strict=True)
    ]
    missed = wanted - [(each == Outcome.TRUE).sum() for each in outcomes]
    false = np.array([(each == Outcome.FALSE).sum() for each in outcomes])
    advice = (
        f"Annotate more photos like {dataset[int(missed.argmax())].path.name}, where it misses most"
    )
    if false.any():
        advice += f", and look for unannotated objects in {dataset[int(false.argmax())].path.name}"
    return f"{advice}.{untested}"
