"""What every class starts from: how objects of any kind show in their patches.

`benchmarks/few_boxes/fit_prior.py` fits it. Stored models depend on these very weights, so a
new fit needs a new file and a new `VERSION`.
"""

from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.features.base import Cells
from dpm.features.learned.patches import Grid
from dpm.io.files import StrPath

VERSION = 1
DILATIONS = 1, 2, 4, 8, 2, 1
GLOBAL_LAYER = 1
"""After this layer, each patch also hears of the strongest in the whole photo."""

BINS = 4
LOOKS = 64

LOOKS_TRUST = 0.4
"""The head learned which looks are background, and a user's object may be just such a thing."""

_OUTWARDS = np.array([-1, -1, 1, 1], np.float32)
_FARTHEST = 4.0  # the logarithm of the most patches from one to its object's side


class Prior(NamedTuple):
    """The parts of a detector that do not depend on its class.

    Attributes:
        head: the weights of a small convolutional network; see `locate`.
        root: the filter that training draws a class's own towards.
        calibration: a `Model.calibration` for classes with too few boxes to fit their own.
    """

    head: Mapping[str, NDArray[np.float32]]
    root: Cells
    calibration: Mapping[str, NDArray[Any]]

    @staticmethod
    def read(path: StrPath) -> "Prior":
        with np.load(path) as file:
            head, calibration = (
                {name.removeprefix(group): file[name] for name in file if name.startswith(group)}
                for group in ("head/", "calibration/")
            )
            return Prior(
                {k: v.astype(np.float32) for k, v in head.items()}, file["root"], calibration
            )

    def locate(self, likeness: Grid, looks: Grid, cues: Grid) -> tuple[Grid, Grid]:
        """For each patch, log-odds of where in an object of the class it lies, and that one's box.

        The log-odds are: that it is in one at all; that the box is right; `BINS` for its place
        from left to right; and as many from top to bottom. The box is in patches. Only the `cues`
        speak of the class, which is why the head serves for classes that it never saw.
        """
        head = self.head
        hidden = (
            np.dstack([likeness, cues, LOOKS_TRUST * looks]) @ head["first"] + head["first_bias"]
        )
        for layer, dilation in enumerate(DILATIONS):
            hidden += _convolved(hidden, head["layers"][layer], dilation) + head["biases"][layer]
            if layer == GLOBAL_LAYER:
                hidden += hidden.max(axis=(0, 1)) @ head["global"]
        odds, reach = np.dsplit(np.maximum(hidden, 0) @ head["last"] + head["last_bias"], [-4])
        middles = np.tile(np.indices(odds.shape[1::-1], np.float32).T + 0.5, 2)
        return odds, middles + np.exp(np.minimum(reach + 1, _FARTHEST)) * _OUTWARDS


@cache
def shipped_prior() -> Prior:
    return Prior.read(Path(__file__).with_name("prior.npz"))


def _convolved(hidden: Grid, weights: NDArray[np.float32], step: int) -> Grid:
    """A rectifier and a dilated 3x3 convolution. Laid flat, each tap is one matrix product."""
    rows, columns, width = hidden.shape
    stride = columns + step
    padded = np.zeros((rows + 2 * step + 2, stride, width), np.float32)
    np.maximum(hidden, 0, out=padded[step + 1 : step + 1 + rows, :columns])
    flat, total = padded.reshape(-1, width), np.zeros((rows * stride, width), np.float32)
    for y, x in product(range(3), repeat=2):
        start = (y * step + 1) * stride + (x - 1) * step
        total += flat[start : start + len(total)] @ weights[y, x]
    return total.reshape(rows, stride, width)[:, :columns]
