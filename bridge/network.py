"""The small learned function of selection and review, held as plain arrays."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.float32]

# A larger product wakes BLAS's threads, which then spin on the cores that the next images need.
_MOST_MULTIPLICATIONS = 2**18


class Perceptron(NamedTuple):
    """A perceptron, with an optional shortcut from its input to its output.

    Attributes:
        layers: each layer's weights and bias. A ReLU follows every layer but the last.
        direct: `x @ direct` is added to the output.
    """

    layers: Sequence[tuple[Matrix, Matrix]]
    direct: Matrix | None = None

    def __call__(self, x: Matrix) -> Matrix:
        *hidden, (output, output_bias) = self.layers
        last = x
        for weights, bias in hidden:
            last = _product(last, weights)
            np.maximum(np.add(last, bias, out=last), np.float32(0), out=last)
        result = _product(last, output) + output_bias
        return result if self.direct is None else result + _product(x, self.direct)

    @classmethod
    def shallow(cls, *arrays: ArrayLike) -> "Perceptron":
        """The network of one hidden layer whose `arrays()` these are."""
        direct, bias, hidden, hidden_bias, output = (
            np.ascontiguousarray(array, np.float32) for array in arrays
        )
        return cls(((hidden, hidden_bias), (output, bias)), direct)

    def arrays(self) -> tuple[Any, ...]:
        """`(direct, bias, hidden, hidden_bias, output)` of a `shallow` network."""
        (hidden, hidden_bias), (output, bias) = self.layers
        return self.direct, bias, hidden, hidden_bias, output

    @classmethod
    def linear(cls, direct: ArrayLike, bias: ArrayLike) -> "Perceptron":
        """`x @ direct + bias`, as a shallow network without hidden units."""
        inputs, outputs = np.shape(direct)
        return cls.shallow(direct, bias, np.empty((inputs, 0)), np.empty(0), np.empty((0, outputs)))

    @classmethod
    def blend(
        cls, networks: Sequence["Perceptron"], weights: Sequence[float], bias: float = 0
    ) -> "Perceptron":
        """The one network that gives the weighted sum of these shallow ones, plus `bias`."""
        direct, biases, hidden, hidden_bias, output = zip(*map(cls.arrays, networks), strict=True)

        def weighted(arrays: Sequence[Matrix]) -> list[Matrix]:
            return [weight * each for weight, each in zip(weights, arrays, strict=True)]

        # Units that several of them share are kept once, and those without effect not at all.
        units = np.vstack([np.hstack(hidden), np.hstack(hidden_bias)])
        units, unit = np.unique(units, axis=1, return_inverse=True)
        outputs = np.zeros((units.shape[1], len(biases[0])))
        np.add.at(outputs, unit.ravel(), np.vstack(weighted(output)))
        units, outputs = units[:, outputs.any(axis=1)], outputs[outputs.any(axis=1)]
        summed = sum(weighted(direct)), sum(weighted(biases)) + bias
        return cls.shallow(*summed, units[:-1], units[-1], outputs)


def _product(x: Matrix, weights: Matrix) -> Matrix:
    rows = max(_MOST_MULTIPLICATIONS // (weights.size + 1), 1)
    if len(x) <= rows:
        return x @ weights
    return np.concatenate([x[at : at + rows] @ weights for at in range(0, len(x), rows)])


def fit_network(estimator: Any, x: NDArray[Any], y: NDArray[Any], weight: Any = None) -> Perceptron:
    """Fit one of scikit-learn's perceptrons or linear models, and keep only its arrays."""
    from sklearn.exceptions import ConvergenceWarning

    # The number of passes is a setting: stopping early is part of the regularization.
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        estimator.fit(x, y, sample_weight=weight)
    if not hasattr(estimator, "coefs_"):
        return Perceptron.linear(estimator.coef_.T, estimator.intercept_)
    # Weight decay leaves subnormal numbers, which would slow every later product.
    weights = (np.where(np.abs(each) < 1e-6, 0, each) for each in estimator.coefs_)
    direct = np.zeros((x.shape[1], estimator.n_outputs_), np.float32)
    return Perceptron(tuple(zip(weights, estimator.intercepts_, strict=True)), direct)


def sigmoid(log_odds: Any) -> Any:
    """The probability that log-odds stand for, without overflow."""
    return np.exp(-np.logaddexp(0, -log_odds))
