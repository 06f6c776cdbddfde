"""`dpm evaluate`: score detectors, or a results file, against a dataset."""

import math
from pathlib import Path
from typing import Any

import click

import dpm
from bridge.cli import options
from bridge.cli.evaluate.models import score_models
from bridge.cli.evaluate.results_file import score_file
from bridge.cli.evaluate.table import score_table
from bridge.methods import DEFAULT_METHOD, METHODS
from dpm.arguments import check_number
from dpm.evaluation import plot_format, plot_precision_recall
from dpm.io import check_outputs
from dpm.results import Numbering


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
@options.class_numbers
@click.option(
    "--label",
    "labels",
    multiple=True,
    help="A class of the dataset to score.  [default: the models' own; all for --results]",
)
@click.option(
    "--min-confidence",
    type=float,
    help="The threshold for the @T columns.  [default: the method's own; none for --results]",
)
@options.max_detections
@options.every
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
@options.device
@options.workers
@options.scheduler
def command(
    dataset_path: Path,
    split: str | None,
    results: Path | None,
    class_numbers: Numbering | None,
    labels: tuple[str, ...],
    min_confidence: float | None,
    max_detections: int | None,
    every: int | None,
    only_present: bool,
    iou: float,
    plot: Path | None,
    **detection: Any,
) -> None:
    """Score detections against a dataset of annotated images, by the VOC rules.

    AP is all-point average precision, AP11 that of VOC2007, AUC the area under the curve itself,
    recall the greatest reached, and COCO AP the mean over overlaps of 0.5 to 0.95. The columns
    marked @T are for the detections that reach the threshold T. With several methods, each one's
    lead over the first comes with a 95% bootstrap interval.

    \b
    Examples:
      dpm evaluate VOC2007/ --split test
      dpm evaluate VOC2007/ --split test --method nms --method window --plot curves.png
      dpm evaluate coco/ --results found.json
      dpm evaluate MOT17/train/ --every 10
    """
    options.need("--out", detection["out"], format=detection["format"])
    options.need("--results", results, class_numbers=class_numbers)
    if plot:
        plot_format(plot)  # refuse a wrong name before the long part
    if min_confidence is not None:
        check_number(min_confidence, "min_confidence", -math.inf, math.inf)
    dataset = dpm.load_dataset(dataset_path, split)
    dataset = dataset.every(every) if every else dataset
    inputs = [*dataset.files, *(image.path for image in dataset), *detection["model_names"]]
    check_outputs([plot] if plot else [], inputs)
    if results:
        options.refuse_beside("--results", *detection)
        evaluations = score_file(dataset, results, labels, iou, max_detections, class_numbers)
        thresholds = dict.fromkeys(evaluations, -math.inf)
    else:
        evaluations, thresholds = score_models(
            dataset, inputs, labels, iou, max_detections, **detection
        )
    if min_confidence is not None:
        thresholds = dict.fromkeys(evaluations, min_confidence)
    if only_present:
        evaluations = {row: each.where_present() for row, each in evaluations.items()}
    click.echo(score_table(evaluations, thresholds))
    if plot:
        plot_precision_recall({str(row): each for row, each in evaluations.items()}, plot)
