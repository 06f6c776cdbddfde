"""`dpm detect` on videos."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice

import dpm
from bridge.cli.detect.run import DetectionRun, Job
from bridge.cli.terminal import echo, one_line, progress
from dpm import ImageResult
from dpm.io import distinct_stems
from dpm.results import Journal

_FINISHED = b"-end"


def detect_video(run: DetectionRun, job: Job, log: Journal | None) -> None:
    """Do the frames that the journal lacks. Without one, print their detections."""
    if log and job.key + _FINISHED in log and not (job.picture and not job.picture.exists()):
        return
    done = max((number for _, _, number, _ in log.frames(job.key)), default=0) if log else 0
    if done:
        echo(one_line(f"Resuming: {job.path} is done up to frame {done:,}."))
    try:
        video = dpm.Video(job.path)
        frames = video.frames(run.every, start=1 if job.picture else done + 1)
        frames = chain(list(islice(frames, 1)), frames)  # without one, no file is replaced
    except dpm.InputError as error:
        return run.fail(error, "video")
    fps = video.fps / run.every
    left = math.ceil(video.duration * fps - done / run.every)
    drawing = job.picture and dpm.draw_video(job.picture, fps, parts=run.parts)
    with drawing or nullcontext(lambda *_: None) as draw:
        try:
            if log and drawing:  # a drawn video starts again, with the earlier detections
                for (_, found, _, _), frame in zip(log.frames(job.key), frames, strict=False):
                    draw(frame, found)
            pairs = run.detector.detect_frames(
                frames, region=run.region, workers=run.workers, scheduler=run.scheduler
            )
            for frame, found in progress(pairs, left, job.path.name, "frame"):
                run.sizes[job.path] = frame.pixels.shape[1], frame.pixels.shape[0]
                if log:
                    log.add(job.key, run.sizes[job.path], found, (frame.number, frame.time))
                else:
                    name = f"{job.path}, frame {frame.number} at {frame.time:.2f} s"
                    run.show(name, found, "frame")
                draw(frame, found)
        except dpm.InputError as error:
            return run.fail(error, "video")
    if log:
        log.add(job.key + _FINISHED, (0, 0), dpm.Detections())


def frame_results(
    run: DetectionRun, jobs: list[Job], log: Journal, last_id: int
) -> Iterator[ImageResult]:
    """Read back what the journal holds. Image ids go on from `last_id`, by frame number."""
    for job, stem in zip(jobs, distinct_stems([job.name for job in jobs]), strict=True):
        number = 0
        for size, found, number, time in log.frames(job.key):
            run.tally(found, "frame")
            yield ImageResult(job.name, stem, last_id + number, size, found, number, time)
        last_id += number
