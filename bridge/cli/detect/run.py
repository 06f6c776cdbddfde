"""A run of `dpm detect`: its photos and videos, its journal, and what it has found so far."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import dpm
from bridge.cli.terminal import count, echo, one_line, progress, with_flags
from bridge.pipeline import Pipeline, Region
from dpm.figures import encode_picture
from dpm.io import atomic_write, distinct_numbers, distinct_stems, reading
from dpm.results import Journal

_FINISHED = b"-end"  # after a video's key, once its last frame is in the journal


class Job(NamedTuple):
    """A photo or a video: its `name` in the outputs, its `key` in a journal, and its picture."""

    path: Path
    name: str
    key: bytes
    picture: Path | None


@dataclass
class DetectionRun:
    """The command's options, and counts of its work. Without a `log`, detections are printed."""

    detector: Pipeline
    parts: bool
    every: int
    region: Region | None
    workers: int | None
    scheduler: str | None
    describe: Callable[[object, dpm.Detections], str]
    log: Journal | None = None
    done: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    sizes: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def detect_photos(self, jobs: list[Job]) -> None:
        """Do the photos that the journal lacks."""
        left = [job for job in jobs if not self._is_done(job.key, job)]
        if len(left) < len(jobs):
            echo(f"Resuming: {len(jobs) - len(left):,} of {count(len(jobs), 'image')} done.")
        portable = (j._replace(path=j.path.absolute()) if self.scheduler else j for j in left)
        work = partial(_detect_photo, self.detector, self.parts, self.region)
        outcomes = dpm.parallel_map(work, portable, workers=self.workers, scheduler=self.scheduler)
        for job, outcome in zip(progress(left, len(left), "Detecting"), outcomes, strict=True):
            if isinstance(outcome, dpm.InputError):
                self.fail(outcome, "image")
                continue
            size, found, picture = outcome
            if job.picture:  # written here, so that a cluster's workers only need to read
                with atomic_write(job.picture) as file:
                    file.write(picture)
            self._record(job, size, found)

    def detect_video(self, job: Job) -> None:
        """Do the frames that the journal lacks."""
        if self._is_done(job.key + _FINISHED, job):
            return
        if done := max((number for _, _, number, _ in self._entries(job)), default=0):
            echo(one_line(f"Resuming: {job.path} is done up to frame {done:,}."))
        try:
            video = dpm.Video(job.path)
            frames = video.frames(self.every, start=1 if job.picture else done + 1)
            frames = chain(list(islice(frames, 1)), frames)  # without one, no file is replaced
        except dpm.InputError as error:
            return self.fail(error, "video")
        fps = video.fps / self.every
        left = math.ceil(video.duration * fps - done / self.every)
        drawing = job.picture and dpm.draw_video(job.picture, fps, parts=self.parts)
        with drawing or nullcontext(lambda *_: None) as draw:
            try:
                if drawing:  # a drawn video starts again, with the earlier detections
                    for (_, found, _, _), frame in zip(self._entries(job), frames, strict=False):
                        draw(frame, found)
                pairs = self.detector.detect_frames(
                    frames, region=self.region, workers=self.workers, scheduler=self.scheduler
                )
                for frame, found in progress(pairs, left, job.path.name, "frame"):
                    self._record(job, frame.pixels.shape[1::-1], found, (frame.number, frame.time))
                    draw(frame, found)
            except dpm.InputError as error:
                return self.fail(error, "video")
        if self.log:
            self.log.add(job.key + _FINISHED, (0, 0), dpm.Detections())

    def results(self, photos: list[Job], clips: list[Job]) -> Iterator[dpm.ImageResult]:
        """What the journal holds, videos first. Their image ids go on from the photos'."""
        ids = distinct_numbers(PurePosixPath(job.name).stem for job in photos)
        last_id = max(ids, default=0)
        for job, stem in zip(clips, distinct_stems([j.name for j in clips]), strict=True):
            number = 0
            for size, found, number, time in self._entries(job):
                self._tally(found, "frame")
                yield dpm.ImageResult(job.name, stem, last_id + number, size, found, number, time)
            last_id += number
        for job, stem, id in zip(
            photos, distinct_stems([j.name for j in photos]), ids, strict=True
        ):
            for size, found, _, _ in islice(self._entries(job), 1):  # it may have been drawn twice
                self._tally(found, "image")
                yield dpm.ImageResult(job.name, stem, id, size, found)

    def fail(self, error: dpm.InputError, unit: str) -> None:
        """Report an image, a video or a folder that could not be done."""
        self.failed[unit] += 1
        echo(f"Error: {with_flags(error)}", err=True)

    def summary(self, out: Path | None, draw: Path | None) -> str:
        """What was found, what failed, and where the outputs are."""
        each = ", ".join(f"{number:,} {label}" for label, number in self.labels.most_common())
        found = count(self.labels.total(), "detection")
        sentences = [
            f"{found}{f' ({each})' if len(self.labels) > 1 else ''} in {_listed(self.done)}.",
            f"{_listed(self.failed)} failed." if self.failed else "",
            f"Results: {out}" if out else "",
            f"Pictures: {draw}" if draw else "",
        ]
        return "\n".join(map(one_line, filter(None, sentences)))

    def _is_done(self, key: bytes, job: Job) -> bool:
        return bool(self.log and key in self.log and (not job.picture or job.picture.exists()))

    def _entries(self, job: Job) -> Iterator[tuple]:
        return self.log.entries(job.key) if self.log else iter(())

    def _record(self, job: Job, size: tuple, found: dpm.Detections, moment: Any = None) -> None:
        self.sizes[job.path] = size
        if self.log:
            return self.log.add(job.key, size, found, moment)
        self._tally(found, "frame" if moment else "image")
        place = ", frame {} at {:.2f} s".format(*moment) if moment else ""
        echo(self.describe(f"{job.path}{place}", found))

    def _tally(self, found: dpm.Detections, unit: str) -> None:
        self.done[unit] += 1
        self.labels.update(found.label.tolist())


def _detect_photo(
    detector: Pipeline, parts: bool, region: Region | None, job: Job
) -> tuple[tuple[int, ...], dpm.Detections, bytes] | dpm.InputError:
    """A photo's size, its detections and its picture. An error must not end the others' run."""
    try:
        pixels = dpm.load_image(job.path)
        with reading(job.path):
            found = detector.detect(pixels, region=region)
    except dpm.InputError as error:
        return error
    size = pixels.shape[1::-1]
    if job.picture is None:
        return size, found, b""
    return size, found, encode_picture(dpm.draw_detections(pixels, found, parts=parts), job.picture)


def _listed(counts: Counter[str]) -> str:
    return " and ".join(count(number, unit) for unit, number in counts.items())
