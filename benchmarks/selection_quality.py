"""The accuracy tables of docs/selection.md: fit on one dataset's trainval, report on a test split.

person:   rivals and an ablation, for release 3's VOC2008 person model
classes:  release 3's twenty VOC2008 models, before and after calibration
models:   other models as they come
suppress: `bridge.suppress` beside NMS, on the raw boxes of release 3's VOC2008 person model
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import bridge
import dpm
from benchmarks import surveys
from benchmarks.accuracy import LIMIT
from bridge.calibration.fitting import Example, fit
from bridge.cli.terminal import table
from bridge.methods.coverage.calibration import default_calibration
from bridge.methods.coverage.evidence import LOOSE, Voting, describe
from bridge.methods.coverage.voters import Voters
from dpm.boxes import area, iou
from dpm.evaluation import Outcome

HARD = [bridge.NMS(overlap, "covered") for overlap in (0.3, 0.4, 0.5, 0.6)]
HARD += [bridge.NMS(overlap, "iou") for overlap in (0.2, 0.3, 0.4)]
SOFT = [bridge.SoftNMS(sigma, by) for sigma in (0.05, 0.15, 0.5) for by in ("covered", "iou")]
LEARNED_OVERLAPS = (0.5, 0.7)
PERSON = "release3/VOC2008/person_final.mat"
OTHER_MODELS = (
    "release4/VOC2007/person_final.mat",
    "release5/VOC2010/person_final.mat",
    "release5/VOC2010/person_grammar_final.mat",
    "release5/VOC2010/car_final.mat",
    "release5/INRIA/inriaperson_final.mat",
    "opencv/inriaperson.xml",
)


def detections(method, scene):
    found = method.select(scene, LIMIT)
    return dpm.Detections(found.xyxy, found.confidence)


def with_own_boxes(scene, evidence):
    return evidence, replace(evidence, xyxy=scene.candidates.xyxy[evidence.index])


def suppressed_evidence(scene):
    """For each overlap, the default method's evidence for the picks of NMS."""
    found = scene.candidates[:2000]
    found = found[area(found.xyxy) > 0]
    voting, voters = Voting(scene.threshold), Voters.of(found)
    graph = voting.graph(voters, LOOSE.kernel._replace(same_iou=2))
    picks = [dpm.nms(found.xyxy, found.score, each, limit=32) for each in LEARNED_OVERLAPS]
    scene = replace(scene, candidates=found)
    return [with_own_boxes(scene, describe(found, voting, voters, graph, each)) for each in picks]


PERSON_VIEWS = {method: partial(detections, method) for method in HARD + SOFT} | {
    "coverage": lambda scene: with_own_boxes(scene, surveys.evidence(scene)),
    "suppressed": suppressed_evidence,
    "iou": partial(detections, bridge.NMS(0.5, "iou")),
}
CLASS_VIEWS = {"evidence": surveys.evidence, "nms": partial(detections, bridge.NMS())}


def evaluate(dataset, found, label):
    return dpm.evaluate(dataset, found, label).top(LIMIT)


def predicted(calibration, evidence, dataset):
    pairs = zip(evidence, dataset, strict=True)
    return [dpm.Detections(*calibration.predict(each, image.size)) for each, image in pairs]


def learn(model, evidence, datasets, **options):
    """The held-out AP on the first dataset, and the detections on the second."""
    examples, labels = list(map(Example, evidence[0], datasets[0])), {model.label: model.label}
    calibration, held_out = fit(Voting(surveys.floor(model)), examples, labels, **options)
    ap = evaluate(datasets[0], held_out, model.label).ap
    return ap, predicted(calibration, evidence[1], datasets[1])


def calibration_error(evaluations, least=0.0):
    """The expected calibration error in ten equal bins, of the confidences from `least` up."""
    confidence = np.concatenate([each.confidence for each in evaluations])
    outcome = np.concatenate([each.outcome for each in evaluations])
    rows = (outcome != Outcome.IGNORED) & (confidence >= least)
    gaps = np.bincount((10 * confidence[rows]).astype(int), outcome[rows] - confidence[rows])
    return np.abs(gaps).sum() / max(rows.sum(), 1)


def only_overlapping(image):
    """The image with every person ignored, but those whose IoU with another is above 0.1."""
    people = image.only("person")
    alone = (iou(people.xyxy, people.xyxy) > 0.1).sum(axis=1) < 2
    return replace(people, difficult=people.difficult | alone)


def person_table(models, datasets):
    path = models / PERSON
    model, test = dpm.load_model(path), datasets[1]
    seen = [surveys.survey([path], each, PERSON_VIEWS)[0] for each in datasets]

    def tuned(methods):
        best = max(methods, key=lambda each: evaluate(datasets[0], seen[0][each], "person").ap)
        return {f"Tuned: `{best}`": seen[1][best]}

    def learned(choose, **options):
        evidence = [[choose(row) for row in zip(*rows, strict=True)] for rows in columns]
        return learn(model, evidence, datasets, **options)

    def without(group, row):
        evidence = row[0][0]
        kept = [not name.startswith(f"{group}.") for name in evidence.names]
        return replace(evidence, features=evidence.features * kept)

    columns = [(each["coverage"], each["suppressed"]) for each in seen]
    fused = [evidence for evidence, _ in seen[1]["coverage"]]
    held_out, ours = learned(lambda row: row[0][0])
    rows = {"**Coverage, calibrated**": ours, "Release 3's NMS": seen[1][bridge.NMS()]}
    rows |= tuned(HARD) | tuned(SOFT)
    runs = [
        learned(lambda row, at=at: row[1][at][1], move_boxes=False)
        for at in range(len(LEARNED_OVERLAPS))
    ]
    at = int(np.argmax([ap for ap, _ in runs]))
    rows[f"NMS at {LEARNED_OVERLAPS[at]} with the same learned confidence"] = runs[at][1]
    rows["Ablation: NMS picks instead of coverage"] = learned(lambda row: row[1][at][0])[1]
    rows["Ablation: no box regression"] = learned(lambda row: row[0][0], move_boxes=False)[1]
    rows["Ablation: no regression or fusion"] = learned(lambda row: row[0][1], move_boxes=False)[1]
    for group in ("neighbours", "layout", "parts"):
        rows[f"Ablation: no {group} features"] = learned(partial(without, group))[1]
    rows["Ablation: not calibrated"] = predicted(
        default_calibration(surveys.floor(model)), fused, test
    )
    rows["Ablation: ranked by gain"] = [dpm.Detections(each.xyxy, each.gain) for each in fused]
    rows["NMS at IoU 0.5"] = seen[1]["iou"]

    crowded = list(map(only_overlapping, test))
    first, first_crowded = (evaluate(each, ours, "person") for each in (test, crowded))
    lines, crowded_lines = [], []
    for name, found in rows.items():
        whole = evaluate(test, found, "person")
        lead = "" if found is ours else dpm.bootstrap_ap(first, whole)
        figures = whole.max_recall, whole.where_present().ap
        lines.append([name, f"{whole.ap:.3f}", lead, *(f"{each:.3f}" for each in figures)])
        if len(crowded_lines) < 5:
            part = evaluate(crowded, found, "person")
            lead = "" if found is ours else dpm.bootstrap_ap(first_crowded, part)
            crowded_lines.append([name, f"{part.ap:.3f}", lead, f"{part.max_recall:.3f}"])
    header = ["Selection", "AP", "Lead of the first row (95%)", "Recall"]
    print(table([*header, "AP, images with people"], lines))
    print(f"\nThe {first_crowded.positives.sum()} people who overlap another person:\n")
    print(table(header, crowded_lines))
    print(f"\nCross-validated AP on the fitting images: {held_out:.3f}")
    errors = calibration_error([first]), calibration_error([first], 0.1)
    print("Calibration error: {:.3f}; among confidences from 0.1: {:.3f}".format(*errors))


def classes_table(models, datasets):
    paths, test = surveys.release3_classes(models), datasets[1]
    lines, figures = [], []
    seen = (surveys.survey(paths, each, CLASS_VIEWS) for each in datasets)
    for path, fitting, testing in zip(paths, *seen, strict=True):
        model = dpm.load_model(path)
        plain = predicted(default_calibration(surveys.floor(model)), testing["evidence"], test)
        try:
            _, fitted = learn(model, (fitting["evidence"], testing["evidence"]), datasets)
            name = model.label
        except dpm.InputError:
            fitted, name = plain, f"{model.label} (too few to calibrate)"
        runs = [evaluate(test, each, model.label) for each in (testing["nms"], plain, fitted)]
        figures.append([each.ap for each in runs])
        lines.append([name, runs[0].positives.sum(), f"{runs[0].ap:.3f}"])
        for each in runs[1:]:
            lines[-1] += [f"{each.ap:.3f}", dpm.bootstrap_ap(each, runs[0])]
    base, plain, fitted = np.mean(figures, axis=0)
    lines.append(["Mean", "", f"{base:.3f}"])
    for each in (plain, fitted):
        lines[-1] += [f"{each:.3f}", f"{each - base:+.3f}"]
    lead = "Lead (95%)"
    print(table(["Class", "Objects", "NMS", "Not calibrated", lead, "Calibrated", lead], lines))


def models_table(names, test):
    views = {method: partial(detections, method) for method in (bridge.NMS(), bridge.Coverage())}
    lines = []
    for name, seen in zip(names, surveys.survey(list(names.values()), test, views), strict=True):
        model = dpm.load_model(names[name])
        label = "person" if "person" in model.label else model.label
        base, ours = (evaluate(test, found, label) for found in seen.values())
        shown = ours.outcome[
            ours.confidence >= bridge.Coverage().min_confidence(surveys.blank(model))
        ]
        right, wrong = (shown == Outcome.TRUE).sum(), (shown == Outcome.FALSE).sum()
        figures = right / max(right + wrong, 1), right / ours.positives.sum()
        lines.append([name, "yes" if model.calibration else "no", f"{base.ap:.3f}"])
        lines[-1] += [f"{ours.ap:.3f}", dpm.bootstrap_ap(ours, base)]
        lines[-1] += [f"{calibration_error([ours]):.3f}", *(f"{each:.2f}" for each in figures)]
    header = ["Model", "Calibrated", "NMS", "Coverage", "Lead (95%)", "Calibration error"]
    print(table([*header, "Precision", "Recall"], lines))


def suppress_table(models, test):
    def suppressed(scene, **options):
        found = scene.candidates
        return bridge.suppress(found.xyxy, found.score, max_detections=LIMIT, **options)

    views = {
        "`bridge.suppress`": suppressed,
        "With `fuse=False`": partial(suppressed, fuse=False),
        "NMS at IoU 0.5": partial(detections, bridge.NMS(0.5, "iou")),
        "Release 3's NMS": partial(detections, bridge.NMS()),
    }
    (seen,) = surveys.survey([models / PERSON], test, views)
    runs = [evaluate(test, found, "person") for found in seen.values()]
    leads = ["", *(dpm.bootstrap_ap(runs[0], each) for each in runs[1:])]
    lines = [
        [name, f"{run.ap:.3f}", lead, f"{run.max_recall:.3f}"]
        for name, run, lead in zip(views, runs, leads, strict=True)
    ]
    print(table(["Selection", "AP", "Lead of the first row (95%)", "Recall"], lines))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=["person", "classes", "models", "suppress"])
    parser.add_argument("test", type=Path, help="a VOC folder with a test split")
    parser.add_argument("models", type=Path, help="the folder of release3, release4 and release5")
    parser.add_argument("--fit", type=Path, help="a VOC folder with trainval; by default the same")
    parser.add_argument("--images", type=int, help="fit on only this many of the first images")
    parser.add_argument("--model", action="append", help="for `models`: these instead")
    arguments = parser.parse_args()
    test = dpm.load_dataset(arguments.test, "test")
    if arguments.table == "models":
        given = {name: name for name in arguments.model or ()}
        models_table(given or {name: arguments.models / name for name in OTHER_MODELS}, test)
    elif arguments.table == "suppress":
        suppress_table(arguments.models, test)
    else:
        fitting = dpm.load_dataset(arguments.fit or arguments.test, "trainval")[: arguments.images]
        print_table = person_table if arguments.table == "person" else classes_table
        print_table(arguments.models, (fitting, test))


if __name__ == "__main__":
    main()
