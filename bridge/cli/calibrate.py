"""`dpm calibrate`: fit a model's boxes and probabilities to a dataset."""

from pathlib import Path

import click

import dpm
from bridge.calibration.fitting import calibrate
from bridge.cli import options
from bridge.cli.terminal import count, one_line, progress
from dpm.io.outputs import check_outputs


@click.command("calibrate")
@options.dataset
@options.split
@options.model
@click.option("--label", help="The dataset's class to fit to.  [default: the model's own]")
@click.option("--out", type=options.PATH, required=True, help="The calibrated model, a .npz file.")
@options.workers
@options.scheduler
def command(
    dataset_path: Path,
    split: str | None,
    model_name: str,
    label: str | None,
    out: Path,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Fit a model's boxes and probabilities to a VOC, COCO, YOLO or KITTI dataset.

    Use images that the model was not trained on, and that are like those it will see. Raw scores
    stay as they are.

    \b
    Examples:
      dpm calibrate VOC2007/ --split trainval --model person_final.mat --out person.npz
      dpm calibrate kitti/ --model person --label Pedestrian --out street.npz
    """
    model = dpm.load_model(model_name)
    dataset = dpm.load_dataset(dataset_path, split)
    check_outputs([out], [model_name, *dataset.files, *(image.path for image in dataset)])
    model = calibrate(
        model, dataset, label=label, workers=workers, scheduler=scheduler, progress=progress
    )
    dpm.save_model(model, out)
    seen = model.provenance["calibration"]
    fitted = f"{count(seen['objects'], 'object')} in {count(seen['images'], 'image')}"
    click.echo(one_line(f"Calibrated on {fitted}; wrote {out}"))
