"""`dpm review`"""

import logging
import sys
import threading
import webbrowser
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

import click
from threadpoolctl import threadpool_limits

import dpm
from bridge import Detector
from bridge.cli import options
from bridge.cli.terminal import one_line, progress, table
from bridge.review import DEFAULT_POLICY, POLICIES, Policy, Review
from bridge.review.exports import export_into
from bridge.review.policies.coverage import Granularity
from dpm.datasets.writing import DATASET_FORMATS
from dpm.evaluation.plot import plot_format
from dpm.io.images import read_header
from dpm.io.outputs import check_outputs
from dpm.parallel import available_cores

_SHARES = (0.25, 0.5, 0.6, 0.7)
_QUESTIONS_PER_IMAGE = 4


@click.command("review")
@click.argument("path", metavar="FOLDER", type=options.PATH)
@options.model
@click.option(
    "--out",
    type=options.PATH,
    help="The folder for the answers and exports.  [default: FOLDER-LABEL-review, here]",
)
@click.option(
    "--policy",
    "policy_names",
    type=click.Choice(list(POLICIES)),
    multiple=True,
    help=f"How to choose questions.  [default: {DEFAULT_POLICY}; all with --simulate]",
)
@click.option("--budget", type=click.IntRange(min=0), help="The most questions, over all images.")
@click.option("--quota", type=float, help="Stop once this share, up to 1, is accounted for.")
@click.option(
    "--granularity", type=click.Choice(get_args(Granularity)), help="For the thesis's policies."
)
@click.option("--zeta", type=float, help="For those too: the share of a cluster that a no leaves.")
@options.min_size
@options.max_size
@options.workers
@click.option("--port", type=click.IntRange(0, 65535), help="The page's port.  [default: any]")
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
@click.option(
    "--export",
    type=click.Choice(DATASET_FORMATS, case_sensitive=False),
    help="Write the dataset from the answers so far, instead of asking.",
)
@click.option("--simulate", is_flag=True, help="FOLDER is a dataset: answer from its annotations.")
@options.split
@click.option("--plot", type=options.PATH, help="For --simulate.  [default: OUT/simulation.png]")
def command(
    path: Path,
    model_name: str,
    out: Path | None,
    policy_names: tuple[str, ...],
    granularity: str | None,
    zeta: float | None,
    min_size: float | None,
    max_size: float | None,
    workers: int | None,
    port: int | None,
    no_browser: bool,
    export: str | None,
    simulate: bool,
    split: str | None,
    plot: Path | None,
    **limits: Any,
) -> None:
    """Label a folder by answering yes or no to one box at a time.

    Every answer is saved at once; the same command resumes.

    \b
    Examples:
      dpm review photos/
      dpm review photos/ --export yolo
      dpm review VOC2007/ --split test --simulate
    """
    options.need("--simulate", simulate, split=split, plot=plot)
    if (simulate or export) and (port is not None or no_browser):
        raise click.UsageError("--port and --no-browser are for the page")
    if simulate and export:
        raise click.UsageError("give --simulate or --export, not both")
    if len(policy_names) > 1 and not simulate:
        raise click.UsageError("several policies need --simulate")
    names = policy_names or (tuple(POLICIES) if simulate else (DEFAULT_POLICY,))
    policies = _policies(names, granularity=granularity, zeta=zeta)
    if workers is None and not (simulate or export):
        workers = max(available_cores() - 1, 1)  # one is left to answer the page
    detector = Detector(model_name, min_size=min_size, max_size=max_size, threads=workers)
    label = "".join(c if c.isalnum() else "-" for c in detector.labels[0])
    out = out or Path(f"{path.resolve().name}-{label}-review")
    if simulate:
        dataset = dpm.load_dataset(path, split)
        _simulate(detector, dataset, policies, plot or out / "simulation.png", limits)
        return
    log = out / "answers.jsonl"
    if export and not log.exists():
        raise dpm.InputError(f"{log}: no answers to export")
    with detector.review(path, policies[names[0]], log=log, **limits) as review:
        if export:
            click.echo(one_line(export_into(out, review.dataset(), export, review.unmarked())))
        else:
            with threadpool_limits(1):  # idle BLAS threads spin, on the cores that score
                _serve(review, log, port or 0, browse=not no_browser)


def _policies(names: tuple[str, ...], **settings: Any) -> dict[str, Policy]:
    policies: dict[str, Any] = {name: POLICIES[name] for name in names}
    for setting, value in settings.items():
        if value is None:
            continue
        takers = [n for n in names if setting in {field.name for field in fields(policies[n])}]
        options.need("one of the thesis's policies", takers, **{setting: True})
        policies |= {name: replace(policies[name], **{setting: value}) for name in takers}
    return policies


def _serve(review: Review, log: Path, port: int, *, browse: bool) -> None:
    from bridge.review.server import ReviewServer

    _need_a_readable_image(review)
    server = ReviewServer(review, log.parent, port)
    if review.answers:
        click.echo(f"Resuming after {len(review.answers)} answers.")
    click.echo(f"Review at {server.url}\nAnswers go to {one_line(log)}. Ctrl-C stops.")
    if browse:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # An answer retakes the GIL after every array operation, each time behind the scoring threads.
    sys.setswitchinterval(0.0005)
    server.run()
    found = sum(answer.accepted is True for answer in review.answers)
    click.echo(
        f"\n{found} found with {len(review.answers)} questions. "
        "The same command resumes; --export coco, voc or yolo writes the dataset."
    )


def _need_a_readable_image(review: Review) -> None:
    for path in review.paths():
        with suppress(dpm.InputError):
            read_header(path)
            return
    review.wait()  # fails, and says why


def _simulate(
    detector: Detector,
    dataset: dpm.Dataset,
    policies: dict[str, Policy],
    plot: Path,
    limits: dict[str, Any],
) -> None:
    from bridge.review.simulation import plot_runs, simulate

    plot_format(plot)
    check_outputs([plot], [*dataset.files, *(image.path for image in dataset)])
    if limits["budget"] is None:
        limits["budget"] = _QUESTIONS_PER_IMAGE * len(dataset)
    runs = simulate(detector, dataset, policies, nms_row="nms list", progress=progress, **limits)
    rows = (
        [
            name,
            *(run.questions_for(share) or "-" for share in _SHARES),
            len(run.found) - 1,
            run.found[-1],
        ]
        for name, run in runs.items()
    )
    click.echo(f"Questions needed to confirm a share of the {runs['nms list'].objects} objects:\n")
    click.echo(table(["Policy", *(f"{share:.0%}" for share in _SHARES), "Asked", "Found"], rows))
    plot_runs(runs, plot)
    click.echo(f"\nPlot: {one_line(plot)}")
