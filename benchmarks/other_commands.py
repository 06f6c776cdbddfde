"""Time the commands besides `detect` and `evaluate`.

python -m benchmarks.other_commands DATA
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dpm
from bridge.cli.terminal import table


def whole_process(*arguments):
    """Seconds, and peak megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [sys.executable, "-m", "bridge", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"dpm {arguments[0]} failed")
    return f"{time.perf_counter() - start:.2f}", f"{usage.ru_maxrss / 1024:.0f}"


def command_table(dataset, scratch):
    few, many = dataset[: len(dataset) // 10], dataset
    for each in (few, many):
        dpm.write_dataset(each, scratch / str(len(each)))
    out = "--out", scratch / "model.npz"
    commands = {
        "`dpm demo`": ["demo", "--out", scratch / "demo.png"],
        "`dpm show`, a model": ["show", "--out", scratch / "shown"],
        "`dpm show`, a photo": ["show", dataset[0].path, "--out", scratch / "shown"],
        **{
            f"`dpm calibrate`, {len(each)} images": ["calibrate", scratch / str(len(each)), *out]
            for each in (few, many)
        },
        f"`dpm train --rounds 1`, {len(few)} images": [
            *("train", scratch / str(len(few)), "--label", "person", "--rounds", 1, *out)
        ],
    }
    rows = ([name, *whole_process(*arguments)] for name, arguments in commands.items())
    return table(["Whole process", "Seconds", "Peak MB"], rows)


def main(data):
    dataset = dpm.load_dataset(data / "VOC2007", "trainval")
    with tempfile.TemporaryDirectory() as scratch:
        print(command_table(dataset, Path(scratch)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
