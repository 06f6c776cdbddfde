"""Fit the log-odds that the default method uses for a model without a calibration."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import dpm
from benchmarks import surveys
from benchmarks.selection_quality import CLASS_VIEWS
from bridge.methods.coverage.calibration import DEFAULT_WEIGHTS
from dpm.evaluation import Outcome, match_boxes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a VOC folder with a trainval split")
    parser.add_argument("models", type=Path, help="the folder of release3")
    parser.add_argument("--images", type=int, default=2500)
    arguments = parser.parse_args()
    dataset = dpm.load_dataset(arguments.dataset, "trainval")[: arguments.images]
    paths = surveys.release3_classes(arguments.models)
    features, outcomes = [], []
    for path, seen in zip(paths, surveys.survey(paths, dataset, CLASS_VIEWS), strict=True):
        model = dpm.load_model(path)
        for evidence, image in zip(seen["evidence"], dataset, strict=True):
            features.append(evidence.columns(tuple(f"support.{n}" for n in DEFAULT_WEIGHTS)))
            outcomes.append(match_boxes(evidence.xyxy, image.only(model.label)).outcome)
    x, y = np.concatenate(features, dtype=float), np.concatenate(outcomes)
    judged = y != Outcome.IGNORED
    fitted = LogisticRegression(C=0.1, solver="newton-cholesky").fit(x[judged], y[judged])
    weights = dict(zip(DEFAULT_WEIGHTS, fitted.coef_[0].round(3).tolist(), strict=True))
    print(f"DEFAULT_WEIGHTS = {weights}")
    print(f"DEFAULT_BIAS = {fitted.intercept_[0]:.3f}")


if __name__ == "__main__":
    main()
