"""`dpm evaluate`: score detectors, or a results file, against a dataset."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import dpm
from bridge.batch import Comparison, threads_per_image
from bridge.cli import options
from bridge.cli.score_table import Row, score_table
from bridge.cli.terminal import count, echo, one_line, progress
from bridge.methods import DEFAULT_METHOD, METHODS
from dpm.evaluation import Evaluator
from dpm.evaluation.plot import plot_format, plot_precision_recall
from dpm.naming import distinct_stems, relative_names
from dpm.outputs import check_outputs
from dpm.results import ImageResult, read_results, result_files, write_results

_DETECTOR_OPTIONS = {
    "model_names", "methods", "min_size", "max_size", "out", "format", "workers", "scheduler"
}  # fmt: skip


@click.command("evaluate")
@options.dataset
@options.split
@options.models
@click.option(
    "--method",
    "methods",
    type=click.Choice(list(METHODS)),
    multiple=True,
    default=[DEFAULT_METHOD],
    show_default=True,
    help="Repeat it to compare methods on one scoring pass.",
)
@click.option("--results", type=options.PATH, help="Score this file or folder from any detector.")
@click.option("--label", help="The dataset's class to score.  [default: the model's own]")
@options.max_detections
@click.option("--only-present", is_flag=True, help="Score only the images that hold the class.")
@click.option(
    "--iou",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.5,
    show_default=True,
    help="The overlap that a true detection needs.",
)
@click.option("--plot", type=options.PATH, help="Draw precision against recall: .png, .svg, .pdf.")
@options.out
@options.format
@options.min_size
@options.max_size
@options.workers
@options.scheduler
def command(
    dataset_path: Path,
    split: str | None,
    results: Path | None,
    label: str | None,
    max_detections: int | None,
    only_present: bool,
    iou: float,
    plot: Path | None,
    **detection: Any,
) -> None:
    """Score detections against a VOC, COCO, YOLO or KITTI dataset, by the VOC rules.

    AP is all-point average precision, AP11 that of VOC2007, AUC the area under the curve itself,
    and recall the greatest reached. With several methods, each one's lead over the first comes
    with a 95% bootstrap interval.

    \b
    Examples:
      dpm evaluate VOC2007/ --split test
      dpm evaluate VOC2007/ --split test --method nms --method window --plot curves.png
      dpm evaluate coco/ --results found.json
    """
    options.need("--out", detection["out"], format=detection["format"])
    if plot:
        plot_format(plot)  # refuse a wrong name before the long part
    dataset = dpm.load_dataset(dataset_path, split)
    inputs = [*dataset.files, *(image.path for image in dataset), *detection["model_names"]]
    check_outputs([plot] if plot else [], inputs)
    if results:
        _refuse_detector_options(click.get_current_context())
        evaluators = _score_file(dataset, results, label, iou, max_detections)
    else:
        evaluators = _score_models(dataset, inputs, label, iou, max_detections, **detection)
    evaluations = {row: evaluator.result() for row, evaluator in evaluators.items()}
    if only_present:
        evaluations = {row: each.where_present() for row, each in evaluations.items()}
    click.echo(score_table(evaluations, only_present))
    if plot:
        plot_precision_recall({str(row): each for row, each in evaluations.items()}, plot)


def _refuse_detector_options(context: click.Context) -> None:
    for option in context.command.params:
        name = str(option.name)
        if (
            name in _DETECTOR_OPTIONS
            and context.get_parameter_source(name) != ParameterSource.DEFAULT
        ):
            raise click.UsageError(f"{option.opts[0]} has no effect with --results")


def _score_file(
    dataset: dpm.Dataset, path: Path, label: str | None, iou: float, most: int | None
) -> dict[Row, Evaluator]:
    detections, elsewhere = read_results(path, dataset)
    if elsewhere:
        echo(f"Left out {count(elsewhere, 'detection')} in images outside the dataset.", err=True)
    named = {name for found in detections for name in found.label.tolist()}
    if label is not None:
        # As for a model, --label may also be the dataset's name for a file's only class.
        foreign = len(named) == 1 and not dataset.matching_label(min(named))
        pairs = [(min(named) if foreign else label, label)]
    elif "" in named and len(dataset.labels) > 1:
        raise dpm.InputError(f"{path}: does not name its class; give --label")
    else:
        known = {dataset.matching_label(name) for name in named} - {None}
        if unknown := sorted(name for name in named if name and not dataset.matching_label(name)):
            if not known:
                dataset.find_label(unknown[0])  # its error lists the labels
            echo(
                one_line(f"Left out labels that the dataset lacks: {', '.join(unknown)}"), err=True
            )
        present = {name for image in dataset for name in image.labels[image.required].tolist()}
        chosen = (known & present) or known or present
        if len(chosen) > 1 and (missed := ", ".join(sorted(present - chosen))):
            echo(one_line(f"The mean leaves out labels without detections: {missed}"), err=True)
        pairs = [(name, name) for name in dataset.labels if name in chosen]
    evaluators = {}
    for ours, theirs in pairs:
        evaluator = Evaluator(dataset, ours, truth_label=theirs, min_iou=iou, max_detections=most)
        for found in detections:
            evaluator.add(found)
        evaluators[Row(evaluator.truth_label, path.name, "results")] = evaluator
    return evaluators


def _score_models(
    dataset: dpm.Dataset,
    inputs: list[Path],
    label: str | None,
    iou: float,
    most: int | None,
    *,
    model_names: tuple[str, ...],
    methods: tuple[str, ...],
    out: Path | None,
    format: str | None,
    workers: int | None,
    scheduler: str | None,
    **sizes: float | None,
) -> dict[Row, Evaluator]:
    models = dict(zip(_short_names(model_names), map(dpm.load_model, model_names), strict=True))
    methods = tuple(dict.fromkeys(methods))
    comparison = Comparison(
        list(models.values()),
        methods,
        max_detections=most,
        min_confidence=-math.inf,
        threads=threads_per_image(len(dataset), workers, scheduler),
        **sizes,
    )
    evaluators = {}
    for (name, model), method in product(models.items(), methods):
        evaluator = Evaluator(dataset, model.label, truth_label=label, min_iou=iou)
        evaluators[Row(evaluator.truth_label, name, method)] = evaluator
    paths = [image.path for image in dataset]
    if missing := [path for path in paths if not path.is_file()]:
        raise dpm.InputError(f"{missing[0]}: no such image ({len(missing):,} missing in all)")

    def detect() -> Iterator[list[dpm.Detections]]:
        stream = dpm.parallel_map(comparison.detect, paths, workers=workers, scheduler=scheduler)
        for findings in progress(stream, len(paths), "Detecting"):
            for evaluator, found in zip(evaluators.values(), findings, strict=True):
                evaluator.add(found)
            yield findings

    if out:
        _write(dataset, detect(), [row.label for row in evaluators], out, format, inputs)
    else:
        for _ in detect():
            pass
    return evaluators


def _short_names(models: Sequence[str]) -> list[str]:
    names = relative_names(map(Path, models))
    return [min(pair, key=len) for pair in zip(models, names, strict=True)]


def _write(
    dataset: dpm.Dataset,
    stream: Iterator[list[dpm.Detections]],
    labels: list[str],
    out: Path,
    format: str | None,
    inputs: list[Path],
) -> None:
    """Write the detections under the dataset's own image ids, labels and category ids."""
    if len(set(labels)) < len(labels):
        raise click.UsageError("--out takes one method, and one model for each label")
    names = relative_names(image.path for image in dataset)
    stems = distinct_stems(names)
    # A VOC file for a class that was not searched would say that nothing was found.
    label_ids = {k: v for k, v in dataset.label_ids.items() if k in labels or format == "yolo"}
    check_outputs(result_files(out, format, label_ids, stems), inputs)

    def results() -> Iterator[ImageResult]:
        for findings, image, name, stem in zip(stream, dataset, names, stems, strict=True):
            renamed = [
                dpm.Detections(f.xyxy, f.confidence, label)
                for f, label in zip(findings, labels, strict=True)
            ]
            yield ImageResult(name, stem, image.id, image.size, dpm.Detections.merge(renamed))

    write_results(results(), out, label_ids, format)
