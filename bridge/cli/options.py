"""Arguments and options that several subcommands share, as decorators."""

from pathlib import Path

import click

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
    help=f"{_MODEL_HELP} Repeat it for several.",
)

workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Local cores to use.  [default: all]"
)

scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, whose workers must see the images at the same paths.",
)
