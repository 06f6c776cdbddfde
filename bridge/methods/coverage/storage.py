"""A calibration as named arrays: inside a model's file, or in a file of its own."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bridge.methods.base import LIKELY
from bridge.methods.coverage.calibration import Calibration, Context, Scaling, default_calibration
from bridge.methods.coverage.evidence import CONTEXT, Voting
from bridge.network import Perceptron
from dpm import Candidates, InputError
from dpm.arguments import check_type
from dpm.io import StrPath, atomic_write, reading
from dpm.storage import unpack_npz

VERSION = 2

_MAX_VALUE = 1e9  # so that no sum overflows float32
_LAYERS = "direct", "bias", "hidden", "hidden_bias", "output"
_REMEMBERED = 256

Arrays = Mapping[str, NDArray[Any]]


def save_calibration(calibration: Calibration, path: StrPath) -> None:
    """Write what `calibrate_boxes` fitted, atomically.

    Args:
        calibration: what to write.
        path: the file, usually a `.npz`. Every later release reads it.
    """
    check_type(calibration, "calibration", Calibration)
    with atomic_write(path) as file:
        np.savez_compressed(file, allow_pickle=False, **as_arrays(calibration))


def load_calibration(path: StrPath) -> Calibration:
    """Read a file from `save_calibration` or `dpm calibrate --results`.

    Args:
        path: the file. It is read again only when it changes.

    Returns:
        The `calibration` for `suppress` or `dpm.RawBoxes`.

    Raises:
        InputError: if the file is missing, damaged, a model's, or from a later release.
    """
    with reading(path):
        status = os.stat(path)  # noqa: PTH116  (a Path would cost more than the call)
        return _load(os.fspath(path), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(16)
def _load(path: str, version: tuple[int, ...]) -> Calibration:
    content = Path(path).read_bytes()
    arrays = unpack_npz(content) if content.startswith(b"PK") else {}
    if "floor" not in arrays:
        raise InputError("not a calibration of raw boxes; `dpm calibrate --results` writes one")
    return from_arrays(arrays)


def calibration_of(found: Candidates) -> Calibration | None:
    """The source's own calibration; or else the default, if its scores are margins."""
    stored = found.calibration
    if isinstance(stored, str | os.PathLike):
        return load_calibration(stored)
    if not stored:
        return default_calibration(found.floor) if found.scale == "margin" else None
    if isinstance(stored, Calibration):
        return stored
    if (known := _known.get(id(stored))) is None:
        if not isinstance(stored, Mapping):
            raise InputError(f"calibration must be a file or a Calibration, not {stored!r:.40}")
        if len(_known) >= _REMEMBERED:
            _known.clear()
        known = _known[id(stored)] = stored, from_arrays(stored)
    return known[1]


# Checking a model's arrays takes longer than selecting. Holding them keeps their id their own.
_known: dict[int, tuple[Arrays, Calibration]] = {}


def as_arrays(calibration: Calibration) -> dict[str, NDArray[Any]]:
    """The value for `Model.calibration`."""
    floor, from_probabilities, tight = calibration.voting
    if not (calibration.context and calibration.names):
        raise InputError("only a calibration that this release fitted can be stored")
    arrays = {
        "version": np.array(VERSION),
        "floor": np.array(floor),
        "from_probabilities": np.array(int(from_probabilities)),
        "tight": np.array(int(tight)),
        "min_confidence": np.array(calibration.min_confidence),
        "names": np.array(calibration.names, str),
        "classes": np.array(calibration.classes, str),
    }
    for name, fields, values in (
        ("scaling", Scaling._fields, calibration.scaling),
        ("shift", _LAYERS, calibration.shift.arrays()),
        ("log_odds", _LAYERS, calibration.log_odds.arrays()),
        ("context.scaling", Scaling._fields, calibration.context.scaling),
        ("context.log_odds", _LAYERS, calibration.context.log_odds.arrays()),
    ):
        arrays |= {f"{name}.{field}": value for field, value in zip(fields, values, strict=True)}
    return arrays


def from_arrays(stored: Arrays) -> Calibration:
    """The inverse of `as_arrays`, checked. Version 1 has no names, classes or context."""

    def read(name: str, shape: tuple[int, ...] | None = None, kinds: str = "iuf") -> NDArray[Any]:
        array = np.asarray(stored.get(name))
        if array.dtype.kind not in kinds or (
            kinds != "U" and not (np.abs(array.astype(float)) <= _MAX_VALUE).all()
        ):
            raise InputError(f"the calibration's {name} is missing or damaged; calibrate again")
        if shape is not None and array.shape != shape:
            raise InputError(f"the calibration's {name} does not fit the rest; calibrate again")
        return array

    def texts(name: str) -> tuple[str, ...]:
        return tuple(read(name, kinds="U").ravel().tolist())

    def scaling(name: str, width: int) -> Scaling:
        return Scaling(*(read(f"{name}.{f}", (width,)).astype(np.float32) for f in Scaling._fields))

    def perceptron(name: str, inputs: int, outputs: int) -> Perceptron:
        units = read(f"{name}.hidden_bias").size
        shapes = (inputs, outputs), (outputs,), (inputs, units), (units,), (units, outputs)
        return Perceptron.shallow(*map(read, (f"{name}.{field}" for field in _LAYERS), shapes))

    if (version := read("version", ()).item()) not in (1, VERSION):
        raise InputError(
            f"the calibration has version {version}, and this release reads up to {VERSION}; "
            "upgrade submod-dpm or calibrate again"
        )
    voting, width = Voting(float(read("floor", ()))), read("scaling.mean").size
    names, context = None, None
    classes: tuple[str, ...] = ()
    if version > 1:
        voting = Voting(voting.floor, bool(read("from_probabilities", ())), bool(read("tight", ())))
        names, classes = texts("names"), texts("classes")
        context = Context(
            scaling("context.scaling", len(CONTEXT)),
            perceptron("context.log_odds", len(CONTEXT) + len(classes), 1),
        )
    inputs = width + len(classes)
    shift, log_odds = perceptron("shift", inputs, 4), perceptron("log_odds", inputs, 1)
    least = float(read("min_confidence", ())) if "min_confidence" in stored else LIKELY
    scaled = scaling("scaling", width)
    return Calibration(voting, names, scaled, shift, log_odds, context, classes, least)
