"""Ten boxes a class on VOC2007 and on blood cells, with the default settings.

    python -m benchmarks.few_boxes.accuracy voc DATA VOC2007_TRAINVAL [TEST_IMAGES [LABEL...]]
    python -m benchmarks.few_boxes.accuracy cells BCCD

Each class is trained alone, on the few photos that hold its boxes.
"""

import csv
import math
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.cli.terminal import table
from bridge.competition import compete
from dpm.fewshot.training import train_few_shot


def report(taught, images):
    """Each class's AP on the `images`, from the photos that it is `taught` by."""
    how = dpm.Dinov2(), dpm.FewShotSettings()
    models = [train_few_shot(photos, label, *how)[0] for label, photos in taught.items()]
    detector, found = bridge.Detector(models, min_confidence=-math.inf), defaultdict(list)
    for image in images:
        scenes = detector.score(image.path)
        headless = [replace(s, candidates=replace(s.candidates, head_votes=None)) for s in scenes]
        picks = [detector.method.select(scene, None) for scene in scenes]
        found["Default"].append(picks)
        found["Classes together"].append(compete(picks, [True] * len(picks)))
        found["Closed form alone"].append([detector.method.select(s, None) for s in headless])
    rows = []
    for way, picks in found.items():
        classes = zip(taught, zip(*picks, strict=True), strict=True)
        aps = [dpm.evaluate(images, own, label).ap for label, own in classes]
        rows.append([way, *(f"{ap:.3f}" for ap in (np.mean(aps), *aps))])
    print(table([f"{len(images)} photos", "Mean", *taught], rows))


def voc(data, trainval, count=1000, *labels):
    images = {image.id: image for image in dpm.load_dataset(trainval, "trainval")}
    rows = csv.DictReader(Path(data, "few_boxes.csv").read_text("utf-8").splitlines())
    chosen = {row["label"]: row["images"].split() for row in rows if row["boxes"] == "10"}
    taught = {label: dpm.Dataset(map(images.get, chosen[label])) for label in labels or chosen}
    report(taught, dpm.load_dataset(Path(data, "VOC2007"), "test")[: int(count)])


def cells(bccd):
    train, test = (dpm.load_dataset(bccd, split) for split in ("train", "test"))
    taught = {}
    for label in sorted(train.labels):
        holding = train.containing(label)
        counts = np.cumsum([len(image.only(label).xyxy) for image in holding])
        taught[label] = holding[: np.searchsorted(counts, 10) + 1]
    report(taught, test)


if __name__ == "__main__":
    {"voc": voc, "cells": cells}[sys.argv[1]](*sys.argv[2:])
