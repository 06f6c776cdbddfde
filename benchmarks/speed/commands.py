"""The other `dpm` commands.

Whole processes on all cores, with the bundled `person` and images of VOC2007 trainval.
"""

import tempfile
from pathlib import Path

import dpm
from benchmarks.measuring import duration, row, table, whole_process


def main(data):
    dataset = dpm.load_dataset(data / "VOC2007", "trainval")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, shown = ("--out", folder / "model.npz"), ("--out", folder / "shown")
        commands = {
            "`dpm demo`": ["demo", "--out", folder / "demo.png"],
            "`dpm show`, a model": ["show", *shown],
            "`dpm show`, a photo": ["show", dataset[0].path, *shown],
        }
        for count in (25, 250):
            images = folder / str(count)
            dpm.write_dataset(dataset[:count], images)
            commands[f"`dpm evaluate`, {count} images"] = ["evaluate", images]
            commands[f"`dpm calibrate`, {count} images"] = ["calibrate", images, *model]
        training = ["train", folder / "25", "--label", "person", "--rounds", 1, *model]
        commands["`dpm train --rounds 1` on HOG, 25 images"] = training
        table("Command", "Time", "Peak MB")
        for name, arguments in commands.items():
            seconds, peak = whole_process("bridge", *arguments)
            row(name, duration(seconds), f"{peak:.0f}")
