"""`dpm detect`: find objects in photos, folders and videos."""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np

import dpm
from bridge.cli import options
from bridge.cli.detect.run import DetectionRun, Job
from bridge.cli.terminal import describe, echo, note, note_reduced, tally
from bridge.methods import DEFAULT_METHOD, METHODS, without_clutter
from bridge.pipeline import Pipeline, check_region
from dpm import is_video
from dpm.datasets import number_labels
from dpm.errors import some
from dpm.figures import check_drawn
from dpm.io import (
    FORMAT_OF_SUFFIX,
    SKIP_MARKER,
    check_outputs,
    distinct_stems,
    is_video_name,
    relative_names,
)
from dpm.parallel import available_cores, threads_per_image
from dpm.results import Journal, result_files
from dpm.storage import fingerprint


@click.command("detect")
@click.argument(
    "paths", metavar="PHOTO_FOLDER_OR_VIDEO...", nargs=-1, required=True, type=options.PATH
)
@options.models
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default=DEFAULT_METHOD,
    show_default=True,
    help="How to choose among overlapping candidates.",
)
@options.out
@options.format
@click.option(
    "--draw",
    type=options.PATH,
    metavar="DIR",
    help="Write pictures and videos with boxes here. For one video, it may be a .mp4 file.",
)
@click.option("--parts", is_flag=True, help="Draw each detection's parts too.")
@options.min_confidence
@options.max_detections
@options.every
@click.option("--region", type=float, nargs=4, metavar="X1 Y1 X2 Y2", help="Search only this box.")
@options.min_size
@options.max_size
@options.device
@options.workers
@options.scheduler
def command(
    paths: tuple[Path, ...],
    model_names: tuple[str, ...],
    out: Path | None,
    format: str | None,
    draw: Path | None,
    parts: bool,
    every: int | None,
    region: tuple[float, ...] | None,
    workers: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Find objects in photos, in folders of photos at any depth, and in videos.

    Without --out, each detection is printed as label, confidence and x1 y1 x2 y2. An image that
    cannot be read is reported, the rest are still done, and the exit status is 1. If a run with
    --out is stopped, the same command goes on where it left off.

    \b
    Examples:
      dpm detect photo.jpg
      dpm detect photos/ --out found.json --draw drawn/ --parts
      dpm detect photos/ --model person --model car --min-size 60 --out found.csv
      dpm detect clip.mp4 --every 2 --out found.csv --draw boxes.mp4
    """
    options.need("--out", out or format == "counts", format=format)
    options.need("--draw", draw, parts=parts)
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112
    inside = (each for folder in folders for each in sorted(folder.glob("[!.]*")))
    if unnamed := [each for each in inside if is_video(each) and each not in paths]:
        note(f"a video is searched only if you name it: {some(unnamed)}")
    unreadable: list[dpm.InputError] = []
    if not (files := dpm.find_images(paths, on_error=unreadable.append)):
        raise unreadable[0]
    photos, clips = _jobs(files, folders, draw)
    options.need("a video", clips, every=every)
    if draw and is_video(draw) and (photos or len(clips) > 1 or draw.suffix.lower() != ".mp4"):
        raise click.UsageError("--draw takes a folder, or a .mp4 file for one video")
    check_region(region)

    threads = threads_per_image(len(photos), workers, scheduler)
    workers = workers or (None if scheduler else available_cores())
    method = settings["method"]
    method = without_clutter(method) if settings["min_confidence"] is None else method
    others = {name: value for name, value in settings.items() if name != "method"}
    detector = Pipeline(model_names, method, threads=threads, **others)
    printed = tally if format == "counts" else describe
    run = DetectionRun(detector, parts, every or 1, region, workers, scheduler, printed)
    jobs, label_ids = [*photos, *clips], number_labels(detector.labels)
    pictures = [job.picture for job in jobs if job.picture]
    outputs = result_files(out, format, label_ids, [job.name for job in jobs]) if out else []
    check_outputs([*pictures, *outputs], [*files, *model_names])
    check_drawn(pictures)
    if draw and photos:
        _hide_from_later_runs(draw, folders)

    for error in unreadable:
        run.fail(error, "folder")
    settings |= {"every": every, "region": region}
    with _journal(out, run, settings, draw) if out else nullcontext() as run.log:
        run.detect_photos(photos)
        for clip in clips:
            run.detect_video(clip)
        # A mistyped name must not wipe earlier results.
        if out and run.log and any(job.key in run.log for job in jobs):
            dpm.write_results(run.results(photos, clips), out, label_ids, format)
    searched = {name: _searched(size, region) for name, size in run.sizes.items()}
    note_reduced(detector.models, searched, settings["min_size"])
    if run.done and (out or draw or run.done.total() + run.failed.total() > 1):
        echo(run.summary(out, draw))
    if run.failed:
        raise click.exceptions.Exit(1)


def _jobs(files: list[Path], folders: list[Path], draw: Path | None) -> tuple[list[Job], list[Job]]:
    """The photos, and the videos."""
    names, photos, clips = relative_names(files, folders), [], []
    stems = iter(distinct_stems(list(filter(is_video_name, names))))
    for file, name in zip(files, names, strict=True):
        if is_video_name(name):
            picture = draw and (draw if is_video(draw) else draw / f"{next(stems)}.mp4")
            clips.append(Job(file, name, Journal.key(file), picture))
        else:
            drawn = name if file.suffix.lower() in FORMAT_OF_SUFFIX else f"{name}.png"
            photos.append(Job(file, name, Journal.key(file), draw and draw / drawn))
    return photos, clips


def _journal(out: Path, run: DetectionRun, settings: dict[str, Any], draw: Path | None) -> Journal:
    """That of these models and options. Unset ones are left out, so that new ones can be added."""
    given = {name: value for name, value in settings.items() if value is not None}
    recipe = list(map(fingerprint, run.detector.models)), given, str(draw), run.parts
    return Journal(out, json.dumps(recipe, sort_keys=True).encode())


def _searched(size: tuple[int, int], region: tuple[float, ...] | None) -> tuple[int, int]:
    x1, y1, x2, y2 = dpm.boxes.clip(np.array(region or (0, 0, *size), float), size)
    return round(x2 - x1), round(y2 - y1)


def _hide_from_later_runs(draw: Path, folders: list[Path]) -> None:
    """Mark a new folder of pictures inside an input folder. One with photos stays an input."""
    if any(draw.resolve().is_relative_to(folder.resolve()) for folder in folders):
        draw.mkdir(parents=True, exist_ok=True)
        if not any(draw.iterdir()):
            (draw / SKIP_MARKER).touch()
