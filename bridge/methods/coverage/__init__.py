"""The default method: greedy facility location on the votes, then a box and a confidence.

`method` judges the picks in one of two ways. A `calibration` has learned from their `evidence`;
`merging` needs nothing but the boxes and the order of their scores.
"""

from bridge.methods.coverage.calibration import Calibration
from bridge.methods.coverage.method import Coverage
from bridge.methods.coverage.raw_boxes import suppress
from bridge.methods.coverage.storage import load_calibration, save_calibration

__all__ = ["Calibration", "Coverage", "load_calibration", "save_calibration", "suppress"]
