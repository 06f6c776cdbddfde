"""Time every selection method beside the scoring, on usual images and on mosaics of ten."""

import argparse
import math
import time
from pathlib import Path

import numpy as np

import dpm
from bridge.cli.terminal import table
from bridge.methods import METHODS, as_method

SHAPE = (375, 500, 3)
LIMIT = 16
REPEATS = 3


def timed(work):
    """The result, and the least of several CPU times in milliseconds."""
    best = math.inf
    for _ in range(REPEATS):
        start = time.thread_time()
        result = work()
        best = min(best, time.thread_time() - start)
    return result, 1000 * best


def measure(scanner, images, limit):
    """The mean number of candidates, and the mean time of each step."""
    times, counts = {name: [] for name in ("scoring", "scoring, maps kept", *METHODS)}, []
    for image in images:
        times["scoring"].append(timed(lambda image=image: scanner.scan(image))[1])
        (scene,), spent = timed(lambda image=image: scanner.scan(image, keep_responses=True))
        times["scoring, maps kept"].append(spent)
        counts.append(len(scene.candidates))
        for name in METHODS:
            method = as_method(name)
            times[name].append(timed(lambda m=method, s=scene: m.select(s, limit))[1])
    return np.mean(counts), {name: np.mean(each) for name, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder that holds 500x375 photos")
    parser.add_argument("models", nargs="+", help="model files or bundled names")
    parser.add_argument("--mosaics", type=int, default=5, help="each takes ten of the photos")
    arguments = parser.parse_args()
    usual = []
    for path in sorted(arguments.photos.glob("*.jpg")):
        if len(usual) < 10 * arguments.mosaics and (image := dpm.load_image(path)).shape == SHAPE:
            usual.append(image)
    mosaics = [
        np.vstack([np.hstack(usual[i : i + 5]), np.hstack(usual[i + 5 : i + 10])])
        for i in range(0, len(usual) - 9, 10)
    ]
    for name in arguments.models:
        scanner = dpm.Scanner(dpm.load_model(name), threads=1)
        runs = [measure(scanner, usual, LIMIT), measure(scanner, mosaics, 10 * LIMIT)]
        header = ["Step"]
        for size, (count, _) in zip(("500x375", "2500x750"), runs, strict=True):
            header += [f"{size}, {count:,.0f} candidates: ms", "Of scoring"]
        rows = [
            [step]
            + [c for _, ms in runs for c in (f"{ms[step]:.2f}", f"{ms[step] / ms['scoring']:.0%}")]
            for step in runs[0][1]
        ]
        print(f"{name}: {LIMIT} and {10 * LIMIT} detections\n\n{table(header, rows)}\n")


if __name__ == "__main__":
    main()
