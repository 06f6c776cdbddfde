"""Calibrating the selection to any detector's raw boxes."""

import os
from collections.abc import Iterable

import numpy as np

import dpm
from bridge.calibration.fitting import Example, fit, training_evidence
from bridge.methods.coverage import ranks
from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.evidence import Voting
from dpm.arguments import check_type
from dpm.errors import some, warn
from dpm.io import StrPath
from dpm.sources import scale_of

_SAMPLE = 200  # of the images, to see how their boxes pile up


def calibrate_boxes(
    results: Iterable[dpm.Detections] | StrPath, dataset: dpm.Dataset, *, label: str | None = None
) -> Calibration:
    """Fit `suppress` to a detector: its boxes, its probabilities, and how its classes compete.

    Use images that the detector was not trained on, and that are like those it will see. The same
    input gives the same result.

    Args:
        results: for each image of the dataset, its boxes from before suppression, down to a low
            score; or a file that `dpm.read_results` reads.
        dataset: the annotated images. Their pixels are not read.
        label: the dataset's name for the class, if the results have one class.

    Returns:
        The `calibration` for `suppress` or `dpm.RawBoxes`. `save_calibration` writes it.

    Raises:
        InputError: if the results and the dataset share no class, or under ten objects are found.
    """
    check_type(dataset, "dataset", dpm.Dataset)
    if isinstance(results, str | os.PathLike):
        results = dpm.read_results(results, dataset).detections
    raw = list(results)
    if len(raw) != len(dataset) or not all(isinstance(each, dpm.Detections) for each in raw):
        raise dpm.InputError(f"results must be a dpm.Detections for each of {len(dataset)} images")
    scores = np.concatenate([[], *(each.confidence for each in raw)])
    if not len(scores):
        raise dpm.InputError("the results hold no boxes")
    labels = _labels({str(name) for each in raw for name in each.label.tolist()}, dataset, label)
    found = [
        dpm.Candidates(label=r.label, image_size=image.size, xyxy=r.xyxy, score=r.confidence)
        for r, image in zip(raw, dataset, strict=True)
    ]
    spreads = [ranks.spread(each) for each in found[:: len(found) // _SAMPLE + 1]]
    if not (piled := [spread for spread in spreads if spread > 0]):
        warn("no boxes overlap, as if they had been suppressed already; raw ones would gain more")
    tight = bool(np.median(piled or [0]) < ranks.TIGHT)
    voting = Voting(float(scores.min()), scale_of(scores) == "probability", tight)
    examples = [
        Example(training_evidence(each, voting, int(image.required.sum())), image)
        for each, image in zip(found, dataset, strict=True)
    ]
    return fit(voting, examples, labels)[0]


def _labels(names: set[str], dataset: dpm.Dataset, label: str | None) -> dict[str, str]:
    """The dataset's name for each of the detector's classes that it has."""
    if label is not None:
        wanted = dataset.find_label(label)
        if len(names) == 1:
            return {names.pop(): wanted}
        names = {name for name in names if dataset.matching_label(name) == wanted} or names
    elif names == {""} and len(dataset.labels) == 1:
        return {"": dataset.labels[0]}
    matches = {name: dataset.matching_label(name) for name in sorted(names)}
    known = {name: match for name, match in matches.items() if match}
    if not known or (label is not None and set(known.values()) != {wanted}):
        raise dpm.InputError(
            f"the results' classes ({some(sorted(map(repr, names)))}) do not match the dataset's "
            f"({some(dataset.labels)}); name them alike, or for one class give `label`"
        )
    return known
