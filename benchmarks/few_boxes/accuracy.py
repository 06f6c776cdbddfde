"""The accuracy tables of docs/training.md.

    python -m benchmarks.few_boxes.accuracy few DATA VOC2007 FOLDER [BOXES...]
    python -m benchmarks.few_boxes.accuracy many DATA VOC2007 FOLDER [IMAGES]
    python -m benchmarks.few_boxes.accuracy cells BCCD FOLDER

VOC2007 holds all of trainval, and FOLDER is what `fit_prior` filled. Each VOC class gets the prior
that has not seen its labels.
"""

import copy
import csv
import math
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import bridge
import dpm
from benchmarks.few_boxes.fit_prior import GROUPS, in_order
from bridge.cli.terminal import table
from bridge.competition import compete
from bridge.methods.coverage.evidence import Voting, gather
from dpm.fewshot.pretrained import Prior
from dpm.fewshot.root import THRESHOLD


def unseen_by(labels, folder):
    """For each label, a backbone whose prior has not seen it. All share what they keep."""
    network, backbones = dpm.Dinov2(folder=folder, memory=0.5), []
    for group in range(GROUPS):
        backbones.append(copy.copy(network))
        backbones[-1].prior = Prior.read(Path(folder, f"prior_{group}.npz"))
    return {label: backbones[index % GROUPS] for index, label in enumerate(sorted(labels))}


def suppressed(found):
    return found.detections(dpm.nms(found.xyxy, found.score, 0.3)[:100])


def as_windows(found):
    """The windows, before their patches move them."""
    return replace(found, xyxy=found.window)


def unmoved(found, picks):
    """The default's detections with their fused boxes, before the regression."""
    evidence = gather(found, Voting(THRESHOLD))
    boxes = dict(zip(evidence.index.tolist(), evidence.xyxy, strict=True))
    return replace(
        picks, xyxy=[boxes.get(*pair) for pair in zip(picks.index, picks.xyxy, strict=True)]
    )


def with_parts(model):
    """Half of the root's weight goes to its four quarters, which may move by a cell."""
    half, corners = model.filters[0] / 2, [(0, 0), (0, 3), (3, 0), (3, 3)]
    cost, (component,) = dpm.Deformation(0.1, 0, 0.1, 0), model.components
    parts = [dpm.Part(i, (y - 1, x - 1), False, cost) for i, (y, x) in enumerate(corners, 1)]
    return replace(
        model,
        filters=(half, *(half[y : y + 3, x : x + 3] for y, x in corners)),
        components=(replace(component, parts=(*component.parts, *parts)),),
        max_displacement=1,
        calibration={},
    )


def evaluate(models, images, ablate=False):
    """For each way of detecting, each model's evaluation."""
    method, found = bridge.METHODS["coverage"], defaultdict(list)
    scanner = dpm.Scanner([*models, *(map(with_parts, models) if ablate else ())], threads=1)
    for image in images:
        scenes = scanner.scan(image.path)
        own = [scene.candidates for scene in scenes[: len(models)]]
        picks = [method.select(scene, None) for scene in scenes[: len(models)]]
        found["default"].append(picks)
        found["classes together"].append(compete(picks, [True] * len(picks)))
        found["NMS"].append(list(map(suppressed, own)))
        if ablate:
            pairs = zip(own, picks, strict=True)
            found["no box regression"].append([unmoved(a, b) if len(b) else b for a, b in pairs])
            found["NMS, windows"].append([suppressed(as_windows(each)) for each in own])
            found["NMS, parts"].append([suppressed(s.candidates) for s in scenes[len(models) :]])
    for model, picks in zip(models, zip(*found["default"], strict=True), strict=True):
        found[model.label] = picks
    shown = [shown_counts(found.pop(model.label), images, model.label) for model in models]
    true, drawn, objects = np.sum(shown, axis=0)
    print(f"At the default threshold: precision {true / drawn:.2f}, recall {true / objects:.2f}")
    return {
        way: [dpm.evaluate(images, [f[i] for f in rows], m.label).ap for i, m in enumerate(models)]
        for way, rows in found.items()
    }


def shown_counts(found, images, label, least=0.35):
    """In the photos that hold the class: right boxes, all boxes, and objects."""
    counts = np.zeros(3)
    for picks, image in zip(found, images, strict=True):
        if (truth := image.only(label)).required.any():
            outcome = dpm.evaluation.match_boxes(
                picks.xyxy[picks.confidence >= least], truth
            ).outcome
            true, false = (outcome == getattr(dpm.evaluation.Outcome, n) for n in ("TRUE", "FALSE"))
            counts += true.sum(), true.sum() + false.sum(), truth.required.sum()
    return counts


def show(title, labels, aps):
    rows = [[way, *(f"{ap:.3f}" for ap in (np.mean(row), *row))] for way, row in aps.items()]
    print(table([title, "mean", *labels], rows), end="\n\n", flush=True)


def few(data, voc, folder, *boxes):
    test = dpm.load_dataset(Path(data, "VOC2007"), "test")
    images = {image.id: image for image in dpm.load_dataset(voc, "trainval")}
    backbones = unseen_by(test.labels, folder)
    rows = list(csv.DictReader(Path(data, "few_boxes.csv").read_text().splitlines()))
    for count in boxes or ("3", "10", "30"):
        chosen = {r["label"]: r["images"].split() for r in rows if r["boxes"] == count}
        models = [dpm.fit(map(images.get, ids), c, backbones[c]) for c, ids in chosen.items()]
        show(f"{count} boxes", chosen, evaluate(models, test, ablate=count == "10"))


def many(data, voc, folder, images=math.inf):
    test, trainval = dpm.load_dataset(Path(data, "VOC2007"), "test"), in_order(voc)
    some = dpm.Dataset(trainval[: int(min(float(images), len(trainval)))])
    backbones, models = unseen_by(test.labels, folder), []
    for label in ("person", "car"):
        model, folds = dpm.train(some, label, features=backbones[label], report=print)
        models.append(bridge.calibrate(model, some, folds=folds))
    show(f"{len(some)} images", ["person", "car"], evaluate(models, test))


def cells(bccd, folder):
    train, test = (dpm.load_dataset(bccd, split) for split in ("train", "test"))
    network, labels = dpm.Dinov2(folder=folder), sorted(train.labels)
    taught = {}
    for label in labels:
        holding = train.containing(label)
        counts = np.cumsum([len(image.only(label).xyxy) for image in holding])
        taught[label] = holding[: np.searchsorted(counts, 10) + 1]
    for detail in (None, 1):
        settings = dpm.TrainingSettings(detail=detail)
        models = [dpm.train(taught[c], c, settings, features=network).model for c in labels]
        show(f"detail {[m.features.detail for m in models]}", labels, evaluate(models, test))


if __name__ == "__main__":
    {"few": few, "many": many, "cells": cells}[sys.argv[1]](*sys.argv[2:])
