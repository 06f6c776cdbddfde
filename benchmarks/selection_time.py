"""How the time and memory of every selection method grow with the image.

The same photos are scanned one by one, in mosaics of ten and in one mosaic of a hundred. Windows
that span several photos overlap more than their share of others, so the overlapping pairs of
candidates, which are the job of a graph, grow faster than the pixels. They are counted too.
The response maps of the largest mosaic take several gigabytes.
"""

import argparse
import math
import time
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import dpm
from bridge.cli.terminal import table
from bridge.methods import METHODS, as_method
from dpm.boxes.index import BoxIndex
from tests.measuring import best_time, peak_bytes

SHAPE = (375, 500, 3)
MOSAICS = {1: 1, 10: 5, 100: 10}  # the photos in one, and in each of its rows
LIMIT = 16  # detections for each photo
SAMPLE = 8  # one candidate in this many has its overlaps counted
REPEATS = 5
PATIENCE = 0.05  # seconds after which two timings are enough


def timed(work):
    """The result, and the least of several CPU times in milliseconds."""
    seconds, result = best_time(
        work, most=REPEATS, least=2, patience=math.inf, budget=PATIENCE, clock=time.thread_time
    )
    return result, 1000 * seconds


def mosaic(photos):
    width = MOSAICS[len(photos)]
    return np.vstack([np.hstack(photos[at : at + width]) for at in range(0, len(photos), width)])


def overlapping_pairs(boxes):
    index = BoxIndex(np.ascontiguousarray(boxes))
    return SAMPLE * sum(len(index.overlapping(box)) for box in boxes[SAMPLE // 2 :: SAMPLE])


def measure(scanner, photos, size):
    """Each figure's mean over the mosaics of one size."""
    figures = defaultdict(list)
    for at in range(0, len(photos), size):
        image, start = mosaic(photos[at : at + size]), time.thread_time()
        scanner.scan(image)
        figures["Scoring, ms"].append(1000 * (time.thread_time() - start))
        (scene,) = scanner.scan(image, keep_responses=True)
        figures["Candidates"].append(len(scene.candidates))
        figures["Overlapping pairs"].append(overlapping_pairs(scene.candidates.xyxy))
        for name in METHODS:
            select = partial(as_method(name).select, scene, LIMIT * size)
            figures[f"`{name}`, ms"].append(timed(select)[1])
            figures[f"`{name}`, peak MB"].append(peak_bytes(select) / 1e6)
    return {name: np.mean(each) for name, each in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder that holds a hundred 500x375 photos")
    parser.add_argument("models", nargs="+", help="model files or bundled names")
    arguments = parser.parse_args()
    images = map(dpm.load_image, sorted(arguments.photos.glob("*.jpg")))
    photos = list(islice((image for image in images if image.shape == SHAPE), max(MOSAICS)))
    for name in arguments.models:
        model = dpm.load_model(name)
        # Asking for the model's own smallest size keeps a large mosaic from being scaled down.
        cell = model.cell_size / (2 if model.extra_octave else 1)
        smallest = cell * max(max(component.size) for component in model.components)
        scanner = dpm.Scanner(model, threads=1, min_size=smallest)
        usual, *larger = (measure(scanner, photos, size) for size in MOSAICS)
        rows = [
            [figure, f"{value:,.{2 if value < 100 else 0}f}"]
            + [f"{each[figure] / value:.1f}x" for each in larger]
            for figure, value in usual.items()
        ]
        header = ["", "One photo", *(f"{size} photos" for size in list(MOSAICS)[1:])]
        print(f"{name}, {LIMIT} detections a photo\n\n{table(header, rows)}\n")


if __name__ == "__main__":
    main()
