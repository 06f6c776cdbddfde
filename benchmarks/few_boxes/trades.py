"""A detector from ten boxes on each of thirteen real tasks, with the default settings.

    python -m benchmarks.few_boxes.trades DATA/trades [TASK...]

Each task is a folder with the datasets `train` and `test`. Times are CPU seconds.
The head's columns are nan where training chose to have none.
"""

import math
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import bridge
import dpm

COLUMNS = (
    "AP", "AP 0.5:0.95", "Count error", "Closed form alone", "Head, NMS", "Head, coverage",
    "Training s", "s a photo",
)  # fmt: skip


def detector_of(model):
    return bridge.Detector(model, min_confidence=-math.inf)


def count_error(found, images, least):
    """How far the photos' counts are off, as a share of their objects."""
    counts = np.array([np.count_nonzero(each.confidence >= least) for each in found])
    objects = np.array([image.required.sum() for image in images])
    return np.abs(counts - objects).sum() / objects.sum()


def parts(scene):
    """The detections of the closed form alone, and those of two selections on the head's votes."""
    coverage, votes = bridge.METHODS["coverage"], scene.candidates.head_votes
    alone = replace(scene, candidates=replace(scene.candidates, head_votes=None))
    if votes is None:
        return [coverage.select(alone, None)]
    suppressed = votes.detections(dpm.nms(votes.xyxy, votes.score, 0.4, measure="iou"))
    return coverage.select(alone, None), suppressed, coverage.select(dpm.Scene(votes, 0), None)


def measure(folder):
    """The `COLUMNS` of a task, and the estimate that training printed."""
    train, test = (dpm.load_dataset(folder / split) for split in ("train", "test"))
    (label,), start = train.labels, time.process_time()
    training = dpm.train(train, label, features="dinov2")
    estimate = training.estimate(lambda model: detector_of(model).detect)
    trained, detecting = time.process_time() - start, 0
    detector, found = detector_of(training.model), []
    for image in test:
        start = time.process_time()
        (scene,) = detector.score(image.path)
        default = detector.select([scene])
        detecting += time.process_time() - start
        found.append([default, *parts(scene)])
    ways = list(zip(*found, strict=True))
    default, *others = (dpm.evaluate(test, way, label) for way in ways)
    error = count_error(ways[0], test, detector.method.min_confidence(scene))
    accuracy = [default.ap, default.coco_ap, error, *(each.ap for each in others)]
    accuracy += [] if training.model.head else [math.nan] * 2
    return [*accuracy, trained, detecting / len(test)], estimate


def show(*cells):
    print("|", " | ".join(c if isinstance(c, str) else f"{c:.3f}" for c in cells), "|", flush=True)


def main(trades, *tasks):
    show("Task", *COLUMNS, "Estimate")
    show(*["---"] * (len(COLUMNS) + 2))
    rows = []
    for task in tasks or sorted(path.name for path in Path(trades).iterdir() if path.is_dir()):
        row, estimate = measure(Path(trades, task))
        rows.append(row)
        interval = "{:.2f} to {:.2f}".format(*estimate.interval)
        show(task, *row, "cannot know" if estimate.ap is None else interval)
    show("Mean", *np.nanmean(rows, axis=0), "")


if __name__ == "__main__":
    main(*sys.argv[1:])
