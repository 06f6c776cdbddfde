"""Scoring detections against a dataset by the rules of the PASCAL VOC challenge."""

from dpm.evaluation.bootstrap import Interval, bootstrap_ap
from dpm.evaluation.curves import Evaluation, OperatingPoint
from dpm.evaluation.evaluator import Evaluator, evaluate, evaluate_labels, mean_ap
from dpm.evaluation.matching import Matches, Outcome, match_boxes
from dpm.evaluation.plot import plot_curves, plot_format, plot_precision_recall

__all__ = [
    "Evaluation",
    "Evaluator",
    "Interval",
    "Matches",
    "OperatingPoint",
    "Outcome",
    "bootstrap_ap",
    "evaluate",
    "evaluate_labels",
    "match_boxes",
    "mean_ap",
    "plot_curves",
    "plot_format",
    "plot_precision_recall",
]
