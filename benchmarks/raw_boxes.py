"""`bridge.suppress` beside its rivals on YOLOX-nano's raw boxes: the tables of docs/raw-boxes.md.

Everything is tuned and fitted on trainval. `accuracy` needs ensemble-boxes, and `time` OpenCV.
"""

import argparse
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import bridge
import dpm
from benchmarks.selection_quality import calibration_error
from bridge.calibration.fitting import Example, fit
from bridge.cli.terminal import table
from bridge.methods.coverage.evidence import describe
from bridge.methods.coverage.voters import Voters, distinct

IOUS = np.linspace(0.5, 0.95, 10)
TUNING_IMAGES = 500
DRAWS = 200


def load(data, voc, split):
    """The raw boxes of each annotated image that has some, and those images."""
    arrays = dict(np.load(data / f"boxes/yolox_nano_{split}.npz"))
    arrays["label"] = arrays["names"][arrays["label"]]
    columns = (np.split(arrays[name], arrays["ends"][:-1]) for name in ("xyxy", "score", "label"))
    images = {image.path.stem: image for image in dpm.load_dataset(voc, split)}
    pairs = zip(map(dpm.Detections, *columns), arrays["image"], strict=True)
    raw, names = zip(*(pair for pair in pairs if pair[1] in images), strict=True)
    return raw, dpm.Dataset(images[name] for name in names)


def by_class(select):
    def method(raw, size, setting):
        classes = (raw[raw.label == label] for label in np.unique(raw.label))
        return dpm.Detections.merge([select(each, size, setting) for each in classes])

    return method


@by_class
def nms(raw, size, overlap):
    return raw[dpm.nms(raw.xyxy, raw.confidence, overlap, measure="iou")]


@by_class
def soft_nms(raw, size, sigma):
    rows, decayed = dpm.soft_nms(raw.xyxy, raw.confidence, sigma)
    return dpm.Detections(raw.xyxy[rows], decayed, raw.label[rows])


@by_class
def fusion(raw, size, setting):
    from ensemble_boxes import weighted_boxes_fusion

    raw, frame = raw[dpm.boxes.area(dpm.boxes.clip(raw.xyxy, size)) > 0], np.tile(size, 2)
    lists = [dpm.boxes.clip(raw.xyxy, size) / frame], [raw.confidence], [np.zeros(len(raw))]
    boxes, scores, _ = weighted_boxes_fusion(*lists, iou_thr=setting[0], conf_type=setting[1])
    return dpm.Detections(boxes * frame, scores, raw.label[: len(scores)])


def ours(raw, size, calibration):
    return bridge.suppress(
        raw.xyxy, raw.confidence, raw.label, calibration=calibration, image_size=size
    )


def run(method, setting, raw, dataset):
    return [method(each, image.size, setting) for each, image in zip(raw, dataset, strict=True)]


def evaluations(found, dataset):
    return [list(dpm.evaluate_labels(dataset, found, min_iou=each).values()) for each in IOUS]


def tuned(method, settings, raw, dataset):
    def mean_ap(setting):
        found = run(method, setting, raw[:TUNING_IMAGES], dataset[:TUNING_IMAGES])
        return np.mean([[e.ap for e in row] for row in evaluations(found, dataset[:TUNING_IMAGES])])

    return max(settings, key=mean_ap)


def learned_nms(voting, overlap, fitting, test):
    """The picks and boxes of NMS, with a confidence learned from the same evidence."""

    def evidence(raw, size, _):
        found = dpm.Candidates(
            label=raw.label, image_size=size, xyxy=raw.xyxy, score=raw.confidence
        )
        voters = Voters.of(found)
        graph = voting.graph(voters, voting.style.kernel._replace(same_iou=2))
        seen = describe(found, voting, voters, graph, distinct(voters.xyxy, voters.kind, overlap))
        return replace(seen, xyxy=found.xyxy[seen.index])

    examples = list(map(Example, run(evidence, None, *fitting), fitting[1]))
    calibration, _ = fit(voting, examples, {n: n for n in fitting[1].labels}, move_boxes=False)
    return [
        dpm.Detections(*calibration.predict(seen, image.size), seen.labels[seen.kind])
        for seen, image in zip(run(evidence, None, *test), test[1], strict=True)
    ]


def accuracy(fitting, test):
    rows = {}
    for count in (len(fitting[0]), 250):
        calibration = bridge.calibrate_boxes(*(each[:count] for each in fitting))
        rows[f"`suppress`, fitted on {count:,} images"] = run(ours, calibration, *test)
    rows["`suppress`, nothing fitted"] = run(ours, None, *test)
    rows["NMS at 0.5"] = run(nms, 0.5, *test)
    overlap = tuned(nms, (0.55, 0.6, 0.65, 0.7), *fitting)
    rows[f"NMS, tuned ({overlap})"] = run(nms, overlap, *test)
    sigma = tuned(soft_nms, (0.1, 0.3, 0.5), *fitting)
    rows[f"Soft-NMS, tuned (sigma {sigma})"] = run(soft_nms, sigma, *test)
    setting = tuned(fusion, [(0.55, "avg"), (0.55, "max"), (0.7, "max")], *fitting)
    rows["Weighted boxes fusion, tuned ({}, {})".format(*setting)] = run(fusion, setting, *test)
    name = f"NMS at {overlap} with the same learned confidence"
    rows[name] = learned_nms(calibration.voting, overlap, fitting, test)

    report(rows, f"NMS, tuned ({overlap})", test)


def report(rows, baseline, test):
    count, random = len(test[1]), np.random.default_rng(0)
    weights = [np.ones(count), *random.multinomial(count, np.full(count, 1 / count), DRAWS)]
    draws, errors = {}, {}
    for name, found in rows.items():
        runs = evaluations(found, test[1])
        aps = np.array([[[e.weighted_ap(w) for e in row] for row in runs] for w in weights])
        draws[name] = np.column_stack([aps[:, 0].mean(axis=1), aps.mean(axis=(1, 2))])
        errors[name] = [f"{calibration_error(runs[0], least):.3f}" for least in (0, 0.1)]
    lines = []
    for name, figures in draws.items():
        cells, leads = [], figures - draws[baseline]
        for column, lead in zip(figures.T, leads.T, strict=True):
            low, high = np.quantile(lead[1:], [0.025, 0.975])
            cells += [f"{column[0]:.4f}", f"{lead[0]:+.3f} ({low:+.3f} to {high:+.3f})"]
        lines.append([name, *cells, " / ".join(errors[name])])
    lead = "Lead over tuned NMS (95%)"
    print(
        table(["Selection", "AP at 0.5", lead, "AP, 0.5 to 0.95", lead, "Calibration error"], lines)
    )


def timing(fitting, test):
    import cv2

    calibration = bridge.calibrate_boxes(*fitting)
    names = np.array(fitting[1].labels)

    def opencv(raw, labels, size):
        xywh = np.hstack([raw.xyxy[:, :2], raw.xyxy[:, 2:] - raw.xyxy[:, :2]])
        cv2.dnn.NMSBoxesBatched(xywh, raw.confidence, labels, 0, 0.5)

    def suppress(raw, labels, size, **options):
        bridge.suppress(raw.xyxy, raw.confidence, labels, image_size=size, **options)

    calls = {
        "`suppress`": suppress,
        "`suppress`, calibrated": partial(suppress, calibration=calibration, names=names),
        "OpenCV's NMS": opencv,
    }
    photos = [(r, names.searchsorted(r.label), i.size) for r, i in zip(*test, strict=True)]
    photos = [photo for photo in photos if 225 <= len(photo[0]) <= 275]

    def seconds(call, photo):
        return min(timeit.repeat(partial(call, *photo), timer=time.thread_time, number=1, repeat=7))

    lines = [
        [
            name,
            f"{1000 * np.mean([seconds(call, photo) for photo in photos]):.3f}",
        ]
        for name, call in calls.items()
    ]
    print(table([f"{len(photos)} photos of 225 to 275 boxes", "ms a photo"], lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["accuracy", "time"])
    parser.add_argument("data", type=Path, help="the folder of boxes/ and VOC2007/")
    parser.add_argument("trainval", type=Path, help="a VOC2007 folder with all of trainval")
    arguments = parser.parse_args()
    fitting = load(arguments.data, arguments.trainval, "trainval")
    test = load(arguments.data, arguments.data / "VOC2007", "test")
    {"accuracy": accuracy, "time": timing}[arguments.table](fitting, test)


if __name__ == "__main__":
    main()
