"""`dpm review`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

import dpm
from bridge import Detector
from bridge.cli import options
from bridge.cli.review.results import read_source
from bridge.cli.review.serve import first_sizes, say, serve
from bridge.cli.terminal import note_reduced, one_line
from bridge.review import DEFAULT_POLICY, POLICIES, Policy, Review, VoteCoverage, teach
from bridge.review.exports import Export, file_name, save_models
from bridge.review.log import logged_images
from bridge.review.photos import list_images
from bridge.review.policies.coverage import Granularity
from bridge.review.start import FEATURES
from bridge.review.teacher import Teacher
from dpm import Video, extract_frames, is_video
from dpm.features import Hog
from dpm.formats import DATASET_FORMATS
from dpm.parallel import available_cores

_LOG = "answers.jsonl"
_LABELS_IN_A_NAME = 3


@click.command("review")
@click.argument("path", metavar="FOLDER", type=options.PATH)
@click.option(
    "--label",
    "labels",
    metavar="NAME",
    multiple=True,
    help="A class to mark, and to teach a model. Repeat it for several.",
)
@click.option(
    "--features",
    type=click.Choice(FEATURES),
    help="What the taught model is fitted on.  [default: dinov2]",
)
@click.option(
    "--model",
    "model_names",
    metavar="MODEL",
    multiple=True,
    help="A model to propose boxes. Repeat it for several.  [default: person, without --label]",
)
@click.option(
    "--results",
    type=options.PATH,
    help="Another detector's boxes to ask about. --label 17=cat names one of its class numbers.",
)
@click.option("--calibration", type=options.PATH, help="For --results: from dpm calibrate.")
@click.option("--dataset", type=options.PATH, help="A dataset whose boxes to start from.")
@click.option(
    "--every",
    type=click.IntRange(min=1),
    metavar="N",
    help="If FOLDER is a video: take every Nth frame.  [default: one a second]",
)
@click.option(
    "--out",
    type=options.PATH,
    help="The folder for the answers, exports and model.  [default: FOLDER-LABEL-review, here]",
)
@click.option(
    "--policy",
    "policy_names",
    type=click.Choice(list(POLICIES)),
    multiple=True,
    help="How to choose the questions.  [default: uncertainty when teaching, learning for one "
    "fixed model, likeliest for several or for --results, all with --simulate]",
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
@options.device
@click.option("--port", type=click.IntRange(0, 65535), help="The page's port.  [default: any]")
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
@click.option(
    "--export",
    type=click.Choice([*DATASET_FORMATS, "model"], case_sensitive=False),
    help="Write the dataset or the model from the work so far, instead of opening the page.",
)
@click.option("--simulate", is_flag=True, help="FOLDER is a dataset: answer from its annotations.")
@options.split
@click.option("--plot", type=options.PATH, help="For --simulate.  [default: OUT/simulation.png]")
def command(
    path: Path,
    labels: Sequence[str],
    features: str | None,
    model_names: Sequence[str],
    results: Path | None,
    calibration: Path | None,
    dataset: Path | None,
    every: int | None,
    out: Path | None,
    policy_names: tuple[str, ...],
    granularity: str | None,
    zeta: float | None,
    min_size: float | None,
    max_size: float | None,
    workers: int | None,
    device: Any,
    port: int | None,
    no_browser: bool,
    export: str | None,
    simulate: bool,
    split: str | None,
    plot: Path | None,
    **limits: Any,
) -> None:
    """Label a folder of photos, or a video's frames, in the browser.

    Draw a few boxes, and a model learns to propose the rest, to which you say yes or no. Every
    edit is saved at once; the same command resumes.

    \b
    Examples:
      dpm review photos/ --label mug
      dpm review photos/ --label mug --export yolo
      dpm review photos/ --model person
      dpm review photos/ --results raw.json
      dpm review VOC2007/ --split test --simulate
    """
    teaching = bool(features or ((labels or dataset) and not results))
    options.need("--simulate", simulate, plot=plot)
    options.need("--simulate or --dataset", simulate or dataset, split=split)
    options.need("--results", results, calibration=calibration)
    options.need("a video", is_video(path), every=every)
    if (simulate or export) and (port is not None or no_browser):
        raise click.UsageError("--port and --no-browser are for the page")
    if simulate and (export or teaching or results):
        raise click.UsageError("--simulate compares the policies on one --model, and no more")
    if len(policy_names) > 1 and not simulate:
        raise click.UsageError("several policies need --simulate")
    if results and model_names:
        raise click.UsageError("give --model or --results, not both")
    names = policy_names or (tuple(POLICIES) if simulate else (DEFAULT_POLICY,))
    policies = _policies(names, granularity=granularity, zeta=zeta)
    if workers is None and not (simulate or export or teaching):
        workers = max(available_cores() - 1, 1)  # one is left to answer the page

    # An export takes its labels from the log, so it needs no model unless that names the folder.
    models: Sequence[Any] = model_names or ([] if teaching or (export and out) else ["person"])
    sizes: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
    options.need("--model", (models or export) and not results, **sizes)
    if results:
        if is_video(path):
            raise click.UsageError("--results is for a folder of photos")
        source, labels = read_source(results, list_images(path), labels, calibration)
        models = [source]
    detector = Detector(models, threads=workers, device=device, **sizes) if models else None
    known = dpm.load_dataset(dataset, split) if dataset else None
    about = labels or (detector.labels if detector else known.labels if known else ())
    out = out or _folder_for(path, about)

    if simulate:
        from bridge.cli.review.simulate import compare_policies

        assert detector
        plot = plot or out / "simulation.png"
        compare_policies(detector, dpm.load_dataset(path, split), policies, plot, limits)
        return
    if export and not (out / _LOG).exists():
        raise dpm.InputError(f"{out}: no answers to export; give the review's --label or --out")
    images: Any = _frames(path, out, every, extract=not export) if is_video(path) else path
    log = out / _LOG
    if export:
        with teach([images, *logged_images(log)], features=None, log=log) as review:
            say(_export(review, export, out, features, device or "auto"))
        return

    fixed = detector and len(detector.labels) == 1 and not (teaching or results)
    settings: dict[str, Any] = {"model": detector, "dataset": known, "log": log, "threads": workers}
    settings["policy"] = policies[names[0]] if policy_names or fixed else None
    settings["features"] = (features or FEATURES[0]) if teaching else None
    with teach(images, about, device=device or "auto", **limits, **settings) as review:
        note_reduced(detector.models if detector else (), first_sizes(review), min_size)
        serve(review, log, port or 0, browse=not no_browser, teaching=teaching)


def _folder_for(path: Path, labels: Sequence[str]) -> Path:
    named = sorted({*map(file_name, labels)}) if len(labels) <= _LABELS_IN_A_NAME else []
    return Path("-".join([path.resolve().name, *named, "review"]))


def _frames(video: Path, out: Path, every: int | None, *, extract: bool) -> Path:
    """The folder of a video's frames. Those of earlier runs stay under review."""
    folder = out / "frames" / video.name
    if extract:
        click.echo(f"Taking frames from {one_line(video)}.")
        extract_frames(video, folder, every=every or max(round(Video(video).fps), 1))
    return folder


def _export(review: Review, format: str, out: Path, features: str | None, device: Any) -> str:
    if format != "model":
        return Export.of(review.photos, review.annotations, review.labels).write_into(out, format)
    if not features:  # then those of the model that the review last saved
        saved = filter(Path.exists, (out / f"{file_name(label)}.npz" for label in review.labels))
        is_hog = any(isinstance(dpm.load_model(path).features, Hog) for path in saved)
        features = "hog" if is_hog else FEATURES[0]
    teacher = Teacher(review.photos, features, device=device)
    return save_models(teacher.fit_all(review.annotations, review.labels), out)


def _policies(names: tuple[str, ...], **settings: Any) -> dict[str, Policy]:
    given = {name: value for name, value in settings.items() if value is not None}
    chosen = {name: POLICIES[name] for name in names}
    thesis = {name: each for name, each in chosen.items() if isinstance(each, VoteCoverage)}
    options.need("one of the thesis's policies", thesis, **dict.fromkeys(given, True))
    return chosen | {name: replace(each, **given) for name, each in thesis.items()}
