"""What every class starts from: how objects of any kind show in their patches.

`recipes/few_boxes/pretrain.py` fits them. Stored models depend on these very weights, so a new
fit needs a new file and a new `VERSION`.
"""

from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.fewshot.patches import Grid
from dpm.io.files import StrPath

VERSION = 1
DILATIONS = 1, 2, 4, 8, 2, 1
GLOBAL_LAYER = 1
"""After this layer, each patch also hears of the strongest in the whole photo."""

BINS = 4
APPEARANCE_WIDTH = 64

APPEARANCE_GAIN = 0.4
"""The head learned what background looks like, and a user's object may be just such a thing."""

_OUTWARDS = np.array([-1, -1, 1, 1], np.float32)
_FARTHEST = 4.0  # the logarithm of the most patches from one to its object's side


class Pretrained(NamedTuple):
    """The parts of a detector that do not depend on its class.

    Attributes:
        head: the weights of a small convolutional network; see `locate`.
        root: the filter and bias that training draws a class's own towards.
        calibration: a `Model.calibration` for classes with too few boxes to fit their own.
    """

    head: Mapping[str, NDArray[np.float32]]
    root: Floats
    calibration: Mapping[str, NDArray[Any]]

    @staticmethod
    def read(path: StrPath) -> "Pretrained":
        with np.load(path) as file:
            head, calibration = (
                {name.removeprefix(group): file[name] for name in file if name.startswith(group)}
                for group in ("head/", "calibration/")
            )
            head = {name: weights.astype(np.float32) for name, weights in head.items()}
            root = np.delete(file["root"], -2)  # the file has room for a second bias
            return Pretrained(head, root.astype(np.float64), calibration)

    def locate(self, likeness: Grid, appearance: Grid, similarity: Grid) -> tuple[Grid, Grid]:
        """For each patch, log-odds of where in an object of the class it lies, and that one's box.

        The log-odds are: that it is in one at all; that the box is right; `BINS` for its place
        from left to right; and as many from top to bottom. The box is in patches. Only
        `similarity` speaks of the class, so the head serves for classes that it never saw.
        """
        inputs = np.dstack([likeness, similarity, APPEARANCE_GAIN * appearance])
        odds, reach = np.dsplit(run_head(self.head, inputs[None], np)[0], [-4])
        middles = np.tile(np.indices(odds.shape[1::-1], np.float32).T + 0.5, 2)
        return odds, middles + np.exp(np.minimum(reach + 1, _FARTHEST)) * _OUTWARDS


@cache
def shipped_weights() -> Pretrained:
    """The weights that come with the package."""
    return Pretrained.read(Path(__file__).with_name("pretrained.npz"))


def run_head(head: Mapping[str, Any], inputs: Any, library: Any) -> Any:
    """The head's outputs for `(photos, rows, columns, n)` inputs.

    The `library` is NumPy, so that other backbones need no torch; or torch, to train the head.
    """
    hidden = inputs @ head["first"] + head["first_bias"]
    for layer, dilation in enumerate(DILATIONS):
        convolved = _convolved(hidden.clip(0), head["layers"][layer], dilation, library)
        hidden = hidden + convolved + head["biases"][layer]
        if layer == GLOBAL_LAYER:
            hidden = hidden + (library.amax(hidden, (1, 2)) @ head["global"])[:, None, None]
    return hidden.clip(0) @ head["last"] + head["last_bias"]


def _convolved(hidden: Any, weights: Any, step: int, library: Any) -> Any:
    """A dilated 3x3 convolution. With the rows laid end to end, each tap is one matrix product."""
    photos, rows, columns, width = hidden.shape
    stride = columns + step
    padded = library.zeros((photos, rows + 2 * step + 2, stride, width), dtype=hidden.dtype)
    padded[:, step + 1 : step + 1 + rows, :columns] = hidden
    flat = padded.reshape(photos, -1, width)
    total = library.zeros((photos, rows * stride, width), dtype=hidden.dtype)
    for y, x in product(range(3), repeat=2):
        start = (y * step + 1) * stride + (x - 1) * step
        total += flat[:, start : start + rows * stride] @ weights[y, x]
    return total.reshape(photos, rows, stride, width)[:, :, :columns]
