"""The options that ``select`` and ``cover`` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from submod.io.network_file import FORMATS, KINDS

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
KIND_HELP = {
    "bipartite": "An edge's first id covers its second, and nothing more. The default.",
    "directed": "Read a graph: a node covers itself and its successors.",
    "undirected": "Read a graph: a node covers itself and its neighbours.",
}


def _column(name: str, meaning: str) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", help=meaning)


SHARED = [
    click.argument("edges", type=INPUT),
    click.option(
        "--radius",
        type=float,
        help="Cover within this distance; in a graph without distances, this many hops.",
    ),
    click.option("--improve", is_flag=True, help="Spend a little more time on a better answer."),
    click.option("--bound", is_flag=True, help="Also certify how near the optimum the answer is."),
    *(click.option(f"--{kind}", is_flag=True, help=KIND_HELP[kind]) for kind in KINDS),
    _column("source", "The candidates' ids. A column is a name, or a number from 1."),
    _column("target", "The ids of the elements that they cover."),
    _column("weight", "How well an edge covers: larger is better."),
    _column("distance", "An edge's length: smaller is better."),
    click.option("--unweighted", is_flag=True, help="Ignore the numbers on the edges."),
    _column("demand", "How much an element counts."),
    _column("cost", "What a candidate costs."),
    click.option("--demand-file", type=INPUT, help="A table of ids and their --demand."),
    click.option("--cost-file", type=INPUT, help="A table of ids and their --cost."),
    click.option("--format", type=click.Choice(FORMATS), help="By default the content decides."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option(
        "--separator",
        metavar="CHAR",
        callback=lambda _, __, name: SEPARATORS.get(name, name),
        help="One of , ; | : tab space.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--skip",
        type=click.IntRange(0, 10**6),
        default=0,
        metavar="N",
        help="Ignore the first N lines.",
    ),
    click.option("--comments", metavar="CHARS", help="What starts a comment. By default # and %."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="By default utf-8."),
    click.option("--json", "print_json", is_flag=True, help="Print JSON instead of a table."),
    click.option("--out", type=OUTPUT, help="Also write the answer to this .json file."),
    click.option(
        "--plot", type=OUTPUT, help="Draw the gain curve in this .png, .svg or .pdf file."
    ),
]


def shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(SHARED):
        command = option(command)
    return command
