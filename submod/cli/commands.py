"""`submod select` and `submod cover`."""

import atexit
import gc
import sys
from dataclasses import replace
from functools import partial
from typing import Any

import click
import numpy as np

import submod
from submod.applications.networks.influence import MODELS, WEIGHTED_CASCADE, Backwards, Diffusion
from submod.applications.networks.network import Network
from submod.applications.networks.sampling import maximize_expectation
from submod.cli import outputs
from submod.cli.options import SHARE, Command, network_options
from submod.cli.report import as_json, as_table, describe, draw_gains, noted_warnings
from submod.cli.site import site
from submod.errors import AmbiguousInputError, InputError
from submod.result import Selection

MAX_WITHOUT_EDGES = 1_000_000  # elements, each of which a cover's report would have to list


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="submod-dpm")
def main() -> None:
    """Solve coverage problems given as edge lists, matrices, GraphML or OR-Library files.

    Each row of an edge list names a candidate, and then an element that it covers.

    \b
    Examples:
      submod select edges.csv -k 10
      submod cover edges.csv --improve
      submod site p-median -k 5 --clients towns.csv
    """
    atexit.register(gc.freeze)  # Python's last collections would take a tenth of a short run.
    if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe on Windows has no Ł by default.


main.add_command(site)


@main.command(cls=Command)
@click.option("-k", "k", type=click.IntRange(min=0), metavar="N", help="How many to pick.")
@click.option("--budget", type=float, help="The most that the picks may cost together.")
@click.option(
    "--cascade",
    metavar="P",
    help="Pick influence seeds in a graph. P is an edge's probability, 'weight' to read it from "
    "the edges, or 'weighted_cascade' for 1 / the number of edges into its head.",
)
@click.option("--model", type=click.Choice(MODELS), help="How cascades run. By default the first.")
@network_options
def select(k: int | None, budget: float | None, model: str | None, **given: Any) -> None:
    """Pick the candidates that cover the most.

    \b
    Examples:
      submod select edges.csv -k 10 --plot gains.png
      submod select distances.csv -k 4 --radius 5000 --improve
      submod select edges.csv --budget 500 --cost-file prices.csv --json
      submod select friends.txt -k 10 --undirected --cascade 0.01
    """
    if k is None and budget is None:
        raise click.UsageError("give -k, --budget or both")
    if model and not given["cascade"]:
        raise click.UsageError("--model needs --cascade")
    probability = _probability(given) if given["cascade"] else None
    network, notes = _read(given, needs_costs=budget is not None), []
    if budget is not None and network.costs is None:
        choices = [{how: name} for name in network.other_numbers for how in ("cost", "ignore")]
        if choices:
            raise AmbiguousInputError("what do the candidates cost?", *choices)
        notes.append("there are no costs, so each pick costs 1")
    options = _search_options(given)
    options.update(budget=budget, costs=None if budget is None else network.costs)
    if given["time_limit"] is None:
        options["min_gain"] = 0
    result: Selection
    with noted_warnings(notes):
        if given["cascade"]:
            # Files often list an edge in both directions, which must not give it two chances.
            diffusion = Diffusion(network.without_repeats(), model or MODELS[0], probability)
            result = maximize_expectation(partial(Backwards, diffusion), k, **options)
        else:
            result = submod.maximize(network.function(given["radius"]), k, **options)
            # A search makes up k with picks that add nothing.
            is_existing = np.array([item in given["existing"] for item in result.items], bool)
            busy = len(np.trim_zeros((result.gains > 0) | is_existing, "b"))
            picks = {name: getattr(result, name)[:busy] for name in ("items", "indices", "gains")}
            result = replace(result, **picks)
    _answer(network, result, notes, given)


def _probability(given: dict[str, Any]) -> float | str | None:
    """What --cascade says: None for the edges' weights, which are read only then."""
    if given["radius"] is not None:
        raise click.UsageError("give --cascade or --radius, not both")
    if (cascade := given["cascade"]) == "weight":
        given["as_weights"] = True
        return None
    if given["weight"] or given["distance"]:
        raise click.UsageError("to read probabilities from the edges, give --cascade weight")
    given["unweighted"] = True
    return cascade if cascade == WEIGHTED_CASCADE else click.FloatRange(0, 1)(cascade)


@main.command(cls=Command)
@click.option("--fraction", type=SHARE, default=1.0, help="The share of what can be covered.")
@network_options
def cover(fraction: float, **given: Any) -> None:
    """Pick cheap candidates that cover everything.

    \b
    Examples:
      submod cover scp41.txt --improve --bound
      submod cover distances.csv --radius 5000 --fraction 0.95
      submod cover friends.txt --undirected --out dominating.json
    """
    network = _read(given, needs_costs=True)
    if network.distances is not None and given["radius"] is None:
        question = "the edges have distances; how far does a candidate cover?"
        raise AmbiguousInputError(question, {"radius": ...}, {"unweighted": True})
    if len(network.elements) > MAX_WITHOUT_EDGES + 2 * len(network.sources):
        raise InputError(f"of the elements, over {MAX_WITHOUT_EDGES:,} have no edge: too many")
    with noted_warnings(notes := list[str]()):
        function, options = network.function(given["radius"]), _search_options(given)
        result = submod.cover(function, costs=network.costs, fraction=fraction, **options)
    _answer(network, result, notes, given)


def _read(given: dict[str, Any], *, needs_costs: bool) -> Network:
    """Check the outputs, and then read the input."""
    from submod.io.network_file import OPTIONS

    inputs = [given["edges"], given["cost_file"], given["demand_file"]]
    outputs.check(given["out"], [".json"], inputs)
    outputs.check(given["plot"], outputs.PICTURES, inputs)
    options = {name: given[name] for name in OPTIONS & given.keys()}
    options["as_distances"] |= given["radius"] is not None
    network = submod.read_network(given["edges"], needs_costs=needs_costs, **options)
    if given["radius"] is not None and network.distances is None and not network.is_graph:
        raise InputError("--radius needs a --distance column, or --directed or --undirected")
    return network


def _search_options(given: dict[str, Any]) -> dict[str, Any]:
    options = {name: given[name] or None for name in ("existing", "barred")}
    return options | {"improve": given["improve"], "time_limit": given["time_limit"]}


def _answer(network: Network, result: Selection, notes: list[str], given: dict[str, Any]) -> None:
    report = describe(network, result, given)
    report["notes"] += notes
    if given["out"]:
        outputs.write(given["out"], as_json(report).encode())
    if given["plot"]:
        with outputs.drawing(given["plot"], (7, 4)) as axes:
            draw_gains(axes, report)
    click.echo(as_json(report) if given["json"] else as_table(report), nl=False)
