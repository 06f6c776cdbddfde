"""The steps of training on learned features, in order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial as bind
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dpm.arguments import check_type
from dpm.boxes import Floats, as_boxes
from dpm.datasets import AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.features import Cells
from dpm.features.learned import Backbone, Learned
from dpm.features.learned.ballots import habit
from dpm.io.files import StrPath
from dpm.model.structure import Model
from dpm.parallel import Progress, parallel_map
from dpm.training.cache import Cache, Examples
from dpm.training.learned.photos import Lesson, choose_detail, fit_features, strangers
from dpm.training.learned.root import negatives, positives, root_model, root_shape
from dpm.training.result import FEWEST_OBJECTS, FEWEST_PHOTOS, Training
from dpm.training.settings import TrainingSettings
from dpm.training.solver import solve
from dpm.training.workload import refuse_crops

# The cues and the first rounds take this many photos with objects, and this many without.
_HOLDING, _EMPTY = 60, 30
_SWEEP = 400
_FOLDS = 3
_AMPLE = 600  # objects, beyond which one fold says enough
_CROP_SHARE = 0.9
_NEGATIVES_IN_A_ROUND = 600
_CACHE_BYTES = 100_000_000
_ROUNDS = 2
_COST = 0.05  # for 10 objects


def fit(
    images: Iterable[AnnotatedImage],
    label: str,
    backbone: Backbone,
    *,
    partial: Iterable[AnnotatedImage] = (),
    rejected: Mapping[StrPath, ArrayLike] | None = None,
) -> Model:
    """A detector from photos that may be only partly marked, for loops that refit often.

    It is `train` without the stand-ins. The network runs only on photos that `backbone` has not
    kept. The same input gives the same model.

    Args:
        images: photos in which every object of the class is marked. All else is background.
        label: the class. Boxes with other labels count as unmarked.
        backbone: a `Dinov2`, or a `Backbone` of your own. The model scans through this very one.
        partial: photos that may hold further objects. Only windows that fit their marked boxes
            badly count as wrong.
        rejected: for the paths of some `partial` photos, `(n, 4)` boxes that are known to be wrong.

    Returns:
        A model that gives probabilities with the default method.

    Raises:
        InputError: if there is no box of `label`.
    """
    check_type(backbone, "backbone", Backbone)
    wrong = {Path(path).resolve(): as_boxes(boxes) for path, boxes in (rejected or {}).items()}
    lessons, unused = [Lesson.of(image, label) for image in images], set(wrong)
    for image in partial:
        boxes = wrong.get(path := image.path.resolve(), np.empty((0, 4)))
        lessons.append(Lesson.of(image, label, finished=False, rejected=boxes))
        unused.discard(path)
    if unused:
        raise InputError(f"{min(unused)} has rejected boxes, but is not one of the partial photos")
    return Fitter(label, backbone, TrainingSettings()).fit(lessons)


@dataclass(frozen=True)
class Fitter:
    """Fits models of one class."""

    label: str
    backbone: Backbone
    settings: TrainingSettings
    workers: int | None = 1
    progress: Progress = lambda items, total, description: items

    def train(self, dataset: Dataset, report: Callable[[str], object]) -> Training:
        """The model, and a stand-in for each fold if there are boxes enough."""
        lessons = [Lesson.of(image, self.label) for image in dataset]
        objects, holding = self._count(lessons), sum(len(each.objects) > 0 for each in lessons)
        if objects >= FEWEST_OBJECTS:
            refuse_crops([lesson.image for lesson in lessons], _CROP_SHARE)
        detail = self.settings.detail or choose_detail(lessons)
        report(f"{self.label}: {objects} objects, {len(lessons)} images, detail {detail:g}")
        fitter = replace(self, settings=replace(self.settings, detail=detail))
        model, folds = fitter.fit(lessons), []
        if holding >= FEWEST_PHOTOS and objects >= FEWEST_OBJECTS:
            order = np.random.default_rng(self.settings.seed).permutation(len(lessons)).tolist()
            order.sort(key=lambda index: not len(lessons[index].objects))
            for fold in range(1 if objects > _AMPLE and holding > _HOLDING else _FOLDS):
                unseen = set(order[fold::_FOLDS])
                stand_in = fitter.fit([lessons[i] for i in order if i not in unseen])
                folds.append(
                    (stand_in, Dataset((dataset[i] for i in sorted(unseen)), dataset.label_ids))
                )
        return Training(model, folds)

    def _count(self, lessons: Sequence[Lesson]) -> int:
        if objects := sum(len(lesson.objects) for lesson in lessons):
            return objects
        raise InputError(
            f"there is no box of {self.label!r} to learn from; difficult ones do not count"
        )

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        objects = self._count(lessons)
        detail = self.settings.detail or choose_detail(lessons)
        order = np.random.default_rng(self.settings.seed).permutation(len(lessons))
        shuffled = [lessons[index] for index in order]
        first = [lesson for lesson in shuffled if len(lesson.objects)][:_HOLDING]
        empty = [lesson for lesson in shuffled if not len(lesson.objects)]
        first += sorted(empty, key=lambda lesson: not len(lesson.rejected))[:_EMPTY]
        rest = [lesson for lesson in shuffled if lesson not in first]

        marking = (lesson.marked(self.backbone, detail) for lesson in first)
        marked = list(self.progress(marking, len(first), self.label))
        features = fit_features(self.backbone, marked, detail)
        channels, missed = zip(*map(Lesson.look, first, strangers(features, marked)), strict=True)
        features = replace(features, habit=habit(np.vstack(missed)))
        photos: list[tuple[int, Lesson, Cells | None]]
        photos = [(i, *pair) for i, pair in enumerate(zip(first, channels, strict=True))]
        others = [(index, lesson, None) for index, lesson in enumerate(rest, len(first))]
        sweeps = [others[start : start + _SWEEP] for start in range(0, len(others), _SWEEP)]

        cost = self.settings.cost or _COST * (10 / objects) ** 0.5
        cache = Cache(root_shape(features), _CACHE_BYTES)
        weights = usual = self.backbone.prior.root.astype(np.float64)
        for number, batch in enumerate([photos] * _ROUNDS + sweeps):
            limit = max(_NEGATIVES_IN_A_ROUND // len(batch), 15)
            new = number == 0 or batch is not photos
            work = bind(_mine, features, root_model(features, weights, self.label), limit, new)
            mined = parallel_map(work, batch, workers=self.workers)
            for found in self.progress(mined, len(batch), self.label):
                for examples in found:
                    cache.add(examples, weights)
            weights = _improved(cache, weights, usual, cost)
        provenance = {
            "method": "latent SVM",
            "settings": {"detail": detail, "cost": cost, "seed": self.settings.seed},
            "images": len(lessons),
            "objects": objects,
        }
        model = root_model(features, weights, self.label)
        return replace(model, calibration=self.backbone.prior.calibration, provenance=provenance)


def _mine(
    features: Learned, model: Model, limit: int, new: bool, photo: tuple[int, Lesson, Cells | None]
) -> list[Examples]:
    index, lesson, channels = photo
    pyramid = lesson.pyramid(features, lesson.look(features)[0] if channels is None else channels)
    known = index, lesson, pyramid, root_shape(features)
    return [negatives(*known, model, limit)] + ([positives(*known)] if new else [])


def _improved(cache: Cache, weights: Floats, usual: Floats, cost: float) -> Floats:
    rows = np.arange(len(cache))
    if not len(rows):
        return weights
    return solve(cache, rows, weights, cost, tolerance=5e-3, threads=1, usual=usual).weights
