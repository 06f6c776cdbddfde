"""Counting from three random examples, in each test photo of the trades with ten objects or more.

python -m benchmarks.counting DATA [--cache FOLDER]

A count's error is its distance from the number of labels, as a share of that. F1 is at IoU 0.5.
Then a simulated user makes five corrections: in turn, the surest false alarm is rejected and a
missed object is drawn. The last columns give F1 after those, without and with learning from them.
"""

import hashlib
from pathlib import Path

import click
import numpy as np

import bridge
import dpm
from benchmarks.measuring import row, table
from dpm.boxes import iou

CROWDED, EXAMPLES, CORRECTIONS = 10, 3, 5


class CachedDinov2(dpm.Dinov2):
    """Keeps the network's results in a folder, for trying settings."""

    def __init__(self, cache):
        super().__init__()
        self.cache = cache

    def layers(self, pixels, grid):
        import torch

        path = self.cache / f"{hashlib.sha256(pixels.tobytes()).hexdigest()[:16]}{grid}.npy"
        if not path.exists():
            np.save(path, super().layers(pixels, grid).cpu().numpy())
        return torch.from_numpy(np.load(path))


def crowded_photos(data):
    """Each one's task, the photo, and its examples."""
    seed = 0
    for labels in sorted(data.glob("trades/*/test/annotations.json")):
        for photo in dpm.load_dataset(labels):
            if len(photo.xyxy) >= CROWDED:
                chosen = np.random.default_rng(seed).choice(len(photo.xyxy), EXAMPLES, False)
                yield labels.parts[-3], photo, photo.xyxy[chosen]
                seed += 1


def mistakes(found, truth):
    """The false alarms among `found`, which is best first, and the objects that it misses."""
    missed, false = np.ones(len(truth), bool), np.ones(len(found), bool)
    for number, overlaps in enumerate(iou(found, truth)):
        best = (overlaps * missed).argmax()
        if missed[best] and overlaps[best] >= 0.5:
            missed[best] = false[number] = False
    return found[false], truth[missed]


def f1(false_alarms, misses, objects):
    return 2 * (objects - misses) / (2 * objects - misses + false_alarms)


def measure(counter, truth, examples):
    found = counter.detect(examples).xyxy
    false, missed = mistakes(found, truth)
    rejections = min(len(false), max(CORRECTIONS - len(missed), (CORRECTIONS + 1) // 2))
    rejected, drawn = false[:rejections], missed[: CORRECTIONS - rejections]
    corrected = counter.detect(np.vstack([examples, drawn]), rejected).xyxy
    return (
        abs(len(found) - len(truth)) / len(truth),
        f1(len(false), len(missed), len(truth)),
        f1(len(false) - len(rejected), len(missed) - len(drawn), len(truth)),
        f1(*map(len, mistakes(corrected, truth)), len(truth)),
    )


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--cache", type=Path)
def main(data, cache):
    backbone, results = CachedDinov2(cache) if cache else dpm.Dinov2(), {}
    for task, photo, examples in crowded_photos(data):
        counter = bridge.Counter(photo.path, backbone)
        results.setdefault(task, []).append(measure(counter, photo.xyxy, examples))
    results["All"] = [each for rows in results.values() for each in rows]
    table("Task", "Photos", "Count off by", "F1", "Corrected", "And learned")
    for task, rows in results.items():
        error, *scores = np.mean(rows, axis=0)
        row(task, len(rows), f"{error:.0%}", *(f"{each:.2f}" for each in scores))


if __name__ == "__main__":
    main()
