"""`dpm detect` on videos."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

import dpm
from bridge.batch import Job
from bridge.cli.detect.run import DetectionRun
from bridge.cli.terminal import describe, echo, one_line, progress
from dpm.io import distinct_stems
from dpm.results import ImageResult, Journal

_FINISHED = b"-end"


class VideoJobs:
    """The videos of a run, with the `names` that the outputs give them."""

    def __init__(
        self, run: DetectionRun, paths: list[Path], names: list[str], draw: Path | None, every: int
    ) -> None:
        self._run, self._names, self._every = run, names, every
        pictures = [draw and draw / f"{stem}.mp4" for stem in distinct_stems(names)]
        self.jobs = list(map(Job, paths, [draw] if draw and dpm.is_video(draw) else pictures))
        self.keys: list[bytes] = []

    def show(self) -> None:
        """Print each frame's detections."""
        for job in self.jobs:
            for frame, found in self._detect(job, 0, iter(())):
                name = f"{job.image}, frame {frame.number} at {frame.time:.2f} s"
                echo(describe(name, self._run.tally(found, "frame")))

    def fill(self, log: Journal) -> None:
        """Do the frames that the journal lacks."""
        self.keys = [log.key(job.image) for job in self.jobs]
        for job, key in zip(self.jobs, self.keys, strict=True):
            if key + _FINISHED in log and not (job.picture and not job.picture.exists()):
                continue
            done = max((number for _, _, number, _ in log.frames(key)), default=0)
            if done:
                echo(one_line(f"Resuming: {job.image} is done up to frame {done:,}."))
            failures, earlier = self._run.failed.total(), (each[1] for each in log.frames(key))
            for frame, found in self._detect(job, done, earlier):
                log.add(key, self._run.sizes[job.image], found, (frame.number, frame.time))
            if self._run.failed.total() == failures:
                log.add(key + _FINISHED, (0, 0), dpm.Detections())

    def results(self, log: Journal, last_id: int) -> Iterator[ImageResult]:
        """Read back what the journal holds. Image ids go on from `last_id`, by frame number."""
        stems = distinct_stems(self._names)
        for key, name, stem in zip(self.keys, self._names, stems, strict=True):
            number = 0
            for size, found, number, time in log.frames(key):
                self._run.tally(found, "frame")
                yield ImageResult(name, stem, last_id + number, size, found, number, time)
            last_id += number

    def _detect(
        self, job: Job, done: int, earlier: Iterator[dpm.Detections]
    ) -> Iterator[tuple[dpm.Frame, dpm.Detections]]:
        """The frames after `done`. A drawn video starts again, with the `earlier` detections."""
        run = self._run
        try:
            video = dpm.Video(job.image)
            frames = video.frames(self._every, start=1 if job.picture else done + 1)
            first = list(islice(frames, 1))  # without one, no file is replaced
        except dpm.InputError as error:
            return run.fail(error, "video")
        frames, fps = chain(first, frames), video.fps / self._every
        left = math.ceil(video.duration * fps - done / self._every)
        drawing = job.picture and dpm.draw_video(job.picture, fps, parts=run.parts)
        with drawing or nullcontext(lambda *_: None) as draw:
            try:
                for found, frame in zip(earlier, frames, strict=False) if drawing else ():
                    draw(frame, found)
                pairs = run.detector.detect_frames(frames, **run.spread)
                for frame, found in progress(pairs, left, job.image.name, "frame"):
                    run.sizes[job.image] = frame.pixels.shape[1], frame.pixels.shape[0]
                    yield frame, found
                    draw(frame, found)
            except dpm.InputError as error:
                run.fail(error, "video")
