"""The one entrance to training, on either kind of features."""

from collections.abc import Callable

from dpm.arguments import check_count, check_type
from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.fewshot import Backbone, Device, Dinov2, FewShotSettings
from dpm.fewshot.training import FEWEST_OBJECTS, train_few_shot
from dpm.io.files import StrPath
from dpm.parallel import Progress
from dpm.training.result import Training
from dpm.training.settings import TrainingSettings
from dpm.training.star import StarTrainer
from dpm.training.workload import Workload, refuse_crops

_CROP_SHARE = 0.9  # a box that fills so much of its photo is a tight crop


def train(
    dataset: Dataset,
    label: str,
    settings: TrainingSettings | FewShotSettings | None = None,
    *,
    features: str | Backbone = "hog",
    device: Device | None = None,
    checkpoint: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Callable[[str], object] = lambda line: None,
    progress: Progress = lambda items, total, description: items,
) -> Training:
    """Train a detector for one class: a part model on HOG, or a few-box model on a network.

    Args:
        dataset: every object of `label` must be annotated, since all else counts as background,
            unless the settings say `partial`.
        label: the class to learn.
        settings: `TrainingSettings` for HOG, and `FewShotSettings` for a network.
        features: `"hog"`, which needs hundreds of boxes; `"dinov2"`, which needs a few; or a
            `Dinov2` or `Backbone` object. Give the same object to several calls, and they share its
            passes over whole photos.
        device: where DINOv2 runs and the head trains, as for `Dinov2`.
        checkpoint: a folder in which to save the work done. A run goes on from what it holds.
            A backbone object has its own `folder` instead.
        workers: how many threads; None uses every core. The model does not depend on it.
        scheduler: a Dask scheduler's address, to search the images on its cluster. For HOG only.
        report: is given a line of text after each step.
        progress: wraps each search, as `progress(items, total, description)`.

    Returns:
        The model, and fold models to calibrate and judge it with.

    Raises:
        InputError: if there are too few objects, most are tight crops, a setting is for the other
            kind of features, or the checkpoint is another run's.
    """
    if not isinstance(dataset, Dataset) or not isinstance(label, str):
        raise InputError("train needs a dpm.Dataset and a label; see dpm.load_dataset")
    settings = TrainingSettings() if settings is None else settings
    check_type(settings, "settings", TrainingSettings, FewShotSettings)
    if workers is not None:
        check_count(workers, "workers", 1)
    if features == "hog":
        if isinstance(settings, FewShotSettings) or settings.detail:
            raise InputError("`detail`, `partial` and `steps` are not for HOG features")
        workload = Workload(dataset, label, settings)
        return StarTrainer(workload, checkpoint, workers, scheduler, progress).run(report)
    if scheduler:
        raise InputError("`scheduler` is for HOG features only")
    backbone = Dinov2(memory=2, folder=checkpoint) if features == "dinov2" else features
    if not isinstance(backbone, Backbone):
        raise InputError(f"features must be 'hog', 'dinov2' or a dpm.Backbone, not {features!r}")
    if isinstance(settings, TrainingSettings):
        if features == "dinov2":
            backbone.memory = settings.memory / 2
        settings = settings.few_shot()
    label = dataset.find_label(label)
    images = [image.only(label) for image in dataset]
    if sum(image.required.sum() for image in images) >= FEWEST_OBJECTS:
        refuse_crops(images, _CROP_SHARE)
    backbone = backbone.on(device) if device else backbone
    model, folds = train_few_shot(dataset, label, backbone, settings, workers, report, progress)
    return Training(model, list(folds))
