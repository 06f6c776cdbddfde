"""Calibrating a model on annotated images."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import dpm
from bridge.calibration.fitting import MIN_FOUND, Example, fit, training_evidence
from bridge.methods.coverage.evidence import Evidence, Voting, gather
from bridge.methods.coverage.storage import as_arrays, calibration_of
from bridge.pipeline import ModelLike, Pipeline, as_model
from dpm.parallel import Progress


def calibrate(
    model: ModelLike,
    dataset: dpm.Dataset,
    *,
    label: str | None = None,
    folds: Sequence[tuple[dpm.Model, Sequence[dpm.AnnotatedImage]]] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda items, total, description: items,
) -> dpm.Model:
    """The model with boxes and probabilities fitted to a dataset, for the default method.

    Use images that the model was not trained on, and that are like those it will see, including
    the share of them without the object. A calibration that the model has is the starting point,
    so a few frames of your own camera are enough. The same input gives the same result.

    Args:
        model: a model, a bundled model's name or a model file.
        dataset: the annotated images.
        label: the dataset's name for the class, if it is not the model's.
        folds: for a model that was trained on this dataset, pairs of a fold's model and the
            images that it was trained without, as `dpm.train` gives them.
        workers: how many local cores to use; None is all.
        scheduler: the address of a Dask cluster to use instead.
        progress: wraps the scoring, given the items, their number and a description.

    Returns:
        A copy of the model with a new `calibration`. Its raw scores are the same.

    Raises:
        InputError: if the model finds fewer than ten of the objects.
    """
    model = as_model(model)
    if not isinstance(model, dpm.Model):
        raise dpm.InputError(
            f"only a part model holds a calibration, and this is a {type(model).__name__}; "
            "for another detector, calibrate its raw boxes"
        )
    if not isinstance(dataset, dpm.Dataset):
        raise dpm.InputError("dataset must be a dpm.Dataset; see dpm.load_dataset")
    label = dataset.find_label(model.label if label is None else label)
    folds = folds or [(model, dataset)]
    jobs = [(at, image.only(label)) for at, (_, images) in enumerate(folds) for image in images]
    objects = sum(int(truth.required.sum()) for _, truth in jobs)
    if objects < MIN_FOUND:
        raise dpm.InputError(
            f"too few examples to calibrate: the images hold {objects} of {label!r}, "
            f"and it takes at least {MIN_FOUND}"
        )
    blank = Pipeline(model).score(np.zeros((1, 1, 3), np.uint8))[0].candidates
    start = calibration_of(blank) if model.calibration else None
    voting = start.voting if start else Voting(blank.floor)
    fold_models = [Pipeline(each, threads=1, threshold=model.threshold) for each, _ in folds]
    stream = dpm.parallel_map(
        partial(_gather, fold_models, voting),
        [(at, truth.path, int(truth.required.sum())) for at, truth in jobs],
        workers=workers,
        scheduler=scheduler,
    )
    gathered = zip(progress(stream, len(jobs), "Calibrating"), jobs, strict=True)
    examples = [Example(evidence, truth) for evidence, (_, truth) in gathered]
    if {example.evidence.names for example in examples} != {gather(blank, voting).names}:
        raise dpm.InputError("each fold's model must have the model's components and filters")
    calibration, _ = fit(voting, examples, {model.label: label}, start=start)
    source = {"label": label, "images": len(jobs), "objects": objects}
    provenance = {**model.provenance, "calibration": source}
    return replace(model, calibration=as_arrays(calibration), provenance=provenance)


def _gather(
    fold_models: Sequence[Pipeline], voting: Voting, job: tuple[int, Path, int]
) -> Evidence:
    fold, path, objects = job
    return training_evidence(fold_models[fold].score(path)[0].candidates, voting, objects)
