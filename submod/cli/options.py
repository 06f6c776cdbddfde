"""The options that the subcommands share, and their names in messages."""

import re
import shlex
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from submod.errors import AmbiguousInputError, InputError
from submod.io.source import FORMATS, KINDS

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)
SEPARATORS = {"tab": "\t", "space": " ", "\\t": "\t"}
KIND_HELP = {
    "bipartite": "An edge's first id covers its second, and nothing more. The default.",
    "directed": "Read a graph: a node covers itself and its successors.",
    "undirected": "Read a graph: a node covers itself and its neighbours.",
}

Callback = Callable[..., None]


class Command(click.Command):
    """Refuses an option that is given twice, and reports bad input in one line, with flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for option, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            harmless = option.multiple or (
                getattr(option, "is_flag", False) and not option.secondary_opts
            )
            if count > 1 and not harmless:
                raise click.UsageError(f"give {option.opts[0]} only once", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message = (
                error.worded(_as_flag, " ")
                if isinstance(error, AmbiguousInputError)
                else str(error)
            )
            # The library starts a message about an argument with its name.
            flags = {each.name: each.opts[0] for each in self.params}
            start = r"(^|: )(\w+)(?= (must|is for|is one of|names a) )"
            message = re.sub(start, lambda at: at[1] + flags.get(at[2], at[2]), message, count=1)
            raise click.ClickException(" ".join(message.splitlines())) from error


def _as_flag(name: str, value: Any) -> str:
    """How the command spells an argument of the library."""
    flag = name.replace("_", "-")
    if name == "kind":
        return f"--{value}"
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if name == "separator":
        value = next((word for word, each in SEPARATORS.items() if each == value), value)
    return f"--{flag} {name.upper() if value is ... else shlex.quote(str(value))}"


def _together(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    def decorate(command: Callback) -> Callback:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def column_option(name: str, meaning: str, **more: Any) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", help=meaning, **more)


layout_options = _together(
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
)

shared_options = _together(
    click.argument("edges", type=INPUT),
    click.option(
        "--radius",
        type=float,
        help="Cover within this distance; in a graph without numbers, this many hops.",
    ),
    click.option(
        "--existing", metavar="ID", multiple=True, help="Always pick it. May be repeated."
    ),
    click.option("--barred", metavar="ID", multiple=True, help="Never pick it. May be repeated."),
    click.option("--improve", is_flag=True, help="Spend a little more time on a better answer."),
    click.option(
        "--time-limit", type=float, metavar="SECONDS", help="Search this long for the optimum."
    ),
    click.option("--bound", is_flag=True, help="Also certify how near the optimum the answer is."),
    *(click.option(f"--{kind}", is_flag=True, help=KIND_HELP[kind]) for kind in KINDS),
    column_option("source", "The candidates' ids. A column is a name, or a number from 1."),
    column_option("target", "The ids of the elements that they cover."),
    column_option("weight", "How well an edge covers: larger is better."),
    column_option("distance", "An edge's length: smaller is better."),
    click.option("--as-weights", is_flag=True, help="A matrix, or the edges, hold weights."),
    click.option("--as-distances", is_flag=True, help="They hold distances, as with --radius."),
    click.option("--unweighted", is_flag=True, help="Ignore the numbers on the edges."),
    column_option("demand", "How much an element counts."),
    column_option("cost", "What a candidate costs."),
    column_option(
        "ignore", "Leave a column unused, whatever its name. May be repeated.", multiple=True
    ),
    click.option("--demand-file", type=INPUT, help="A table of ids and their --demand."),
    column_option("demand-id", "The ids in that table."),
    click.option("--cost-file", type=INPUT, help="A table of ids and their --cost."),
    column_option("cost-id", "The ids in that table."),
    click.option("--format", type=click.Choice(FORMATS), help="By default the content decides."),
    click.option("--graph", metavar="ID", help="Which graph of a GraphML file to read."),
    layout_options,
    click.option("--json", "print_json", is_flag=True, help="Print JSON instead of a table."),
    click.option("--out", type=OUTPUT, help="Also write the answer to this .json file."),
    click.option(
        "--plot", type=OUTPUT, help="Draw the gain curve in this .png, .svg or .pdf file."
    ),
)
