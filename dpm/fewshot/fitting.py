"""The closed-form fit: a class's similarity features, and then a root filter on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial as bind
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dpm.arguments import check_type
from dpm.boxes import as_boxes
from dpm.datasets import AnnotatedImage
from dpm.errors import InputError
from dpm.features import Cells
from dpm.fewshot.backbone import Backbone, usual_zoom
from dpm.fewshot.channels import ClassFeatures
from dpm.fewshot.model import FewShotModel
from dpm.fewshot.photos import (
    TrainingImage,
    choose_detail,
    count_objects,
    fit_features,
    out_of_fold,
)
from dpm.fewshot.root import Examples, RootSvm, negatives, positives, root_model
from dpm.fewshot.settings import FewShotSettings
from dpm.fewshot.voting import box_bias
from dpm.io.files import StrPath
from dpm.parallel import Progress, parallel_map

# The features and the first rounds take this many photos with objects, and this many without.
_HOLDING, _EMPTY = 60, 30
_SWEEP = 400  # of the other photos, between two solutions
_NEGATIVES_IN_A_ROUND = 600
_ROUNDS = 2
_COST = 0.05  # for 10 objects


def fit(
    images: Iterable[AnnotatedImage],
    label: str,
    backbone: Backbone,
    *,
    partial: Iterable[AnnotatedImage] = (),
    rejected: Mapping[StrPath, ArrayLike] | None = None,
) -> FewShotModel:
    """A detector from photos that may be only partly marked, for loops that refit often.

    It is the closed-form part of `train`, without the head and the estimate. The network runs only
    on photos that `backbone` has not kept. The same input gives the same model.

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
    photos, unused = [TrainingImage.of(image, label) for image in images], set(wrong)
    for image in partial:
        boxes = wrong.get(path := image.path.resolve(), np.empty((0, 4)))
        photos.append(TrainingImage.of(image, label, finished=False, rejected=boxes))
        unused.discard(path)
    if unused:
        raise InputError(f"{min(unused)} has rejected boxes, but is not one of the partial photos")
    return Fitter(label, backbone, FewShotSettings()).fit(photos)


class _Search(NamedTuple):
    """A photo to search for examples, with its out-of-fold channels if the features saw it."""

    number: int
    photo: TrainingImage
    channels: Cells | None = None


@dataclass(frozen=True)
class Fitter:
    """Fits closed-form models of one class."""

    label: str
    backbone: Backbone
    settings: FewShotSettings
    workers: int | None = 1
    progress: Progress = lambda items, total, description: items

    def fit(self, photos: Sequence[TrainingImage]) -> FewShotModel:
        """The model of these `photos`."""
        objects, seed = count_objects(photos, self.label), self.settings.seed
        detail = self.settings.detail or choose_detail(photos)
        shuffled = [photos[index] for index in np.random.default_rng(seed).permutation(len(photos))]
        holding = [photo for photo in shuffled if len(photo.objects)]
        empty = [photo for photo in shuffled if not len(photo.objects)]
        empty.sort(key=lambda photo: not len(photo.rejected))
        first = holding[:_HOLDING] + empty[:_EMPTY]
        features, searches = self._features(first, detail)
        rest = [photo for photo in shuffled if photo not in first]
        others = [_Search(number, photo) for number, photo in enumerate(rest, len(first))]
        sweeps = [others[start : start + _SWEEP] for start in range(0, len(others), _SWEEP)]

        cost, pretrained = (
            self.settings.cost or _COST * (10 / objects) ** 0.5,
            self.backbone.pretrained,
        )
        svm = RootSvm(pretrained.root, cost)
        for batch in [searches] * _ROUNDS + sweeps:
            limit = max(_NEGATIVES_IN_A_ROUND // len(batch), 15)
            work = bind(_mine, root_model(features, svm.weights, self.label), limit)
            mined = parallel_map(work, batch, workers=self.workers)
            for right, wrong in self.progress(mined, len(batch), self.label):
                svm.positives |= right
                svm.negatives |= wrong
            svm.solve()
        return replace(
            root_model(features, svm.weights, self.label),
            pixel_zoom=detail * float(np.median([usual_zoom(p.image.size) for p in holding])),
            calibration=pretrained.calibration,
            provenance={
                "method": "latent SVM",
                "settings": {"detail": detail, "cost": cost, "seed": seed},
                "images": len(photos),
                "objects": objects,
            },
        )

    def _features(
        self, photos: Sequence[TrainingImage], detail: float
    ) -> tuple[ClassFeatures, list[_Search]]:
        sampling = (photo.sample(self.backbone, detail) for photo in photos)
        samples = list(self.progress(sampling, len(photos), self.label))
        features, misses = fit_features(self.backbone, samples, detail), []
        searches: list[_Search] = []
        for photo, unseen in zip(photos, out_of_fold(features, samples), strict=True):
            channels, missed = photo.look(unseen)
            searches.append(_Search(len(searches), photo, channels))
            misses.append(missed)
        return replace(features, box_bias=box_bias(np.vstack(misses))), searches


def _mine(model: FewShotModel, limit: int, search: _Search) -> tuple[Examples, Examples]:
    number, photo, channels = search
    if channels is None:
        channels, _ = photo.look(model.features)
    pyramid = photo.pyramid(model.features, channels)
    return positives(number, photo, pyramid), negatives(number, photo, pyramid, model, limit)
