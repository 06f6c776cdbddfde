"""Scoring a file of any detector's results."""

from pathlib import Path

import dpm
from bridge.cli.evaluate.table import Row
from bridge.cli.terminal import note
from dpm.errors import some
from dpm.results import Numbering


def score_file(
    dataset: dpm.Dataset,
    path: Path,
    wanted: tuple[str, ...],
    iou: float,
    most: int | None,
    class_numbers: Numbering | None,
) -> dict[Row, dpm.Evaluation]:
    """A row for each wanted label, or else for each class that has objects in the dataset."""
    detections = dpm.read_results(path, dataset, class_numbers=class_numbers).detections
    named = set().union(*(found.label.tolist() for found in detections))
    foreign = sorted(name for name in named if name and not dataset.matching_label(name))
    labels = {name: name for name in map(dataset.find_label, wanted)}
    if len(wanted) == len(named) == len(foreign) == 1:  # as for a model with another name
        labels = dict.fromkeys(foreign, dataset.find_label(wanted[0]))
        note(f"{path}: its only class, {foreign[0]}, is scored as {wanted[0]}")
    elif "" in named and len(wanted or dataset.labels_with_objects) > 1:
        raise dpm.InputError(f"{path}: does not name its class; give one --label")
    elif not wanted:
        labels = {name: name for name in dataset.labels_with_objects or dataset.labels}
        if foreign and len(foreign) == len(named):
            dataset.find_label(foreign[0])  # its error lists the labels
        if unscored := sorted(n for n in named if n and dataset.matching_label(n) not in labels):
            note(f"left out the labels that have no objects in the dataset: {some(unscored, 20)}")
    elif foreign and not labels.keys() <= set(map(dataset.matching_label, named)):
        note(f"left out the labels that the dataset lacks: {some(foreign, 20)}")
    if named == {""} and not wanted and path.suffix == ".txt" and dataset.format != "mot":
        note(f"{path}: is not named after a class of the dataset, and is scored as {some(labels)}")
    evaluations = dpm.evaluate_labels(dataset, detections, labels, min_iou=iou)
    return {
        Row(labels[name], path.name, "results"): each if most is None else each.top(most)
        for name, each in evaluations.items()
    }
