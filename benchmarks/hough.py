"""The Hough forest from 100 boxes a class: equation 2.12 beside suppression on the same votes.

    python -m benchmarks.hough TRAINVAL TEST hog
    python -m benchmarks.hough TRAINVAL TEST dinov2 FOLDER

TRAINVAL and TEST are VOC2007 folders. FOLDER is the one that `recipes.few_boxes.pretrain`
filled: each class gets the pretrained weights that have seen none of its labels.
"""

import hashlib
import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import bridge
import dpm
from dpm.boxes import iou
from dpm.fewshot.pretrained import Pretrained

CLASSES = "car", "cat", "horse", "person", "tvmonitor", "bottle"
BOXES, MOST_DETECTIONS, OVERLAPPING = 100, 30, 0.1
METHODS = {
    "Equation 2.12": "coverage",
    "NMS, as `--method nms`": "nms",
    "NMS at IoU 0.3": bridge.NMS(0.3, "iou"),
    "NMS at IoU 0.4": bridge.NMS(0.4, "iou"),
    "NMS at IoU 0.5": bridge.NMS(0.5, "iou"),
}


def first_boxes(trainval, label):
    shuffled = sorted(trainval, key=lambda image: hashlib.sha256(image.id.encode()).hexdigest())
    holding = [image for image in shuffled if image.only(label).required.any()]
    counts = np.cumsum([image.only(label).required.sum() for image in holding])
    return dpm.Dataset(holding[: np.searchsorted(counts, BOXES) + 1])


def overlapping_only(image, label):
    """Objects that overlap no other of their class become difficult, so they do not count."""
    own = image.only(label)
    crowded = (iou(own.xyxy, own.xyxy) > OVERLAPPING).sum(axis=1) > 1
    return replace(own, difficult=own.difficult | ~crowded)


def grow(trainval, label, folder):
    features = "hog"
    if folder:
        features = dpm.Dinov2(folder=folder, memory=0)
        features.pretrained = Pretrained.read(
            folder / f"prior_{sorted(trainval.labels).index(label) % 4}.npz"
        )
    return dpm.train_forest(first_boxes(trainval, label), label, features=features)


def interval(values, form="+.3f"):
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{form}} ({low:{form}} to {high:{form}})"


def main(trainval_path, test_path, features, folder=None):
    trainval, test = (
        dpm.load_dataset(trainval_path, "trainval"),
        dpm.load_dataset(test_path, "test"),
    )
    forests = [grow(trainval, label, features == "dinov2" and Path(folder)) for label in CLASSES]
    limits = {"min_confidence": -math.inf, "max_detections": MOST_DETECTIONS}
    detectors = [bridge.Detector(forests, method, **limits) for method in METHODS.values()]

    def detect(image):
        scenes = detectors[0].score(image.path)
        return [detector.select(scenes) for detector in detectors]

    found = list(zip(*dpm.parallel_map(detect, test), strict=True))
    random, count = np.random.default_rng(0), len(test)
    draws = [np.ones(count), *random.multinomial(count, np.full(count, 1 / count), 500)]

    def aps(images, detections, label):
        evaluation = dpm.evaluate(images, detections, label)
        return [evaluation.weighted_ap(weights) for weights in draws]

    crowds = {label: [overlapping_only(image, label) for image in test] for label in CLASSES}
    sizes = np.array([sum(image.required.sum() for image in crowds[label]) for label in CLASSES])
    every = np.array([[aps(test, each, label) for label in CLASSES] for each in found])
    crowded = np.array([[aps(crowds[label], each, label) for label in CLASSES] for each in found])
    # Some classes have only a few such objects, so classes count by how many they have.
    means, crowded = (
        every.mean(axis=1),
        np.einsum("c,mcd->md", sizes / sizes.sum(), np.nan_to_num(crowded)),
    )
    print(f"| Selection | Mean AP | Lead of 2.12 | {sizes.sum()} that overlap | Lead of 2.12 |")
    print("|---|---|---|---|---|")
    for row, name in enumerate(METHODS):
        leads = [interval(table[0] - table[row]) if row else "" for table in (means, crowded)]
        cells = name, interval(means[row], ".3f"), leads[0], f"{crowded[row, 0]:.3f}", leads[1]
        print("| " + " | ".join(cells) + " |")
    print("\n" + ", ".join(f"{c} {ap:.3f}" for c, ap in zip(CLASSES, every[0, :, 0], strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else sys.exit(__doc__)
