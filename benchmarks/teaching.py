"""What `bridge.teach` gives a simulated user: a model for 100 answers, and a dataset for less work.

python -m benchmarks.teaching models DATA FULL_VOC2007 [CACHE [PRIORS]]
python -m benchmarks.teaching effort DATA BCCD [CACHE [PRIORS]]

CACHE is a folder in which the network's outputs are kept from one run to the next. PRIORS is the
folder that `few_boxes.fit_prior` wrote; with it, each VOC class gets a prior that never saw its
labels. Nothing depends on timing, so a second run gives the same figures.
"""

import csv
import hashlib
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.cli.terminal import table
from bridge.review.simulation import Oracle
from bridge.review.views import PAYING
from dpm.boxes import iou
from dpm.fewshot.pretrained import Pretrained, shipped_weights

CLASSES = "car", "cat", "horse", "person", "tvmonitor", "bottle", "dog", "bicycle"
POOL, ANSWERS = 900, 100
TIGHT, SHARE, DRAWING, RECENT = 0.7, 0.95, 4, 20
FIRST_BOXES, BLOOD_PHOTOS = 3, 20


def taught(pool, first, label, network):
    """The model after the answers, and how many of those were a yes."""
    truth = [image.only(label) for image in (*first, *(i for i in pool if i not in first))]
    oracle = Oracle(truth)
    with bridge.teach(
        [image.path for image in truth], label, features=network, threads=1, background=False
    ) as review:
        for index, image in enumerate(truth[: len(first)]):
            for xyxy in image.xyxy[image.required]:
                review.add(index, xyxy)
            review.finish(index)
        while len(review.answers) < ANSWERS and (proposal := review.ask()):
            review.tell(proposal, oracle.answer(proposal.index, proposal.xyxy))
    return review.model(), sum(yes for _, yes in review.answers)


def models(data, voc, networks):
    trainval, test = dpm.load_dataset(voc, "trainval"), dpm.load_dataset(data / "VOC2007", "test")
    by_id = {str(image.id): image for image in trainval}
    pool = sorted(trainval, key=lambda image: hashlib.sha256(str(image.id).encode()).hexdigest())
    with (data / "few_boxes.csv").open() as file:
        first = {r["label"]: r["images"].split() for r in csv.DictReader(file) if r["boxes"] == "3"}
    rows = []
    for label in CLASSES:
        drawn = [by_id[id] for id in first[label]]
        model, yes = taught(pool[:POOL], drawn, label, networks(label))
        detector = bridge.Detector(model, min_confidence=0, threads=1)
        found = (detector.detect(image.path) for image in test)
        rows.append([label, yes, dpm.evaluate(test, found, label).ap])
        print(*rows[-1], file=sys.stderr)
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    cells = ([label, f"{yes:.0f}", f"{ap:.3f}"] for label, yes, ap in rows)
    print(table(["Class", "Yes", "AP"], cells))


def corrected(xyxy, target):
    """The box with the fewest sides moved onto the target that make it tight, and their number."""
    for count in range(5):
        moved = [
            np.where(np.isin(range(4), s), target, xyxy) for s in combinations(range(4), count)
        ]
        overlaps = iou(np.array(moved), target[None])[:, 0]
        if overlaps.max() >= TIGHT:
            return moved[overlaps.argmax()], count
    raise AssertionError("a box with every side moved is the target")


def effort(images, labels, network):
    """Draw the first boxes, answer until that stops paying, and draw the rest."""
    unmarked = [
        [o for o in image.objects if o.label in labels and not o.difficult and iou_with(o, o.xyxy)]
        for image in images
    ]
    objects = sum(map(len, unmarked))
    spared = int((1 - SHARE) * objects)
    drawn = sides = 0
    with bridge.teach(
        [image.path for image in images], labels, features=network, threads=1, background=False
    ) as review:
        wanted = dict.fromkeys(labels, FIRST_BOXES)
        for index in map(review.photos.index, [*review.suggest(), *review.images]):
            for each in list(unmarked[index]):
                if wanted[each.label]:
                    review.add(index, each.xyxy, each.label)
                    unmarked[index].remove(each)
                    wanted[each.label] -= 1
                    drawn += 1
        recent = []
        while sum(map(len, unmarked)) > spared:
            if not review.questions.likely(PAYING):
                review.wait()
            dry = len(recent) >= RECENT and np.mean(recent[-RECENT:]) < PAYING
            if dry or not review.questions.likely(PAYING):  # the page's two reasons to stop
                break
            proposal = review.ask()
            own = (each for each in unmarked[proposal.index] if each.label == proposal.label)
            target = max(own, key=lambda each: iou_with(each, proposal.xyxy), default=None)
            recent.append(target is not None and iou_with(target, proposal.xyxy) >= 0.3)
            if recent[-1]:
                xyxy, count = corrected(proposal.xyxy, np.array(target.xyxy))
                review.tell(proposal, True, xyxy)
                unmarked[proposal.index].remove(target)
                sides += count
            else:
                review.tell(proposal, False)
    drawn += max(sum(map(len, unmarked)) - spared, 0)
    share = (len(recent) + sides + DRAWING * drawn) / (DRAWING * objects)
    return [len(images), objects, len(recent), sides, drawn, f"{share:.2f}"]


def iou_with(annotation, xyxy):
    return iou(np.array([annotation.xyxy]), np.array([xyxy])).item()


def efforts(data, bccd, networks):
    test, blood = dpm.load_dataset(data / "VOC2007", "test"), dpm.load_dataset(bccd, "trainval")
    jobs = {label: (test.containing(label), [label]) for label in ("horse", "bus", "tvmonitor")}
    jobs["BCCD"] = blood[:BLOOD_PHOTOS], list(blood.labels)
    header = ["Objects", "Photos", "Boxes", "Answers", "Moved sides", "Drawn", "Share of drawing"]
    rows = []
    for name, job in jobs.items():
        rows.append([name, *effort(*job, networks(name))])
        print(*rows[-1], file=sys.stderr)
    print(table(header, rows))


def main(job, data, other, cache=None, priors=None):
    network, usual = dpm.Dinov2(memory=2.6, folder=cache), shipped_weights()
    classes = sorted(dpm.load_dataset(Path(data, "VOC2007"), "trainval").labels)

    def networks(label):
        unseen = priors and label in classes and f"{priors}/prior_{classes.index(label) % 4}.npz"
        network.pretrained = Pretrained.read(unseen) if unseen else usual
        return network

    {"models": models, "effort": efforts}[job](Path(data), other, networks)


if __name__ == "__main__":
    main(*sys.argv[1:])
