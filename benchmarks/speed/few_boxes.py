"""A detector from a few boxes.

With the default settings, on all cores, on three of the [thirteen tasks](training.md#accuracy).
Training is `dpm train` as a whole process, with its estimate. Detection is from file to boxes, on
up to 8 test photos.
"""

import tempfile
from functools import partial
from pathlib import Path

import bridge
import dpm
from benchmarks.measuring import best_time, duration, once, row, table, whole_process

TASKS = "platelets", "pears", "colonies"


def main(data):
    trades = data / "trades"
    table("Task", "`dpm train`", "Its peak memory", "The closed-form refit", "Detection, a photo")
    with tempfile.TemporaryDirectory() as folder:
        files, trained = {task: Path(folder, f"{task}.npz") for task in TASKS}, {}
        for task, file in files.items():
            options = "--features", "dinov2", "--out", file
            trained[task] = whole_process("bridge", "train", trades / task / "train", *options)
        for task, (seconds, megabytes) in trained.items():
            train, test = (dpm.load_dataset(trades / task / part) for part in ("train", "test"))
            refit = partial(dpm.fit, train, *train.labels, dpm.Dinov2())
            refit()  # runs the network
            paths = [image.path for image in test[:8]]
            detecting, _ = once(partial(bridge.Detector(files[task]).detect, paths))
            times = best_time(refit)[0], detecting / len(paths)
            row(task, duration(seconds), f"{megabytes:,.0f} MB", *map(duration, times))
