"""The options that the subcommands share, and their names in messages."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from submod.errors import AmbiguousInputError, InputError
from submod.io.source import FORMATS

INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)
LINES, SHARE = click.IntRange(0, 10**6), click.FloatRange(0, 1)
SEPARATORS = {"tab": "\t", "space": " ", "\\t": "\t"}
KINDS = {
    "bipartite": "An edge's first id covers its second, and nothing more. The default.",
    "directed": "Read a graph of one-way edges. A node also covers itself.",
    "undirected": "Read a graph of two-way edges.",
}
# Where a message of the library names an argument: before these words, or after those.
ARGUMENT = (
    r"(?:^|(?<=: ))\w+(?= (must|is for|is one of|names a|holds|and barred) )"
    r"|(?:(?<=does not take )|(?<=longer )|(?<=existing and ))\w+"
)

Callback = Callable[..., None]


class Command(click.Command):
    """Refuses an option that is given twice, and reports bad input in one line, with flags."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        seen: dict[str | None, str] = {}
        for option in self.make_parser(ctx).parse_args(list(args))[2]:
            own = option.opts[0]
            if seen.get(option.name, own) != own:
                raise click.UsageError(f"give {seen[option.name]} or {own}, not both", ctx)
            is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
            if option.name in seen and not (option.multiple or is_switch):
                raise click.UsageError(f"give {own} only once", ctx)
            seen[option.name] = own
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AmbiguousInputError as error:
            message = error.worded(_as_option, " ")
        except InputError as error:
            flags = {each.name: each.opts[0] for each in self.params} | {"candidates": "--sites"}
            message = re.sub(ARGUMENT, lambda at: flags.get(at[0], at[0]), str(error))
        raise click.ClickException(" ".join(message.splitlines()))


def flag(name: str) -> str:
    """The option for an argument."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def _as_option(name: str, value: Any) -> str:
    """How the command spells an argument of the library, with its value."""
    if name == "kind":
        return flag(value)
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if name == "separator":
        value = next((word for word, each in SEPARATORS.items() if each == value), value)
    return f"{flag(name)} {name.upper() if value is ... else shlex.quote(str(value))}"


def _separator(name: str) -> str:
    return SEPARATORS.get(name, name)


def _together(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
    def decorate(command: Callback) -> Callback:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def column_option(name: str, meaning: str, **more: Any) -> Any:
    return click.option(f"--{name}", metavar="COLUMN", help=meaning, **more)


# Those of every subcommand.
common_options = _together(
    click.option("--existing", metavar="ID", multiple=True, help="Pick it. May be repeated."),
    click.option("--barred", metavar="ID", multiple=True, help="Never pick it. May be repeated."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Search this long at most."),
    *(click.option(f"--{kind}", "kind", flag_value=kind, help=KINDS[kind]) for kind in KINDS),
    column_option("source", "The candidates' ids. A column is a name, or a number from 1."),
    column_option("target", "The ids of the elements that they cover."),
    column_option("distance", "An edge's length: smaller is better."),
    column_option("demand", "How much an element counts. By default demand or population."),
    column_option("cost", "What a candidate costs. By default cost or price."),
    column_option("ignore", "Leave it unused, whatever its name. May be repeated.", multiple=True),
    click.option("--format", type=click.Choice(FORMATS), help="By default the content decides."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--separator", type=_separator, metavar="CHAR", help="One of , ; | : tab space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--skip", type=LINES, default=0, metavar="N", help="Ignore the first N lines."),
    click.option("--comments", metavar="CHARS", help="What starts a comment. By default # and %."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="By default utf-8."),
    click.option("--json", is_flag=True, help="Print JSON instead of a table."),
)

# Those of `select` and `cover`.
network_options = _together(
    click.argument("edges", type=INPUT),
    click.option("--radius", type=float, help="Cover within this distance, or this many hops."),
    click.option("--improve", is_flag=True, help="Spend a little more time on a better answer."),
    click.option("--bound", is_flag=True, help="Also certify how near the optimum the answer is."),
    column_option("weight", "How well an edge covers: larger is better."),
    click.option("--as-weights", is_flag=True, help="A matrix, or the edges, hold weights."),
    click.option("--as-distances", is_flag=True, help="They hold distances, as with --radius."),
    click.option("--unweighted", is_flag=True, help="Ignore the numbers on the edges."),
    click.option("--demand-file", type=INPUT, help="A table of ids and their --demand."),
    column_option("demand-id", "The ids in that table."),
    click.option("--cost-file", type=INPUT, help="A table of ids and their --cost."),
    column_option("cost-id", "The ids in that table."),
    click.option("--graph", metavar="ID", help="Which graph of a GraphML file to read."),
    common_options,
    click.option("--out", type=OUTPUT, help="Also write the answer to this .json file."),
    click.option("--plot", type=OUTPUT, help="Draw the gains in this .png, .svg or .pdf file."),
)
