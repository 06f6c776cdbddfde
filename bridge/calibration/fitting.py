"""Calibrating a model on annotated images."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.methods.coverage.calibration import Calibration, Scaling, default_calibration, shifted
from bridge.methods.coverage.evidence import Evidence, gather, sides, usual_picks
from bridge.network import Matrix, Perceptron, sigmoid
from bridge.pipeline import ModelLike, Pipeline, as_model
from dpm.boxes import Floats, iou
from dpm.evaluation import Outcome, match_boxes
from dpm.parallel import Progress

MIN_FOUND = 10
"""The fewest objects that the model must find for a calibration to say anything."""

_NEAR = 0.3  # a pick learns to move towards an object with more IoU than this
_TAKEN = 0.55  # unless an earlier pick has this much
_REACH = 0.3  # the squared shift at which an example's weight falls to 1/e


class Example(NamedTuple):
    """An image's picks, and its objects of the model's class."""

    evidence: Evidence
    truth: dpm.AnnotatedImage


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
    the share of them without the object. The same input gives the same result.

    Args:
        model: a model, a bundled model's name or a model file.
        dataset: the annotated images.
        label: the dataset's name for the class, if it is not the model's.
        folds: for a model that was trained on this dataset, pairs of a stand-in model and the
            images that it was trained without, as `dpm.train` gives them.
        workers: how many local cores to use; None is all.
        scheduler: the address of a Dask cluster to use instead.
        progress: wraps the scoring, given the items, their number and a description.

    Returns:
        A copy of the model with a new `calibration`. Its raw scores are the same.

    Raises:
        InputError: if the model finds fewer than `MIN_FOUND` of the objects.
    """
    model = as_model(model)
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
    stand_ins = [Pipeline(each, threads=1, threshold=model.threshold) for each, _ in folds]
    stream = dpm.parallel_map(
        partial(_gather, stand_ins, blank.floor),
        [(at, truth.path, int(truth.required.sum())) for at, truth in jobs],
        workers=workers,
        scheduler=scheduler,
    )
    gathered = zip(progress(stream, len(jobs), "Calibrating"), jobs, strict=True)
    examples = [Example(evidence, truth) for evidence, (_, truth) in gathered]
    if {example.evidence.names for example in examples} != {gather(blank, blank.floor).names}:
        raise dpm.InputError("each fold's stand-in must have the model's components and filters")
    calibration, _ = fit(blank.floor, examples)
    source = {"label": label, "images": len(jobs), "objects": objects}
    provenance = {**model.provenance, "calibration": source}
    return replace(model, calibration=calibration.arrays(), provenance=provenance)


def fit(
    floor: float, examples: Sequence[Example], *, move_boxes: bool = True
) -> tuple[Calibration, list[dpm.Detections]]:
    """A calibration, and each image's detections by networks that were fitted without it."""
    from threadpoolctl import threadpool_limits

    from bridge.calibration.learning import FOLDS, fit_log_odds, fit_shift

    found = int((_outcomes(examples, [e.evidence.xyxy for e in examples]) == Outcome.TRUE).sum())
    if found < MIN_FOUND:
        raise dpm.InputError(
            f"too few examples to calibrate: the model finds {found} of the objects, "
            f"and it takes at least {MIN_FOUND}"
        )
    counts = [len(example.evidence.index) for example in examples]
    cuts = np.cumsum(counts)[:-1]
    fold = np.repeat(np.cumsum(np.array(counts) > 0) % FOLDS, counts)
    x = np.concatenate([example.evidence.features for example in examples])
    scaling = _scaling(x)
    x = scaling(x)
    default, direct = default_calibration(floor).log_odds, np.zeros((x.shape[1], 1), np.float32)
    support = slice(len(default.arrays()[0]))
    direct[support] = default.direct
    prior = Perceptron.linear(direct / scaling.scale[:, None], default(scaling.mean[support]))

    target, weight = (np.concatenate(each) for each in zip(*map(_aims, examples), strict=True))
    # One thread gives the same sums on any machine's core count, and the matrices are small.
    with threadpool_limits(1):
        shift = fit_shift(x, fold, target, weight * move_boxes)
        boxes = [
            shifted(evidence.xyxy, moves, truth.size)
            for (evidence, truth), moves in zip(
                examples, np.split(shift.held_out, cuts), strict=True
            )
        ]
        outcome = _outcomes(examples, boxes)
        judged = outcome != Outcome.IGNORED
        log_odds = fit_log_odds(x[judged], fold[judged], outcome[judged] == Outcome.TRUE, prior)
    odds = log_odds.network(x)[:, 0]
    odds[judged] = log_odds.held_out[:, 0]
    held_out = list(map(dpm.Detections, boxes, np.split(sigmoid(odds), cuts)))
    return Calibration(floor, None, scaling, shift.network, log_odds.network), held_out


def _gather(stand_ins: Sequence[Pipeline], floor: float, job: tuple[int, Path, int]) -> Evidence:
    fold, path, objects = job
    found = stand_ins[fold].score(path)[0].candidates
    # Picks that all land on objects would show nothing of what a wrong one is like.
    return gather(found, floor, crowding=1 + 2 * (objects // usual_picks(found)))


def _scaling(x: Matrix) -> Scaling:
    spread = x.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-4, spread, 1)
    arrays = x.min(axis=0), x.max(axis=0), x.mean(axis=0, dtype=np.float64), scale
    return Scaling(*(array.astype(np.float32) for array in arrays))


def _outcomes(examples: Sequence[Example], boxes: Sequence[Floats]) -> NDArray[np.int8]:
    pairs = zip(boxes, examples, strict=True)
    return np.concatenate([match_boxes(each, example.truth).outcome for each, example in pairs])


def _aims(example: Example) -> tuple[Floats, Floats]:
    """The shift from each pick to the nearest object that is still free, and its weight.

    Far objects weigh less: a box halfway between two plausible answers would miss both.
    """
    boxes, objects = example.evidence.xyxy, example.truth.xyxy[~example.truth.crowd]
    if not len(objects):
        return np.zeros_like(boxes), np.zeros(len(boxes))
    overlap = iou(boxes, objects)
    overlap[1:] *= ~np.logical_or.accumulate(overlap >= _TAKEN)[:-1]
    shift = (objects[overlap.argmax(axis=1)] - boxes) / sides(boxes)
    return shift, np.exp(-(shift**2).sum(axis=1) / _REACH) * (overlap.max(axis=1) > _NEAR)
