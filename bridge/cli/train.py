"""`dpm train`: calibrated detectors from the boxes of some datasets."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import numpy as np

import bridge
import dpm
from bridge.cli import options
from bridge.cli.terminal import echo, note, one_line, progress
from dpm.fewshot import Device, shared_detail
from dpm.io import check_outputs
from dpm.training import Checkpoint

_DEFAULTS = dpm.TrainingSettings()

# With fewer objects left out, the calibration that few-box models come with is the better one.
_OBJECTS_TO_RECALIBRATE = 200


def _setting(name: str, kind: type, help: str) -> Any:
    default = getattr(_DEFAULTS, name)
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help)


@click.command("train")
@click.argument("dataset_paths", metavar="DATASET...", type=options.PATH, nargs=-1, required=True)
@options.split
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME",
    help="The class to learn. Repeat it for several.  [default: every class that has boxes]",
)
@click.option(
    "--kind",
    "detector",
    type=click.Choice(["dpm", "hough"], case_sensitive=False),
    default="dpm",
    show_default=True,
    help="A model of filters, or a Hough forest whose patches vote.",
)
@click.option(
    "--features",
    type=click.Choice(["hog", "dinov2"], case_sensitive=False),
    default="hog",
    show_default=True,
    help="hog runs fast and needs hundreds of boxes; dinov2 needs a few, and the neural extra.",
)
@click.option(
    "--out",
    required=True,
    type=options.PATH,
    help="The model file to write (.npz); for several classes, a folder with a file for each.",
)
@_setting("detail", float, "dinov2: 2 looks twice as finely.  [default: by the boxes' sizes]")
@click.option("--partial", is_flag=True, help="dinov2: the photos may hold unmarked objects.")
@click.option(
    "--steps",
    type=int,
    help="dinov2: steps of training the head; 0 keeps to the closed-form fit.  [default: 800 or 0]",
)
@_setting("pairs", int, "hog: mirrored pairs of components.  [default: 1 to 3, by the objects]")
@_setting("parts", int, "hog: parts in each component; 0 for roots alone.")
@_setting("rounds", int, "hog: rounds of searching and solving with the parts.")
@_setting("cost", float, "The SVM's C.  [default: by the number of objects]")
@_setting("seed", int, "The same seed gives the same model.")
@_setting("memory", float, "The memory budget, in gigabytes.")
@click.option("--keep-checkpoint", is_flag=True, help="Keep OUT.checkpoint after a finished run.")
@options.device
@options.workers
@options.scheduler
def command(
    dataset_paths: tuple[Path, ...],
    split: str | None,
    labels: tuple[str, ...],
    detector: str,
    features: str,
    out: Path,
    partial: bool,
    steps: int | None,
    keep_checkpoint: bool,
    device: Device | None,
    workers: int | None,
    scheduler: str | None,
    **given: Any,
) -> None:
    """Train a detector for each class of some annotated datasets.

    The work is saved in the folder OUT.checkpoint. After Ctrl-C or a kill, the same command goes
    on from there, and gives the same model.

    \b
    Examples:
      dpm train my-photos/ --label mug --features dinov2 --out mug.npz
      dpm train half-marked/ --features dinov2 --partial --out cell.npz
      dpm train monday/ tuesday/ --features dinov2 --out models/
      dpm train VOC2007/ --split trainval --label dog --out dog.npz
    """
    settings: Any = dpm.TrainingSettings(**given)
    changed = {name for name in given if given[name] != getattr(_DEFAULTS, name)}
    if detector == "hough":
        for name in sorted(changed & {"pairs", "parts", "rounds", "cost"}):
            raise click.UsageError(f"--{name} does not apply to --kind hough")
        options.need("--kind dpm", False, scheduler=scheduler)
    few_shot = features == "dinov2" and detector == "dpm"
    options.need(
        "--features dinov2 and --kind dpm", few_shot, partial=partial, steps=steps is not None
    )
    options.need("--features dinov2", features == "dinov2", device=device)
    if features == "dinov2":
        settings = replace(settings.few_shot(), partial=partial)
        settings = settings if steps is None else replace(settings, steps=steps)
    datasets = {path: dpm.load_dataset(path, split) for path in dataset_paths}
    classes = _classes(datasets, labels)
    files = _files(out, list(classes))
    inputs = [path for each in datasets.values() for path in (*each.files, *(i.path for i in each))]
    # HOG has a state for each class. The network's patches are the same for all.
    checkpoints = [Checkpoint(f"{file if features == 'hog' else out}.checkpoint") for file in files]
    check_outputs([*files, *{checkpoint.path for checkpoint in checkpoints}], inputs)
    kind: Any = features
    if features == "dinov2":
        memory, folder = given["memory"] / 2, checkpoints[0].folder
        kind = dpm.Dinov2(memory=memory, folder=folder, device=device or "auto")
        settings = replace(settings, detail=settings.detail or shared_detail(classes))
    source = {"dataset": ", ".join(path.resolve().name for path in datasets), "split": split}
    running: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    kept = set()
    try:
        for (label, dataset), file, state in zip(classes.items(), files, checkpoints, strict=True):
            model: dpm.Model | dpm.Forest
            if detector == "hough":
                how = {"features": kind, "detail": settings.detail, "seed": settings.seed}
                model = dpm.train_forest(dataset, label, workers=workers, progress=progress, **how)
                training = None
            else:
                how = {"features": kind, "checkpoint": state.folder, "report": _say, **running}
                training = dpm.train(dataset, label, settings, **how)
                model = _calibrated(training, dataset, running)
            if keep_checkpoint or (isinstance(model, dpm.Model) and not model.calibration):
                kept.add(state.folder)
            dpm.save_model(replace(model, provenance={**model.provenance, **source}), file)
            _say(f"wrote {file}")
            if training is None:
                boxes = model.provenance["objects"]
                _say(f"{label}: from {boxes} boxes, untested; run dpm evaluate on other photos")
            else:
                _say(f"{label}: {training.estimate(_detector, workers)}")
    except KeyboardInterrupt:
        _say("interrupted; run the same command to resume")
        raise
    for checkpoint in checkpoints:
        if checkpoint.folder not in kept:
            checkpoint.remove()


def _classes(datasets: dict[Path, dpm.Dataset], labels: Sequence[str]) -> dict[str, dpm.Dataset]:
    """For each class, all the images with its boxes, whatever each dataset calls it."""
    every = dpm.Dataset([], {label: 0 for each in datasets.values() for label in each.labels})
    boxed = {name for each in datasets.values() for i in each for name in i.labels[i.required]}
    wanted = [every.find_label(label) for label in labels] or sorted(map(str, boxed))
    if not wanted:
        raise dpm.InputError("there are no boxes to learn from")
    classes = {}
    for label in dict.fromkeys(wanted):
        images = []
        for path, dataset in datasets.items():
            if (theirs := dataset.matching_label(label)) is None and dataset.labels:
                note(f"{path} has no {label!r}, so its photos are left out for that class")
                continue
            for own in (image.only(theirs or label) for image in dataset):
                names = np.where(own.labels == theirs, label, own.labels)
                images.append(replace(own, labels=names))
        classes[label] = dpm.Dataset(images, {label: 1})
    return classes


def _files(out: Path, labels: list[str]) -> list[Path]:
    if len(labels) == 1 and not out.is_dir():
        return [out]
    if out.is_file():
        raise dpm.InputError(f"{out} is a file; for several classes, `out` is a folder")
    names = [quote(label, safe=" ") for label in labels]
    # Some file systems would take "Car" and "car" for one file.
    twins = [[other.lower() for other in names[:i]].count(n.lower()) for i, n in enumerate(names)]
    return [out / f"{name}{'~' * twin}.npz" for name, twin in zip(names, twins, strict=True)]


def _calibrated(training: dpm.Training, dataset: dpm.Dataset, running: dict[str, Any]) -> dpm.Model:
    model, folds = training
    objects = sum(image.required.sum() for _, images in folds for image in images)
    if model.calibration and objects < _OBJECTS_TO_RECALIBRATE:
        return model
    try:
        return bridge.calibrate(model, dataset, folds=folds, **running)
    except dpm.InputError as error:
        _say(f"not calibrated, so confidences are only rough: {error}")
        return model


def _detector(model: dpm.Model) -> Any:
    return bridge.Detector(model, min_confidence=-math.inf, threads=1).detect


def _say(line: str) -> None:
    echo(one_line(line), err=True)
