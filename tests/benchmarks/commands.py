"""Time `dpm detect` as a whole process: one photo, a 24-megapixel photo, and a folder.

python -m tests.benchmarks.commands VOC2007/JPEGImages [--model MODEL] [--images 1000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import dpm
from bridge.cli.terminal import table


def measure(*arguments, repeats, cores=None):
    """The least wall time of a few runs, and that run's peak memory in megabytes."""
    command = [sys.executable, "-m", "bridge", "detect", *map(str, arguments)]
    pin = (lambda: os.sched_setaffinity(0, cores)) if cores else None
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=pin)
        _, status, usage = os.wait4(process.pid, 0)
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
        if status:
            raise SystemExit(f"failed: {' '.join(command)}")
    return min(runs)


def write_mosaic(photos, path):
    """A 6000 x 4000 JPEG with real detail at every scale."""
    mosaic = Image.new("RGB", (6000, 4000))
    for number, photo in enumerate(photos[:16]):
        tile = Image.open(photo).resize((1500, 1000))
        mosaic.paste(tile, (number % 4 * 1500, number // 4 * 1000))
    mosaic.save(path, quality=92)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="person")
    parser.add_argument("--images", type=int, default=1000)
    given = parser.parse_args()
    photos = dpm.find_images(given.folder)[: given.images]
    model = ["--model", given.model]
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        large, out = Path(scratch, "large.jpg"), ["--out", Path(scratch, "found.json")]
        cases = {"One photo": measure(photos[0], *model, repeats=7)}
        one, two = (measure(*photos, *model, *out, repeats=1, cores=cores[:n]) for n in (1, 2))
        cases[f"{len(photos)} photos, 1 core"] = one
        cases[f"{len(photos)} photos, 2 cores ({one[0] / two[0]:.2f}x)"] = two
        # Last, because a child's peak memory starts at this process's.
        write_mosaic(photos, large)
        cases["24 megapixels"] = measure(large, *model, repeats=2)
        cases["24 megapixels, with --draw"] = measure(
            large, *model, "--draw", f"{scratch}/d", repeats=2
        )
    rows = [(name, f"{seconds:.2f}", f"{peak:.0f}") for name, (seconds, peak) in cases.items()]
    print(table(["dpm detect, whole process", "Seconds", "Peak MB"], rows))


if __name__ == "__main__":
    main()
