"""How much of the default review policy's lead comes from hearing the answers.

python -m benchmarks.review_feedback TRAINVAL_VOC TEST_VOC MODEL

The rival is a list fixed in advance that has the same boxes, features and network. It is
fitted on trainval knowing which boxes came earlier, but not how they were answered.
"""

import sys
from unittest.mock import patch

import numpy as np

import dpm
from bridge import Detector
from bridge.cli.terminal import table
from bridge.network import sigmoid
from bridge.review import Learning, Ranked
from bridge.review.policies.base import BoxAnswer, Shortlist
from bridge.review.policies.learning.features import answer_features, open_rows
from bridge.review.policies.learning.policy import LEAST_PROBABILITY
from bridge.review.policies.learning.weights import log_odds
from bridge.review.simulation import Oracle, review_shortlists
from recipes import review_policy as fitting

SHARES = 0.5, 0.6, 0.65, 0.7
FITTING_IMAGES = 2500


def deaf(function):
    return lambda shortlist, answers: function(
        shortlist, [a._replace(accepted=False) for a in answers]
    )


def fit_deaf(cases):
    with patch.multiple(fitting, answer_features=deaf(answer_features), open_rows=deaf(open_rows)):
        one_class = cases[0][0].pretrained.appearance_weights.any()
        return fitting.fit_weights(cases, one_class=one_class)


def fixed_list(pretrained, shortlist):
    asked, probabilities = [], []
    seen = ((shortlist.appearance - pretrained.mean_appearance) @ pretrained.appearance_weights)[
        shortlist.pick
    ]
    while len(shortlist.xyxy):
        odds = log_odds(pretrained.now, answer_features(shortlist, asked)) + seen
        now = sigmoid(odds) * open_rows(shortlist, asked)
        if now.max() < LEAST_PROBABILITY:
            break
        asked.append(BoxAnswer(0, shortlist.xyxy[now.argmax()], False))
        probabilities.append(now.max())
    boxes = np.reshape([answer.xyxy for answer in asked], (-1, 4))
    return Shortlist(shortlist.size, boxes, np.minimum.accumulate(probabilities))


def compare(pretrained, cases):
    shortlists, truth = zip(*cases, strict=True)
    plans = {
        "learning": (Learning(), shortlists),
        "the same, without the answers": (
            Ranked(),
            [fixed_list(pretrained, s) for s in shortlists],
        ),
    }
    rows = []
    for name, (policy, own) in plans.items():
        run = Oracle(truth).run(
            review_shortlists(own, lambda shortlist: shortlist, policy, "", budget=5 * len(own))
        )
        rows.append([name, *(run.questions_for(share) or "-" for share in SHARES)])
    print(table(["Policy", *(f"{share:.0%}" for share in SHARES)], rows))


def main(trainval, test, model):
    detector = Detector(model)
    seen = fitting.score_cases(detector, dpm.load_dataset(trainval, "trainval")[:FITTING_IMAGES])
    compare(fit_deaf(seen), fitting.score_cases(detector, dpm.load_dataset(test, "test")))


if __name__ == "__main__":
    main(*sys.argv[1:])
