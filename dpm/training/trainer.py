"""The one entrance to training, on either kind of features."""

from collections.abc import Callable

from dpm.arguments import check_count, check_type
from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.features.learned import Backbone, Dinov2
from dpm.io.files import StrPath
from dpm.parallel import Progress
from dpm.training.learned.fitting import Fitter
from dpm.training.result import Training
from dpm.training.settings import TrainingSettings
from dpm.training.star import train_star
from dpm.training.workload import Workload


def train(
    dataset: Dataset,
    label: str,
    settings: TrainingSettings | None = None,
    *,
    features: str | Backbone = "hog",
    checkpoint: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Callable[[str], object] = lambda line: None,
    progress: Progress = lambda items, total, description: items,
) -> Training:
    """Train a detector for one class with the latent SVM.

    Args:
        dataset: every object of `label` must be annotated, since all else counts as background.
        label: the class to learn.
        settings: None is `TrainingSettings()`.
        features: `"hog"`, which needs hundreds of boxes; `"dinov2"`, which needs a few; or a
            `Dinov2` or `Backbone` object. Give the same object to several calls, and it runs
            once for each photo.
        checkpoint: a folder in which to save the work done. A run goes on from what it holds.
            A backbone object has its own `folder` instead.
        workers: how many threads; None uses every core. The model does not depend on it.
        scheduler: a Dask scheduler's address, to search the images on its cluster. For HOG only.
        report: is given a line of text after each step.
        progress: wraps each search, as `progress(items, total, description)`.

    Returns:
        The model, and stand-ins to calibrate and judge it with.

    Raises:
        InputError: if there are too few objects, most are tight crops, a setting is for the other
            kind of features, or the checkpoint is another run's.
    """
    if not isinstance(dataset, Dataset) or not isinstance(label, str):
        raise InputError("train needs a dpm.Dataset and a label; see dpm.load_dataset")
    settings = TrainingSettings() if settings is None else settings
    check_type(settings, "settings", TrainingSettings)
    if workers is not None:
        check_count(workers, "workers", 1)
    if features == "hog":
        if settings.detail:
            raise InputError("`detail` is not for HOG features")
        workload = Workload(dataset, label, settings)
        return train_star(workload, checkpoint, workers, scheduler, report, progress)
    backbone = (
        Dinov2(memory=settings.memory / 2, folder=checkpoint) if features == "dinov2" else features
    )
    if not isinstance(backbone, Backbone):
        raise InputError(f"features must be 'hog', 'dinov2' or a dpm.Backbone, not {features!r}")
    for name in ("pairs", "parts", "rounds", "quick"):
        if getattr(settings, name) != getattr(TrainingSettings(), name):
            raise InputError(f"`{name}` is for HOG features only")
    if scheduler:
        raise InputError("`scheduler` is for HOG features only")
    fitter = Fitter(dataset.find_label(label), backbone, settings, workers, progress)
    return fitter.train(dataset, report)
