"""The small learned functions of selection and review: dense layers, and log-odds."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.products import small_product

Layers = Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]]
"""Each layer's weights and bias. A ReLU follows every layer but the last."""


def perceptron(x: NDArray[np.float32], layers: Layers, shortcut: Any = 0) -> NDArray[np.float32]:
    """The last layer's output for each row of `x`, plus `shortcut`."""
    *hidden, (output, output_bias) = layers
    for weights, bias in hidden:
        x = np.maximum(small_product(x, weights) + bias, 0)
    return shortcut + small_product(x, output) + output_bias


def fit_layers(estimator: Any, x: NDArray[Any], y: NDArray[Any], weight: Any = None) -> Layers:
    """Fit one of scikit-learn's perceptrons or linear models, and keep only its arrays."""
    from sklearn.exceptions import ConvergenceWarning

    # The number of passes is a setting: stopping early is part of the regularization.
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        estimator.fit(x, y, sample_weight=weight)
    if not hasattr(estimator, "coefs_"):
        return [(estimator.coef_.T, estimator.intercept_)]
    # Weight decay leaves subnormal numbers, which would slow every later product.
    weights = (np.where(np.abs(each) < 1e-6, 0, each) for each in estimator.coefs_)
    return list(zip(weights, estimator.intercepts_, strict=True))


def sigmoid(log_odds: Any) -> Any:
    """The probability that log-odds stand for, without overflow."""
    return np.exp(-np.logaddexp(0, -log_odds))
