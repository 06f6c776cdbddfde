"""`dpm train`: a calibrated detector from a dataset's boxes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import bridge
import dpm
from bridge.cli import options
from bridge.cli.terminal import echo, one_line, progress
from dpm.io.outputs import check_outputs
from dpm.training.checkpoint import Checkpoint

_DEFAULTS = dpm.TrainingSettings()


def _setting(name: str, kind: type, help: str) -> Any:
    default = getattr(_DEFAULTS, name)
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help)


@click.command("train")
@options.dataset
@options.split
@click.option(
    "--label", "labels", required=True, multiple=True, metavar="NAME", help="The class to learn."
)
@click.option("--out", required=True, type=options.PATH, help="The model file to write (.npz).")
@_setting(
    "pairs", int, "Mirrored pairs of components.  [default: 1 to 3, by the number of objects]"
)
@_setting("parts", int, "Parts in each component; 0 for roots alone.")
@_setting("rounds", int, "Rounds of searching and solving with the parts.")
@_setting("cost", float, "The SVM's C.  [default: by the number of objects]")
@_setting("seed", int, "The same seed gives the same model.")
@_setting("memory", float, "The memory budget, in gigabytes.")
@click.option("--keep-checkpoint", is_flag=True, help="Keep OUT.checkpoint after a finished run.")
@options.workers
@options.scheduler
def command(
    dataset_path: Path,
    split: str | None,
    labels: tuple[str, ...],
    out: Path,
    keep_checkpoint: bool,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Train and calibrate a detector for one class of a VOC, COCO, YOLO or KITTI dataset.

    Each step is saved in the folder OUT.checkpoint. After Ctrl-C or a kill, the same command goes
    on from there, and gives the same model.

    \b
    Examples:
      dpm train VOC2007/ --split trainval --label dog --out dog.npz
      dpm train annotations.json --label valve --out valve.npz --memory 2
    """
    label, *others = dict.fromkeys(labels)
    if others:
        raise click.UsageError("a model has one class: run the command once for each --label")
    chosen = dpm.TrainingSettings(**settings)
    dataset = dpm.load_dataset(dataset_path, split)
    checkpoint = Checkpoint(f"{out}.checkpoint")
    check_outputs([out, checkpoint.path], [*dataset.files, *(image.path for image in dataset)])
    running: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    try:
        model, folds = dpm.train(
            dataset, label, chosen, checkpoint=checkpoint.folder, report=_say, **running
        )
        source = {"dataset": dataset_path.resolve().name, "split": split}
        model = replace(model, provenance={**model.provenance, **source})
        try:
            model = bridge.calibrate(model, dataset, folds=folds, **running)
        except dpm.InputError as error:
            _say(f"not calibrated, so confidences are only rough: {error}")
            keep_checkpoint = True
    except KeyboardInterrupt:
        _say("interrupted; run the same command to resume")
        raise
    dpm.save_model(model, out)
    if not keep_checkpoint:
        checkpoint.remove()
    _say(f"wrote {out}")


def _say(line: str) -> None:
    echo(one_line(line), err=True)
