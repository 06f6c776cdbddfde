"""Scoring models and methods, by running them on a dataset's images."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import compress, product
from pathlib import Path
from typing import Any

import click

import dpm
from bridge.cli.evaluate.table import Row
from bridge.cli.terminal import note, note_reduced, progress
from bridge.pipeline import Pipeline, as_model
from dpm.errors import some
from dpm.evaluation import Evaluator
from dpm.io import ImageLike, check_outputs, relative_names, with_frames_decoded
from dpm.parallel import threads_per_image
from dpm.results import result_files


def score_models(
    dataset: dpm.Dataset,
    inputs: list[Path],
    wanted: tuple[str, ...],
    iou: float,
    most: int | None,
    *,
    model_names: tuple[str, ...],
    methods: tuple[str, ...],
    out: Path | None,
    format: str | None,
    workers: int | None,
    scheduler: str | None,
    **sizes: Any,
) -> tuple[dict[Row, dpm.Evaluation], dict[Row, float]]:
    """A row for each model and method, and its default threshold.

    With `out`, the detections are written too.
    """
    models = dict(zip(_short_names(model_names), map(as_model, model_names), strict=True))
    methods = tuple(dict.fromkeys(methods))
    threads = threads_per_image(len(dataset), workers, scheduler)
    settings = {"max_detections": most, "min_confidence": -math.inf, "threads": threads, **sizes}
    detectors = [Pipeline(list(models.values()), method, **settings) for method in methods]
    classes = _classes(dataset, {name: Pipeline(m).labels for name, m in models.items()}, wanted)
    scored = [bool(theirs) for (_, _, theirs), _ in product(classes, methods)]
    evaluators = {
        Row(theirs, name, method): Evaluator(dataset, {ours: theirs}, iou)
        for (name, ours, theirs), method in product(classes, methods)
        if theirs
    }
    note_reduced(models.values(), {i.path.name: i.size for i in dataset}, sizes["min_size"])
    if missing := dataset.missing_images():
        raise dpm.InputError(f"{missing[0]}: no such image ({len(missing):,} missing in all)")
    labels = [row.label for row in evaluators]
    format = format or ("mot" if out and dataset.format == "mot" and out.suffix == ".txt" else None)
    # A VOC file for a class that was not searched would say that nothing was found.
    label_ids = {k: v for k, v in dataset.label_ids.items() if k in labels or format == "yolo"}
    if out:
        if len(set(labels)) < len(labels):
            raise click.UsageError("--out takes one method, and one model for each label")
        names = relative_names(image.path for image in dataset)
        check_outputs(result_files(out, format, label_ids, names), inputs)

    work, images = partial(_compare, detectors), with_frames_decoded(i.path for i in dataset)
    stream = dpm.parallel_map(work, images, workers=workers, scheduler=scheduler)
    thresholds, results = {}, []
    for every, image in zip(progress(stream, len(dataset), "Detecting"), dataset, strict=True):
        renamed = []  # to the dataset's own labels
        for row, (found, cutoff) in zip(evaluators, compress(every, scored), strict=True):
            thresholds[row] = cutoff
            evaluators[row].add(found)
            renamed.append(dpm.Detections(found.xyxy, found.confidence, row.label))
        if out:
            results.append((image, dpm.Detections.merge(renamed)))
    if out:
        dpm.write_results(results, out, label_ids, format)
    scores = {row: each for row in evaluators for each in evaluators[row].results().values()}
    return scores, thresholds


def _compare(detectors: list[Pipeline], image: ImageLike) -> list[tuple[dpm.Detections, float]]:
    """From one scoring pass, each method's detections and default threshold, label by label."""
    keep = any(detector.method.needs_responses for detector in detectors)
    scenes, labels = detectors[0].score(image, keep_responses=keep), detectors[0].labels
    if len(set(labels)) < len(labels):  # two models of one class are rivals, not a team
        found = [detector.select([scene]) for scene in scenes for detector in detectors]
    else:
        merged = [detector.select(scenes) for detector in detectors]
        found = [each[each.label == label] for label in labels for each in merged]
    least = (each.method.cutoff(scene) for scene in scenes for each in detectors)
    return list(zip(found, least, strict=True))


def _classes(
    dataset: dpm.Dataset, labels: dict[str, Sequence[str]], wanted: tuple[str, ...]
) -> list[tuple[str, str, str | None]]:
    """For each label of each model: the model, the label, and the dataset's class to score."""
    pairs = [(name, label) for name, own in labels.items() for label in own]
    chosen = list(dict.fromkeys(map(dataset.find_label, wanted)))
    if len(chosen) == 1 and len(pairs) == len(labels):  # the dataset's name for the one class
        return [(*pair, chosen[0]) for pair in pairs]
    theirs = [dataset.matching_label(label) for _, label in pairs]
    if missing := [label for label in chosen if label not in theirs]:
        raise dpm.InputError(f"no --model finds {missing[0]!r}")
    if not chosen:
        for own in labels.values():
            if not any(map(dataset.matching_label, own)):
                dataset.find_label(own[0])  # its error lists the labels
        if lacking := [label for _, label in pairs if not dataset.matching_label(label)]:
            note(f"left out the labels that the dataset lacks: {some(lacking, 20)}")
    theirs = [label if label in chosen or not chosen else None for label in theirs]
    return [(*pair, label) for pair, label in zip(pairs, theirs, strict=True)]


def _short_names(models: Sequence[str]) -> list[str]:
    names = relative_names(map(Path, models))
    return [min(pair, key=len) for pair in zip(models, names, strict=True)]
