"""`dpm review --results`: another detector's boxes, from a file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.review.photos import located
from dpm.errors import some, warn
from dpm.io import distinct_stems, read_header, relative_names
from dpm.sources import scale_of

# A folder of photos has no list of classes, so a class's number stands for its name.
_NUMBERS = {f"class {number}": number for number in range(10_000)}
_MOST_LOG_ODDS = 20


def read_source(
    path: Path, images: Sequence[Path], labels: Sequence[str], calibration: Path | None
) -> tuple[dpm.RawBoxes, list[str]]:
    """The file as a source, and the `labels` without the `NUMBER=` that names a class."""
    readable = []
    for image, id in zip(images, distinct_stems(relative_names(images)), strict=True):
        with suppress(dpm.InputError):  # the review reports it
            readable.append(dpm.AnnotatedImage.of(located(image), id, read_header(image).size))
    found = dpm.read_results(path, dpm.Dataset(readable, _NUMBERS), class_numbers="dataset")

    pairs = [label.partition("=") for label in labels]
    names = {f"class {int(n)}": name for n, sign, name in pairs if sign and n.isdecimal()}
    wanted = [name if sign and n.isdecimal() else n + sign + name for n, sign, name in pairs]
    classes = {label for each in found.detections for label in each.label.tolist()}
    if missing := sorted(names.keys() - classes):
        raise dpm.InputError(f"{path}: has no {missing[0]}")
    if not classes:
        raise dpm.InputError(f"{path}: holds no detections")
    if classes == {""} and len(wanted) != 1:
        raise dpm.InputError(f"{path}: does not name its class; give one --label")
    numbered = len(classes) > 1 and classes <= _NUMBERS.keys()
    if numbered and not names and (calibration or {*wanted} - classes):
        raise dpm.InputError(
            f"{path}: only numbers its classes; name them with --label NUMBER=NAME, such as "
            f"--label {min(map(_NUMBERS.__getitem__, classes))}=cat"
        )
    scores = np.concatenate([each.confidence for each in found.detections])
    percent = not calibration and scores.min() >= 0 and _MOST_LOG_ODDS < scores.max() <= 100
    if percent:
        warn(f"{path}: its scores, which reach {scores.max():g}, are taken as percentages")
    names[""] = wanted[0] if wanted else ""
    boxes = {
        image.path: dpm.Detections(
            each.xyxy,
            each.confidence / (100 if percent else 1),
            [names.get(name, name) for name in each.label.tolist()],
        )
        for image, each in zip(readable, found.detections, strict=True)
        if len(each)
    }
    ordered = sorted(classes, key=lambda name: (_NUMBERS.get(name, -1), name))
    known = list(dict.fromkeys(names.get(name, name) for name in ordered))
    fitted = bridge.load_calibration(calibration) if calibration else None
    if fitted and fitted.classes and not {*known} & {*fitted.classes}:
        raise dpm.InputError(f"{calibration}: is for {some(fitted.classes)}, not {some(known)}")

    def boxes_of(image: Path) -> dpm.Detections:
        return boxes.get(located(image), dpm.Detections())

    scale = scale_of(scores / (100 if percent else 1))
    return dpm.RawBoxes(boxes_of, known, fitted, scale=scale), wanted
