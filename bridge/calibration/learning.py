"""Fitting networks with scikit-learn, as elaborate as the number of examples can bear.

Each learner is fitted on all folds but one, in turn. Its answers on the folds left out decide
its weight in the blend, so a learner that only memorizes gets none.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bridge.network import Matrix, Perceptron, fit_network, sigmoid
from dpm.boxes import Floats, Ints

FOLDS = 5
_LEAST_FOR_LINEAR = 5
_LEAST_FOR_SHIFTS = 50
_LEAST_FOR_HIDDEN_UNITS = 400
_SHIFT_UNIT = 0.2  # about a typical shift, so that targets are of size 1

Mask = NDArray[np.bool_]
Learner = Callable[[Mask, int], Perceptron]
"""Fits on the marked rows, with a seed."""


class Fitted(NamedTuple):
    """A network, and for each row the answer of one that was fitted without that row's fold."""

    network: Perceptron
    held_out: Matrix


def fit_shift(x: Matrix, fold: Ints, target: Floats, weight: Floats) -> Fitted:
    """Least squares on the rows of positive weight."""
    used = weight > 0
    if used.sum() < _LEAST_FOR_SHIFTS or len(set(fold[used])) < 2:
        network = Perceptron.linear(np.zeros((x.shape[1], 4)), np.zeros(4))
        return Fitted(network, network(x))
    weight = weight / weight[used].mean()

    def learner(make: Callable[[int], Any]) -> Learner:
        def learn(rows: Mask, seed: int) -> Perceptron:
            rows = rows & used
            fitted = fit_network(make(seed), x[rows], target[rows] / _SHIFT_UNIT, weight[rows])
            return Perceptron.blend([fitted], [_SHIFT_UNIT])

        return learn

    learners = [learner(lambda seed: Ridge(500))]
    if used.sum() >= _LEAST_FOR_HIDDEN_UNITS:
        options = {"alpha": 1.0, "max_iter": 40, "batch_size": 128, "learning_rate_init": 2e-3}
        learners.append(
            learner(lambda seed: MLPRegressor(hidden_layer_sizes=24, random_state=seed, **options))
        )
    networks, answers = _cross_fit(learners, x, fold)
    mixer = LinearRegression(fit_intercept=False, positive=True)
    mixer.fit(
        answers[used].reshape(-1, len(learners)), target[used].ravel(), weight[used].repeat(4)
    )
    return Fitted(Perceptron.blend(networks, mixer.coef_), answers @ mixer.coef_)


def fit_log_odds(x: Matrix, fold: Ints, right: Mask, prior: Perceptron) -> Fitted:
    """Logistic regression that starts from `prior`, a linear function that is roughly right."""
    guess = prior(x)

    def linear(rows: Mask, seed: int) -> Perceptron:
        # Scaling a column up lifts its penalty, so the fit shrinks towards the prior, not zero.
        columns = np.hstack([10 * guess[rows], x[rows]])
        fitted = fit_network(LogisticRegression(C=0.02), columns, right[rows])
        direct, bias, *_ = fitted.arrays()
        return Perceptron.blend(
            [prior, Perceptron.linear(direct[1:], bias)], [10 * direct[0].item(), 1]
        )

    def hidden(rows: Mask, seed: int) -> Perceptron:
        options = {"alpha": 0.1, "max_iter": 12, "batch_size": 256, "learning_rate_init": 2e-3}
        pair = [MLPClassifier(24, random_state=2 * seed + i, **options) for i in range(2)]
        return Perceptron.blend(
            [fit_network(each, x[rows], right[rows]) for each in pair], [0.5, 0.5]
        )

    learners: list[Learner] = [lambda rows, seed: prior]
    rarer = min(min(right[fold != each].sum(), (~right)[fold != each].sum()) for each in set(fold))
    if rarer >= _LEAST_FOR_LINEAR:
        learners.append(linear)
    if rarer >= _LEAST_FOR_HIDDEN_UNITS:
        learners.append(hidden)
    networks, answers = _cross_fit(learners, x, fold)
    weights, bias = _mix(answers[:, 0], right)
    held_out = (answers @ weights + bias).astype(np.float32)
    return Fitted(Perceptron.blend(networks, list(weights), bias), held_out)


def _mix(answers: Matrix, right: Mask) -> tuple[Floats, float]:
    """The weights and bias that make the columns' sum the likeliest log-odds.

    Weights are not negative, and a mild penalty holds the sum to the first column. That keeps
    them finite when the examples are few, or all of one kind.
    """
    columns = np.column_stack([answers, np.ones(len(right))])
    start = np.eye(columns.shape[1])[0]

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = columns @ weights, weights - start
        value = np.logaddexp(0, odds).sum() - odds[right].sum() + away @ away / 2
        return value, (sigmoid(odds) - right) @ columns + away

    bounds = [(0.0, None)] * answers.shape[1] + [(None, None)]
    best = minimize(loss, start, jac=True, bounds=bounds).x
    return best[:-1], float(best[-1])


def _cross_fit(
    learners: Iterable[Learner], x: Matrix, fold: Ints
) -> tuple[list[Perceptron], Matrix]:
    """Each learner's mean over the folds, and `(rows, outputs, learners)` held-out answers."""
    networks, answers = [], []
    for learn in learners:
        members = {each: learn(fold != each, each) for each in np.unique(fold).tolist()}
        networks.append(Perceptron.blend(list(members.values()), [1 / len(members)] * len(members)))
        answers.append(np.empty((len(x), networks[-1](x[:1]).size), np.float32))
        for each, member in members.items():
            answers[-1][fold == each] = member(x[fold == each])
    return networks, np.stack(answers, axis=2)
