"""`dpm calibrate`: fit a detector's boxes and probabilities to a dataset."""

from pathlib import Path
from typing import Any

import click

import bridge
import dpm
from bridge.cli import options
from bridge.cli.terminal import count, note_reduced, one_line, progress
from dpm.io import check_outputs
from dpm.results import Numbering


@click.command("calibrate")
@options.dataset
@options.split
@options.model
@click.option(
    "--results",
    type=options.PATH,
    help="Instead of a model: any detector's boxes in these images, from before its suppression.",
)
@options.class_numbers
@click.option(
    "--label", help="The dataset's class to fit to.  [default: the model's own; all for --results]"
)
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    help="A .npz file: the calibrated model or, with --results, the calibration.",
)
@options.workers
@options.scheduler
def command(
    dataset_path: Path,
    split: str | None,
    model_name: str,
    results: Path | None,
    class_numbers: Numbering | None,
    label: str | None,
    out: Path,
    **running: Any,
) -> None:
    """Fit a detector's boxes and probabilities to a dataset.

    Use images that the detector was not trained on, and that are like those it will see. Raw scores
    stay as they are. The file that --results gives is for bridge.suppress and dpm review.

    \b
    Examples:
      dpm calibrate VOC2007/ --split trainval --model person_final.mat --out person.npz
      dpm calibrate kitti/ --model person --label Pedestrian --out street.npz
      dpm calibrate coco/ --results raw.json --out yolo.npz
    """
    options.need("--results", results, class_numbers=class_numbers)
    if results:
        options.refuse_beside("--results", "model_name", *running)
    model = None if results else dpm.load_model(model_name)
    dataset = dpm.load_dataset(dataset_path, split)
    check_outputs([out], [results or model_name, *dataset.files, *(each.path for each in dataset)])
    if results:
        raw = dpm.read_results(results, dataset, class_numbers=class_numbers).detections
        bridge.save_calibration(bridge.calibrate_boxes(raw, dataset, label=label), out)
        fitted = f"the boxes of {count(sum(len(each) > 0 for each in raw), 'image')}"
    elif model:
        note_reduced([model], {each.path.name: each.size for each in dataset}, None)
        calibrated = bridge.calibrate(model, dataset, label=label, progress=progress, **running)
        dpm.save_model(calibrated, out)
        seen = calibrated.provenance["calibration"]
        fitted = f"{count(seen['objects'], 'object')} in {count(seen['images'], 'image')}"
    click.echo(one_line(f"Calibrated on {fitted}; wrote {out}"))
