"""What turns a pick's evidence into a box and a probability, and how it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bridge.methods.coverage.evidence import Evidence
from bridge.network import Matrix, Perceptron, sigmoid
from dpm import Candidates, InputError
from dpm.boxes import Floats, clip

VERSION = 1

_MAX_SHIFT = 0.45  # of a box's side, so that its corners stay in order
_MAX_VALUE = 1e9  # so that no sum overflows float32
_LAYERS = "direct", "bias", "hidden", "hidden_bias", "output"
_REMEMBERED = 256

# The log-odds for an SVM without a calibration, by `support` feature. They are printed by
# tests/benchmarks/default_calibration.py.
DEFAULT_WEIGHTS = {
    "mass_all": 0.092, "mass_new": 0.255, "mass_core": 0.704, "mass_own": -0.169,
    "mass_same": -0.013, "mass_around": 0.044, "mass_within": 0.108, "mass_beside": -0.102,
    "peak_own": -2.82, "peak_same": -1.135, "peak_around": -0.454, "peak_within": -0.555,
    "peak_beside": 0.19, "earlier_iou": -0.235, "earlier_inside": 0.271, "earlier_around": -1.025,
    "score": 0.951, "own_score": 3.545, "top_score": 0.32, "new_share": -1.174,
    "lead_of_first": 0.033, "lead_of_nearest": -0.004, "repeats": -0.631,
}  # fmt: skip
DEFAULT_BIAS = 3.438


class Scaling(NamedTuple):
    """Standardizes features, and holds them to the range that was seen in fitting."""

    low: Matrix
    high: Matrix
    mean: Matrix
    scale: Matrix

    def __call__(self, features: Matrix) -> Matrix:
        return (np.minimum(np.maximum(features, self.low), self.high) - self.mean) * self.scale


@dataclass(frozen=True, eq=False)
class Calibration:
    """Everything that is fitted for one source.

    Attributes:
        floor: the score from which a candidate's margin is measured.
        names: the features that it reads. None is all of them, in their order.
        scaling: makes the networks' input from those features.
        shift: moves each side of the fused box, in units of the box's size.
        log_odds: that the detection is right.
    """

    floor: float
    names: tuple[str, ...] | None
    scaling: Scaling
    shift: Perceptron
    log_odds: Perceptron

    def predict(self, evidence: Evidence, image_size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Each pick's box, and the probability that it is the first on an object."""
        x = evidence.columns(self.names or evidence.names)
        if x.shape[1] != len(self.scaling.mean):
            raise InputError("the calibration does not fit this model; calibrate it again")
        x = self.scaling(x)
        probability = sigmoid(self.log_odds(x)[:, 0].astype(np.float64))
        return shifted(evidence.xyxy, self.shift(x), image_size), probability

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The value for `Model.calibration`."""
        arrays = {"version": np.array(VERSION), "floor": np.array(self.floor)}
        for name, fields, values in (
            ("scaling", Scaling._fields, self.scaling),
            ("shift", _LAYERS, self.shift.arrays()),
            ("log_odds", _LAYERS, self.log_odds.arrays()),
        ):
            arrays |= {f"{name}.{field}": v for field, v in zip(fields, values, strict=True)}
        return arrays

    @staticmethod
    def of(found: Candidates) -> "Calibration | None":
        """The source's own calibration, checked; or else the default, if its scores are margins."""
        stored = found.calibration
        if not stored:
            return default_calibration(found.floor) if found.scale == "margin" else None
        if (known := _known.get(id(stored))) is None:
            if len(_known) >= _REMEMBERED:
                _known.clear()
            known = _known[id(stored)] = stored, _read(stored)
        return known[1]


# Checking the arrays takes as long as selecting. Holding on to a mapping keeps its id its own.
_known: dict[int, tuple[object, Calibration]] = {}


@cache
def default_calibration(floor: float) -> Calibration:
    """Leaves the fused boxes alone, and judges picks by what holds for most SVMs."""
    width = len(DEFAULT_WEIGHTS)
    return Calibration(
        floor,
        tuple(f"support.{name}" for name in DEFAULT_WEIGHTS),
        Scaling(*(np.full(width, each, np.float32) for each in (-1e6, 1e6, 0, 1))),
        Perceptron.linear(np.zeros((width, 4)), np.zeros(4)),
        Perceptron.linear([[weight] for weight in DEFAULT_WEIGHTS.values()], [DEFAULT_BIAS]),
    )


def shifted(boxes: Floats, shift: Matrix, image_size: tuple[int, int]) -> Floats:
    """The boxes with each side moved by a share of their size, inside the image."""
    size = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return clip(boxes + np.clip(shift, -_MAX_SHIFT, _MAX_SHIFT) * size, image_size)


def _read(stored: Mapping[str, NDArray[Any]]) -> Calibration:
    def numbers(name: str) -> NDArray[Any]:
        array = np.asarray(stored.get(name))
        if array.dtype.kind not in "iuf" or not (np.abs(array.astype(float)) <= _MAX_VALUE).all():
            raise InputError(f"the calibration's {name} is missing or damaged; calibrate again")
        return array

    def network(name: str, outputs: int) -> Perceptron:
        arrays = [numbers(f"{name}.{field}") for field in _LAYERS]
        units = arrays[3].size
        shapes = [(width, outputs), (outputs,), (width, units), (units,), (units, outputs)]
        if floor.ndim or [each.shape for each in (*scaling, *arrays)] != 4 * [(width,)] + shapes:
            raise InputError("the calibration does not fit together; calibrate again")
        return Perceptron.shallow(*arrays)

    if (version := numbers("version").tolist()) != VERSION:
        raise InputError(
            f"the calibration has version {version}, and this release reads {VERSION}; "
            "upgrade submod-dpm or calibrate again"
        )
    floor = numbers("floor")
    scaling = Scaling(*(numbers(f"scaling.{name}").astype(np.float32) for name in Scaling._fields))
    width = scaling.mean.size
    networks = network("shift", 4), network("log_odds", 1)
    return Calibration(float(floor), None, scaling, *networks)
