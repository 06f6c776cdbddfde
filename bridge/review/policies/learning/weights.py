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

BUNDLED = Path(__file__).with_name("weights.npz")
OF_PERSON = BUNDLED.with_name("weights_of_person.npz")


class PretrainedWeights(NamedTuple):
    """What simulated reviews have taught.

    Attributes:
        now: whether a box would get a "yes" if it were asked about next.
        ever: whether any placement of a pick will get one before the review ends.
        mean_appearance: the mean of `describe_boxes`.
        appearance_weights: what each of its numbers adds to the log-odds. They are 0 in
            weights that are to serve any class.
    """

    now: Perceptron
    ever: Perceptron
    mean_appearance: NDArray[np.float32]
    appearance_weights: NDArray[np.float32]

    def save(self, path: StrPath, recipe: str) -> None:
        """Write the weights, and the `recipe` that made them. A layer's last row is its bias."""
        layers = map(np.vstack, [*self.now.layers, *self.ever.layers])
        with atomic_write(path) as file:
            np.savez(file, self.mean_appearance, self.appearance_weights, *layers, recipe=recipe)

    @classmethod
    def load(cls, path: StrPath) -> "PretrainedWeights":
        with np.load(path) as file:
            mean, weights, *stacked = (file[name] for name in file if name != "recipe")
        layers, depth = [(each[:-1], each[-1]) for each in stacked], len(stacked) // 2
        return cls(Perceptron(layers[:depth]), Perceptron(layers[depth:]), mean, weights)


def log_odds(network: Perceptron, features: NDArray[np.float32]) -> Floats:
    """What one of the two networks says of each row of features."""
    return network(features)[:, 0].astype(np.float64)


def weights_file(found: Candidates) -> Path:
    """The bundled person model has networks of its own. All other sources share one pair."""
    if isinstance(found, Placements) and found.label == "person":
        origin = found.model.provenance
        if origin.get("dataset") == "VOC2007" and isinstance(found.model.features, Hog):
            return OF_PERSON
    return BUNDLED


@cache
def bundled_weights(path: Path) -> PretrainedWeights:
    """What `recipes/review_policy.py` wrote."""
    return PretrainedWeights.load(path)
