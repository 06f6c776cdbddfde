"""Gain experience by reviewing annotated images, answered from their annotations.

python -m bridge.review.policies.learning.fitting VOC2007 trainval MODEL...
"""

from collections.abc import Sequence
from typing import NamedTuple

import click
import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.network import Perceptron, fit_network, sigmoid
from bridge.pipeline import Pipeline
from bridge.review.policies.base import BoxAnswer
from bridge.review.policies.learning.cues import CueShortlist, answer_cues, logit, open_rows
from bridge.review.policies.learning.experience import BUNDLED, Experience, log_odds
from bridge.review.policies.learning.policy import LEAST_CHANCE, Learning
from bridge.review.policies.learning.regression import OnlineLogistic
from bridge.review.questions.scoring import ImageScorer
from bridge.review.simulation import Oracle
from dpm.boxes import Floats

_SAMPLE = 400
_NOISE = 0.4
_LOOKS_DEVIATION = 0.4
# For one image. A network that has seen few examples rules nothing out, and would ask on and on.
_MOST_QUESTIONS = 100

Case = tuple[CueShortlist, dpm.AnnotatedImage]


class _LabelledCues(NamedTuple):
    cues: NDArray[np.float32]
    labels: NDArray[np.bool_]
    weights: Floats


class _Episode(NamedTuple):
    """One image's review.

    Attributes:
        now: the open rows before each question, with the answers that they would get.
        ever: the open picks at those times, and whether they were confirmed in the end.
        asked: each question's cues, looks and answer.
    """

    now: list[_LabelledCues]
    ever: list[_LabelledCues]
    asked: list[tuple[NDArray[np.float32], NDArray[np.float32], bool]]


def score_cases(detector: Pipeline, images: dpm.Dataset) -> list[Case]:
    """Each image's shortlist, with its objects of the detector's class."""
    scorer, plans = ImageScorer(detector, len(images)), [(detector.method, Learning())]
    label = images.find_label(scorer.label)

    def shortlist_of(image: dpm.AnnotatedImage) -> Case:
        (shortlist,) = scorer.shortlists(image.path, plans)
        assert isinstance(shortlist, CueShortlist)
        return shortlist, image.only(label)

    return list(dpm.parallel_map(shortlist_of, images, workers=scorer.workers))


def fit_experience(
    cases: Sequence[Case], rounds: int = 2, *, one_class: bool = False
) -> Experience:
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
    typical = np.concatenate([shortlist.looks for shortlist, _ in cases]).mean(axis=0)
    regression = OnlineLogistic(np.r_[1, 1, np.full(len(typical), _LOOKS_DEVIATION)])
    for cues, looks, accepted in (q for episode in episodes for q in episode.asked if one_class):
        (odds,) = log_odds(network, cues[None])
        regression.learn(np.r_[1, odds, looks - typical], odds, accepted)
    return Experience(network, ever, typical, regression.weights[2:].astype(np.float32))


def _episode(
    network: Perceptron | None,
    shortlist: CueShortlist,
    truth: dpm.AnnotatedImage,
    random: np.random.Generator,
) -> _Episode:
    oracle, picks = Oracle([truth]), len(shortlist.looks)
    answers: list[BoxAnswer] = []
    now, ever, asked, confirmed = [], [], [], np.zeros(picks, bool)
    unschooled = logit(shortlist.chance * np.where(shortlist.placement == 0, 1, 0.08))
    while True:
        cues, available = answer_cues(shortlist, answers), open_rows(shortlist, answers)
        chances = sigmoid(log_odds(network, cues) if network else unschooled) * available
        # Unlikely rows are many and much alike, so a weighted sample stands for them.
        rate = np.clip(8 * chances, 0.03, 1) * available / (1 + len(answers) / 4)
        rows = random.random(len(rate)) < rate
        weights = 1 / (rate[rows] * (1 + len(answers) / 4))
        now.append(_LabelledCues(cues[rows], oracle.would_accept(0, shortlist.xyxy[rows]), weights))
        if chances.max() < LEAST_CHANCE or len(answers) == _MOST_QUESTIONS:
            break
        alive = np.unique(shortlist.pick[chances >= LEAST_CHANCE])
        ever.append((cues[alive], alive))
        row = (chances * random.lognormal(0, _NOISE, len(chances))).argmax()
        confirmed[shortlist.pick[row]] = accepted = oracle.answer(0, shortlist.xyxy[row])
        answers.append(BoxAnswer(0, shortlist.xyxy[row], accepted))
        asked.append((cues[row].copy(), shortlist.looks[shortlist.pick[row]], accepted))
    in_the_end = [_LabelledCues(cues, confirmed[rows], np.ones(len(rows))) for cues, rows in ever]
    return _Episode(now, in_the_end, asked)


def _fit(examples: Sequence[_LabelledCues]) -> Perceptron:
    from sklearn.neural_network import MLPClassifier

    cues, labels, weights = map(np.concatenate, zip(*examples, strict=True))
    learner = MLPClassifier((64, 32), alpha=0.1, batch_size=min(512, len(cues)), random_state=0)
    for epochs, rate in ((4, 2e-3), (1, 2e-4)):
        learner.set_params(max_iter=epochs, learning_rate_init=rate, warm_start=True)
        network = fit_network(learner, cues, labels, weights / weights.mean())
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
    fit_experience(cases).save(out)


if __name__ == "__main__":
    main()
