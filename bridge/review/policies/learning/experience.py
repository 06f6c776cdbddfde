"""What is known before a review starts: two small networks, and what picks look like."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bridge.network import Perceptron
from dpm import Candidates, Placements
from dpm.boxes import Floats
from dpm.features import Hog
from dpm.io import StrPath, atomic_write

BUNDLED = Path(__file__).with_name("experience.npz")
OF_PERSON = BUNDLED.with_name("experience_of_person.npz")


class Experience(NamedTuple):
    """What simulated reviews have taught.

    Attributes:
        now: whether a box would get a "yes" if it were asked about next.
        ever: whether any placement of a pick will get one before the review ends.
        typical_looks: the mean of `describe_boxes`.
        looks_weights: what each of its numbers adds to the log-odds. They are 0 in an experience
            that is to serve any class.
    """

    now: Perceptron
    ever: Perceptron
    typical_looks: NDArray[np.float32]
    looks_weights: NDArray[np.float32]

    def save(self, path: StrPath) -> None:
        """Write the looks, then each layer's weights with its bias as a last row."""
        layers = map(np.vstack, [*self.now.layers, *self.ever.layers])
        with atomic_write(path) as file:
            np.savez(file, self.typical_looks, self.looks_weights, *layers)

    @classmethod
    def load(cls, path: StrPath) -> "Experience":
        with np.load(path) as arrays:
            typical, weights, *stacked = arrays.values()
        layers, depth = [(each[:-1], each[-1]) for each in stacked], len(stacked) // 2
        return cls(Perceptron(layers[:depth]), Perceptron(layers[depth:]), typical, weights)


def log_odds(network: Perceptron, cues: NDArray[np.float32]) -> Floats:
    """What one of the two networks says of each row of cues."""
    return network(cues)[:, 0].astype(np.float64)


def experience_file(found: Candidates) -> Path:
    """The bundled person model has networks of its own. All other sources share one pair."""
    if isinstance(found, Placements) and found.label == "person":
        origin = found.model.provenance
        if origin.get("dataset") == "VOC2007" and isinstance(found.model.features, Hog):
            return OF_PERSON
    return BUNDLED


@cache
def bundled_experience(path: Path) -> Experience:
    """What `bridge.review.policies.learning.fitting` wrote."""
    return Experience.load(path)
