"""`dpm detect` on photos."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

import dpm
from bridge.cli.detect.run import DetectionRun, Job
from bridge.cli.terminal import count, echo, progress
from bridge.pipeline import Pipeline, Region
from dpm import ImageResult
from dpm.figures import encode_picture
from dpm.io import atomic_write, distinct_numbers, distinct_stems
from dpm.results import Journal


def detect_photos(run: DetectionRun, jobs: list[Job], log: Journal | None) -> None:
    """Do the photos that the journal lacks. Without one, print their detections."""
    left = [
        j for j in jobs if not log or j.key not in log or (j.picture and not j.picture.exists())
    ]
    if len(left) < len(jobs):
        echo(f"Resuming: {len(jobs) - len(left):,} of {count(len(jobs), 'image')} done.")
    if not left:
        return
    portable = (job._replace(path=job.path.absolute()) if run.scheduler else job for job in left)
    work = partial(_detect, run.detector, run.parts, run.region)
    outcomes = dpm.parallel_map(work, portable, workers=run.workers, scheduler=run.scheduler)
    for outcome, job in zip(progress(outcomes, len(left), "Detecting"), left, strict=True):
        if isinstance(outcome, dpm.InputError):
            run.fail(outcome, "image")
            continue
        run.sizes[job.path], found, picture = outcome
        if job.picture:  # written here, so that a cluster's workers only need to read
            with atomic_write(job.picture) as file:
                file.write(picture)
        if log:
            log.add(job.key, run.sizes[job.path], found)
        else:
            run.show(job.path, found, "image")


def photo_ids(jobs: list[Job]) -> list[int]:
    """The image id of each photo."""
    return distinct_numbers(PurePosixPath(job.name).stem for job in jobs)


def photo_results(run: DetectionRun, jobs: list[Job], log: Journal) -> Iterator[ImageResult]:
    """Read back what the journal holds."""
    stems = distinct_stems([job.name for job in jobs])
    for job, stem, id in zip(jobs, stems, photo_ids(jobs), strict=True):
        if job.key in log:
            size, found = log[job.key]
            run.tally(found, "image")
            yield ImageResult(job.name, stem, id, size, found)


def _detect(
    detector: Pipeline, parts: bool, region: Region | None, job: Job
) -> tuple[tuple[int, int], dpm.Detections, bytes] | dpm.InputError:
    """A photo's size, its detections and its picture. An error must not end the others' run."""
    try:
        pixels = dpm.load_image(job.path)
    except dpm.InputError as error:
        return error
    try:
        found = detector.detect_one(job.path, region, pixels)
    except dpm.InputError as error:
        return dpm.InputError(f"{job.path}: {error}")
    size = pixels.shape[1], pixels.shape[0]
    if job.picture is None:
        return size, found, b""
    return size, found, encode_picture(dpm.draw_detections(pixels, found, parts=parts), job.picture)
