"""Scoring detections against a dataset by the rules of the PASCAL VOC challenge."""

from dpm.evaluation.curves import Evaluation as Evaluation
from dpm.evaluation.curves import Interval as Interval
from dpm.evaluation.curves import OperatingPoint as OperatingPoint
from dpm.evaluation.curves import Outcome as Outcome
from dpm.evaluation.curves import bootstrap_ap as bootstrap_ap
from dpm.evaluation.evaluator import Matches as Matches
from dpm.evaluation.evaluator import evaluate as evaluate
from dpm.evaluation.evaluator import evaluate_labels as evaluate_labels
from dpm.evaluation.evaluator import match_boxes as match_boxes
from dpm.evaluation.evaluator import mean_ap as mean_ap
from dpm.evaluation.plot import plot_curves as plot_curves
from dpm.evaluation.plot import plot_format as plot_format
from dpm.evaluation.plot import plot_precision_recall as plot_precision_recall
