"""Training in full: the closed-form fit, then a head, and the same without each fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.datasets import Dataset
from dpm.fewshot.backbone import PATCH, Backbone, usual_zoom
from dpm.fewshot.channels import ClassFeatures
from dpm.fewshot.crops import Crop, crop_side, draw_crops
from dpm.fewshot.dinov2 import Dinov2
from dpm.fewshot.fitting import Fitter
from dpm.fewshot.model import FewShotModel
from dpm.fewshot.photos import TrainingImage, choose_detail, count_objects
from dpm.fewshot.settings import FewShotSettings
from dpm.fewshot.similarity import PLAIN, UNMARKED
from dpm.parallel import Progress

FEWEST_PHOTOS, FEWEST_OBJECTS = 3, 5
"""With fewer, an estimate from folds would be luck."""

_STEPS = 800
_VARIED = 0.45  # a spread of the objects' log sides
_FOLDS = 3
_AMPLE_OBJECTS, _AMPLE_PHOTOS = 600, 60  # beyond both, one fold says enough
_NEW_PATCHES = 70  # in the crops, for each step of training
_MOST_PATCHES = 300_000  # in the crops; 900 MB
_FOLD_STEPS = 0.2  # a fold's head gets this share of the steps


def train_few_shot(
    dataset: Dataset,
    label: str,
    backbone: Backbone,
    settings: FewShotSettings,
    workers: int | None = None,
    report: Callable[[str], object] = lambda line: None,
    progress: Progress = lambda items, total, description: items,
) -> tuple[FewShotModel, Iterator[tuple[FewShotModel, Dataset]]]:
    """The model; and if there are boxes enough, each fold's model with the photos left out.

    A fold is trained when it is asked for.
    """
    photos = [TrainingImage.of(image, label, finished=not settings.partial) for image in dataset]
    objects = count_objects(photos, label)
    settings = replace(settings, detail=settings.detail or choose_detail(photos))
    report(f"{label}: {objects} objects, {len(photos)} images, detail {settings.detail:g}")
    fitter = Fitter(label, backbone, settings, workers, progress)
    model, head = fitter.fit(photos), None
    steps = _choose_steps(photos, model.features) if settings.steps is None else settings.steps
    if steps and isinstance(backbone, Dinov2):
        head = _HeadTrainer(photos, model.features, settings, steps, progress)
        model = replace(model, head=head.train(range(len(photos)), steps))
    made = {**model.provenance["settings"], "partial": settings.partial}
    made["steps"] = steps if head else 0
    model = replace(model, provenance={**model.provenance, "settings": made})

    def without(unseen: list[int]) -> tuple[FewShotModel, Dataset]:
        seen = sorted(set(range(len(photos))) - set(unseen))
        fold = fitter.fit([photos[index] for index in seen])
        if head:
            fold = replace(fold, head=head.train(seen, round(_FOLD_STEPS * steps)))
        return fold, Dataset((dataset[index] for index in unseen), dataset.label_ids)

    return model, map(without, [] if settings.partial else _folds(photos, settings.seed))


def _choose_steps(photos: Sequence[TrainingImage], features: ClassFeatures) -> int:
    """No head for large objects that vary much, such as animals: a few boxes teach it too little.

    The closed-form fit was pretrained on just such objects, and does better alone.
    """
    _, (spread, _) = features.similarity.size
    return 0 if spread > _VARIED and choose_detail(photos) == 1 else _STEPS


def _folds(photos: Sequence[TrainingImage], seed: int) -> list[list[int]]:
    """The photos that each fold leaves out."""
    counts = np.array([len(photo.objects) for photo in photos])
    holding, objects = np.count_nonzero(counts), counts.sum()
    if holding < FEWEST_PHOTOS or objects < FEWEST_OBJECTS:
        return []
    order = np.random.default_rng(seed).permutation(len(photos)).tolist()
    order.sort(key=lambda index: not counts[index])
    ample = objects > _AMPLE_OBJECTS and holding > _AMPLE_PHOTOS
    return [sorted(order[fold::_FOLDS]) for fold in range(1 if ample else _FOLDS)]


class _HeadTrainer:
    """Runs the network once on crops of all the photos, and trains heads on those of some."""

    def __init__(
        self,
        photos: Sequence[TrainingImage],
        features: ClassFeatures,
        settings: FewShotSettings,
        steps: int,
        progress: Progress,
    ) -> None:
        import torch

        backbone = features.backbone
        assert isinstance(backbone, Dinov2)
        self.seed, self.progress = settings.seed, progress
        images = [photo.image for photo in photos]
        zooms = [features.detail * usual_zoom(image.size) for image in images]
        boxes = np.vstack([p.objects * zoom / PATCH for p, zoom in zip(photos, zooms, strict=True)])
        side = crop_side(boxes[:, 2:] - boxes[:, :2])
        count = max(min(_NEW_PATCHES * steps, _MOST_PATCHES) // side**2, 8)
        drawn = draw_crops(images, zooms, side * PATCH, count, np.random.default_rng(self.seed))
        self.crops: list[Crop] = []
        maps, ignored = [], []
        for crop in progress(drawn, count, "Crops"):
            self.crops.append(crop)
            maps.append(backbone.network(np.ascontiguousarray(crop.pixels[None]))[0])
            ignored.append(_cells_in(crop.ignored, side))
            if settings.partial:
                patches = backbone.patches_from(backbone.last_layer(maps[-1]), crop.pixels)
                alike = features.similarity(patches)[..., PLAIN] > UNMARKED
                ignored[-1] |= alike.repeat(2, 0).repeat(2, 1) & ~_cells_in(crop.objects, side)
        self.maps, self.ignored = torch.stack(maps), np.stack(ignored)

    def train(self, photos: Sequence[int], steps: int) -> dict[str, NDArray[Any]]:
        """A head's weights from the crops of these `photos`; none if those hold no object."""
        from dpm.fewshot.head import train_head

        rows = np.flatnonzero(np.isin([crop.photo for crop in self.crops], photos)).tolist()
        objects = [self.crops[row].objects / PATCH for row in rows]
        if not steps or not any(map(len, objects)):
            return {}
        head = train_head(
            self.maps[rows],
            objects,
            self.ignored[rows],
            steps=steps,
            seed=self.seed,
            progress=lambda items: self.progress(items, steps, "Head"),
        )
        return head.arrays()


def _cells_in(boxes: Floats, side: int) -> NDArray[np.bool_]:
    """Which of the head's cells, in a crop of `side` patches, touch any of the `boxes`."""
    cells = np.zeros((2 * side, 2 * side), bool)
    for left, top, right, bottom in boxes * 2 / PATCH:
        cells[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    return cells
