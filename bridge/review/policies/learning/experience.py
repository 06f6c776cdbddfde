"""What is known before a review starts: two small networks, and the typical look of a pick."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.files import StrPath, atomic_write

BUNDLED = Path(__file__).with_name("experience.npz")


@dataclass(frozen=True, eq=False)
class Network:
    """Dense ReLU layers, from cues to log-odds. Each layer's last row is its bias."""

    layers: tuple[NDArray[np.float32], ...]

    def __call__(self, cues: NDArray[np.float32]) -> Floats:
        for layer in self.layers[:-1]:
            cues = np.maximum(cues @ layer[:-1] + layer[-1], 0)
        return (cues @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]).astype(np.float64)


class Experience(NamedTuple):
    """What simulated reviews have taught.

    Attributes:
        now: whether a box would get a "yes" if it were asked about next.
        ever: whether any placement of a pick will get one before the review ends.
        typical_looks: the mean of `describe_boxes`.
    """

    now: Network
    ever: Network
    typical_looks: NDArray[np.float32]

    def save(self, path: StrPath) -> None:
        with atomic_write(path) as file:
            np.savez(file, self.typical_looks, *self.now.layers, *self.ever.layers)


@cache
def bundled_experience() -> Experience:
    """What `bridge.review.policies.learning.fitting` wrote."""
    with np.load(BUNDLED) as arrays:
        typical_looks, *layers = arrays.values()
    depth = len(layers) // 2
    return Experience(Network(tuple(layers[:depth])), Network(tuple(layers[depth:])), typical_looks)
