"""What turns a pick's evidence into a box and a probability, and how a model stores it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bridge.calibration.evidence import Evidence, Features, feature_groups
from bridge.calibration.network import Network
from bridge.calibration.perceptron import sigmoid
from dpm import InputError, Model
from dpm.boxes import Floats, clip

VERSION = 1

_HIGHEST_FLOOR = -0.7  # an SVM's negatives end near -1
_MAX_SHIFT = 0.45  # of a box's side, so that its corners stay in order
_MAX_VALUE = 1e9  # so that no sum overflows float32

# The log-odds for a model without a calibration, over the "support" features. They are printed
# by tests/benchmarks/default_calibration.py.
DEFAULT_WEIGHTS = (
    0.092, 0.255, 0.704, -0.169, -0.013, 0.044, 0.108, -0.102, -2.82, -1.135, -0.454, -0.555,
    0.19, -0.235, 0.271, -1.025, 0.951, 3.545, 0.32, -1.174, 0.033, -0.004, -0.631,
)  # fmt: skip
DEFAULT_BIAS = 3.438


class Scaling(NamedTuple):
    """Standardizes features, and holds them to the range that was seen in fitting."""

    low: Features
    high: Features
    mean: Features
    scale: Features

    def __call__(self, features: Features) -> Features:
        return (np.minimum(np.maximum(features, self.low), self.high) - self.mean) * self.scale


@dataclass(frozen=True, eq=False)
class Calibration:
    """Everything that is fitted for one model.

    Attributes:
        floor: the score from which a candidate's margin is measured.
        scaling: makes the networks' input from a pick's features.
        shift: moves each side of the fused box, in units of the box's size.
        log_odds: that the detection is right.
    """

    floor: float
    scaling: Scaling
    shift: Network
    log_odds: Network

    def predict(self, evidence: Evidence, image_size: tuple[int, int]) -> tuple[Floats, Floats]:
        """Each pick's box, and the probability that it is the first on an object."""
        x = self.scaling(evidence.features)
        probability = sigmoid(self.log_odds(x)[:, 0].astype(np.float64))
        return shifted(evidence.xyxy, self.shift(x), image_size), probability

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The value for `Model.calibration`."""
        arrays = {"version": np.array(VERSION), "floor": np.array(self.floor)}
        for name in _PIECES:
            fields = getattr(self, name)._asdict()
            arrays |= {f"{name}.{field}": array for field, array in fields.items()}
        return arrays

    @classmethod
    def of(cls, model: Model) -> "Calibration":
        """The model's own calibration, checked; or the default if it has none."""
        if model not in _known:
            _known[model] = _read(model) if model.calibration else cls.default(model)
        return _known[model]

    @classmethod
    def default(cls, model: Model) -> "Calibration":
        """Leaves the fused boxes alone, and judges picks by what holds for most models."""
        width = sum(feature_groups(model).values())
        weights = np.zeros((width, 1))
        weights[: len(DEFAULT_WEIGHTS), 0] = DEFAULT_WEIGHTS
        return cls(
            floor_of(model),
            Scaling(*(np.full(width, each, np.float32) for each in (-1e6, 1e6, 0, 1))),
            Network.linear(np.zeros((width, 4)), np.zeros(4)),
            Network.linear(weights, [DEFAULT_BIAS]),
        )


_PIECES: dict[str, Any] = {"scaling": Scaling, "shift": Network, "log_odds": Network}
_known: "WeakKeyDictionary[Model, Calibration]" = WeakKeyDictionary()


def floor_of(model: Model) -> float:
    """The threshold, unless that is so strict that margins over it would understate the scores."""
    return min(model.threshold, _HIGHEST_FLOOR)


def shifted(boxes: Floats, shift: Features, image_size: tuple[int, int]) -> Floats:
    """The boxes with each side moved by a share of their size, inside the image."""
    size = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return clip(boxes + np.clip(shift, -_MAX_SHIFT, _MAX_SHIFT) * size, image_size)


def _read(model: Model) -> Calibration:
    stored = model.calibration
    version = _numbers(stored, "version").tolist()
    if version != VERSION:
        raise InputError(
            f"the model's calibration has version {version}, and this release reads {VERSION}; "
            "upgrade submod-dpm or run dpm calibrate again"
        )
    floor = _numbers(stored, "floor")
    scaling, shift, log_odds = (
        kind(*(_numbers(stored, f"{name}.{field}").astype(np.float32) for field in kind._fields))
        for name, kind in _PIECES.items()
    )
    width = sum(feature_groups(model).values())
    shapes = {array.shape for array in scaling}
    if floor.ndim or shapes != {(width,)} or not (shift.fits(width, 4) and log_odds.fits(width, 1)):
        raise InputError("the calibration does not fit this model; run dpm calibrate again")
    return Calibration(float(floor), scaling, shift, log_odds)


def _numbers(stored: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    array = np.asarray(stored.get(name))
    if array.dtype.kind not in "iuf" or not (np.abs(array.astype(float)) <= _MAX_VALUE).all():
        raise InputError(f"the calibration's {name} is missing or damaged; run dpm calibrate again")
    return array
