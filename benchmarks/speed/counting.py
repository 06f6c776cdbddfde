"""Counting.

`bridge.detect_like` on the first crowded photo of each trade, from three of its objects, on two
cores with the network loaded. The command is timed as a whole process.
"""

from functools import partial

import numpy as np

import bridge
import dpm
from benchmarks.counting import crowded_photos
from benchmarks.measuring import duration, once, row, table, whole_process
from dpm.boxes import area


def main(data):
    firsts = {}
    for task, photo, examples in crowded_photos(data):
        firsts.setdefault(task, (photo.path, examples))
    path, examples = firsts["bolts"]
    boxes = [f"--box={','.join(map(str, box))}" for box in examples]
    command, _ = whole_process("bridge", "count", path, *boxes)
    bridge.detect_like(path, examples)
    table("Photo", "Pixels", "Objects' side", "Time")
    for task, (path, examples) in firsts.items():
        height, width = dpm.load_image(path).shape[:2]
        seconds, _ = once(partial(bridge.detect_like, path, examples))
        row(task, f"{width} x {height}", f"{np.sqrt(area(examples)).mean():.0f}", duration(seconds))
    row("bolts, by `dpm count`", "", "", duration(command))
