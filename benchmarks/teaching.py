"""What `bridge.teach` gives a simulated user: a model for 100 answers, and a dataset for less work.

python -m benchmarks.teaching models DATA FULL_VOC2007
python -m benchmarks.teaching effort DATA BCCD
python -m benchmarks.teaching trades DATA

Nothing depends on timing, so a second run gives the same figures.
"""

import argparse
import csv
import hashlib
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.cli.terminal import table
from bridge.review.policies.base import PAYING
from bridge.review.simulation import Oracle
from dpm.boxes import iou
from dpm.fewshot.pretrained import Pretrained, shipped_weights

CLASSES = "car", "cat", "horse", "person", "tvmonitor", "bottle", "dog", "bicycle", "sheep"
POOL, ANSWERS = 900, 100
QUICK_POOL, QUICK_TEST, QUICK_HOLDING, QUICK_BOXES = 250, 200, 30, 100
TIGHT, SHARE, DRAWING, RECENT = 0.7, 0.95, 4, 20
FIRST_BOXES, BLOOD_PHOTOS = 3, 20


def taught(pool, first, label, **options):
    """The model after the answers, and how many of those were a yes."""
    truth = [image.only(label) for image in (*first, *(i for i in pool if i not in first))]
    oracle = Oracle(truth)
    with bridge.teach(
        [image.path for image in truth], label, threads=1, background=False, **options
    ) as review:
        for index, image in enumerate(truth[: len(first)]):
            for xyxy in image.xyxy[image.required]:
                review.add(index, xyxy)
            review.finish(index)
        while len(review.answers) < ANSWERS and (proposal := review.ask()):
            review.tell(proposal, oracle.answer(proposal.index, proposal.xyxy))
    return review.model(), sum(yes for _, yes in review.answers)


def thinned(images, label, first, most):
    """The `first` images, and then those with the label until `most` have it."""
    kept = list(images[:first])
    for image in images[first:]:
        if label in image.labels and sum(label in each.labels for each in kept) < most:
            kept.append(image)
    return kept


def models(given, options):
    data = given.data
    trainval, test = (
        dpm.load_dataset(given.other, "trainval"),
        dpm.load_dataset(data / "VOC2007", "test"),
    )
    by_id = {str(image.id): image for image in trainval}
    pool = sorted(trainval, key=lambda image: hashlib.sha256(str(image.id).encode()).hexdigest())
    with (data / "few_boxes.csv").open() as file:
        first = {r["label"]: r["images"].split() for r in csv.DictReader(file) if r["boxes"] == "3"}
    rows = []
    for label in given.only or CLASSES:
        drawn, photos, tested = [by_id[id] for id in first[label]], pool[:POOL], test
        if given.quick:
            photos = thinned(photos, label, QUICK_POOL, POOL)
            tested = dpm.Dataset(thinned(test, label, QUICK_TEST, QUICK_HOLDING))
        model, yes = taught(photos, drawn, label, **options(label))
        detector = bridge.Detector(model, min_confidence=0, threads=1)
        found = (detector.detect(image.path) for image in tested)
        rows.append([label, yes, dpm.evaluate(tested, found, label).ap])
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


def effort(images, labels, **options):
    """Draw the first boxes, answer until that stops paying, and draw the rest."""
    unmarked = [
        [o for o in image.objects if o.label in labels and not o.difficult and iou_with(o, o.xyxy)]
        for image in images
    ]
    objects = sum(map(len, unmarked))
    spared = int((1 - SHARE) * objects)
    drawn = sides = 0
    with bridge.teach(
        [image.path for image in images], labels, threads=1, background=False, **options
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


def efforts(given, options):
    test = dpm.load_dataset(given.data / "VOC2007", "test")
    blood = dpm.load_dataset(given.other, "trainval")
    jobs = {label: (test.containing(label), [label]) for label in ("horse", "bus", "tvmonitor")}
    print_efforts(jobs | {"BCCD": (blood[:BLOOD_PHOTOS], list(blood.labels))}, given, options)


def trades(given, options):
    jobs = {}
    for folder in sorted((given.data / "trades").glob("*/test")):
        images = dpm.load_dataset(folder)
        boxes = np.cumsum([len(image.xyxy) for image in images])
        count = boxes.searchsorted(QUICK_BOXES) + 1 if given.quick else len(images)
        jobs[folder.parent.name] = images[:count], list(images.labels)
    print_efforts(jobs, given, options)


def print_efforts(jobs, given, options):
    header = ["Objects", "Photos", "Boxes", "Answers", "Moved sides", "Drawn", "Share of drawing"]
    rows = []
    for name in given.only or jobs:
        rows.append([name, *effort(*jobs[name], **options(name))])
        print(*rows[-1], file=sys.stderr)
    print(table(header, rows))


def main():
    jobs = {"models": models, "effort": efforts, "trades": trades}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("data", type=Path)
    parser.add_argument("other", nargs="?", help="all of VOC2007, or BCCD")
    parser.add_argument("--policy")
    parser.add_argument("--only", nargs="+", help="these classes or tasks")
    parser.add_argument(
        "--quick",
        action="store_true",
        help=f"models: past {QUICK_POOL} photos to ask about and {QUICK_TEST} to test on, keep "
        f"those with the class, up to {QUICK_HOLDING} test photos; trades: the first photos that "
        f"hold {QUICK_BOXES} boxes",
    )
    parser.add_argument("--cache", help="a folder that keeps the network's outputs between runs")
    parser.add_argument(
        "--priors", help="what recipes.few_boxes wrote: weights that never saw each VOC class"
    )
    given = parser.parse_args()
    network, usual = dpm.Dinov2(memory=2.6, folder=given.cache), shipped_weights()
    classes = sorted(dpm.load_dataset(given.data / "VOC2007", "trainval").labels)

    def options(label):
        network.pretrained = usual
        if given.priors and label in classes:
            path = Path(given.priors, f"prior_{classes.index(label) % 4}.npz")
            network.pretrained = Pretrained.read(path)
        return {"features": network, "policy": given.policy}

    jobs[given.job](given, options)


if __name__ == "__main__":
    main()
