"""Arguments and options that several subcommands share, as decorators."""

from pathlib import Path
from typing import get_args

import click
from click.core import ParameterSource

from dpm.results import RESULT_FORMATS, Numbering
from dpm.storage import model_files

PATH = click.Path(path_type=Path)

dataset = click.argument("dataset_path", metavar="DATASET", type=PATH)

split = click.option("--split", help="A split of the dataset, such as test.  [default: all images]")

_MODEL_HELP = "A bundled model's name, or a model file."

model = click.option(
    "--model", "model_name", metavar="MODEL", default="person", show_default=True, help=_MODEL_HELP
)

models = click.option(
    "--model",
    "model_names",
    metavar="MODEL",
    multiple=True,
    default=["person"],
    show_default=True,
    callback=lambda _, __, names: tuple({str(f): None for n in names for f in model_files(n)}),
    help=f"{_MODEL_HELP} Repeat it, or give a folder, for several.",
)

workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Local cores to use.  [default: all]"
)

device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"], case_sensitive=False),
    help="Where DINOv2 runs; auto takes a GPU if torch has one.  [default: auto]",
)

scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, whose workers must see the images at the same paths.",
)

min_confidence = click.option(
    "--min-confidence",
    type=float,
    help="Drop what is less confident; -inf keeps all.  [default: the method's own]",
)

max_detections = click.option(
    "--max-detections",
    type=click.IntRange(min=0),
    metavar="N",
    help="The most for each model in one image.  [default: the method's own rule]",
)

min_size = click.option(
    "--min-size",
    type=float,
    metavar="PIXELS",
    help="The longer side of the smallest objects to find; images are scaled up or down to suit.",
)

max_size = click.option(
    "--max-size", type=float, metavar="PIXELS", help="The longer side of the largest objects."
)

every = click.option(
    "--every", type=click.IntRange(min=1), metavar="N", help="Take every Nth frame, from the first."
)

out = click.option(
    "--out", type=PATH, help="Write the detections: a .json (COCO) or .csv file, or see --format."
)

format = click.option(
    "--format",
    type=click.Choice(RESULT_FORMATS, case_sensitive=False),
    help="The format of --out; voc and yolo fill a folder.  [default: by its extension]",
)

class_numbers = click.option(
    "--class-numbers",
    type=click.Choice(get_args(Numbering)),
    help="What the class numbers of --results mean, where that is in doubt.",
)


def refuse_beside(option: str, *names: str) -> None:
    """Refuse the parameters with these `names`, which have no effect if `option` is given."""
    context = click.get_current_context()
    for each in context.command.params:
        source = context.get_parameter_source(str(each.name))
        if each.name in names and source != ParameterSource.DEFAULT:
            raise click.UsageError(f"{each.opts[0]} has no effect with {option}")


def need(option: str, value: object, **dependents: object) -> None:
    """Refuse options that would have no effect because `option` is not given."""
    for name, given in dependents.items():
        if given and not value:
            raise click.UsageError(f"--{name.replace('_', '-')} needs {option}")
