"""Bayesian logistic regression, one example at a time."""

from typing import NamedTuple

import numpy as np

from bridge.network import sigmoid
from dpm.boxes import Floats


class Likelihood(NamedTuple):
    """An example's likelihood, as a Gaussian in `features @ weights`."""

    features: Floats
    precision: float
    pull: float


class OnlineLogistic:
    """A Gaussian belief about the weights. Examples can be taken back in any order."""

    def __init__(self, prior_deviations: Floats) -> None:
        self.weights = np.zeros(len(prior_deviations))
        self._covariance = np.diag(prior_deviations**2)

    def learn(self, features: Floats, offset: float, outcome: bool) -> Likelihood:
        """Take in an example whose log-odds are `offset + features @ weights`."""
        mean, variance = features @ self.weights, features @ self._covariance @ features
        # The likelihood is expanded at the posterior's mode; at the prior's, a surprise overshoots.
        modes = mean + variance * np.linspace(0, 1 if outcome else -1, 129)
        probabilities = sigmoid(offset + modes)
        at = abs(modes - mean - variance * (outcome - probabilities)).argmin()
        precision = probabilities[at] * (1 - probabilities[at])
        likelihood = Likelihood(
            features, precision, outcome - probabilities[at] + precision * modes[at]
        )
        self._update(*likelihood)
        return likelihood

    def forget(self, likelihood: Likelihood) -> None:
        self._update(likelihood.features, -likelihood.precision, -likelihood.pull)

    def _update(self, features: Floats, precision: float, pull: float) -> None:
        direction = self._covariance @ features
        scale = 1 / (1 + precision * (features @ direction))
        self.weights += direction * scale * (pull - precision * (features @ self.weights))
        self._covariance -= np.outer(direction * (scale * precision), direction)
