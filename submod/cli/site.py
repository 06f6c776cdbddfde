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
    "fixed-charge": ("fixed_charge_location", {"k", "budget", "rate"}),
    "p-dispersion": ("p_dispersion", {"k", "budget"}),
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
    "fixed_charge_location needs the costs": "fixed-charge needs the --cost",
}


@click.command(cls=Command)
@click.argument("model", type=click.Choice(list(MODELS)), metavar="MODEL")
@click.option("--distances", type=INPUT, help="A table of pairs, a matrix or a street graph.")
@click.option("--sites", type=INPUT, help="A table or GeoJSON file of the sites.")
@click.option("--clients", type=INPUT, help="A table or GeoJSON file of the clients.")
@click.option("-k", "k", type=click.IntRange(min=0), metavar="N", help="How many sites.")
@click.option("--radius", type=float, help="How far a site covers. Between degrees, in metres.")
@click.option("--budget", type=float, help="The most that the sites may cost together.")
@click.option("--times", type=click.IntRange(min=1), metavar="N", help="Sites for each client.")
@click.option("--fraction", type=click.FloatRange(0, 1), help="The share of demand to cover.")
@click.option("--rate", type=float, help="The cost of a unit of demand over a unit of distance.")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="By default, a few seconds' work."
)
@column_option("demand", "Each client's demand. By default a column named demand or population.")
@click.option("--unweighted", is_flag=True, help="Every client's demand is 1.")
@column_option("cost", "Each site's cost. By default a column named cost or price.")
@column_option("capacity", "The most demand that each site serves. An empty cell is no limit.")
@click.option("--single-source", is_flag=True, help="Send each client whole to one site.")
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
@click.option(
    "--out",
    type=OUTPUT,
    help="Write each client's site (.csv), the sites and clients (.geojson) or the answer (.json).",
)
@click.option("--map", "picture", type=OUTPUT, help="Draw the plan in a .png, .svg or .pdf file.")
def site(model: str, print_json: bool, out: Path | None, **given: Any) -> None:
    """Choose sites to serve clients. MODEL is one of:

    \b
      p-median          -k sites with the least total distance
      p-center          -k sites with the least longest distance
      maximal-covering  -k sites with the most demand within --radius
      set-covering      the cheapest sites with everyone within --radius
      fixed-charge      the sites with the least --cost plus cost of travel
      p-dispersion      -k sites as far from each other as possible

    Without --distances, they are straight lines between the coordinates in --sites and --clients,
    and one of those can serve as both. A COLUMN is a name, or a number from 1.

    \b
    Examples:
      submod site p-median -k 5 --clients towns.csv --map plan.png
      submod site set-covering --radius 15 --distances minutes.csv --out who.csv
      submod site maximal-covering -k 4 --radius 5000 --sites lots.csv --clients tracts.csv
      submod site fixed-charge --rate 0.002 --sites lots.geojson --cost rent --out plan.geojson
    """
    from submod.cli import site_report
    from submod.cli.report import noted_warnings
    from submod.cli.site_files import SitingFiles
    from submod.io.geojson import geopandas

    (function, takes), picture = MODELS[model], given["picture"]
    arguments = _model_arguments(model, takes, given)
    inputs = [given[name] for name in ("distances", "sites", "clients")]
    if not any(inputs):
        raise click.UsageError("give --distances, or --sites and --clients with coordinates")
    outputs.check(out, [".csv", ".json", ".geojson"], inputs)
    outputs.check(picture, [".png", ".svg", ".pdf"], inputs)
    suffix = out and out.suffix.lower()
    located = "--map" if picture else "GeoJSON" if suffix == ".geojson" else None
    has_tables = given["sites"] and (given["clients"] or model == "p-dispersion")
    if located and given["distances"] and not has_tables:
        raise click.UsageError(f"{located} needs --sites and --clients, with coordinates")
    if suffix == ".geojson":
        geopandas()
    files = SitingFiles(model, given, located=bool(located))
    arguments |= files.arguments()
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
    geometries = files.geometries() if suffix == ".geojson" else []
    report = site_report.describe(model, plan, files.reading, files.notes)
    if out and suffix == ".csv":
        text = site_report.as_csv(plan)
        outputs.write(out, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    elif out and suffix == ".geojson":
        outputs.write(out, site_report.as_geojson(plan, *geometries).encode())
    elif out:
        outputs.write(out, site_report.as_json(report, plan).encode())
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
    if model == "p-dispersion":
        if "k" not in arguments:
            raise click.UsageError(f"{model} needs -k")
        for name in filter(given.get, ["clients", "demand", "capacity", "single_source"]):
            raise click.UsageError(f"{model} does not take --{name.replace('_', '-')}")
    if "budget" in takes and "budget" not in arguments and model != "fixed-charge":
        if "k" not in arguments:
            raise click.UsageError("give -k, --budget or both")
        if given["cost"]:
            raise click.UsageError("--cost needs a --budget")
    if given["single_source"] and not given["capacity"]:
        raise click.UsageError("--single-source needs a --capacity")
    if bool(given["district"]) != bool(given["quota"]):
        raise click.UsageError("--district and --quota go together")
    if given["demand"] and given["unweighted"]:
        raise click.UsageError("give --demand or --unweighted, not both")
    if (given["x"] is None) != (given["y"] is None):
        raise click.UsageError("--x and --y go together")
    return arguments
