"""Fit the `learning` review policy's weights by reviewing annotated images.

python -m recipes.review_policy VOC2007 trainval MODEL...

The shipped weights.npz is from release 3's VOC2008 models: person, calibrated and not, and car,
horse, chair and bicycle.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.network import Perceptron, fit_network, sigmoid
from bridge.pipeline import Pipeline
from bridge.review.policies.base import BoxAnswer, logit
from bridge.review.policies.learning.features import PlacedShortlist, answer_features, open_rows
from bridge.review.policies.learning.policy import LEAST_PROBABILITY, Learning
from bridge.review.policies.learning.regression import OnlineLogistic
from bridge.review.policies.learning.weights import BUNDLED, PretrainedWeights, log_odds
from bridge.review.simulation import Oracle, shortlists
from dpm.boxes import Floats
from dpm.io import StrPath, atomic_write

_SAMPLE = 400
_NOISE = 0.4
_APPEARANCE_DEVIATION = 0.4
# For one image. A network that has seen few examples rules nothing out, and would ask on and on.
_MOST_QUESTIONS = 100

Case = tuple[PlacedShortlist, dpm.AnnotatedImage]


class _Examples(NamedTuple):
    features: NDArray[np.float32]
    labels: NDArray[np.bool_]
    weights: Floats


class _Episode(NamedTuple):
    """One image's review.

    Attributes:
        now: the open rows before each question, with the answers that they would get.
        ever: the open picks at those times, and whether they were confirmed in the end.
        asked: each question's features, appearance and answer.
    """

    now: list[_Examples]
    ever: list[_Examples]
    asked: list[tuple[NDArray[np.float32], NDArray[np.float32], bool]]


def score_cases(detector: Pipeline, images: dpm.Dataset) -> list[Case]:
    """Each image's shortlist, with its objects of the detector's class."""
    label = images.find_label(detector.labels[0])

    def shortlist_of(image: dpm.AnnotatedImage) -> Case:
        (shortlist,) = shortlists(detector, image.path, [(detector.method, Learning())])
        assert isinstance(shortlist, PlacedShortlist)
        return shortlist, image.only(label)

    return list(dpm.parallel_map(shortlist_of, images, workers=detector.threads))


def fit_weights(
    cases: Sequence[Case], rounds: int = 2, *, one_class: bool = False
) -> PretrainedWeights:
    """Each round asks by the last one's network, so that it learns the states it will meet.

    For `one_class` alone, it also learns what the right picks look like.
    """
    random, examples = np.random.default_rng(0), []
    network: Perceptron | None = None
    for _ in range(rounds):
        episodes = [_episode(network, *case, random) for case in cases if len(case[0].xyxy)]
        examples += [step for episode in episodes for step in episode.now]
        network = _fit(examples)
    assert network
    ever = _fit([step for episode in episodes for step in episode.ever])
    typical = np.concatenate([shortlist.appearance for shortlist, _ in cases]).mean(axis=0)
    regression = OnlineLogistic(np.r_[1, 1, np.full(len(typical), _APPEARANCE_DEVIATION)])
    for features, appearance, accepted in (
        q for episode in episodes for q in episode.asked if one_class
    ):
        (odds,) = log_odds(network, features[None])
        regression.learn(np.r_[1, odds, appearance - typical], odds, accepted)
    return PretrainedWeights(network, ever, typical, regression.weights[2:].astype(np.float32))


def save_weights(weights: PretrainedWeights, path: StrPath, recipe: str) -> None:
    """Write the weights, and the `recipe` that made them. A layer's last row is its bias."""
    layers = map(np.vstack, [*weights.now.layers, *weights.ever.layers])
    with atomic_write(path) as file:
        np.savez(file, weights.mean_appearance, weights.appearance_weights, *layers, recipe=recipe)


def _episode(
    network: Perceptron | None,
    shortlist: PlacedShortlist,
    truth: dpm.AnnotatedImage,
    random: np.random.Generator,
) -> _Episode:
    oracle, picks = Oracle([truth]), len(shortlist.appearance)
    answers: list[BoxAnswer] = []
    now, ever, asked, confirmed = [], [], [], np.zeros(picks, bool)
    unschooled = logit(shortlist.probability * np.where(shortlist.placement == 0, 1, 0.08))
    while True:
        features, available = answer_features(shortlist, answers), open_rows(shortlist, answers)
        probabilities = sigmoid(log_odds(network, features) if network else unschooled) * available
        # Unlikely rows are many and much alike, so a weighted sample stands for them.
        rate = np.clip(8 * probabilities, 0.03, 1) * available / (1 + len(answers) / 4)
        rows = random.random(len(rate)) < rate
        weights = 1 / (rate[rows] * (1 + len(answers) / 4))
        now.append(_Examples(features[rows], oracle.would_accept(0, shortlist.xyxy[rows]), weights))
        if probabilities.max() < LEAST_PROBABILITY or len(answers) == _MOST_QUESTIONS:
            break
        alive = np.unique(shortlist.pick[probabilities >= LEAST_PROBABILITY])
        ever.append((features[alive], alive))
        row = (probabilities * random.lognormal(0, _NOISE, len(probabilities))).argmax()
        confirmed[shortlist.pick[row]] = accepted = oracle.answer(0, shortlist.xyxy[row])
        answers.append(BoxAnswer(0, shortlist.xyxy[row], accepted))
        asked.append((features[row].copy(), shortlist.appearance[shortlist.pick[row]], accepted))
    in_the_end = [
        _Examples(features, confirmed[rows], np.ones(len(rows))) for features, rows in ever
    ]
    return _Episode(now, in_the_end, asked)


def _fit(examples: Sequence[_Examples]) -> Perceptron:
    from sklearn.neural_network import MLPClassifier

    features, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    learner = MLPClassifier((64, 32), alpha=0.1, batch_size=min(512, len(features)), random_state=0)
    for epochs, rate in ((4, 2e-3), (1, 2e-4)):
        learner.set_params(max_iter=epochs, learning_rate_init=rate, warm_start=True)
        network = fit_network(learner, features, labels, weights / weights.mean())
    return network


@click.command()
@click.argument("path", metavar="DATASET")
@click.argument("split")
@click.argument("models", nargs=-1, required=True)
@click.option("--out", default=BUNDLED, help="The file to write.  [default: the bundled one]")
def main(path: str, split: str, models: tuple[str, ...], out: str) -> None:
    """Fit the default review policy's networks.

    The first model reviews the whole split. Each of the others, which keep the networks general,
    reviews as many images with its class as without.
    """
    dataset = dpm.load_dataset(path, split)
    first, *others = map(Pipeline, models)
    cases = score_cases(first, dataset)
    for detector in others:
        having = dataset.containing(detector.labels[0])
        lacking = sorted(set(dataset) - set(having), key=lambda image: image.path)
        count = min(_SAMPLE, len(having))
        cases += score_cases(detector, dpm.Dataset([*having[:count], *lacking[:count]]))
    names = " ".join(Path(model).name for model in models)
    recipe = f"python -m recipes.review_policy {Path(path).name} {split} {names}"
    save_weights(fit_weights(cases), out, recipe)


if __name__ == "__main__":
    main()
