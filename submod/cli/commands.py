"""`submod select` and `submod cover`."""

import atexit
import gc
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import submod
from submod.applications.networks.diffusion import MODELS, WEIGHTED_CASCADE, Diffusion
from submod.applications.networks.influence import Backwards
from submod.applications.networks.network import Network
from submod.applications.networks.sampling import maximize_expectation
from submod.cli import outputs
from submod.cli.options import Command, shared_options
from submod.cli.report import as_json, as_table, describe, noted_warnings
from submod.cli.site import site
from submod.errors import AmbiguousInputError, InputError, ResultWarning
from submod.io.source import KINDS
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
    outputs.reserve_stdout()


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
@click.option(
    "--model", type=click.Choice(MODELS), help="How cascades spread. By default the first."
)
@shared_options
def select(
    k: int | None, budget: float | None, cascade: str | None, model: str | None, **shared: Any
) -> None:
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
    if cascade and shared["radius"] is not None:
        raise click.UsageError("give --cascade or --radius, not both")
    if model and not cascade:
        raise click.UsageError("--model needs --cascade")
    probability: float | str | None = None
    if cascade not in (None, "weight"):
        probability = cascade
        if cascade != WEIGHTED_CASCADE:
            probability = click.FloatRange(0, 1)(cascade, None, click.get_current_context())
        if shared["weight"] or shared["distance"]:
            raise click.UsageError("to read probabilities from the edges, give --cascade weight")
    if cascade:
        shared["as_weights" if probability is None else "unweighted"] = True

    def solve(network: Network, radius: float | None, **options: Any) -> Selection:
        options.update(budget=budget, costs=None if budget is None else network.costs)
        if options["time_limit"] is None:
            options["min_gain"] = 0
        if budget is not None and network.costs is None:
            if network.other_numbers:
                choices = (
                    {how: name} for name in network.other_numbers for how in ("cost", "ignore")
                )
                raise AmbiguousInputError("what do the candidates cost?", *choices)
            warnings.warn("there are no costs, so each pick costs 1", ResultWarning, stacklevel=1)
        if cascade:
            # Files often list an edge in both directions, which must not give it two chances.
            diffusion = Diffusion.of(network.without_repeats(), model or MODELS[0], probability)
            return maximize_expectation(partial(Backwards, diffusion), k, **options)
        result = submod.maximize(network.function(radius), k, **options)
        # A search makes up k with picks that add nothing.
        is_existing = [item in (options["existing"] or ()) for item in result.items]
        busy = len(np.trim_zeros((result.gains > 0) | np.array(is_existing, bool), "b"))
        picks = {name: getattr(result, name)[:busy] for name in ("items", "indices", "gains")}
        return replace(result, **picks)

    _run("influence" if cascade else "select", solve, needs_costs=budget is not None, **shared)


@main.command(cls=Command)
@click.option(
    "--fraction",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="The share to cover, of what all candidates together cover. By default 1.",
)
@shared_options
def cover(fraction: float, **shared: Any) -> None:
    """Pick cheap candidates that cover everything.

    \b
    Examples:
      submod cover scp41.txt --improve --bound
      submod cover distances.csv --radius 5000 --fraction 0.95
      submod cover friends.txt --undirected --out dominating.json
    """

    def solve(network: Network, radius: float | None, **options: Any) -> Selection:
        if network.distances is not None and radius is None:
            question = "the edges have distances; how far does a candidate cover?"
            raise AmbiguousInputError(question, {"radius": ...}, {"unweighted": True})
        if len(network.elements) > MAX_WITHOUT_EDGES + 2 * len(network.sources):
            raise InputError(
                f"of {len(network.elements):,} elements, over {MAX_WITHOUT_EDGES:,} have no edge, "
                "which is the limit for a cover"
            )
        function = network.function(radius)
        return submod.cover(function, costs=network.costs, fraction=fraction, **options)

    _run("cover", solve, **shared)


def _run(
    task: str,
    solve: Callable[..., Selection],
    *,
    edges: Path,
    radius: float | None,
    existing: tuple[str, ...],
    barred: tuple[str, ...],
    improve: bool,
    time_limit: float | None,
    bound: bool,
    print_json: bool,
    out: Path | None,
    plot: Path | None,
    **reading: Any,
) -> None:
    kinds = [kind for kind in KINDS if reading.pop(kind)]
    if len(kinds) > 1:
        raise click.UsageError(f"give --{kinds[0]} or --{kinds[1]}, not both")
    inputs = [edges, reading["cost_file"], reading["demand_file"]]
    outputs.check(out, [".json"], inputs)
    outputs.check(plot, [".png", ".svg", ".pdf"], inputs)
    kind = kinds[0] if kinds else None
    reading["as_distances"] |= radius is not None
    network = submod.read_network(edges, kind=kind, **reading)
    if radius is not None and network.distances is None and not network.is_graph:
        raise InputError("--radius needs a --distance column, or --directed or --undirected")
    with noted_warnings(notes := list[str]()):
        limits = {"existing": existing or None, "barred": barred or None}
        result = solve(network, radius, improve=improve, time_limit=time_limit, **limits)
    asked = {"bound": bound, "searched": time_limit is not None, "kind_given": bool(kind)}
    report = describe(task, network, result, radius=radius, **asked)
    report["notes"] += notes
    if out:
        outputs.write(out, as_json(report).encode())
    if plot:
        outputs.write(plot, outputs.gain_curve(report, plot.suffix))
    click.echo(as_json(report) if print_json else as_table(report), nl=False)
