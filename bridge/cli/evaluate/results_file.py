"""Scoring a file of any detector's results."""

from pathlib import Path

import dpm
from bridge.cli.evaluate.table import Row
from bridge.cli.terminal import count, echo, one_line


def score_file(
    dataset: dpm.Dataset, path: Path, label: str | None, iou: float, most: int | None
) -> dict[Row, dpm.Evaluation]:
    """A row for `label`, or else for each class that the file and the dataset share."""
    detections, elsewhere = dpm.read_results(path, dataset)
    if elsewhere:
        _note(f"Left out {count(elsewhere, 'detection')} in images outside the dataset.")
    named = set().union(*(found.label.tolist() for found in detections))
    if label is not None:
        # As for a model, --label may also be the dataset's name for a file's only class.
        foreign = len(named) == 1 and not dataset.matching_label(min(named))
        labels = {min(named) if foreign else label: dataset.find_label(label)}
    elif "" in named and len(dataset.labels) > 1:
        raise dpm.InputError(f"{path}: does not name its class; give --label")
    else:
        labels = {name: name for name in _shared_labels(dataset, named)}
    evaluations = dpm.evaluate_labels(dataset, detections, labels, min_iou=iou)
    return {
        Row(labels[name], path.name, "results"): each if most is None else each.top(most)
        for name, each in evaluations.items()
    }


def _shared_labels(dataset: dpm.Dataset, named: set[str]) -> list[str]:
    """The dataset's labels that are worth a row. Those left out on either side are reported."""
    known = {dataset.matching_label(name) for name in named} - {None}
    if unknown := sorted(name for name in named if name and not dataset.matching_label(name)):
        if not known:
            dataset.find_label(unknown[0])  # its error lists the labels
        _note(f"Left out labels that the dataset lacks: {', '.join(unknown)}")
    present = {name for image in dataset for name in image.labels[image.required].tolist()}
    chosen = (known & present) or known or present
    if len(chosen) > 1 and (missed := ", ".join(sorted(present - chosen))):
        _note(f"The mean leaves out labels without detections: {missed}")
    return [name for name in dataset.labels if name in chosen]


def _note(text: str) -> None:
    echo(one_line(text), err=True)
