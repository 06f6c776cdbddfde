"""Fit the log-odds that the default method uses for a model without a calibration.

It prints them as they stand in bridge/methods/coverage/calibration.py.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import dpm
from bridge.methods.coverage.calibration import DEFAULT_WEIGHTS
from bridge.methods.coverage.evidence import Voting, gather
from dpm.evaluation import Outcome, match_boxes

FEATURES = tuple(f"support.{name}" for name in DEFAULT_WEIGHTS)


def examples(scanner, image):
    """The features of every model's picks in the image, and how each pick is judged."""
    features, outcomes = [], []
    for scene in scanner.scan(image.path):
        found = scene.candidates
        evidence = gather(found, Voting(found.floor))
        features.append(evidence.columns(FEATURES))
        outcomes.append(match_boxes(evidence.xyxy, image.only(found.label)).outcome)
    return np.concatenate(features, dtype=float), np.concatenate(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a VOC2007 folder with all of trainval")
    parser.add_argument("models", type=Path, help="the folder of release3")
    parser.add_argument("--images", type=int, default=2500)
    arguments = parser.parse_args()
    dataset = dpm.load_dataset(arguments.dataset, "trainval")[: arguments.images]
    paths = sorted(arguments.models.glob("release3/VOC2008/*_final.mat"))
    scanner = dpm.Scanner([dpm.load_model(path) for path in paths], threads=1)
    features, outcomes = zip(*dpm.parallel_map(partial(examples, scanner), dataset), strict=True)
    x, y = np.concatenate(features), np.concatenate(outcomes)
    judged = y != Outcome.IGNORED
    fitted = LogisticRegression(C=0.1, solver="newton-cholesky").fit(x[judged], y[judged])
    weights = dict(zip(DEFAULT_WEIGHTS, fitted.coef_[0].round(3).tolist(), strict=True))
    print(f"# python -m recipes.default_calibration VOC2007 MODELS --images {len(dataset)}")
    print(f"DEFAULT_WEIGHTS = {weights}")
    print(f"DEFAULT_BIAS = {fitted.intercept_[0]:.3f}")


if __name__ == "__main__":
    main()
