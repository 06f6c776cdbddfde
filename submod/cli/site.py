"""`submod site`."""

import re
from pathlib import Path
from typing import Any

import click

import submod
from submod.cli import outputs
from submod.cli.options import INPUT, OUTPUT, Command, column_option, layout_options
from submod.errors import AmbiguousInputError, InfeasibleError, InputError
from submod.io.source import FORMATS

# Each model's function, and which of the options that only some models have it takes.
MODELS = {
    "p-median": ("p_median", {"k", "budget"}),
    "p-center": ("p_center", {"k", "budget", "times"}),
    "maximal-covering": ("maximal_covering_location", {"k", "budget", "times", "radius"}),
    "set-covering": ("set_covering_location", {"times", "radius", "fraction"}),
}
# How the library's messages name an argument, and how the command does.
FLAGS = {
    "candidates holds": "--sites holds",
    "clients holds": "--clients holds",
    "existing holds": "--existing holds",
    "barred holds": "--barred holds",
    "existing and barred": "--existing and --barred",
    "longer time_limit": "longer --time-limit",
    "within k=": "within -k ",
}


@click.command(cls=Command)
@click.argument("model", type=click.Choice(list(MODELS)), metavar="MODEL")
@click.option("--distances", type=INPUT, help="A table of pairs, a matrix or a street graph.")
@click.option("--sites", type=INPUT, help="A table with a row for each site.")
@click.option("--clients", type=INPUT, help="A table with a row for each client.")
@click.option("-k", "k", type=click.IntRange(min=0), metavar="N", help="How many sites.")
@click.option("--radius", type=float, help="How far a site covers. Between degrees, in metres.")
@click.option("--budget", type=float, help="The most that the sites may cost together.")
@click.option("--times", type=click.IntRange(min=1), metavar="N", help="Sites for each client.")
@click.option("--fraction", type=click.FloatRange(0, 1), help="The share of demand to cover.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="By default, about one's work.")
@column_option("demand", "Each client's demand. A column is a name, or a number from 1.")
@click.option("--unweighted", is_flag=True, help="Every client's demand is 1.")
@column_option("cost", "Each site's cost.")
@column_option("capacity", "The most demand that each site serves. An empty cell is no limit.")
@column_option("district", "Each site's district.")
@click.option(
    "--quota",
    multiple=True,
    metavar="[NAME=]LEAST:MOST",
    help="Sites in a district, or in each: 1:3, north=:2 or south=1:. May be repeated.",
)
@click.option("--existing", multiple=True, metavar="ID", help="A site to keep. May be repeated.")
@click.option("--barred", multiple=True, metavar="ID", help="A site to rule out. May be repeated.")
@column_option("existing-column", "Marks the sites to keep, with yes or 1.")
@column_option("barred-column", "Marks the sites to rule out.")
@column_option("site-id", "The ids in --sites.")
@column_option("client-id", "The ids in --clients.")
@column_option("x", "The x or the longitude, in both tables.")
@column_option("y", "The y or the latitude.")
@click.option(
    "--coordinates", type=click.Choice(["xy", "lonlat", "latlon"]), help="What x and y are."
)
@column_option("source", "The sites in --distances.")
@column_option("target", "The clients in --distances.")
@column_option("distance", "The distances in --distances.")
@click.option(
    "--directed", "kind", flag_value="directed", help="--distances holds one-way streets."
)
@click.option("--undirected", "kind", flag_value="undirected", help="It holds two-way streets.")
@click.option(
    "--same-places/--no-same-places",
    default=None,
    help="Whether a site and a client of one id are one place, 0 apart. By default names are.",
)
@click.option("--format", type=click.Choice(FORMATS), help="Its format. By default as it looks.")
@column_option(
    "ignore", "Leave a column unused, whatever its name. May be repeated.", multiple=True
)
@layout_options
@click.option("--json", "print_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--out", type=OUTPUT, help="Write each client's site (.csv) or the answer (.json).")
@click.option("--map", "picture", type=OUTPUT, help="Draw the plan in a .png, .svg or .pdf file.")
def site(model: str, print_json: bool, out: Path | None, **given: Any) -> None:
    """Choose sites to serve clients. MODEL is one of:

    \b
      p-median          -k sites with the least total distance
      p-center          -k sites with the least longest distance
      maximal-covering  -k sites with the most demand within --radius
      set-covering      the cheapest sites with everyone within --radius

    Without --distances, they are straight lines between the coordinates in --sites and --clients.

    \b
    Examples:
      submod site p-median -k 5 --clients towns.csv --map plan.png
      submod site set-covering --radius 15 --distances minutes.csv --out who.csv
      submod site maximal-covering -k 4 --radius 5000 --sites lots.csv --clients tracts.csv
    """
    from submod.cli import site_report
    from submod.cli.report import noted_warnings
    from submod.cli.site_files import SitingFiles

    (function, takes), picture = MODELS[model], given["picture"]
    arguments = _model_arguments(model, takes, given)
    inputs = [given[name] for name in ("distances", "sites", "clients")]
    if not any(inputs):
        raise click.UsageError("give --distances, or --sites and --clients with coordinates")
    if picture and given["distances"] and not all(inputs):
        raise click.UsageError("--map needs --sites and --clients, with coordinates")
    outputs.check(out, [".csv", ".json"], inputs)
    outputs.check(picture, [".png", ".svg", ".pdf"], inputs)
    priced = model == "set-covering" or "budget" in arguments
    weighted = model in ("p-median", "maximal-covering") or given["capacity"] or given["fraction"]
    files = SitingFiles(given, priced=priced, weighted=bool(weighted))
    arguments |= files.arguments() | {name: given[name] for name in ("time_limit", "same_places")}
    try:
        with noted_warnings(files.notes):
            plan = getattr(submod, function)(**arguments)
    except AmbiguousInputError:
        raise
    except InputError as error:
        message = re.sub("|".join(FLAGS), lambda at: FLAGS[at[0]], str(error))
        # How the files were joined may be why there is no plan.
        notes = files.notes if isinstance(error, InfeasibleError) else []
        raise InputError(". Note: ".join([message, *notes])) from error
    report = site_report.describe(model, plan, files.reading, files.notes)
    if out:
        is_csv = out.suffix.lower() == ".csv"
        text = site_report.as_csv(plan) if is_csv else site_report.as_json(report, plan)
        outputs.write(out, text.encode("utf-8-sig" if is_csv and not text.isascii() else "utf-8"))
    if picture:
        outputs.write(picture, site_report.as_map(report, plan, picture.suffix))
    click.echo(
        site_report.as_json(report, plan) if print_json else site_report.as_table(report), nl=False
    )


def _model_arguments(model: str, takes: set[str], given: dict[str, Any]) -> dict[str, Any]:
    names = set().union(*(each for _, each in MODELS.values()))
    arguments = {name: given[name] for name in sorted(names) if given[name] is not None}
    for name in arguments.keys() - takes:
        raise click.UsageError(f"{model} does not take {'-k' if name == 'k' else '--' + name}")
    if "radius" in takes and "radius" not in arguments:
        raise click.UsageError(f"{model} needs a --radius")
    if "k" in takes and not arguments.keys() & {"k", "budget"}:
        raise click.UsageError("give -k, --budget or both")
    if given["cost"] and "budget" in takes and "budget" not in arguments:
        raise click.UsageError("--cost needs a --budget")
    if bool(given["district"]) != bool(given["quota"]):
        raise click.UsageError("--district and --quota go together")
    if given["demand"] and given["unweighted"]:
        raise click.UsageError("give --demand or --unweighted, not both")
    if (given["x"] is None) != (given["y"] is None):
        raise click.UsageError("--x and --y go together")
    return arguments
