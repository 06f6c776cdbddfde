"""How right the bundled `person` is in photos with one, a few and many people."""

import argparse
from pathlib import Path

import numpy as np

import bridge
import dpm
from benchmarks.selection_quality import calibration_error
from bridge.cli.terminal import table
from dpm.evaluation import Outcome

GROUPS = {"All": (0, np.inf), "One": (1, 1), "Two or three": (2, 3), "Four or more": (4, np.inf)}


def short_of_the_feet(images, found):
    """Of the whole, upright people that are found, the share whose box ends a tenth too high."""
    short = []
    for image, each in zip(images, found, strict=True):
        people = image.xyxy[image.required & ~image.truncated]
        width, height = (people[:, 2:] - people[:, :2]).T
        if len(each) and len(people):
            overlap = dpm.boxes.iou(people, each.xyxy)
            gap = (people[:, 3] - each.xyxy[overlap.argmax(axis=1), 3]) / height
            short += list(gap[(overlap.max(axis=1) >= 0.5) & (height > 2.3 * width)] > 0.1)
    return np.mean(short)


def accuracy(folder, model):
    images = [image.only("person") for image in dpm.load_dataset(folder, "test")]
    detector = bridge.Detector(model, min_confidence=0, threads=1)
    found = list(dpm.parallel_map(detector.detect, [image.path for image in images]))
    least = detector.method.min_confidence(detector.score(images[0].path)[0])
    people, lines = np.array([image.required.sum() for image in images]), []
    for name, (fewest, most) in GROUPS.items():
        rows = np.flatnonzero((people >= fewest) & (people <= most))
        run = dpm.evaluate([images[i] for i in rows], [found[i] for i in rows], "person")
        shown = run.outcome[run.confidence >= least]
        right, wrong = (shown == Outcome.TRUE).sum(), (shown == Outcome.FALSE).sum()
        total = people[rows].sum()
        figures = (
            run.ap,
            right / (right + wrong),
            right / total,
            2 * right / (right + wrong + total),
        )
        cells = (f"{each:.3f}" for each in (*figures, calibration_error([run], 0.1)))
        lines.append([name, len(rows), *cells])
    header = ["People in the photo", "Photos", "AP", "Precision", "Recall", "F1"]
    print(table([*header, "Calibration error"], lines))
    shown = [each[each.confidence >= least] for each in found]
    print(f"\nThreshold {least}. Short of the feet: {short_of_the_feet(images, shown):.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a VOC folder with a test split")
    parser.add_argument("model", nargs="?", default="person")
    arguments = parser.parse_args()
    accuracy(arguments.dataset, arguments.model)


if __name__ == "__main__":
    main()
