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
# The examples, of the rarer kind, that each learner needs before it is tried.
_LEAST_FOR_LINEAR = 5
_LEAST_FOR_SHIFTS = 50
_LEAST_FOR_HIDDEN_UNITS = 400
_PLAIN_ROWS = 20_000  # the plainly wrong picks that are kept, which bounds the time

_PERCEPTRON = {"hidden_layer_sizes": 24, "learning_rate_init": 2e-3}
_CLASSIFIER = _PERCEPTRON | {"alpha": 0.1, "max_iter": 12, "batch_size": 256}
_REGRESSOR = _PERCEPTRON | {"max_iter": 30, "batch_size": 128}
_SHIFT_PENALTY, _AMPLE_SHIFTS = 2.0, 7000  # with more examples than that, the penalty falls

Mask = NDArray[np.bool_]
Learner = Callable[[Mask, int], Perceptron]
"""Fits on the marked rows, with a seed."""


class Fitted(NamedTuple):
    """A network, and for each row the answer of one that was fitted without that row's fold."""

    network: Perceptron
    held_out: Matrix


def fit_shift(
    x: Matrix, fold: Ints, target: Floats, weight: Floats, prior: Perceptron | None = None
) -> Fitted:
    """Least squares on the rows of positive weight, for what `prior` leaves to be done."""
    used = weight > 0
    prior = prior or Perceptron.linear(np.zeros((x.shape[1], 4)), np.zeros(4))
    guess = prior(x)
    if used.sum() < _LEAST_FOR_SHIFTS or len(set(fold[used])) < 2:
        return Fitted(prior, guess)
    weight, target = weight / weight[used].mean(), target - guess
    unit = 2 * np.sqrt(np.average(target**2, 0, weight).mean()) + 1e-6  # so that sizes are near 1

    def learner(make: Callable[[int], Any]) -> Learner:
        def learn(rows: Mask, seed: int) -> Perceptron:
            rows = rows & used
            fitted = fit_network(make(seed), x[rows], target[rows] / unit, weight[rows])
            return Perceptron.blend([fitted], [unit])

        return learn

    learners = [learner(lambda seed: Ridge(500))]
    if used.sum() >= _LEAST_FOR_HIDDEN_UNITS:
        examples = weight.sum() ** 2 / (weight**2).sum()  # as many as they are worth
        options = _REGRESSOR | {"alpha": _SHIFT_PENALTY * min(_AMPLE_SHIFTS / examples, 1)}
        learners.append(learner(lambda seed: MLPRegressor(random_state=seed, **options)))
    networks, answers = _cross_fit(learners, x, fold)
    mixer = LinearRegression(fit_intercept=False, positive=True)
    mixer.fit(
        answers[used].reshape(-1, len(learners)), target[used].ravel(), weight[used].repeat(4)
    )
    blend = Perceptron.blend([prior, *networks], [1, *mixer.coef_])
    return Fitted(blend, guess + answers @ mixer.coef_)


def fit_log_odds(x: Matrix, fold: Ints, right: Floats, prior: Perceptron) -> Fitted:
    """Logistic regression that starts from `prior`, a linear function that is roughly right.

    `right` is how right each row is, from 0 to 1, or NaN for a row that is neither.
    """
    guess, known = prior(x), ~np.isnan(right)
    # Rows that are plainly wrong are many and much alike, so a weighted sample stands for them.
    least = min(_PLAIN_ROWS / len(x), 1)
    rate = np.where(right > 0, 1, np.clip(10 * sigmoid(guess[:, 0]), least, 1))
    drawn = known & (np.random.default_rng(0).random(len(x)) < rate)

    def classify(estimator: Any, columns: Matrix, rows: Mask) -> Perceptron:
        # A row that is partly right is both an example and a counterexample.
        yes, no = (np.flatnonzero(rows & drawn & some) for some in (right > 0, right < 1))
        both, weight = np.r_[yes, no], np.r_[right[yes], (1 - right[no]) / rate[no]]
        return fit_network(estimator, columns[both], np.arange(len(both)) < len(yes), weight)

    def linear(rows: Mask, seed: int) -> Perceptron:
        # Scaling a column up lifts its penalty, so the fit shrinks towards the prior, not zero.
        fitted = classify(LogisticRegression(C=0.02), np.hstack([10 * guess, x]), rows)
        direct, bias, *_ = fitted.arrays()
        rest = Perceptron.linear(direct[1:], bias)
        return Perceptron.blend([prior, rest], [10 * direct[0].item(), 1])

    def hidden(rows: Mask, seed: int) -> Perceptron:
        return classify(MLPClassifier(random_state=seed, **_CLASSIFIER), x, rows)

    learners: list[Learner] = [lambda rows, seed: prior]
    training_sets = [right[fold != each] for each in set(fold)]
    rarer = min(min(np.nansum(each), np.nansum(1 - each)) for each in training_sets)
    if rarer >= _LEAST_FOR_LINEAR:
        learners.append(linear)
    if rarer >= _LEAST_FOR_HIDDEN_UNITS:
        learners.append(hidden)
    networks, answers = _cross_fit(learners, x, fold)
    weights, bias = mix(answers[known, 0], right[known])
    held_out = (answers @ weights + bias).astype(np.float32)
    return Fitted(Perceptron.blend(networks, list(weights), bias), held_out)


def mix(answers: Matrix, right: Floats) -> tuple[Floats, float]:
    """The weights and bias that make the columns' sum the likeliest log-odds.

    Weights are not negative, and a mild penalty holds the sum to the first column. That keeps
    them finite when the examples are few, or all of one kind.
    """
    columns = np.column_stack([answers, np.ones(len(right))])
    start = np.eye(columns.shape[1])[0]

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, away = columns @ weights, weights - start
        value = np.logaddexp(0, odds).sum() - odds @ right + away @ away / 2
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
