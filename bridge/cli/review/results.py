"""`dpm review --results`: another detector's boxes, from a file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

import bridge
import dpm
from bridge.review.photos import located
from dpm.boxes import Floats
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
    zero, unit = (0.0, 1.0) if calibration else _range_of(scores)
    if (zero, unit) != (0, 1):
        warn(f"{path}: scores from {zero:g} to {zero + unit:g} are taken as 0% to 100% likely")
    names[""] = wanted[0] if wanted else ""
    boxes = {
        image.path: dpm.Detections(
            each.xyxy,
            (each.confidence - zero) / unit,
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

    return dpm.RawBoxes(boxes_of, known, fitted, scale=scale_of((scores - zero) / unit)), wanted


def _range_of(scores: Floats) -> tuple[float, float]:
    """What to subtract from the scores, and to divide them by, to read them as probabilities.

    Probabilities stay as they are, and so do margins or log-odds, which lie closely around 0.
    """
    low, high = float(scores.min()), float(scores.max())
    if 0 <= low <= high <= 1 or low < 0 <= high <= _MOST_LOG_ODDS:
        return 0, 1
    if low >= 0:
        return 0, 100 if _MOST_LOG_ODDS < high <= 100 else high
    return (low, high - low) if low < high else (low - 1, 1)
