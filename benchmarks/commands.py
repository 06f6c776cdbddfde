"""Time `dpm detect` as a whole process: one photo, a 24-megapixel photo, and a folder.

python -m benchmarks.commands VOC2007/JPEGImages [--model MODEL] [--images 1000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import dpm
from bridge.cli.terminal import table


def measure(*runs):
    """Start each `(arguments, cores)` at once: the wall time, and the peak memory in megabytes."""
    start = time.perf_counter()
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "bridge", "detect", *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            preexec_fn=partial(os.sched_setaffinity, 0, cores),
        )
        for arguments, cores in runs
    ]
    _, statuses, usages = zip(*(os.wait4(each.pid, 0) for each in processes), strict=True)
    if any(statuses):
        raise SystemExit("dpm detect failed")
    return time.perf_counter() - start, sum(usage.ru_maxrss for usage in usages) / 1024


def medians(cases, repeats):
    """The cases take turns, so that a drift in the machine's speed reaches them all."""
    rounds = [[measure(*runs) for runs in cases.values()] for _ in range(repeats)]
    return dict(zip(cases, np.median(rounds, axis=0), strict=True))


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
    both = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as scratch:

        def folder(images, cores):
            return [*images, *model, "--out", Path(scratch, f"{cores[0]}.json")], cores

        count, tenth = f"{len(photos):,} photos", photos[: len(photos) // 10]
        found = medians({"One photo": [([photos[0], *model], both)]}, 7)
        folders = {
            f"{count}, 1 core": [folder(photos, both[:1])],
            f"{count}, 2 cores": [folder(photos, both)],
            f"{count}, half in each of 2 processes": [
                folder(photos[i::2], [core]) for i, core in enumerate(both)
            ],
            f"{len(tenth):,} photos, 2 cores": [folder(tenth, both)],
        }
        found |= medians(folders, 3)
        # Last, because a child's peak memory starts at this process's.
        large = Path(scratch, "large.jpg")
        write_mosaic(photos, large)
        larger = {
            "24 megapixels": [([large, *model], both)],
            "24 megapixels, with --draw": [([large, *model, "--draw", f"{scratch}/d"], both)],
        }
        found |= medians(larger, 3)
    rows = [(name, f"{seconds:.2f}", f"{peak:.0f}") for name, (seconds, peak) in found.items()]
    print(table(["dpm detect, whole process", "Seconds", "Peak MB"], rows))
    one, two, apart, _ = (found[name][0] for name in folders)
    print(f"\nTwo cores: {one / two:.2f}x one. Two separate processes: {one / apart:.2f}x.")


if __name__ == "__main__":
    main()
