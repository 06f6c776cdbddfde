"""Running a detector over many image files, on all cores or on a cluster."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dpm
from bridge.methods import Method
from bridge.pipeline import ModelLike, Pipeline, Region
from dpm import draw_detections
from dpm.figures import encode_picture
from dpm.io import ImageLike, atomic_write


class Job(NamedTuple):
    """An image file, and where to write its picture if one is wanted."""

    image: Path
    picture: Path | None = None


class Finding(NamedTuple):
    """An image's (width, height) and what was found in it."""

    size: tuple[int, int]
    detections: dpm.Detections


class Comparison:
    """Several methods on one scoring pass. `settings` are those of `Detector`."""

    def __init__(
        self, models: Sequence[ModelLike], methods: Sequence[str | Method], **settings: Any
    ) -> None:
        self.detectors = [Pipeline(models, method, **settings) for method in methods]

    def detect(self, image: ImageLike) -> list[tuple[dpm.Detections, float]]:
        """The detections and default threshold of each method, for one label after another."""
        keep = any(detector.method.needs_responses for detector in self.detectors)
        scenes = self.detectors[0].score(image, keep_responses=keep)
        labels = self.detectors[0].labels
        if len(set(labels)) < len(labels):  # two models of one class are rivals, not a team
            found = [detector.select([scene]) for scene in scenes for detector in self.detectors]
        else:
            merged = [detector.select(scenes) for detector in self.detectors]
            found = [each[each.label == label] for label in labels for each in merged]
        least = (each.method.min_confidence(scene) for scene in scenes for each in self.detectors)
        return list(zip(found, least, strict=True))


def detect_files(
    detector: Pipeline,
    jobs: Sequence[Job],
    *,
    parts: bool = False,
    region: Region | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Finding | dpm.InputError]:
    """Yield each job's finding in order, or the error that its image caused.

    Pictures are written by this process, so a cluster's workers only need to read the images.
    """
    portable = (job._replace(image=job.image.absolute()) if scheduler else job for job in jobs)
    work = partial(_detect_file, detector, parts, region)
    outcomes = dpm.parallel_map(work, portable, workers=workers, scheduler=scheduler)
    for job, (finding, picture) in zip(jobs, outcomes, strict=True):
        if job.picture and picture:
            with atomic_write(job.picture) as file:
                file.write(picture)
        yield finding


def _detect_file(
    detector: Pipeline, parts: bool, region: Region | None, job: Job
) -> tuple[Finding | dpm.InputError, bytes]:
    try:
        pixels = dpm.load_image(job.image)
    except dpm.InputError as error:
        return error, b""
    try:
        found = detector.detect_one(job.image, region, pixels)
    except dpm.InputError as error:
        return dpm.InputError(f"{job.image}: {error}"), b""
    finding = Finding((pixels.shape[1], pixels.shape[0]), found)
    if job.picture is None:
        return finding, b""
    return finding, encode_picture(draw_detections(pixels, found, parts=parts), job.picture)
