"""`submod site`."""

from pathlib import Path
from typing import Any

import click

import submod
from submod.cli import outputs
from submod.cli.options import INPUT, OUTPUT, SHARE, Command, column_option, common_options, flag
from submod.cli.report import as_json, noted_warnings, number
from submod.errors import InfeasibleError

# Each model's function, and what its value is.
MODELS = {
    "p-median": ("p_median", "sum of demand times distance"),
    "p-center": ("p_center", "longest distance"),
    "maximal-covering": ("maximal_covering_location", "demand covered"),
    "set-covering": ("set_covering_location", "cost"),
    "fixed-charge": ("fixed_charge_location", "cost of opening and travel"),
    "p-dispersion": ("p_dispersion", "least distance between sites"),
}
# The arguments that only some of those take. They refuse the others.
OWN_ARGUMENTS = ("k", "budget", "times", "radius", "fraction", "rate")
# The second of each pair of options is needed by the first.
NEEDS = [("single_source", "capacity"), ("district", "quota"), ("quota", "district")]
NEEDS += [("x", "y"), ("y", "x")]


@click.command(cls=Command)
@click.argument("model", type=click.Choice(list(MODELS)), metavar="MODEL")
@click.option("--distances", type=INPUT, help="A table of pairs, a matrix or a street graph.")
@click.option("--sites", type=INPUT, help="A table or GeoJSON file of the sites.")
@click.option("--clients", type=INPUT, help="A table or GeoJSON file of the clients.")
@click.option("-k", "k", type=click.IntRange(min=0), metavar="N", help="How many sites.")
@click.option("--radius", type=float, help="How far a site covers. Between degrees, in metres.")
@click.option("--budget", type=float, help="The most that the sites may cost together.")
@click.option("--times", type=click.IntRange(min=1), metavar="N", help="Sites for each client.")
@click.option("--fraction", type=SHARE, help="The share of demand to cover.")
@click.option("--rate", type=float, help="The cost of a unit of demand over a unit of distance.")
@click.option("--unweighted", is_flag=True, help="Every client's demand is 1.")
@column_option("capacity", "The most demand that each site serves. An empty cell is no limit.")
@click.option("--single-source", is_flag=True, help="Send each client whole to one site.")
@column_option("district", "Each site's district.")
@click.option(
    "--quota",
    multiple=True,
    metavar="[NAME=]LEAST:MOST",
    help="Sites in a district, or in each: 1:3, north=:2 or south=1:. May be repeated.",
)
@column_option("existing-column", "Marks the sites to keep, with yes or 1.")
@column_option("barred-column", "Marks the sites to rule out.")
@column_option("site-id", "The ids in --sites.")
@column_option("client-id", "The ids in --clients.")
@column_option("x", "The x or the longitude, in both tables.")
@column_option("y", "The y or the latitude.")
@click.option("--coordinates", type=click.Choice(["xy", "lonlat", "latlon"]), help="What they are.")
@click.option(
    "--same-places/--no-same-places",
    default=None,
    help="Whether a site and a client of one id are one place, 0 apart. By default names are.",
)
@common_options
@click.option("--out", type=OUTPUT, help="Write the plan to a .csv, .geojson or .json file.")
@click.option("--map", type=OUTPUT, help="Draw the plan in a .png, .svg or .pdf file.")
def site(model: str, out: Path | None, **given: Any) -> None:
    """Choose sites to serve clients. MODEL is one of:

    \b
      p-median          -k sites with the least total distance
      p-center          -k sites with the least longest distance
      maximal-covering  -k sites with the most demand within --radius
      set-covering      the cheapest sites with everyone within --radius
      fixed-charge      the sites with the least --cost plus cost of travel
      p-dispersion      -k sites as far from each other as possible

    Without --distances, they are straight lines between the coordinates in --sites and --clients,
    and one of those can serve as both. Sites are the candidates, and clients the elements.
    Without a --time-limit, a search does a few seconds' work.

    \b
    Examples:
      submod site p-median -k 5 --clients towns.csv --map plan.png
      submod site set-covering --radius 15 --distances minutes.csv --out who.csv
      submod site maximal-covering -k 4 --radius 5000 --sites lots.csv --clients tracts.csv
      submod site fixed-charge --rate 0.002 --sites lots.geojson --cost rent --out plan.geojson
    """
    from submod.cli import site_report
    from submod.cli.site_files import SitingFiles

    _check_options(model, given)
    function, objective = MODELS[model]
    arguments = {name: given[name] for name in OWN_ARGUMENTS if given[name] is not None}
    inputs = [given[name] for name in ("distances", "sites", "clients")]
    if not any(inputs):
        raise click.UsageError("give --distances, or --sites and --clients with coordinates")
    outputs.check(out, [".csv", ".json", ".geojson"], inputs)
    outputs.check(given["map"], outputs.PICTURES, inputs)
    suffix = out and out.suffix.lower()
    located = "--map" if given["map"] else "GeoJSON" if suffix == ".geojson" else None
    has_tables = given["sites"] and (given["clients"] or model == "p-dispersion")
    if located and given["distances"] and not has_tables:
        raise click.UsageError(f"{located} needs --sites and --clients, with coordinates")
    files = SitingFiles(model, given, located=bool(located))
    shapes = files.shapes() if suffix == ".geojson" else {}
    try:
        with noted_warnings(files.notes):
            plan = getattr(submod, function)(**arguments, **files.arguments())
    except InfeasibleError as error:  # How the files were joined may be why there is no plan.
        raise InfeasibleError(". Note: ".join([str(error), *files.notes])) from error
    report = {"reading": files.reading, "model": model, "objective": objective}
    report |= site_report.describe(plan, files.notes)
    if out and suffix == ".csv":
        outputs.write(out, site_report.as_csv(plan))
    elif out:
        content = site_report.as_geojson(plan, shapes) if shapes else report
        outputs.write(out, as_json(content).encode())
    if given["map"]:
        with outputs.drawing(given["map"], (8, 8)) as axes:
            title = f"{len(plan.items)} sites; {objective}: {number(plan.value)}"
            plan.plot(ax=axes).set_title(title)
    click.echo(as_json(report) if given["json"] else site_report.as_table(report), nl=False)


def _check_options(model: str, given: dict[str, Any]) -> None:
    if model.endswith("covering") and given["radius"] is None:
        raise click.UsageError(f"{model} needs a --radius")
    if model == "p-dispersion":
        if given["k"] is None:
            raise click.UsageError(f"{model} needs -k")
        for name in filter(given.get, ["clients", "demand", "capacity"]):
            raise click.UsageError(f"{model} does not take {flag(name)}")
    if model not in ("set-covering", "fixed-charge") and given["budget"] is None:
        if given["k"] is None:
            raise click.UsageError("give -k, --budget or both")
        if given["cost"]:
            raise click.UsageError("--cost needs a --budget")
    for name, other in NEEDS:
        if given[name] and not given[other]:
            raise click.UsageError(f"{flag(name)} needs a {flag(other)}")
    if given["demand"] and given["unweighted"]:
        raise click.UsageError("give --demand or --unweighted, not both")
