"""`dpm review --simulate`"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import dpm
from bridge import Detector
from bridge.cli.terminal import one_line, progress, table
from bridge.review import Policy
from bridge.review.simulation import simulate
from dpm.evaluation import plot_curves, plot_format
from dpm.io import check_outputs

_SHARES = (0.25, 0.5, 0.6, 0.7)
_QUESTIONS_PER_IMAGE = 4


def compare_policies(
    detector: Detector,
    dataset: dpm.Dataset,
    policies: dict[str, Policy],
    plot: Path,
    limits: dict[str, Any],
) -> None:
    """Print how many questions each policy needs, and plot their runs."""
    plot_format(plot)
    check_outputs([plot], [*dataset.files, *(image.path for image in dataset)])
    if limits["budget"] is None:
        limits["budget"] = _QUESTIONS_PER_IMAGE * len(dataset)
    runs = simulate(detector, dataset, policies, progress=progress, **limits)
    rows, curves, objects = [], {}, runs["nms list"].objects
    for name, run in runs.items():
        needed = (run.questions_for(share) or "-" for share in _SHARES)
        rows.append([name, *needed, len(run.found) - 1, run.found[-1]])
        curves[name] = np.arange(len(run.found)), run.found
    click.echo(f"Questions needed to confirm a share of the {objects} objects:\n")
    click.echo(table(["Policy", *(f"{share:.0%}" for share in _SHARES), "Asked", "Found"], rows))
    plot_curves(curves, plot, xlabel="Questions asked", ylabel=f"Objects found, of {objects}")
    click.echo(f"\nPlot: {one_line(plot)}")
