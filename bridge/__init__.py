"""Object detection as a coverage problem: votes to graphs, picks to detections."""

from bridge.detector import Detector
from bridge.methods import METHODS, Method
from bridge.methods.coverage import Coverage
from bridge.methods.suppression import NMS, SoftNMS
from bridge.selection.fitting import calibrate
from bridge.selection.suppression import suppress

__all__ = [
    "METHODS",
    "NMS",
    "Coverage",
    "Detector",
    "Method",
    "SoftNMS",
    "calibrate",
    "suppress",
]
