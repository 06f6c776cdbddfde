"""Scoring models and methods, by running them on a dataset's images."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click

import dpm
from bridge.cli.evaluate.table import Row
from bridge.cli.terminal import note_reduced, progress
from bridge.pipeline import Pipeline, as_model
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
    classes = _classes(dataset, {name: model.label for name, model in models.items()}, wanted)
    rows = [Row(classes.get(name, ""), name, method) for name, method in product(models, methods)]
    found: dict[Row, list[dpm.Detections]] = {row: [] for row in rows if row.label}
    note_reduced(models.values(), {i.path.name: i.size for i in dataset}, sizes["min_size"])
    if missing := dataset.missing_images():
        raise dpm.InputError(f"{missing[0]}: no such image ({len(missing):,} missing in all)")
    labels = [row.label for row in found]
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
    thresholds = {}
    for outcomes in progress(stream, len(dataset), "Detecting"):
        for row, (own, cutoff) in zip(rows, outcomes, strict=True):
            if row in found:
                thresholds[row] = cutoff
                found[row].append(dpm.Detections(own.xyxy, own.confidence, row.label))
    if out:
        merged = map(dpm.Detections.merge, zip(*found.values(), strict=True))
        dpm.write_results(zip(dataset, merged, strict=True), out, label_ids, format)
    scores = {row: dpm.evaluate(dataset, found[row], row.label, min_iou=iou) for row in found}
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


def _classes(dataset: dpm.Dataset, own: dict[str, str], wanted: Sequence[str]) -> dict[str, str]:
    """Given each model's `own` label, the dataset's class for those that are to be scored."""
    chosen = list(dict.fromkeys(map(dataset.find_label, wanted)))
    if len(chosen) < 2:  # one --label is the dataset's name for what the models find
        return {name: chosen[0] if chosen else dataset.find_label(own[name]) for name in own}
    theirs = {name: dataset.matching_label(label) for name, label in own.items()}
    if missing := [label for label in chosen if label not in theirs.values()]:
        raise dpm.InputError(f"no --model finds {missing[0]!r}")
    return {name: label for name, label in theirs.items() if label and label in chosen}


def _short_names(models: Sequence[str]) -> list[str]:
    names = relative_names(map(Path, models))
    return [min(pair, key=len) for pair in zip(models, names, strict=True)]
