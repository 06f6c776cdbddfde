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
from dpm.io import StrPath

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


@cache
def load_weights(path: StrPath) -> PretrainedWeights:
    """What `recipes/review_policy.py` wrote. A layer's last row is its bias."""
    with np.load(path) as file:
        mean, weights, *stacked = (file[name] for name in file if name != "recipe")
    layers, depth = [(each[:-1], each[-1]) for each in stacked], len(stacked) // 2
    return PretrainedWeights(Perceptron(layers[:depth]), Perceptron(layers[depth:]), mean, weights)


def log_odds(network: Perceptron, features: NDArray[np.float32]) -> Floats:
    """What one of the two networks says of each row of features."""
    return network(features)[:, 0].astype(np.float64)


def weights_for(found: Candidates) -> PretrainedWeights:
    """The bundled person model has networks of its own. All other sources share one pair."""
    if isinstance(found, Placements) and found.label == "person":
        origin = found.model.provenance
        if origin.get("dataset") == "VOC2007" and isinstance(found.model.features, Hog):
            return load_weights(OF_PERSON)
    return load_weights(BUNDLED)
