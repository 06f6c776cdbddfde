"""Box prediction: from where the filters landed to the box of the object."""

import numpy as np

from dpm.boxes import Floats, clip
from dpm.model.structure import BoxPredictor
from dpm.products import small_product

# The published predictors were fitted to 1-based boxes that include both ends.
_TO_ONE_BASED = np.array([1.0, 1.0, 0.0, 0.0])


def predict(
    predictor: BoxPredictor, window: Floats, votes: Floats, image_size: tuple[int, int]
) -> Floats:
    """The `(n, 4)` boxes for `(n, 4)` windows and the `(n, v, 4)` boxes of their votes."""
    if predictor.inputs == "corners":
        corners = votes[:, :, :2].reshape(len(votes), -1) + 1
        inputs = np.column_stack([window[:, 2] - window[:, 0] - 1, corners])
        return small_product(inputs, predictor.weights) - _TO_ONE_BASED
    inputs, origin, unit = centre_inputs(window, votes, image_size)
    return origin + unit * small_product(inputs, predictor.weights)


def centre_inputs(
    window: Floats, votes: Floats, image_size: tuple[int, int]
) -> tuple[Floats, Floats, Floats]:
    """`(inputs, origin, unit)`, such that the box is `origin + unit * (inputs @ weights)`.

    The inputs are each vote's centre relative to the clipped window, then a 1. To fit a
    predictor, regress `(true_box - origin) / unit` on them.
    """
    origin = clip(window, image_size)
    sides = np.maximum(origin[:, 2:] - origin[:, :2] - 1, 1.0)
    offsets = votes[..., :2] + votes[..., 2:] - (origin[:, :2] + origin[:, 2:])[:, None]
    inputs = np.ones((len(votes), 2 * votes.shape[1] + 1))
    inputs[:, :-1] = (offsets / (2 * sides[:, None])).reshape(inputs[:, :-1].shape)
    return inputs, origin, np.tile(sides, 2)
